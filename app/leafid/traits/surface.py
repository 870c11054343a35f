"""Colour and Haralick texture, of the blade's own pixels."""

import math

import cv2
import numpy as np
from mahotas.features import haralick

from leafid.core.arrays import Bytes, Mask, Rgb
from leafid.traits.shape import Blade

TEXTURE_AREA = 40_000
"""Pixels. Neighbouring grey levels are compared at the same share of every blade, whatever the resolution."""
TEXTURE_BLUR = 0.6
"""Of those pixels. Finer detail would come out differently at each angle."""
_HARALICK_COLUMNS = {"contrast": 1, "correlation": 2, "inverse_difference_moment": 4, "entropy": 8}


def colour_traits(rgb: Rgb, lamina: Mask, blade: Blade, zoom: int) -> dict[str, float]:
    """Mean and standard deviation of each channel, in levels from 0 to 255, over the lamina without its rim.

    `rgb` and `lamina` have one height and width, with `zoom` pixels for each pixel of the page.
    """
    rim = max(2 * zoom, round(math.sqrt(blade.area / TEXTURE_AREA)))
    means, deviations = cv2.meanStdDev(rgb, mask=_inner(lamina, rim))
    return {
        f"{statistic}_{channel}": value
        for statistic, values in (("mean", means), ("std", deviations))
        for channel, value in zip(("red", "green", "blue"), values.ravel().tolist(), strict=True)
    }


def texture_traits(rgb: Rgb, lamina: Mask, blade: Blade, zoom: int) -> dict[str, float]:
    """Contrast, correlation, inverse difference moment and entropy (Haralick, Shanmugam and Dinstein 1973).

    Each is the mean over four directions at one pixel's distance, on the grey blade at TEXTURE_AREA.
    """
    grey, inside = _standard_view(np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)), lamina, blade, zoom)
    # Level 0 stands for the backdrop. These four features ignore a shift, and fewer levels are faster.
    levels = (grey.astype(np.int32) - int(grey[inside > 0].min()) + 1) * inside
    features = haralick(levels, ignore_zeros=True, return_mean=True)
    return {f"texture_{name}": float(features[column]) for name, column in _HARALICK_COLUMNS.items()}


def _standard_view(grey: Bytes, lamina: Mask, blade: Blade, zoom: int) -> tuple[Bytes, Mask]:
    """The blade on its own axes, reduced to `TEXTURE_AREA`."""
    step = max(math.sqrt(blade.area / TEXTURE_AREA), zoom)
    turned = (blade.points - blade.centre) @ blade.axes.T / step
    low, high = turned.min(axis=0) - 2, turned.max(axis=0) + 2
    size = math.ceil(high[0] - low[0]), math.ceil(high[1] - low[1])
    warp = np.column_stack([blade.axes.T * step, np.rint(blade.centre + low @ blade.axes * step)])
    inside = cv2.warpAffine(lamina, warp, size, flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)
    while step >= 2 and min(grey.shape) >= 2:
        grey = np.asarray(cv2.resize(grey, None, fx=0.5, fy=0.5), np.uint8)
        warp[:, 2] -= 0.5
        warp, step = warp / 2, step / 2
    grey = np.asarray(cv2.GaussianBlur(grey, (7, 7), TEXTURE_BLUR * step), np.uint8)
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    view = cv2.warpAffine(grey, warp, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(view, np.uint8), _inner(np.asarray(inside, np.uint8), 2)


def _inner(mask: Mask, margin: int) -> Mask:
    """Without the rim, whose pixels are mixed with the backdrop. Always has neighbours in every direction."""
    for depth in sorted({margin, margin // 2, 1, 0}, reverse=True):
        kernel = np.ones((2 * depth + 1,) * 2, np.uint8)
        inner = np.asarray(
            cv2.erode(mask, kernel, borderType=cv2.BORDER_CONSTANT, borderValue=(0,)), np.uint8
        )
        if 2 * cv2.countNonZero(inner) >= cv2.countNonZero(mask) and _has_block(inner):
            return inner
    return (
        np.asarray(cv2.dilate(mask, np.ones((3, 3), np.uint8)), np.uint8)
        if mask.any()
        else np.ones_like(mask)
    )


def _has_block(mask: Mask) -> bool:
    return bool((mask[1:, 1:] & mask[1:, :-1] & mask[:-1, 1:] & mask[:-1, :-1]).any())
