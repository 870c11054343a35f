"""Teeth and lobes, counted by the sinuses between them (Ellis et al. 2009, Manual of Leaf Architecture)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from leafid.traits.outline import Doubles, steps

MIN_LENGTH_FOR_TEETH, MIN_LENGTH_FOR_LOBES = 300, 60
"""Pixels of the page."""
MIN_TOOTH_PIXELS = 1.0
MIN_TOOTH, MAX_TOOTH_WIDTH = 0.0025, 0.22
"""Of the blade's length, as all that follow."""
MIN_STEEPNESS = 0.05
"""A tooth's height over its width. A flatter one is a wave of the margin."""
MIN_TEETH = 4
"""Fewer notches are damage."""
BOLD_TOOTH = 0.015
"""Teeth of this height need not stand in a series."""
ENTIRE, TOOTHED = 0.22, 0.29
"""The share of the outline that is teeth in series. Between the two, it may be a rough edge."""
MAX_SPACE, MAX_WIDTH_RATIO = 0.7, 1.8
"""Between two sinuses of a series, in widths of the narrower."""
MIN_LOBE = 0.04
LOBE_TO_MIDRIB, LOBE_TO_BASE = 0.25, 0.1
"""The share of the way to the midrib, or to the base, that a sinus between lobes goes in."""
BASAL = 0.015
"""Of the outline. A sinus that ends this near to the base is the base's own, unless it is like the teeth."""
SIMPLIFIED = 0.55
"""Of the least depth that counts: the tolerance of the polygon in which sinuses are looked for."""


class Sinus(NamedTuple):
    first: int
    deepest: int
    last: int
    """Places in the outline. `first` and `last` are the tips to either side."""
    depth: float
    width: float
    is_basal: bool


class Margin(NamedTuple):
    """None is what the resolution does not allow."""

    teeth: Doubles | None = None
    """n × 2: the sinus that belongs to each."""
    tooth_height: float | None = None
    lobe_sinuses: Doubles | None = None


def read_margin(
    ring: Doubles, midrib: Doubles | None, bites: Sequence[Doubles], length: float, pixel: float
) -> Margin:
    """`ring` starts at the base. `length` is the blade's, and `pixel` the size of one of the page."""
    if length < MIN_LENGTH_FOR_LOBES * pixel:
        return Margin()

    def natural(least: float) -> list[Sinus]:
        return [each for each in _sinuses(ring, least) if not _is_bitten(ring, each, bites)]

    centre = ring.mean(axis=0, keepdims=True) if midrib is None else midrib
    between = [
        each
        for each in natural(MIN_LOBE * length)
        if not each.is_basal and _parts_lobes(ring, each, centre, length)
    ]
    lobe_sinuses = ring[[each.deepest for each in between]]
    if length < MIN_LENGTH_FOR_TEETH * pixel:
        return Margin(lobe_sinuses=lobe_sinuses)
    teeth = [
        each
        for each in natural(max(MIN_TOOTH * length, MIN_TOOTH_PIXELS * pixel))
        if each.width < min(MAX_TOOTH_WIDTH * length, each.depth / MIN_STEEPNESS)
        and not any(each.first <= lobes.deepest <= each.last for lobes in between)
    ]
    heights = np.array([each.depth for each in teeth if not each.is_basal])
    toothed = _in_series(teeth) / steps(ring).sum() if len(heights) >= MIN_TEETH else 0
    if toothed < TOOTHED and np.count_nonzero(heights > BOLD_TOOTH * length) < MIN_TEETH:
        is_resolved = length / np.sqrt(len(between) + 1) >= MIN_LENGTH_FOR_TEETH * pixel  # also each leaflet
        return Margin(ring[:0] if toothed < ENTIRE and is_resolved else None, None, lobe_sinuses)
    teeth = [each for each in teeth if not each.is_basal or each.depth <= heights.max()]
    height = float(np.mean([each.depth for each in teeth]))
    return Margin(ring[[each.deepest for each in teeth]], height, lobe_sinuses)


def _in_series(sinuses: Sequence[Sinus]) -> float:
    """The summed width of those that adjoin another of about their size, as teeth do and nicks do not."""
    first, last, width = np.array([(each.first, each.last, each.width) for each in sinuses]).T
    narrow, wide = np.minimum(width[1:], width[:-1]), np.maximum(width[1:], width[:-1])
    alike = (first[1:] - last[:-1] < MAX_SPACE * narrow) & (wide < MAX_WIDTH_RATIO * narrow)
    return float(width[np.append(alike, False) | np.append(False, alike)].sum())


def _sinuses(ring: Doubles, least: float) -> Iterator[Sinus]:
    """Those of at least this depth."""
    points = np.ascontiguousarray(np.vstack([ring, ring[:1]]) - ring[0], np.float32).view(np.complex64)[:, 0]
    half = len(points) // 2
    kept = [
        cv2.approxPolyDP(part.view(np.float32).reshape(-1, 2), SIMPLIFIED * least, False)
        .view(np.complex64)
        .ravel()
        for part in (points[: half + 1], points[half:])
    ]
    places = np.flatnonzero(np.isin(points.view(np.int64), np.concatenate(kept).view(np.int64)))
    corners: list[complex] = points[places].tolist()

    def beyond(point: int, start: int, end: int) -> bool:
        """Whether a corner lies outside the line between two others."""
        return ((corners[point] - corners[start]) * (corners[end] - corners[start]).conjugate()).imag > 0

    convex = [True, *(beyond(at, at - 1, at + 1) for at in range(1, len(corners) - 1)), True]
    changes = np.flatnonzero(np.diff(convex)).tolist()
    for first, last in zip(changes[::2], [each + 1 for each in changes[1::2]], strict=True):
        while True:
            if first and convex[first - 1] and beyond(first - 1, first, last):
                first -= 1
            elif last + 1 < len(corners) and convex[last + 1] and beyond(last + 1, first, last):
                last += 1
            else:
                break
        start, end, mouth = int(places[first]), int(places[last]), corners[last] - corners[first]
        depths = -((points[start:end] - corners[first]) * mouth.conjugate()).imag / max(abs(mouth), 1e-6)
        deepest = start + int(depths.argmax())
        if depths.max() >= least:
            is_basal = min(start, len(ring) - end) < BASAL * len(ring)
            yield Sinus(start, deepest, min(end, len(ring) - 1), float(depths.max()), abs(mouth), is_basal)


def _parts_lobes(ring: Doubles, sinus: Sinus, midrib: Doubles, length: float) -> bool:
    """Whether the blade stands out on both sides, as it does not beside a drawn-out tip."""
    for core, share in ((midrib, LOBE_TO_MIDRIB), (ring[:1], LOBE_TO_BASE)):
        stride = 1 + (sinus.last - sinus.first) // 100
        distances = cdist(ring[sinus.first : sinus.last + 1 : stride], core).min(axis=1)
        rims = np.minimum(np.maximum.accumulate(distances), np.maximum.accumulate(distances[::-1])[::-1])
        if (rims - distances > np.maximum(share * rims, MIN_LOBE / 2 * length)).any():
            return True
    return False


def _is_bitten(ring: Doubles, sinus: Sinus, bites: Sequence[Doubles]) -> bool:
    middle = (ring[[sinus.first, sinus.last]].mean(axis=0) + ring[sinus.deepest]) / 2
    return any(cv2.pointPolygonTest(bite.astype(np.float32), middle.tolist(), False) >= 0 for bite in bites)
