"""Names for the array types in signatures, and arrays as they are stored and shipped."""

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

ZERO_BYTE = 128
"""What a descriptor stores for 0, where its values have a sign."""


def signed_bytes(steps: Floats) -> bytes:
    """A byte for each value, rounded and clipped to -128…127."""
    return bytes(np.rint(steps + ZERO_BYTE).clip(0, 255).astype(np.uint8))


@cache
def shipped_weights(package: str) -> dict[str, Floats]:
    """What `python -m training` learned for a part of the app."""
    with (files(package) / "weights.npz").open("rb") as file:
        return {name: values.astype(np.float32) for name, values in np.load(file).items()}
