"""Each leaf of a page cut out at measuring resolution: by its own edge, or as Lakshika and Talagala do."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from leafid.core.arrays import Mask, Rgb
from leafid.core.measuring import Flag
from leafid.traits.doubts import edge_flags, judged
from leafid.traits.outline import Doubles
from leafid.traits.scale.page_image import PageImage
from leafid.vision.masks import Points, as_bytes, filled, label, outlines, window_around
from leafid.vision.segment.anatomy import Anatomy, find_anatomy
from leafid.vision.segment.edges import refine
from leafid.vision.segment.regions import Region, closer

MAX_LEAVES = 1000
MIN_AREA = 30
"""Pixels. Anything smaller has no shape to measure."""
PAPER_BLUR = 55
MIN_OVERLAP = 0.02
"""Of a leaf's area: a dark part that holds this much of it is its own."""
ZOOM_TO, MAX_ZOOM = 500, 4
"""A leaf of fewer pixels is enlarged, so that its edge falls between those of the picture."""
MIN_PIECE = 0.004
"""Of the largest piece's area: a smaller one that comes off a leaf's edge is a crumb."""
STALK_GAP = 8
"""Pixels of the maps that may be missing between a stalk and its blade."""
MAX_STALK_SHARE, MAX_STALK_FILL = 0.08, 0.2
"""A loose stalk's area, as a share of its blade's, and of the circle around it..."""
MAX_STUMP_SHARE, MAX_STUMP_FILL = 0.02, 0.45
"""...and the same for a short one."""
MIN_KEPT = 0.8
"""Of a doubtful object's area. A closer look that finds less plant has broken it up."""


@dataclass
class LeafCrop:
    rgb: Rgb
    mask: Mask
    origin: tuple[int, int]
    """Its top left pixel in the view."""
    zoom: int = 1
    flags: frozenset[Flag] = frozenset()

    @cached_property
    def anatomy(self) -> Anatomy:
        return find_anatomy(self.rgb, self.mask)

    def to_view(self, points: Doubles) -> Doubles:
        """Points (..., 2), as x and y, from this crop's pixels to the page's."""
        return np.asarray((points + 0.5) / self.zoom - 0.5 + self.origin)

    def part(self, mask: Mask, *flags: Flag) -> "LeafCrop":
        """A piece of it, in a window of its own."""
        box = cv2.boundingRect(mask)
        rows, columns = (
            slice(each.start // self.zoom * self.zoom, -(-each.stop // self.zoom) * self.zoom)
            for each in window_around(box, 1, mask.shape)
        )
        origin = self.origin[0] + columns.start // self.zoom, self.origin[1] + rows.start // self.zoom
        window = rows, columns
        return LeafCrop(self.rgb[window], mask[window].copy(), origin, self.zoom, self.flags.union(flags))


def traced(view: PageImage, region: Region, *, is_leaf: bool) -> Iterator[LeafCrop]:
    """An object with its edge decided pixel by pixel. What that shows to be apart is given apart."""
    if is_leaf and region.is_small:
        near = closer(region, view.rgb)
        region = near if region.leafiness > 0.5 or near.area > MIN_KEPT * region.area else region
    (rows, columns), rgb = region.pixels(view.rgb)
    zoom = min(math.ceil(ZOOM_TO / max(rgb.shape[:2])), MAX_ZOOM)
    if zoom > 1:
        rgb = np.asarray(cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC), np.uint8)
    mask = refine(rgb, region, pinholes=True)
    if is_leaf:
        _attach_stalks(mask, STALK_GAP * len(mask) / len(region.mask))
    flags = edge_flags(view, region) if is_leaf else frozenset([Flag.NOT_A_LEAF])
    whole = LeafCrop(rgb, mask, (columns.start, rows.start), zoom, flags)
    pieces, areas = _pieces(mask)
    least = max(MIN_AREA * zoom**2, MIN_PIECE * areas.max(initial=0))
    for piece, area in zip(pieces, areas, strict=True):
        if area >= least:
            crop = whole.part(mask & filled(mask, [piece]))
            yield from _split(_judged(crop, region)) if is_leaf else [crop]


def _judged(crop: LeafCrop, region: Region) -> LeafCrop:
    crop.flags = judged(crop.flags, region.leafiness, crop.anatomy.leafiness)
    return crop


def _pieces(mask: Mask) -> tuple[list[Points], Doubles]:
    """Each piece's outline, and its area in pixels with that outline."""
    pieces = outlines(mask)
    return pieces, np.array([cv2.contourArea(piece) + len(piece) / 2 for piece in pieces])


def _attach_stalks(mask: Mask, gap: float) -> None:
    """A thin piece that ends within `gap` pixels of a far larger one is its stalk."""
    pieces, areas = _pieces(mask)
    for piece, area in zip(pieces, areas, strict=True):
        (x, y), reach = cv2.minEnclosingCircle(piece)
        fill = area / (math.pi * reach**2)
        share = MAX_STALK_SHARE if fill < MAX_STALK_FILL else MAX_STUMP_SHARE
        blades = [pieces[each] for each in np.flatnonzero(share * areas > area)]
        if not blades or area < MIN_AREA or fill > MAX_STUMP_FILL:
            continue
        rim = np.vstack(blades)
        rim = rim[np.hypot(*(rim - (x, y)).T) < reach + gap]
        end = piece[np.hypot(*(piece - (x, y)).T) > 0.8 * reach]
        distances = cdist(end, rim)
        if distances.min(initial=gap) < gap:
            on_stalk, on_blade = np.unravel_index(distances.argmin(), distances.shape)
            cv2.line(mask, end[on_stalk].tolist(), rim[on_blade].tolist(), 1, 2)


def _split(crop: LeafCrop) -> Iterator[LeafCrop]:
    leaves = [crop.mask] if Flag.NOT_A_LEAF in crop.flags else crop.anatomy.leaves()
    if len(leaves) == 1:
        yield crop
    else:
        for leaf in leaves:
            yield from _split(crop.part(leaf, Flag.TOUCHING))


def as_in_paper(view: PageImage, leaves: Sequence[Region]) -> Iterator[list[LeafCrop]]:
    """Grey, a 55×55 Gaussian blur and Otsu's threshold. For each region, its dark parts if it has any."""
    grey = cv2.GaussianBlur(cv2.cvtColor(view.rgb, cv2.COLOR_RGB2GRAY), (PAPER_BLUR, PAPER_BLUR), 0)
    _, dark = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    labels, stats = label(as_bytes(dark))
    page = LeafCrop(view.rgb, as_bytes(dark), (0, 0))
    used = np.arange(len(stats)) == 0
    for leaf in leaves:
        window, _ = leaf.pixels(view.rgb)
        coarse = cv2.resize(labels[window], leaf.mask.shape[::-1], interpolation=cv2.INTER_NEAREST)
        overlap = np.bincount(coarse[leaf.mask > 0], minlength=len(used))
        chosen = (overlap > MIN_OVERLAP * overlap.sum()) & ~used
        used |= chosen
        own = chosen.view(np.uint8)[labels]
        yield [_judged(page.part(own, *edge_flags(view, leaf)), leaf)] if chosen.any() else []
