"""Local binary patterns over the leaf's pixels (Ojala et al. 2002), and their variance-weighted form, LBPV
(Guo, Zhang and Zhang 2010)."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from leafid.core.arrays import Bytes, Floats, Mask

MAX_CHANGES = 4
"""Between 0 and 1 around the ring. A code with more is rare."""


class Ring(NamedTuple):
    radius: int
    points: int


class Patterns(NamedTuple):
    """Histograms over the rotation-invariant codes in ascending order: 36 for 8 points, 4116 for 16."""

    counts: Floats
    variances: Floats


@cache
def _classes(points: int) -> tuple[NDArray[np.int64], NDArray[np.uint16]]:
    """The smallest rotations of all codes, and the place of each code's among them."""
    codes = np.arange(2**points)
    turned = [(codes >> by | codes << (points - by)) & (2**points - 1) for by in range(points)]
    smallest = np.min(turned, axis=0)
    classes = np.flatnonzero(smallest == codes)
    return classes, np.searchsorted(classes, smallest).astype(np.uint16)


@cache
def _groups(points: int) -> NDArray[np.int64]:
    codes = _classes(points)[0]
    changes = np.bitwise_count(codes ^ (codes >> 1 | (codes & 1) << (points - 1))).astype(np.int64)
    rare = 2**points + changes * (points + 1) + np.bitwise_count(codes)
    return np.unique(np.where(changes <= MAX_CHANGES, codes, rare), return_inverse=True)[1]


def compact(histogram: Floats, points: int) -> Floats:
    """Merge the many rare codes, by their changes and set bits.

    `histogram` has a bin for each rotation-invariant code. For 16 points, 284 of the 4,116 bins remain.
    """
    return np.bincount(_groups(points), histogram).astype(np.float32)


def patterns(grey: Bytes | Floats, mask: Mask, ring: Ring) -> Patterns:
    """Unnormalised histograms over the pixels of `mask` whose ring lies in the picture.

    `grey` is height × width, from 0 to 255. Neighbours are interpolated. A pixel adds 1 to its code's count
    (LBP), and the variance of its ring in squared grey levels to its code's variance (LBPV).
    """
    angles = 2 * np.pi * np.arange(ring.points) / ring.points
    offsets = np.round(ring.radius * np.stack([-np.sin(angles), np.cos(angles)], axis=1), 5)
    classes, places = _classes(ring.points)
    both = _count(np.asarray(grey, np.float32), mask, offsets, ring.radius + 1, places, len(classes))
    return Patterns(both[0], both[1])


@njit(cache=True, fastmath=True)
def _count(
    grey: Floats, mask: Mask, offsets: NDArray[np.float64], edge: int, places: NDArray[np.uint16], bins: int
) -> Floats:
    height, width = grey.shape
    out = np.zeros((2, bins), np.float32)
    codes = np.empty(width, np.int32)
    sums = np.empty(width, np.float32)
    squares = np.empty(width, np.float32)
    for y in range(edge, height - edge):
        start, stop = edge, width - edge
        while start < stop and not mask[y, start]:
            start += 1
        while start < stop and not mask[y, stop - 1]:
            stop -= 1
        count = stop - start
        codes[:] = 0
        sums[:] = 0
        squares[:] = 0
        centre = grey[y, start:stop]
        # One neighbour at a time along the row, which the compiler turns into vector instructions.
        for bit in range(len(offsets)):
            dy, dx = int(np.floor(offsets[bit, 0])), int(np.floor(offsets[bit, 1]))
            down, right = np.float32(offsets[bit, 0] - dy), np.float32(offsets[bit, 1] - dx)
            a, b = grey[y + dy, start + dx :], grey[y + dy, start + dx + 1 :]
            c, d = grey[y + dy + 1, start + dx :], grey[y + dy + 1, start + dx + 1 :]
            flag = np.int32(1 << bit)
            for x in range(count):
                upper, lower = a[x] + right * (b[x] - a[x]), c[x] + right * (d[x] - c[x])
                step = upper + down * (lower - upper) - centre[x]
                codes[x] |= flag if step >= np.float32(-1e-4) else np.int32(0)
                sums[x] += step
                squares[x] += step * step
        share = np.float32(1 / len(offsets))
        for x in range(count):
            if mask[y, start + x]:
                place = places[codes[x]]
                out[0, place] += 1
                out[1, place] += max(squares[x] * share - (sums[x] * share) ** 2, 0)
    return out
