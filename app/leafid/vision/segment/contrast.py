"""How each pixel differs from the backdrop. A network is slow to learn comparing distant colours."""

import cv2
import numpy as np

from leafid.core.arrays import Bytes, Rgb
from leafid.vision.masks import as_bytes, grown

CELLS = 24
"""Across and down. The backdrop's colour is the median over WINDOW of them."""
WINDOW = 11
MAX_HINT = 80
"""Of 255. A cell where a coarser look found more plant than this is no sample of the backdrop."""
HALF_CONTRAST, HALF_TINT = 24, 10
"""Levels: the differences that give half the output's range."""
_LEVELS = np.arange(256)
_CONTRAST, _TINT = (
    (255 * _LEVELS / (_LEVELS + half)).astype(np.uint8) for half in (HALF_CONTRAST, HALF_TINT)
)
_MEAN = np.full((1, 3), 1 / 3)


def with_contrast(rgb: Rgb, hint: Bytes) -> Bytes:
    """Height × width × 6: the colours, the hint, the contrast, and that in tint, which a shadow lacks."""
    backdrop = _backdrop(rgb, hint)
    contrast = _largest(cv2.absdiff(rgb, backdrop))
    brightness = cv2.merge([cv2.transform(rgb, _MEAN)] * 3)
    dimmed = cv2.divide(
        backdrop, cv2.merge([np.maximum(cv2.transform(backdrop, _MEAN), 1)] * 3), dtype=cv2.CV_32F
    )
    tint = _largest(cv2.absdiff(rgb, cv2.multiply(brightness, dimmed, dtype=cv2.CV_8U)))
    return as_bytes(cv2.merge([rgb, hint, cv2.LUT(contrast, _CONTRAST), cv2.LUT(tint, _TINT)]))


def _backdrop(rgb: Rgb, hint: Bytes) -> Rgb:
    colours = cv2.resize(rgb, (CELLS, CELLS))
    taken = grown(as_bytes(cv2.resize(hint, (CELLS, CELLS))), 1) > MAX_HINT
    if taken.all():  # as without a hint: a ring near the frame has to do
        taken[1:-1, 1:-1] = False
        taken[3:-3, 3:-3] = True
    colours[taken] = np.median(colours[~taken], axis=0)
    return as_bytes(cv2.resize(cv2.medianBlur(colours, WINDOW), rgb.shape[1::-1]))


def _largest(differences: np.ndarray) -> Bytes:
    red, green, blue = cv2.split(differences)
    return as_bytes(cv2.max(cv2.max(red, green), blue))
