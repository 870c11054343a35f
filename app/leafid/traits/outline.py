"""Outlines of a mask, to a fraction of a pixel. Points are x, y with a pixel's centre on whole numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.core.arrays import Mask
from leafid.vision.masks import outlines

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Patches:
    """Parts of a blade, such as its holes."""

    area: float
    rings: list[Doubles]


def pixel_chains(mask: Mask) -> list[Doubles]:
    """The centres of the outer boundary pixels of each piece, longest first."""
    return [chain.astype(np.float64) for chain in sorted(outlines(mask), key=len, reverse=True)]


def true_edge(chain: Doubles, sigma: float) -> Doubles:
    """The edge that a pixel chain stands for.

    The chain runs inside the edge, and its stairs make it up to 8% too long, depending on its direction.
    So it is smoothed over `sigma` points and moved out by the mean depth of a boundary pixel's centre.
    """
    if len(chain) < 4:
        (left, top), (right, bottom) = chain.min(axis=0) - 0.5, chain.max(axis=0) + 0.5
        return np.array([(left, top), (left, bottom), (right, bottom), (right, top)])
    once = _smooth(chain, sigma)
    points = 2 * once - _smooth(once, sigma)  # puts back what smoothing takes off teeth and tips
    tangents = np.roll(once, -1, axis=0) - np.roll(once, 1, axis=0)
    normals = tangents[:, ::-1] * (-1, 1) / np.maximum(np.hypot(*tangents.T), 1e-9)[:, None]
    return np.asarray(points + normals * np.maximum(*np.abs(normals).T)[:, None] / 2)


def _smooth(ring: Doubles, sigma: float) -> Doubles:
    reach = math.ceil(3 * sigma)
    kernel = cv2.getGaussianKernel(2 * reach + 1, sigma).ravel()
    wrapped = np.take(ring, np.arange(-reach, len(ring) + reach), axis=0, mode="wrap")
    return np.column_stack([np.convolve(values, kernel, "valid") for values in wrapped.T])


def steps(ring: Doubles) -> Doubles:
    """The distance from each point of a closed outline to the next."""
    return np.asarray(np.hypot(*(np.roll(ring, -1, axis=0) - ring).T))


def length_of(line: Doubles) -> float:
    """Of an open line through n × 2 points."""
    return float(steps(line)[:-1].sum())


def evenly_spaced(rings: Sequence[Doubles], count: int) -> Doubles:
    """`count` points at equal distances along all the rings."""
    points = np.vstack([part for ring in rings for part in (ring, ring[:1])])
    travelled = np.cumsum(np.concatenate([part for ring in rings for part in ([0], steps(ring))]))
    stops = np.linspace(0, travelled[-1], count, endpoint=False)
    return np.column_stack([np.interp(stops, travelled, values) for values in points.T])
