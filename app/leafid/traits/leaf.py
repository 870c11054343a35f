"""All traits of one cut-out leaf."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafid.core.arrays import Mask
from leafid.core.measuring import Flag
from leafid.traits.axes import Axes, find_axes
from leafid.traits.catalogue import AXIS_TRAITS, TRAITS
from leafid.traits.crops import LeafCrop
from leafid.traits.discolouring import discoloured
from leafid.traits.fourier import fourier_traits, from_base, upright
from leafid.traits.intact import margin_loss
from leafid.traits.margin import Margin, read_margin
from leafid.traits.outline import Doubles, Patches, length_of, pixel_chains, true_edge
from leafid.traits.shape import Blade, blade_of, outline_traits, shape_traits
from leafid.traits.surface import colour_traits, texture_traits
from leafid.vision.masks import filled, outlines

STAIRS = 1.5
"""Pixels over which an outline is smoothed at least. Half as many of the page do where it was enlarged."""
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
    upright: Doubles
    """The outline from its base, in a standard pose."""
    holes: list[Doubles]
    bites: list[Doubles]
    discoloured: list[Doubles]
    teeth: Doubles
    lobe_sinuses: Doubles
    axes: Axes
    silhouette: Doubles
    """Centres of the boundary pixels, stalk included."""
    flags: frozenset[Flag]


def measure_leaf(crop: LeafCrop, *, paper: bool = False) -> LeafGeometry:
    """Every trait of the catalogue, in pixels of the page. `paper` follows Lakshika and Talagala."""
    solid = filled(crop.mask, outlines(crop.mask))
    silhouette = chains = pixel_chains(solid)
    is_leaf = Flag.NOT_A_LEAF not in crop.flags
    is_single = is_leaf and not crop.anatomy.several
    if is_leaf and crop.anatomy.blade is not crop.mask:
        solid = filled(solid, outlines(crop.anatomy.blade))
        chains = pixel_chains(solid)

    _, reach = cv2.minEnclosingCircle(np.vstack(chains)[::8].astype(np.float32))
    sigma = max(STAIRS, STAIRS * crop.zoom / 2, 2 * reach * DETAIL)
    blade = blade_of(chains if paper else [true_edge(chain, sigma) for chain in chains])
    axes = find_axes(crop.anatomy, blade, solid) if is_single else Axes()
    lamina = crop.mask & solid
    holes = _holes(solid, lamina, blade)
    del solid  # each mask of a large leaf takes tens of megabytes

    shape = shape_traits(blade, paper=paper)
    ring = from_base(blade.rings[0], _base(blade, axes))
    outline = upright(ring, blade.centre)
    stains = discoloured(crop.rgb, lamina, blade.area - holes.area) if is_leaf else None
    bites, margin = None, Margin()
    if is_single and not paper:
        bites = margin_loss(blade, axes.midrib, has_petiole=axes.petiole is not None)
        margin = read_margin(ring, axes.midrib, bites.rings, shape["length"], crop.zoom)
    found = {
        **shape,
        **outline_traits(blade, paper=paper),
        **colour_traits(crop.rgb, lamina, blade, crop.zoom),
        **texture_traits(crop.rgb, lamina, blade, crop.zoom),
        **{name: length_of(line) for name, line in zip(AXIS_TRAITS, axes, strict=True) if line is not None},
        **_damage_traits(blade.area, holes, bites, stains),
        **_margin_traits(margin),
        **fourier_traits(outline, blade.area),
    }
    if axes.petiole is not None:
        found["petiole_area"] = cv2.countNonZero(crop.mask) - cv2.countNonZero(lamina)

    def in_view(patches: Patches | None) -> list[Doubles]:
        return [crop.to_view(each) for each in patches.rings] if patches else []

    return LeafGeometry(
        traits={t.name: found[t.name] / crop.zoom**t.power if t.name in found else None for t in TRAITS},
        centre=crop.to_view(blade.centre),
        size=(shape["length"] / crop.zoom, shape["width"] / crop.zoom),
        outline=[crop.to_view(each) for each in blade.rings],
        upright=outline / crop.zoom,
        holes=in_view(holes),
        bites=in_view(bites),
        discoloured=in_view(stains),
        teeth=crop.to_view(ring[:0] if margin.teeth is None else margin.teeth),
        lobe_sinuses=crop.to_view(ring[:0] if margin.lobe_sinuses is None else margin.lobe_sinuses),
        axes=Axes(*(None if line is None else crop.to_view(line) for line in axes)),
        silhouette=crop.to_view(np.vstack(silhouette)),
        flags=crop.flags | {Flag.TOUCHING} if is_leaf and not is_single else crop.flags,
    )


def _holes(solid: Mask, lamina: Mask, blade: Blade) -> Patches:
    area = min(cv2.countNonZero(solid) - cv2.countNonZero(lamina), blade.area)
    return Patches(area, pixel_chains(solid - lamina) if area else [])


def _base(blade: Blade, axes: Axes) -> Doubles:
    """Without a midrib or a petiole, the blunter end stands in."""
    line = axes.petiole if axes.midrib is None else axes.midrib
    return np.asarray(blade.points[np.argmin(blade.points @ blade.axes[0])] if line is None else line[0])


def _damage_traits(
    area: float, holes: Patches, bites: Patches | None, stains: Patches | None
) -> dict[str, float]:
    found = {
        "area_without_holes": area - holes.area,
        "hole_area": holes.area,
        "hole_count": len(holes.rings),
        "hole_percent": 100 * holes.area / area,
    }
    if bites:
        found["estimated_margin_loss"] = bites.area
        found["estimated_margin_loss_percent"] = 100 * bites.area / (area + bites.area)
    if stains:
        found["discoloured_area"] = stains.area
        found["discoloured_percent"] = 100 * stains.area / area
    return found


def _margin_traits(margin: Margin) -> dict[str, float]:
    found = {
        "tooth_count": None if margin.teeth is None else len(margin.teeth),
        "tooth_height": margin.tooth_height,
        "lobe_count": None if margin.lobe_sinuses is None else len(margin.lobe_sinuses) + 1,
    }
    return {name: value for name, value in found.items() if value is not None}
