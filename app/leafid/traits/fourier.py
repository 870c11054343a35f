"""A blade's outline in a standard pose, and its elliptic Fourier coefficients (Kuhl and Giardina 1982)."""

import math

import numpy as np
import pyefd

from leafid.traits.catalogue import FOURIER_TRAITS, HARMONICS, OUTLINE_POINTS
from leafid.traits.outline import Doubles, evenly_spaced


def from_base(ring: Doubles, base: Doubles) -> Doubles:
    """The same outline, starting at its point nearest to `base`."""
    return np.roll(ring, -np.hypot(*(ring - base).T).argmin(), axis=0)


def upright(ring: Doubles, centre: Doubles) -> Doubles:
    """OUTLINE_POINTS × 2, anticlockwise from the ring's start at (0, 0), with `centre` straight above that.

    y points up, so a plot shows the side of the leaf that the picture shows.
    """
    up = (centre - ring[0]) / max(math.dist(centre, ring[0]), 1e-9)
    return np.asarray(
        (evenly_spaced([ring], OUTLINE_POINTS) - ring[0]) @ np.array([up[::-1] * (-1, 1), up]).T
    )


def fourier_traits(outline: Doubles, area: float) -> dict[str, float]:
    """For an upright outline, in radii of the circle that has this area."""
    closed = np.vstack([outline, outline[:1]]) / math.sqrt(area / math.pi)
    coefficients = pyefd.elliptic_fourier_descriptors(closed, HARMONICS)
    return dict(zip(FOURIER_TRAITS, np.ravel(coefficients).tolist(), strict=True))


def outline_from(coefficients: Doubles) -> Doubles:
    """The closed outline of these coefficients, in the order of FOURIER_TRAITS, with its base at (0, 0)."""
    points = pyefd.reconstruct_contour(np.reshape(coefficients, (-1, 4)), num_points=OUTLINE_POINTS + 1)
    return np.asarray(points - points[0], np.float64)
