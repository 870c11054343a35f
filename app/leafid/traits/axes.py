"""The lines along which a leaf is measured: its midrib, its width across that, and its petiole."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numba import njit
from numpy.polynomial import polynomial
from scipy.spatial.distance import cdist

from leafid.core.arrays import Ints, Mask
from leafid.traits.outline import Doubles, length_of
from leafid.traits.scale.page_image import transformed
from leafid.traits.shape import Blade
from leafid.vision.decode.resize import shrink, stretch
from leafid.vision.masks import as_bytes, grown, largest_part, window_around
from leafid.vision.segment.anatomy import Anatomy

POINTS = 40
ON_MIDRIB = 0.3
"""The probability from which a pixel counts towards the midrib."""
MIN_SEEN = 0.6
"""The share of the midrib that must be seen, and not only continued to the margin."""
MAX_DEGREE = 5
"""Of the polynomials that smooth a line. One that is short for its width gets a lower one."""
WIDTHS_PER_DEGREE = 5
TIP_REACH = 0.025
"""Of the blade's length: a tip this far beside the midrib's course is its end."""
STALK_SIDE = 400
"""Pixels. A longer stalk is reduced to this."""


class Axes(NamedTuple):
    """Lines of n × 2 points, as x and y in pixels. None is one that was not found."""

    midrib: Doubles | None = None
    """From the base to the apex."""
    width: Doubles | None = None
    petiole: Doubles | None = None
    """From the blade to the free end."""


def find_axes(anatomy: Anatomy, blade: Blade, solid: Mask) -> Axes:
    """`solid` is the blade's mask with its holes closed."""
    petiole = _petiole(anatomy, solid)
    midrib = _midrib(anatomy, blade, solid, None if petiole is None else petiole[0])
    return Axes(midrib, None if midrib is None else _width(midrib, blade.points), petiole)


def _petiole(anatomy: Anatomy, solid: Mask) -> Doubles | None:
    stalk = largest_part(anatomy.mask & ~solid)
    if not stalk.any():
        return None
    window = window_around(cv2.boundingRect(stalk), 2, stalk.shape)
    own, joint = (
        as_bytes(shrink(each * np.uint8(255), STALK_SIDE) > 0)
        for each in (stalk[window], stalk[window] & grown(solid[window], 1))
    )
    if not joint.any():
        return None
    pixels, distances = _along(own, joint)
    line = _centre_line(pixels, distances, np.ones(len(pixels)))
    if line is None:
        return None
    enlarged = transformed(line, stretch(own.shape[::-1], stalk[window].shape[::-1]))
    return np.add(enlarged, (window[1].start, window[0].start))


def _midrib(anatomy: Anatomy, blade: Blade, solid: Mask, base: Doubles | None) -> Doubles | None:
    inside = anatomy.square.of(solid * np.uint8(255)) / 255
    band = largest_part(as_bytes((anatomy.on_midrib > ON_MIDRIB) & (inside > 0)))
    if not band.any():
        return None
    start = np.zeros_like(band)
    start.flat[band.argmax()] = 1
    pixels, distances = _along(band, start)
    start[:] = 0
    start[tuple(pixels[distances.argmax(), ::-1])] = 1
    pixels, distances = _along(band, start)
    columns, rows = pixels.T
    seen = _centre_line(pixels, distances, anatomy.on_midrib[rows, columns] ** 2 * inside[rows, columns])
    if seen is None:
        return None
    seen = anatomy.square.from_square(seen)
    if base is None:
        backwards = anatomy.near_base[rows, columns] @ (distances - distances.mean()) > 0
    else:
        backwards = math.dist(seen[-1], base) < math.dist(seen[0], base)
    # The band's ends are round, and say little of its course.
    inner = (seen[::-1] if backwards else seen)[2:-2]
    outline, reach = np.vstack(blade.rings), TIP_REACH * length_of(seen)
    base = _end(inner[::-1], outline, solid, reach) if base is None else base
    midrib = np.vstack([base, inner, _end(inner, outline, solid, reach)])
    return midrib if length_of(seen) > MIN_SEEN * length_of(midrib) else None


def _end(line: Doubles, outline: Doubles, solid: Mask, reach: float) -> Doubles:
    """Where the line, continued, leaves the blade; or the tip that it just misses."""
    heading = (line[-1] - line[-3]) / max(math.dist(line[-1], line[-3]), 1e-9)
    ray = np.rint(line[-1] + np.arange(sum(solid.shape))[:, None] * heading).astype(np.int64)
    within = (ray >= 0).all(axis=1) & (ray < solid.shape[::-1]).all(axis=1)
    within[within] = solid[ray[within, 1], ray[within, 0]] > 0
    leaving = line[-1] + max(within.argmin() - 0.5, 0) * heading
    ahead, beside = (outline - leaving) @ heading, np.abs((outline - leaving) @ (heading[::-1] * (1, -1)))
    near = np.flatnonzero((beside < 2 * reach) & (np.abs(ahead) < 6 * reach))
    if not len(near):
        return np.asarray(leaving)
    tip = near[np.argmax(ahead[near] - beside[near] / 10)]
    return np.asarray(outline[tip] if beside[tip] < reach else leaving)


def _width(midrib: Doubles, outline: Doubles) -> Doubles:
    """Across the midrib, as far to each side as the outline gets from it."""
    segments = np.diff(midrib, axis=0)
    lengths = np.maximum(np.hypot(*segments.T), 1e-9)
    normals = segments[:, ::-1] * (1, -1) / lengths[:, None]
    middles = midrib[:-1] + segments / 2
    nearest = cdist(outline, middles, "sqeuclidean").argmin(axis=1)
    sides = np.sum((outline - middles[nearest]) * normals[nearest], axis=1)
    left, right = np.zeros((2, len(middles)))
    np.minimum.at(left, nearest, sides)
    np.maximum.at(right, nearest, sides)
    # Lobes need not face each other, but the two sides of a grass leaf are taken at one place.
    along = np.cumsum(lengths)
    facing = np.abs(along - along[:, None]) <= np.ptp(sides) / 2
    one, other = np.unravel_index(np.argmax((right - left[:, None]) * facing), facing.shape)
    widest = (one + other) // 2
    return np.asarray(middles[widest] + np.outer([left[one], right[other]], normals[widest]))


def _centre_line(pixels: Ints, distances: Doubles, weights: Doubles) -> Doubles | None:
    """POINTS points along the middle of a band, from each pixel's distance to one end of it."""
    if (length := distances.max(initial=0)) < 1:
        return None
    degree = int(np.clip(length**2 / len(pixels) / WIDTHS_PER_DEGREE, 1, MAX_DEGREE))
    along, stops = distances / length, np.linspace(0, 1, POINTS)
    line = polynomial.polyval(stops, polynomial.polyfit(along, pixels, degree, w=np.sqrt(weights))).T
    # Distances over a grid depend on the direction, so they are taken again along that first line.
    nearest = cdist(pixels, line, "sqeuclidean").argmin(axis=1)
    tangents = np.gradient(line, stops, axis=0)[nearest]
    along = stops[nearest] + np.sum((pixels - line[nearest]) * tangents, axis=1) / (
        np.sum(tangents**2, axis=1) + 1e-9
    )
    stops = np.linspace(along.min(), along.max(), POINTS)
    return np.asarray(
        polynomial.polyval(stops, polynomial.polyfit(along, pixels, degree, w=np.sqrt(weights))).T
    )


def _along(mask: Mask, starts: Mask) -> tuple[Ints, Doubles]:
    """The pixels that are connected to the starts, as x and y, and their distances along the mask."""
    distances = _walk(np.pad(mask, 1), np.flatnonzero(np.pad(starts, 1)))[1:-1, 1:-1]
    reached = np.isfinite(distances)
    return np.argwhere(reached)[:, ::-1], distances[reached]


@njit(cache=True)
def _walk(mask: Mask, starts: Ints) -> Doubles:
    """The mask has an empty border, and the starts are flat indices."""
    width, flat = mask.shape[1], mask.ravel()
    known = np.full(flat.size, np.inf)
    queue, head = list(starts), 0
    for pixel in queue:
        known[pixel] = 0
    while head < len(queue):
        pixel = queue[head]
        head += 1
        for dy in (0, -1, 1):
            for dx in (0, -1, 1):
                other = pixel + dy * width + dx
                distance = known[pixel] + (math.sqrt(2) if dx and dy else 1.0)
                if flat[other] and distance < known[other] - 1e-3:
                    known[other] = distance
                    queue.append(other)
    return known.reshape(mask.shape)
