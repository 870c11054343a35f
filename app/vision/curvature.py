"""Histograms of curvature over scale (HCoS; Kumar et al. 2012)."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from app.core.arrays import Floats, Mask
from app.vision.regions import Points, outlines

BINS = 21
RADII = np.rint(np.geomspace(4, 100, 25) + np.linspace(0, 4, 25)).astype(np.int64)
"""In pixels of a leaf of 100,000 px."""
POINTS = 256


def _half_widths(radii: NDArray[np.int64]) -> NDArray[np.int64]:
    """Per disk and distance from its middle row, how far the row reaches to either side; -1 outside."""
    rows = np.arange(radii.max() + 2)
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
    return _histograms(mask, points, RADII, _half_widths(RADII), _half_widths(RADII - 1))


@njit(cache=True, fastmath=True)
def _histograms(
    mask: Mask, points: Points, radii: NDArray[np.int64], outer: NDArray[np.int64], inner: NDArray[np.int64]
) -> Floats:
    height, width = mask.shape
    pad = radii[-1] + 1
    # before[y, pad + x] counts the leaf pixels left of x, so a row of a disk costs two look-ups.
    before = np.zeros((height, width + 2 * pad + 1), np.int16)
    for y in range(height):
        count = 0
        for x in range(width):
            count += mask[y, x]
            before[y, pad + x + 1] = count
        before[y, pad + width + 1 :] = count

    out = np.zeros((2, len(radii), BINS), np.float32)
    for scale, radius in enumerate(radii):
        disk = ring = 0
        for dy in range(-radius, radius + 1):
            wide = 2 * outer[scale, abs(dy)] + 1
            disk += wide
            ring += wide - (2 * inner[scale, abs(dy)] + 1 if abs(dy) < radius else 0)
        for point in range(len(points)):
            x, y = points[point, 0] + pad, points[point, 1]
            area = core = 0
            for row in range(max(y - radius, 0), min(y + radius + 1, height)):
                reach = outer[scale, np.uint64(abs(row - y))]
                line = before[np.uint64(row)]
                area += line[np.uint64(x + reach + 1)] - line[np.uint64(x - reach)]
                if abs(row - y) < radius:
                    reach = inner[scale, np.uint64(abs(row - y))]
                    core += line[np.uint64(x + reach + 1)] - line[np.uint64(x - reach)]
            for kind, share in enumerate((area / disk, (area - core) / ring)):
                place = share * (BINS - 1)
                low = min(int(place), BINS - 2)
                out[kind, scale, low] += low + 1 - place
                out[kind, scale, low + 1] += place - low
    return out / np.float32(len(points))
