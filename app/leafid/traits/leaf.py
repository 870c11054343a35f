"""All traits of one cut-out leaf."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafid.core.measuring import Flag
from leafid.traits.axes import Axes, find_axes
from leafid.traits.catalogue import AXIS_TRAITS, TRAITS
from leafid.traits.crops import LeafCrop
from leafid.traits.outline import Doubles, length_of, pixel_chains, true_edge
from leafid.traits.shape import blade_of, outline_traits, shape_traits
from leafid.traits.surface import colour_traits, texture_traits
from leafid.vision.masks import filled, outlines

DETAIL = 1 / 1000
"""Of the leaf's length. Finer roughness is smoothed too, or more pixels would lengthen the perimeter."""


@dataclass(frozen=True)
class LeafGeometry:
    """A measured leaf. Sizes and points are in pixels of the view."""

    traits: dict[str, float | None]
    centre: Doubles
    size: tuple[float, float]
    """The blade's length and width."""
    outline: list[Doubles]
    holes: list[Doubles]
    axes: Axes
    silhouette: Doubles
    """Centres of the boundary pixels, stalk included."""
    flags: frozenset[Flag]


def measure_leaf(patch: LeafCrop, *, paper: bool = False) -> LeafGeometry:
    """Every trait of the catalogue, in pixels of the page. `paper` follows Lakshika and Talagala."""
    solid = filled(patch.mask, outlines(patch.mask))
    silhouette = chains = pixel_chains(solid)
    is_leaf = Flag.NOT_A_LEAF not in patch.flags
    if is_leaf and patch.anatomy.blade is not patch.mask:
        solid = filled(solid, outlines(patch.anatomy.blade))
        chains = pixel_chains(solid)

    _, reach = cv2.minEnclosingCircle(np.vstack(chains)[::8].astype(np.float32))
    sigma = max(
        patch.zoom + 0.5, 2 * reach * DETAIL
    )  # at least enough for the stairs of the picture's pixels
    blade = blade_of(chains if paper else [true_edge(chain, sigma) for chain in chains])
    axes = find_axes(patch.anatomy, blade, solid) if is_leaf else Axes()
    lamina = patch.mask & solid
    hole_area = min(cv2.countNonZero(solid) - cv2.countNonZero(lamina), blade.area)
    holes = pixel_chains(solid - lamina) if hole_area else []
    del solid  # each mask of a large leaf takes tens of megabytes
    found = {
        **shape_traits(blade, paper=paper),
        **outline_traits(blade, paper=paper),
        **colour_traits(patch.rgb, lamina, blade, patch.zoom),
        **texture_traits(patch.rgb, lamina, blade, patch.zoom),
        **{name: length_of(line) for name, line in zip(AXIS_TRAITS, axes, strict=True) if line is not None},
        "hole_area": hole_area,
        "area_without_holes": blade.area - hole_area,
    }
    traits = {t.name: found[t.name] / patch.zoom**t.power if t.name in found else None for t in TRAITS}
    return LeafGeometry(
        traits,
        patch.to_view(blade.centre),
        (found["length"] / patch.zoom, found["width"] / patch.zoom),
        [patch.to_view(ring) for ring in blade.rings],
        [patch.to_view(chain) for chain in holes],
        Axes(*(None if line is None else patch.to_view(line) for line in axes)),
        patch.to_view(np.vstack(silhouette)),
        patch.flags | {Flag.TOUCHING} if is_leaf and patch.anatomy.several else patch.flags,
    )
