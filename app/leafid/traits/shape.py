"""Traits of a blade's outline. The formulas are in `leafid.traits.catalogue`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.distance import pdist

from leafid.core.arrays import Floats
from leafid.traits.outline import Doubles, evenly_spaced, steps
from leafid.traits.scagnostics import scagnostics

POINTS = 2000
HULL_TOLERANCE = 0.0025
EXTREME_TOLERANCE = 0.02
NEAR_TIE = 0.002
"""Rectangles whose areas differ by about this share are equally small."""


@dataclass(frozen=True)
class Blade:
    rings: Sequence[Doubles]
    """The outer outline of each piece."""
    points: Doubles
    """Evenly spaced along them."""
    area: float
    centre: Doubles
    axes: Doubles
    """Unit vectors along and across, as rows. Turning or mirroring the blade turns or mirrors them too."""
    eccentricity: float


def blade_of(rings: Sequence[Doubles]) -> Blade:
    """The blade within these closed outlines, each n × 2 in pixels. Its axes come from the area's moments."""
    points = evenly_spaced(rings, POINTS)
    middle = points.mean(axis=0)
    pieces = [cv2.moments((ring - middle).astype(np.float32)) for ring in rings]
    area, x, y, xx, xy, yy = (
        sum(m[key] for m in pieces) for key in ("m00", "m10", "m01", "m20", "m11", "m02")
    )
    area = max(area, 1)
    offset = np.array([x, y]) / area
    spreads, vectors = np.linalg.eigh(np.array([(xx, xy), (xy, yy)]) / area - np.outer(offset, offset))
    axes = vectors.T[::-1]
    skews = (((points - middle - offset) @ axes.T) ** 3).sum(axis=0)
    eccentricity = math.sqrt(1 - max(spreads[0], 0) / spreads[1]) if spreads[1] > 0 else 0
    return Blade(
        rings, points, area, middle + offset, axes * np.where(skews < 0, -1, 1)[:, None], eccentricity
    )


def shape_traits(blade: Blade, *, paper: bool) -> dict[str, float]:
    """The shape traits of Lakshika and Talagala (2021) by name: px, px², or unitless as the catalogue says.

    With `paper`, every corner of the hull counts as a convex point.
    """
    hull = cv2.convexHull((np.vstack(blade.rings) - blade.centre).astype(np.float32))
    width, length = _smallest_rectangle(np.asarray(hull[:, 0], np.float32))
    diameter = float(pdist(hull[:, 0]).max(initial=1))
    area, perimeter = blade.area, max(sum(float(steps(ring).sum()) for ring in blade.rings), 1)
    hull_area = max(cv2.contourArea(hull), area)
    return {
        "area": area,
        "perimeter": perimeter,
        "length": length,
        "width": width,
        "diameter": diameter,
        "equivalent_diameter": math.sqrt(4 * area / math.pi),
        "eccentricity": blade.eccentricity,
        "aspect_ratio": width / length,
        "circularity": 4 * math.pi * area / perimeter**2,
        "compactness": perimeter**2 / area,
        "rectangularity": area / (length * width),
        "narrow_factor": diameter / width,
        "perimeter_ratio_diameter": perimeter / diameter,
        "perimeter_ratio_width": perimeter / width,
        "perimeter_ratio_length_width": perimeter / (length + width),
        "perimeter_convexity": cv2.arcLength(hull, True) / perimeter,
        "area_convexity": (hull_area - area) / area,
        "area_ratio_convexity": area / hull_area,
        "convex_points": len(hull if paper else cv2.approxPolyDP(hull, HULL_TOLERANCE * diameter, True)),
    }


def _smallest_rectangle(hull: Floats) -> tuple[float, float]:
    """Width and length. Near ties are averaged, or a pixel's noise would choose between their shapes."""
    angles = np.radians(cv2.minAreaRect(hull)[2] + np.arange(0, 180, 0.25))
    extents = np.ptp(hull @ np.array([np.cos(angles), np.sin(angles)]), axis=0)
    sides = np.sort(extents.reshape(2, -1), axis=0).clip(1)
    areas = sides.prod(axis=0)
    width, length = np.average(sides, axis=1, weights=np.exp((1 - areas / areas.min()) / NEAR_TIE))
    return width, length


def outline_traits(blade: Blade, *, paper: bool) -> dict[str, float]:
    """Scagnostics and extremes, on the blade's axes. With `paper`, as it lies (Lakshika and Talagala)."""
    lying = blade.points - blade.centre
    contour = lying if paper else _canonical(blade)
    radii = np.hypot(*contour.T)
    polar = np.column_stack([np.arctan2(contour[:, 1], contour[:, 0]), radii])
    (xx, xy), (_, yy) = np.cov(lying.T)
    tolerance = EXTREME_TOLERANCE * radii.max()
    return {
        **{f"{name}_contour": score for name, score in scagnostics(contour)._asdict().items()},
        **{f"{name}_polar": score for name, score in scagnostics(polar)._asdict().items()},
        "max_points": _visits(radii.max() - radii, tolerance),
        "min_points": _visits(radii - radii.min(), tolerance),
        "contour_correlation": xy / math.sqrt(xx * yy) if xx * yy > 0 else 0,
    }


def _canonical(blade: Blade) -> Doubles:
    """Evenly spaced points on the blade's axes, from a start that does not depend on how it lay."""
    rings = [(ring - blade.centre) @ blade.axes.T for ring in blade.rings]
    return evenly_spaced([np.roll(ring, -ring[:, 0].argmax(), axis=0) for ring in rings], POINTS)


def _visits(gaps: Doubles, tolerance: float) -> int:
    """How often a closed curve comes within `tolerance`, having been twice as far away in between."""
    near = (gaps <= tolerance)[(gaps <= tolerance) | (gaps > 2 * tolerance)]
    return max(1, int(np.count_nonzero(near & ~np.roll(near, 1))))
