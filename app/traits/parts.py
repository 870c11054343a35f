"""The parts of a silhouette: its petiole, and whether it is more than one leaf.

Both come from the distance transform, as the paper's stalk removal does. Sizes are relative to the radius of
the largest circle that fits in the leaf, so that they hold at any resolution.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from app.core.arrays import Bytes, Floats, Ints, Mask
from app.traits.outline import Doubles
from app.traits.view import stretch, transformed
from app.vision.decode import resize

SIDE = 520
PAD = 2
THIN = 0.3
"""Of the radius: what a circle of this size cannot enter may be a stalk."""
MAX_CANDIDATES = 10
FLARE = 1.6
"""The blade begins where the stalk becomes this many times its usual width."""
MIN_BLUNTNESS = 0.75
"""Width near the free end against usual width. A leaf's tip tapers, and a stalk does not."""
NECK = 0.62
"""Two bodies are joined by a neck if it is at most this share of the narrower one's width."""
MIN_BODY = 0.3
"""Of the radius: narrower swellings are teeth or lobes."""


@dataclass(frozen=True)
class Parts:
    stalk: Mask | None
    """Covers the petiole and some backdrop around it, at the silhouette's size."""
    petiole: Doubles | None
    """Its centre line, from the blade to the free end."""
    several: bool


def find_parts(solid: Mask) -> Parts:
    """Of a mask whose holes are closed."""
    size = solid.shape[1], solid.shape[0]
    scale = min(1, SIDE / max(size))
    reduced = max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
    small = np.pad(resize(solid * np.uint8(255), *reduced) > 50, PAD).view(np.uint8)  # thin stalks stay whole
    depth = np.asarray(cv2.distanceTransform(small, cv2.DIST_L2, 5), np.float32)
    radius = float(depth.max())
    if radius < 3:
        return Parts(None, None, False)
    beyond = cv2.distanceTransform((depth <= THIN * radius).view(np.uint8), cv2.DIST_L2, 5)
    body = small & (beyond <= THIN * radius + 1)
    several = _several(depth, radius, body)
    found = _petiole(small, body, radius)
    if found is None:
        return Parts(None, None, several)
    stalk, line = found
    around = cv2.dilate(stalk, np.ones((5, 5), np.uint8)) & ~cv2.dilate(
        small - stalk, np.ones((3, 3), np.uint8)
    )
    cover = cv2.resize((around | stalk)[PAD:-PAD, PAD:-PAD], size, interpolation=cv2.INTER_LINEAR)
    return Parts(np.asarray(cover, np.uint8), transformed(line - PAD, stretch(reduced, size)), several)


def _several(depth: Floats, radius: float, body: Mask) -> bool:
    """Two broad bodies with a neck between are two leaves. More are a compound leaf, if stalks join them."""
    step = 2 if radius > 16 else 1
    depth, body = np.ascontiguousarray(depth[::step, ::step]), np.ascontiguousarray(body[::step, ::step])

    def bodies(mask: Mask, least_depth: float) -> int:
        count, labels = cv2.connectedComponents(mask)
        return 1 if count <= 2 else int(np.count_nonzero(np.bincount(labels[depth >= least_depth])))

    peaks = np.geomspace(MIN_BODY * radius, radius, 10, endpoint=False)
    cores = max(bodies((depth > NECK * peak).view(np.uint8), peak) for peak in peaks)
    return cores == 2 or (cores > 2 and bodies(body, MIN_BODY * radius) == 1)


def _petiole(small: Mask, body: Mask, radius: float) -> tuple[Mask, Doubles] | None:
    """The longest thin part that keeps its width up to its free end."""
    thin = small - body
    rim = np.flatnonzero(body & cv2.dilate(thin, np.ones((3, 3), np.uint8)))
    pixels, reach = _walk(thin, rim, np.inf)
    pieces = cv2.connectedComponents(thin)[1].ravel()[pixels]
    order = np.argsort(-reach)
    ends = order[np.sort(np.unique(pieces[order], return_index=True)[1])]
    best: tuple[float, float, Ints, Doubles] | None = None
    for end in ends[:MAX_CANDIDATES]:
        if reach[end] < max(3, 0.04 * radius) or (best and reach[end] < best[0] / 2):
            break
        path, distance = _walk(small, pixels[end : end + 1], reach[end] + THIN * radius)
        length, width = _stalk_extent(distance, radius)
        if length > (best[0] if best else 0):
            best = length, width, path[distance < length], distance[distance < length]
    if best is None:
        return None
    length, width, path, distance = best
    stalk = np.zeros_like(small)
    stalk.ravel()[path] = 1
    points = np.column_stack(np.divmod(path, small.shape[1])[::-1]).astype(np.float64)
    return stalk, _centre_line(points, distance / length, max(2, round(length / max(2 * width, 8))))


def _stalk_extent(distance: Doubles, radius: float) -> tuple[float, float]:
    """Length and width of the stalk that starts at a free end, given each pixel's distance from there."""
    widths = np.convolve(np.bincount(distance.astype(np.int64)), (0.25, 0.5, 0.25), "same")[:-2]
    length, width = _last_narrow(widths)
    if length < max(5, 1.4 * width) or width > (0.6 if length > 3 * width else 0.3) * radius:
        return 0, 0
    near_end = np.median(widths[int(width / 2) : int(width / 2) + max(length // 3, 2)])
    return (length, width) if near_end >= MIN_BLUNTNESS * width else (0, 0)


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


def _centre_line(points: Doubles, progress: Doubles, sections: int) -> Doubles:
    """Through the centroids of equal sections, and on to both ends of the pixels."""
    section = (progress * sections).astype(np.int64)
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
