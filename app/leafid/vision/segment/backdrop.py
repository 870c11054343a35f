"""A smooth model of what the leaf lies on, and how far each pixel is from it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from leafid.core.arrays import Bytes, Floats, Mask, Rgb
from leafid.vision.decode.resize import shrink
from leafid.vision.masks import disk, hull_points, label

GRID_SIDE = 64
FLARE = 16.0  # added before taking logarithms, so that noise in the dark is not contrast
LOG = np.log(np.arange(256, dtype=np.float32) + np.float32(FLARE))
SHADOW_WEIGHT = 0.4  # a change of brightness counts this much against a change of colour
CONTRAST_UNIT = 200  # levels for a log distance of 1
SMOOTH_STEP = 0.045  # log difference between neighbouring cells of one surface


@dataclass(frozen=True)
class Backdrop:
    colours: Rgb
    """The empty backdrop, at low resolution, over the whole picture."""
    extent: Floats
    """Corners of the part of the picture that it covers, such as a sheet on a table, from 0 to 1."""
    share: float
    """The part of the picture that shows it."""
    rim_share: float
    """The part of its extent's rim that shows it."""


def fit_backdrop(rgb: Rgb) -> Backdrop:
    """The backdrop of a height × width × 3 picture, on a grid of at most GRID_SIDE cells a side.

    A cubic surface is fitted to the logarithm of each channel, repeatedly, on the cells that agree with it.
    """
    grid = np.array(shrink(rgb, GRID_SIDE))
    height, width = grid.shape[:2]
    logs = np.asarray(cv2.LUT(grid, LOG), np.float32)
    seed, is_sheet = _seed(logs)
    x = np.linspace(-1, 1, width, dtype=np.float32)[None, :]
    y = np.linspace(-1, 1, height, dtype=np.float32)[:, None]
    terms = np.stack([x**i * y**j for i in range(4) for j in range(4 - i)]).reshape(10, -1)
    ridge = np.diag([1e-6] + [0.05] * 9)
    values = logs.reshape(-1, 3)
    inside = np.ones_like(seed)
    if is_sheet:
        cv2.fillConvexPoly(inside := np.zeros_like(seed), hull_points(seed), 1)
    shown = seed.ravel() > 0
    for _ in range(4):
        chosen = terms * shown
        fitted = terms.T @ np.linalg.solve(chosen @ terms.T + ridge, chosen @ values).astype(np.float32)
        miss = contrast(grid, _colours(fitted.reshape(grid.shape))).ravel() / CONTRAST_UNIT
        limit = np.clip(4 * np.median(miss[shown]), 0.03, 0.2)
        if not (agreeing := (miss < limit) & (inside.ravel() > 0)).any():
            break
        shown = agreeing

    # What the polynomial cannot follow, such as a soft shadow, is filled in from the backdrop nearby.
    mask = shown.reshape(height, width).astype(np.uint8)
    weight = cv2.erode(mask, disk(1)).astype(np.float32)
    fitted = fitted.reshape(logs.shape)
    nearby = cv2.GaussianBlur((logs - fitted) * weight[..., None], (0, 0), 2.5)
    fitted = fitted + nearby / (cv2.GaussianBlur(weight, (0, 0), 2.5)[..., None] + 0.03)

    corners = hull_points(mask)
    if not is_sheet:  # a leaf may cover a corner of the picture
        (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0)
        corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    cv2.fillConvexPoly(inside := np.zeros_like(mask), corners, 1)
    rim = inside - cv2.erode(inside, disk(4), borderValue=0)
    centres = (corners + 0.5) / (width, height)
    on_frame = (corners == 0) | (corners == (width - 1, height - 1))
    extent = np.where(on_frame, np.rint(centres), centres).astype(np.float32)
    return Backdrop(_colours(fitted), extent, float(shown.mean()), float(mask[rim > 0].mean()))


def _colours(logs: Floats) -> Rgb:
    return np.asarray(np.clip(np.exp(logs.clip(0, 6)) - FLARE + 0.5, 0, 255), np.uint8)


def _seed(logs: Floats) -> tuple[Mask, bool]:
    """The smooth surface that is most likely the backdrop, and whether it is a sheet on something else."""
    height, width = logs.shape[:2]
    step = cv2.morphologyEx(logs, cv2.MORPH_GRADIENT, disk(1))
    step = np.maximum(np.maximum(step[..., 0], step[..., 1]), step[..., 2])
    smooth = step <= max(2 * SMOOTH_STEP, float(np.quantile(step, 0.25)))
    labels, stats = label(smooth.astype(np.uint8), connectivity=4)
    rim = np.ones((height, width))
    rim[height // 10 + 1 : -height // 10, width // 10 + 1 : -width // 10] = 0.1
    presence = np.bincount(labels.ravel(), rim.ravel(), len(stats))
    presence[0] = 0
    surfaces = np.argsort(-presence)[:3]
    means = [logs[labels == each].mean(axis=0) if presence[each] else logs[0, 0] for each in surfaces]
    # Of two surfaces at the rim, the brighter is more often the backdrop and the other the leaf.
    best = int(
        np.argmax([presence[s] * np.exp(0.5 * m.mean()) for s, m in zip(surfaces, means, strict=True)])
    )
    for each, mean in zip(surfaces, means, strict=True):
        if (
            each
            and mean.min() > means[best].min() + 0.1
            and stats[each, cv2.CC_STAT_AREA] > 0.06 * labels.size
        ):
            surface = (labels == each).astype(np.uint8)
            corners = hull_points(surface)
            holds_centre = cv2.pointPolygonTest(corners, (width / 2, height / 2), False) > 0
            boxy = cv2.contourArea(corners) > 0.86 * np.prod(cv2.minAreaRect(corners)[1])
            if holds_centre and boxy and np.ptp(mean) < 0.35:
                return surface, True
    return (labels == surfaces[best]).astype(np.uint8), False


@njit(cache=True, error_model="numpy")  # a check for division by zero would keep the loop from vectorising
def contrast(rgb: Rgb, colours: Rgb) -> Bytes:
    """Distance of each pixel from the backdrop's, in logarithms, where a shadow moves all channels alike.

    A shadow on a coloured card also deepens the card's own colour, since the card lights it. That part of
    the difference is forgiven.
    """
    height, width = rgb.shape[:2]
    out = np.empty((height, width), np.uint8)
    own, behind = np.empty((3, width), np.float32), np.empty((3, width), np.float32)
    third, zero = np.float32(1 / 3), np.float32(0)
    for y in range(height):
        for x in range(width):
            for channel in range(3):
                own[channel, x], behind[channel, x] = LOG[rgb[y, x, channel]], LOG[colours[y, x, channel]]
        for x in range(width):
            grey = (behind[0, x] + behind[1, x] + behind[2, x]) * third
            r, g, b = behind[0, x] - grey, behind[1, x] - grey, behind[2, x] - grey
            mean = (own[0, x] + own[1, x] + own[2, x]) * third
            red, green, blue = own[0, x] - mean - r, own[1, x] - mean - g, own[2, x] - mean - b
            deeper = (red * r + green * g + blue * b) / (r * r + g * g + b * b + np.float32(0.02))
            deeper = min(max(deeper, zero), max(grey - mean, zero) * np.float32(3))
            red, green, blue = red - deeper * r, green - deeper * g, blue - deeper * b
            tint = np.sqrt(r * r + g * g + b * b)
            dimmed = (mean - grey) * max(np.float32(SHADOW_WEIGHT) - np.float32(0.3) * tint, np.float32(0.2))
            apart = np.sqrt(red * red + green * green + blue * blue + dimmed * dimmed)
            out[y, x] = np.uint8(min(apart * np.float32(CONTRAST_UNIT), np.float32(255)))
    return out
