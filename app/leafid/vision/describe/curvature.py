"""Histograms of curvature over scale (HCoS; Kumar et al. 2012).

Carranza-Rojas and Mata-Montero give no radii. These grow geometrically, and were chosen on phone photos.
"""

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from leafid.core.arrays import Bytes, Floats, Mask
from leafid.vision.masks import Points, as_bytes, outlines

BINS = 21
FULL = 64  # a cell that is all leaf
RADII = np.geomspace(4, 170, 25)
"""In pixels of a leaf of 100,000 px."""
POINTS = 384
WIDEST = 22  # a larger disk is laid on a mask of half the size, which holds each cell's share of leaf


def _half_widths(radii: NDArray[np.float64]) -> NDArray[np.int64]:
    """Per disk and distance from its middle row, how far the row reaches to either side; -1 outside."""
    rows = np.arange(WIDEST + 2)
    room = (radii[:, None] + 0.5) ** 2 - rows**2
    return np.where(room >= 0, np.sqrt(np.abs(room)), -1).astype(np.int64)


def hcos(mask: Mask) -> Floats:
    """2 × 25 × 21: area, then arc length; by scale; by the share of the disk or ring that lies on the leaf.

    The disks are centred on points spread evenly along the outline. The bins span 0 to 1 at every scale, a
    value is shared between the two nearest, and each histogram sums to 1.
    """
    if not (shapes := outlines(mask)):
        return np.zeros((2, len(RADII), BINS), np.float32)
    edge = np.concatenate(shapes)
    steps = np.abs(np.diff(edge, axis=0, prepend=edge[:1])).clip(0, 1)
    along = np.cumsum(np.hypot(*steps.T))
    points = edge[np.searchsorted(along, np.linspace(0, along[-1], POINTS, endpoint=False))]
    levels = np.ceil(np.log2(np.maximum(RADII / WIDEST, 1))).astype(np.int64)
    cover = np.pad(mask, [(0, -side % 2 ** levels[-1]) for side in mask.shape]) * np.uint8(FULL)
    parts = []
    for level in range(levels[-1] + 1):
        if level:
            cover = as_bytes(cv2.resize(cover, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        radii = RADII[levels == level] / 2**level
        parts.append(_histograms(cover, points >> level, _half_widths(radii), _half_widths(radii - 1)))
    return np.concatenate(parts, axis=1) / np.float32(POINTS)


@njit(cache=True, fastmath=True)
def _histograms(cover: Bytes, points: Points, outer: NDArray[np.int64], inner: NDArray[np.int64]) -> Floats:
    height, width = cover.shape
    pad = WIDEST + 1
    # `before` sums the leaf to the left of each place, so a row of a disk costs two look-ups.
    stride = width + 2 * pad + 1
    before = np.zeros((height + 2 * pad) * stride, np.int32)
    for y in range(height):
        line = before[(y + pad) * stride + pad + 1 : (y + pad + 1) * stride]
        total = 0
        for x in range(width):
            total += cover[y, x]
            line[x] = total
        for x in range(width, len(line)):
            line[x] = total
    centres = np.empty(len(points), np.uint32)
    for point in range(len(points)):
        centres[point] = (points[point, 1] + pad) * stride + points[point, 0] + pad

    out = np.zeros((2, len(outer), BINS), np.float32)
    for scale in range(len(outer)):
        sums = np.zeros((2, len(points)), np.int32)
        sizes = np.zeros(2, np.int64)
        for which in range(2):
            for dy in range(-WIDEST, WIDEST + 1):
                reach = (inner if which else outer)[scale, abs(dy)]
                if reach >= 0:
                    sizes[which] += FULL * (2 * reach + 1)
                    right, left = np.uint32(dy * stride + reach + 1), np.uint32(dy * stride - reach)
                    for point in range(len(points)):
                        centre = centres[point]
                        sums[which, point] += (
                            before[np.uint32(centre + right)] - before[np.uint32(centre + left)]
                        )
        for point in range(len(points)):
            area, core = sums[0, point], sums[1, point]
            for kind in range(2):
                share = (area - core) / (sizes[0] - sizes[1]) if kind else area / sizes[0]
                place = share * (BINS - 1)
                low = min(int(place), BINS - 2)
                out[kind, scale, low] += low + 1 - place
                out[kind, scale, low + 1] += place - low
    return out
