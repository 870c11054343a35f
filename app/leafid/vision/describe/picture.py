"""What the larger model makes of a picture that is not cut out."""

import numpy as np

from leafid.core.arrays import Rgb, signed_bytes
from leafid.core.descriptors import PICTURE_STEPS
from leafid.vision.decode.resize import resize
from leafid.vision.model.embedder import Embedder
from leafid.vision.model.networks import PATCH

CENTRE_SHARE = 0.875
"""Of the short side, as in DINOv2's own preprocessing."""
CENTRE_PATCHES = 16
"""Along each side."""
WINDOW_PATCHES = 196
MAX_ASPECT = 2.5
"""A longer window is squeezed."""


def centre_descriptor(rgb: Rgb, embedder: Embedder) -> bytes:
    """PICTURE_BYTES bytes for the square in the middle of a height × width × 3 picture."""
    height, width = rgb.shape[:2]
    side = max(1, int(CENTRE_SHARE * min(height, width)))
    top, left = (height - side) // 2, (width - side) // 2
    return _class_token(rgb[top : top + side, left : left + side], CENTRE_PATCHES, CENTRE_PATCHES, embedder)


def window_descriptor(rgb: Rgb, embedder: Embedder) -> bytes:
    """The same for all of the window around one leaf, which then fills the frame as foliage does."""
    aspect = np.clip(rgb.shape[1] / rgb.shape[0], 1 / MAX_ASPECT, MAX_ASPECT)
    columns = round(np.sqrt(WINDOW_PATCHES * aspect))
    return _class_token(rgb, columns, round(WINDOW_PATCHES / columns), embedder)


def _class_token(rgb: Rgb, columns: int, rows: int, embedder: Embedder) -> bytes:
    token = embedder.base.tokens(resize(rgb, columns * PATCH, rows * PATCH))[-1, 0]
    return signed_bytes(token * (PICTURE_STEPS / np.linalg.norm(token)))
