"""Names for the array types in signatures."""

import numpy as np
from numpy.typing import NDArray

Rgb = NDArray[np.uint8]
"""Height × width × 3, sRGB."""

Mask = NDArray[np.uint8]
"""Height × width: 1 on the leaf, 0 elsewhere."""

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
