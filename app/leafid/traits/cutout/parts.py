"""The parts of a silhouette: its petiole, and whether it is more than one leaf.

Both come from the distance transform, as the paper's stalk removal does. Sizes are relative to the radius of
the largest circle that fits in the leaf, so that they hold at any resolution.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from leafid.core.arrays import Bytes, Floats, Ints, Mask
from leafid.traits.outline import Doubles
from leafid.traits.scale.page_image import stretch, transformed
from leafid.vision import masks
from leafid.vision.decode.resize import resize
from leafid.vision.masks import grown, outlines

SIDE = 520
PAD = 2
THIN = 0.3
"""Of the radius: what a circle of this size cannot enter may be a stalk."""
MAX_CANDIDATES = 16
FLARE = 1.6
"""The blade begins where the stalk becomes this many times its usual width."""
MIN_BLUNTNESS = (2, 4, 7, 12), (1.0, 0.95, 0.85, 0.55)
"""By length in widths: the least width near the free end, against that further in.

A leaf's tip tapers and a stalk does not, but no tip stays narrow for very long.
"""
MAX_STALK_SHARE = 0.3
"""Of the body's area. One needle of a bundle has more."""
LONG_STALK = 6
"""In widths. Two such stalks mean two leaves."""
MIN_RADIUS = 9
"""Pixels. In a needle, the stairs of the edge look like necks."""
NECK = 0.78
"""Two bodies are joined by a neck if it is at most this share of the narrower one's width."""
MIN_NOTCH = 0.15
"""Of the radius: how far inside the convex hull a notch lies."""
NOTCH_COSINE = -0.75
MIN_BODY = 0.3
"""Of the radius: narrower swellings are teeth or lobes."""


@dataclass(frozen=True)
class Parts:
    stalk: Mask | None
    """Covers the petiole and some backdrop around it, at the silhouette's size."""
    petiole: Doubles | None
    """Its centre line, from the blade to the free end."""
    several: bool


@dataclass(frozen=True)
class _Stalk:
    length: float
    width: float
    bluntness: float
    pixels: Ints
    distances: Doubles
    """Of those pixels from the free end."""


def find_parts(solid: Mask) -> Parts:
    """The stalk, the petiole's centre line, and whether it may be several leaves.

    `solid` is a mask whose holes are closed. Points are x and y in its pixels.
    """
    size = solid.shape[1], solid.shape[0]
    scale = min(1, SIDE / max(size))
    reduced = max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
    small = np.pad(resize(solid * np.uint8(255), *reduced) > 50, PAD).view(np.uint8)  # thin stalks stay whole
    depth = masks.depth(small)
    radius = float(depth.max())
    if radius < 3:
        return Parts(None, None, False)
    beyond = masks.depth((depth <= THIN * radius).view(np.uint8))
    body = small & (beyond <= THIN * radius + 1)
    stalks = _stalks(small, body, radius)
    plain = [s for s in stalks if s.length > max(LONG_STALK * s.width, radius / 2) and s.bluntness > 0.92]
    several = len(plain) > 1 or (
        radius >= MIN_RADIUS
        and (_necked(depth, radius, body, stalked=bool(plain)) or (not plain and _notched(body, radius)))
    )
    if not stalks:
        return Parts(None, None, several)
    stalk, line = np.zeros_like(small), _centre_line(stalks[0], small.shape[1])
    stalk.ravel()[stalks[0].pixels] = 1
    around = grown(stalk, 2) & ~grown(small - stalk, 1)
    cover = cv2.resize((around | stalk)[PAD:-PAD, PAD:-PAD], size, interpolation=cv2.INTER_LINEAR)
    return Parts(np.asarray(cover, np.uint8), transformed(line - PAD, stretch(reduced, size)), several)


def _necked(depth: Floats, radius: float, body: Mask, *, stalked: bool) -> bool:
    """Two broad bodies with a neck between are two leaves.

    More are lobes or leaflets if they share one petiole, or if only thin stalks join them.
    """
    step = 2 if radius > 16 else 1
    depth, body = np.ascontiguousarray(depth[::step, ::step]), np.ascontiguousarray(body[::step, ::step])

    def bodies(mask: Mask, least_depth: float) -> int:
        count, labels = cv2.connectedComponents(mask)
        return 1 if count <= 2 else int(np.count_nonzero(np.bincount(labels[depth >= least_depth])))

    peaks = np.geomspace(MIN_BODY * radius, radius, 10, endpoint=False)
    cores = max(bodies((depth > NECK * peak).view(np.uint8), peak) for peak in peaks)
    return cores == 2 or (cores > 2 and not stalked and bodies(body, MIN_BODY * radius) == 1)


def _notched(body: Mask, radius: float) -> bool:
    """Where two leaves overlap too far to leave a neck, their margins still cross in two sharp notches."""
    ring = max(outlines(body), key=len)
    hull = cv2.convexHull(ring)
    inside = np.array([cv2.pointPolygonTest(hull, point, True) for point in ring[::2].tolist()])
    deep = inside > MIN_NOTCH * radius
    bays = np.cumsum(deep & ~np.roll(deep, 1)) * deep
    if bays.max() != 2:
        return False
    notches = np.array([2 * np.argmax(inside * (bays == bay)) for bay in (1, 2)])
    arm = max(3, round(0.2 * radius))
    before, after = (ring[(notches + shift) % len(ring)] - ring[notches] for shift in (-arm, arm))
    sharp = (before * after).sum(axis=1) > NOTCH_COSINE * np.hypot(*before.T) * np.hypot(*after.T)
    return bool(sharp.all() and 0.25 < (notches[1] - notches[0]) / len(ring) < 0.75)


def _stalks(small: Mask, body: Mask, radius: float) -> list[_Stalk]:
    """The thin parts that keep their width up to their free end, longest first."""
    thin = small - body
    rim = np.flatnonzero(body & grown(thin, 1))
    pixels, reach = _walk(thin, rim, np.inf)
    far = np.zeros(small.shape, np.float32)
    far.ravel()[pixels] = reach
    peak = cv2.dilate(far, np.ones((7, 7), np.uint8)).ravel()[pixels]
    ends = np.flatnonzero((far.ravel()[pixels] == peak) & (reach >= max(3, 0.1 * radius)))
    stalks: list[_Stalk] = []
    for end in ends[np.argsort(-reach[ends])][:MAX_CANDIDATES]:
        if any(pixels[end] in stalk.pixels for stalk in stalks):  # the other corner of its cut end
            continue
        path, distance = _walk(small, pixels[end : end + 1], reach[end] + THIN * radius)
        length, width, bluntness = _stalk_extent(distance, radius)
        inside = distance < length
        if 0 < np.count_nonzero(inside) < MAX_STALK_SHARE * cv2.countNonZero(body):
            stalks.append(_Stalk(length, width, bluntness, path[inside], distance[inside]))
    return sorted(stalks, key=lambda stalk: -stalk.length)


def _stalk_extent(distance: Doubles, radius: float) -> tuple[float, float, float]:
    """Length, width and bluntness of a stalk, from each pixel's distance to its free end; or zeros."""
    widths = np.convolve(np.bincount(distance.astype(np.int64)), (0.25, 0.5, 0.25), "same")[:-2]
    length, width = _last_narrow(widths)
    if length < max(6, 1.8 * width, 0.15 * radius) or width > (0.6 if length > 6 * width else 0.3) * radius:
        return 0, 0, 0
    outer = widths[int(width / 2) : int(width / 2) + max(length // 4, 2)].mean()
    inner = widths[length // 2 : length * 4 // 5].mean()
    blunt = outer >= inner * np.interp(length / width, *MIN_BLUNTNESS)
    return (length, width, outer / inner) if blunt else (0, 0, 0)


@njit(cache=True)
def _last_narrow(widths: Doubles) -> tuple[int, float]:
    length, width = 0, 0.0
    for level in range(2, len(widths)):
        usual = float(np.median(widths[:level]))
        if widths[level] <= FLARE * usual:
            length, width = level + 1, usual
        elif widths[level] > 4 * usual and level > 2 * usual + 4:
            break
    return length, width


def _centre_line(stalk: _Stalk, columns: int) -> Doubles:
    """Through the centroids of equal sections, and on to both ends of the pixels."""
    points = np.column_stack(np.divmod(stalk.pixels, columns)[::-1]).astype(np.float64)
    sections = max(2, round(stalk.length / max(2 * stalk.width, 8)))
    section = (stalk.distances / stalk.length * sections).astype(np.int64)
    groups = [points[section == number] for number in np.unique(section)]
    line = np.array([group.mean(axis=0) for group in groups])

    def end(outer: int, inner: int) -> Doubles:
        direction = (line[outer] - line[inner]) / max(math.dist(line[outer], line[inner]), 1e-9)
        return np.asarray(line[outer] + direction * ((groups[outer] - line[outer]) @ direction).max())

    return np.vstack([end(-1, -2), line[::-1], end(0, 1)])


@njit(cache=True)
def _walk(mask: Bytes, starts: Ints, limit: float) -> tuple[Ints, Doubles]:
    """Flat indices of the pixels within `limit` of the starts, and their distances along the mask.

    The mask must have an empty border.
    """
    width, flat = mask.shape[1], mask.ravel()
    known = np.full(flat.size, np.inf, np.float32)
    queue, reached = list(starts), list(starts[:0])
    known[starts] = 0
    head = 0
    while head < len(queue):
        pixel = queue[head]
        head += 1
        for dy in (0, -1, 1):
            for dx in (0, -1, 1):
                other = pixel + dy * width + dx
                distance = known[pixel] + (math.sqrt(2) if dx and dy else 1.0)
                if flat[other] and distance < min(known[other] - 1e-3, limit):
                    if known[other] == np.inf:
                        reached.append(other)
                    known[other] = distance
                    queue.append(other)
    pixels = np.array(reached)
    return pixels, known[pixels].astype(np.float64)
