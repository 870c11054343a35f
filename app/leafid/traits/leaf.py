"""All traits of one cut-out leaf."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from leafid.traits.catalogue import TRAITS
from leafid.traits.cutout.crops import LeafCrop
from leafid.traits.cutout.edges import without_specks
from leafid.traits.cutout.parts import find_parts
from leafid.traits.outline import Doubles, pixel_chains, steps, true_edge
from leafid.traits.shape import blade_axes, blade_of, outline_traits, shape_traits
from leafid.traits.surface import colour_traits, texture_traits
from leafid.vision.masks import filled, outlines

DETAIL = 1 / 1000
"""Of the leaf's length. Finer roughness is smoothed too, or more pixels would lengthen the perimeter."""


@dataclass(frozen=True)
class LeafGeometry:
    """A measured leaf. Sizes and points are in pixels of the view."""

    traits: dict[str, float]
    outline: list[Doubles]
    holes: list[Doubles]
    axes: tuple[Doubles, Doubles]
    petiole: Doubles | None
    silhouette: Doubles
    """Centres of the boundary pixels, stalk included."""
    several: bool
    clear: bool


def measure_leaf(patch: LeafCrop, *, paper: bool = False) -> LeafGeometry:
    """Every trait of the catalogue, in pixels of the page. `paper` follows Lakshika and Talagala."""
    solid = filled(patch.mask, outlines(patch.mask))
    parts = find_parts(solid)
    silhouette = chains = pixel_chains(solid)
    if parts.stalk is not None:
        solid = without_specks(solid & ~parts.stalk)
        chains = pixel_chains(solid)
    lamina = patch.mask & solid

    _, reach = cv2.minEnclosingCircle(np.vstack(chains)[::8].astype(np.float32))
    sigma = max(
        patch.zoom + 0.5, 2 * reach * DETAIL
    )  # at least enough for the stairs of the picture's pixels
    blade = blade_of(chains if paper else [true_edge(chain, sigma) for chain in chains])
    length, width = blade_axes(blade, None if parts.petiole is None else parts.petiole[0])
    hole_area = min(cv2.countNonZero(solid) - cv2.countNonZero(lamina), blade.area)
    holes = pixel_chains(solid - lamina) if hole_area else []
    del solid  # each mask of a large leaf takes tens of megabytes
    found = {
        **shape_traits(blade, paper=paper),
        **outline_traits(blade, paper=paper),
        **colour_traits(patch.rgb, lamina, blade, patch.zoom),
        **texture_traits(patch.rgb, lamina, blade, patch.zoom),
        "blade_length": math.dist(*length),
        "blade_width": math.dist(*width),
        "petiole_length": 0 if parts.petiole is None else float(steps(parts.petiole)[:-1].sum()),
        "hole_area": hole_area,
        "area_without_holes": blade.area - hole_area,
    }
    traits = {t.name: found[t.name] / patch.zoom**t.power for t in TRAITS if t.name in found}
    traits["centre_x"], traits["centre_y"] = patch.to_view(blade.centre) + 0.5
    return LeafGeometry(
        traits,
        [patch.to_view(ring) for ring in blade.rings],
        [patch.to_view(chain) for chain in holes],
        (patch.to_view(length), patch.to_view(width)),
        None if parts.petiole is None else patch.to_view(parts.petiole),
        patch.to_view(np.vstack(silhouette)),
        parts.several,
        patch.clear,
    )
