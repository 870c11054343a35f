"""The tissue that has lost the green of the rest of its leaf."""

import cv2
import numpy as np

from leafid.core.arrays import Mask, Rgb
from leafid.traits.outline import Patches
from leafid.traits.scale.page_image import transformed
from leafid.vision.decode.resize import resize, stretch
from leafid.vision.masks import as_bytes, disk, grown, outlines

WORK_AREA = 50_000
"""Pixels. A larger blade is reduced to this."""
RIM, VEIN = 2, 2
"""Pixels of that size: the rim whose colour is mixed with the backdrop's, and half the width of a vein."""
HEALTHY_SHARE = 0.15
"""The greenest tissue, of this share of the blade, is taken for healthy."""
MIN_GREEN = 5
"""Its −a* in CIELAB. With less, there is nothing to compare with."""
MAX_HUE_SHIFT = 24
"""Degrees towards yellow and brown."""
MIN_CHROMA = 0.25
"""Of healthy tissue's in the same light. With less, tissue is grey, white or black."""
BLUISH = -2
"""b*. What is bluer reflects the sky."""


def discoloured(rgb: Rgb, lamina: Mask, area: float) -> Patches | None:
    """Of a lamina of this area, in its pixels. None for a leaf without green tissue."""
    zoom = min(1, (WORK_AREA / max(area, 1)) ** 0.5)
    size = max(1, round(lamina.shape[1] * zoom)), max(1, round(lamina.shape[0] * zoom))
    inside = as_bytes(cv2.resize(lamina, size, interpolation=cv2.INTER_NEAREST_EXACT))
    inner = as_bytes(cv2.erode(inside, disk(RIM), borderType=cv2.BORDER_CONSTANT, borderValue=(0,)))
    if not inner.any():
        return None
    colours = cv2.cvtColor(resize(rgb, *size), cv2.COLOR_RGB2Lab)
    lightness, red, yellow = (plane[inner > 0].astype(np.float32) for plane in cv2.split(colours))
    green, yellow = 128 - red, yellow - 128
    healthy = green >= np.quantile(green[::7], 1 - HEALTHY_SHARE)
    usual_lightness, usual_green, usual_yellow = (each[healthy].mean() for each in (lightness, green, yellow))
    if usual_green < MIN_GREEN:
        return None
    shift = np.degrees(np.arctan2(yellow, green) - np.arctan2(usual_yellow, usual_green))
    expected = np.hypot(usual_green, usual_yellow) * np.minimum(lightness / max(usual_lightness, 1), 1)
    is_grey = np.hypot(green, yellow) < MIN_CHROMA * expected
    changed = np.zeros_like(inner)
    changed[inner > 0] = ((shift > MAX_HUE_SHIFT) | is_grey) & (yellow > BLUISH)
    patches = as_bytes(cv2.morphologyEx(changed, cv2.MORPH_OPEN, disk(VEIN)))
    patches |= grown(patches, RIM) & (inside - inner)
    to_lamina = stretch(size, (lamina.shape[1], lamina.shape[0]))
    return Patches(
        area * cv2.countNonZero(patches) / cv2.countNonZero(inside),
        [transformed(ring.astype(np.float64), to_lamina) for ring in outlines(patches)],
    )
