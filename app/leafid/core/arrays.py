"""Names for the array types in signatures, and the arrays that ship with the code."""

from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

Rgb = NDArray[np.uint8]
"""Height × width × 3, sRGB."""

Mask = NDArray[np.uint8]
"""Height × width: 1 on the leaf, 0 elsewhere."""

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Ints = NDArray[np.int64]


@cache
def shipped_weights(package: str) -> dict[str, Floats]:
    """What `python -m training` learned for a part of the app."""
    with (files(package) / "weights.npz").open("rb") as file:
        return {name: values.astype(np.float32) for name, values in np.load(file).items()}
