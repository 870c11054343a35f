"""Stalk removal by top-hat: the stalk is a long thin part whose loss leaves the leaf in one piece."""

import cv2
import numpy as np

from leafid.core.arrays import Mask
from leafid.vision.decode.resize import shrink
from leafid.vision.masks import as_bytes, depth, disk, filled, outlines, window

WORK_SIDE = 192
THIN = 0.035  # half the widest stalk, as a part of the root of the leaf's area
MIN_BLADE = 0.6  # needles and finely divided leaves are thin all over, and are left whole


def remove_stalk(mask: Mask) -> Mask:
    """The mask of the blade alone, in the same shape. Without a stalk, that is the mask itself."""
    x, y, width, height = cv2.boundingRect(mask)
    if min(width, height) < 8:
        return mask
    tight = mask[y : y + height, x : x + width]
    small = np.pad(as_bytes(shrink(tight * np.uint8(255), WORK_SIDE) > 40), 2)
    area = cv2.countNonZero(small)
    radius = max(2, round(THIN * np.sqrt(area)))
    blade = as_bytes(cv2.morphologyEx(small, cv2.MORPH_OPEN, disk(radius)))
    if cv2.countNonZero(blade) < MIN_BLADE * area:
        return mask
    thin = small & ~as_bytes(cv2.dilate(blade, disk(1)))
    from_blade = depth(1 - blade)
    shapes = outlines(small)
    # A faint stalk comes in pieces, which go with it.
    loose = [shape for shape in shapes if from_blade[shape[:, 1], shape[:, 0]].min() > 2]
    gone = filled(small, loose)

    def reach(shape: np.ndarray) -> float:
        return float(from_blade[shape[:, 1], shape[:, 0]].max())

    for shape in sorted(outlines(thin & ~gone), key=reach, reverse=True)[:3]:
        if reach(shape) < 3 * radius:
            break
        stalk = filled(small, [shape])
        if len(outlines(small & ~stalk)) > len(shapes):  # it carries leaflets
            continue
        if reach(shape) < 10 * radius and _tapers(stalk & small, from_blade, reach(shape)):
            continue
        gone |= stalk
        break
    if not gone.any():
        return mask
    gone = (as_bytes(cv2.dilate(gone, disk(2))) & ~blade)[2:-2, 2:-2]
    result = mask.copy()
    result[y : y + height, x : x + width] &= window(gone * np.uint8(255), (0, 0, 1, 1), (width, height)) < 128
    return result


def _tapers(part: Mask, from_blade: np.ndarray, reach: float) -> bool:
    """A drip tip or a pointed lobe narrows towards its end; a stalk keeps its width."""
    distances = from_blade[part > 0]
    return bool(np.mean(distances > reach / 2) < 0.36)
