"""Finding leaves without the model: survey the whole picture coarsely, then trace each leaf finely."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from leafid.core.arrays import Bytes, Mask, Rgb
from leafid.vision.decode.resize import resize, shrink
from leafid.vision.masks import as_bytes, close_holes, disk, filled, frame_contact, outlines, window
from leafid.vision.segment.backdrop import Backdrop, contrast, fit_backdrop
from leafid.vision.segment.objects import FAINTEST, Region, cut, find_regions, noise_floor
from leafid.vision.segment.pieces import joined

SURVEY_SIDE = 256
SHEET_SIDE = 400
MAX_LEAVES = 1100
TRACE_SIDES = (320, 560)  # a leaf is traced at its own resolution, brought into this range


@dataclass(frozen=True)
class Cutout:
    """A leaf within a window of the picture."""

    rgb: Rgb
    mask: Mask
    box: tuple[float, float, float, float]
    """The window's left, top, right and bottom, from 0 to 1."""
    light: tuple[float, float, float] | None = None
    """The backdrop's colour around the leaf, where it is plain."""
    among: int = 1
    """How many leaves the picture seems to hold."""

    def mask_at(self, size: tuple[int, int]) -> Mask:
        """The mask over the whole picture, at this width and height."""
        left, top, right, bottom = np.rint(np.multiply(self.box, size * 2)).astype(int)
        whole = np.zeros(size[::-1], np.uint8)
        if right > left and bottom > top:
            whole[top:bottom, left:right] = (
                resize(self.mask * np.uint8(255), right - left, bottom - top) > 127
            )
        return whole

    @property
    def touches_frame(self) -> bool:
        return bool(frame_contact(self.mask) > 0.02 * max(self.mask.shape))


@dataclass(frozen=True)
class Survey:
    backdrop: Backdrop
    contrast: Bytes
    floor: float
    leaves: list[Region]
    """The main one first."""

    @cached_property
    def is_plain(self) -> bool:
        """Whether the main leaf lies clear of everything else, so that the backdrop tells its edge."""
        if not self.leaves:
            return self.floor < 2 * FAINTEST and self.backdrop.share > 0.9
        main = self.leaves[0]
        near, far = (cv2.dilate(main.mask, np.ones((side, side), np.uint8)) for side in (9, 25))
        around = self.contrast[far > near]
        crowded = int(np.sum(around > max(0.25 * main.level, 0.7 * self.floor))) / max(len(around), 1)
        if self.floor < 1.5 * FAINTEST and self.backdrop.rim_share > 0.4:
            return main.likeness > 0.2 and crowded < 0.3
        return main.likeness > 0.5 and crowded < 0.04 and self.backdrop.rim_share > 0.6


def survey(rgb: Rgb, *, side: int = SURVEY_SIDE, most: int = 24) -> Survey:
    """The backdrop and the leaves in its `most` largest blobs, with the picture reduced to `side` pixels."""
    small = shrink(rgb, side)
    size = (small.shape[1], small.shape[0])
    backdrop = fit_backdrop(small)
    colours = resize(backdrop.colours, *size)
    apart = contrast(small, colours)
    floor = noise_floor(apart, backdrop.share)
    extent = filled(apart, [np.rint(backdrop.extent * size - 0.5).astype(np.int32)])
    regions = joined(find_regions(small, colours, apart, extent, floor, most))
    leaves = regions[:1] + [region for region in regions[1:] if region.is_leaf_beside(regions[0])]
    return Survey(backdrop, apart, floor, leaves)


def clip(rgb: Rgb, mask: Mask, *, sides: tuple[int, int] = TRACE_SIDES) -> Cutout:
    """The window around a mask of the whole picture, which may be coarser than the picture."""
    x, y, across, down = cv2.boundingRect(mask)
    margin = 3 + 0.03 * max(across, down)
    whole = np.array(rgb.shape[1::-1] * 2)
    wanted = np.array([x - margin, y - margin, x + across + margin, y + down + margin]) / (
        mask.shape[::-1] * 2
    )
    left, top, right, bottom = edges = np.rint(wanted.clip(0, 1) * whole).astype(int)
    pixels = rgb[top:bottom, left:right]
    scale = np.clip(max(pixels.shape[:2]), *sides) / max(pixels.shape[:2])
    size = (max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale)))
    if scale > 1:
        pixels = as_bytes(cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC))
    else:
        pixels = resize(pixels, *size)
    box = tuple((edges / whole).tolist())
    return Cutout(pixels, as_bytes(window(mask * np.uint8(255), box, size) > 127), box)


def trace(rgb: Rgb, seen: Survey, region: Region, *, sides: tuple[int, int] = TRACE_SIDES) -> Cutout:
    """Follow the edge of a surveyed leaf, stalk and holes included."""
    near = clip(rgb, as_bytes(cv2.dilate(region.mask, disk(2))), sides=sides)
    size = (near.mask.shape[1], near.mask.shape[0])
    zoom = size[0] / ((near.box[2] - near.box[0]) * region.mask.shape[1])
    colours = window(seen.backdrop.colours, near.box, size)
    apart = as_bytes(cv2.blur(contrast(near.rgb, colours), (3, 3)))
    level, floor = region.level, seen.floor
    if zoom > 5 and region.area < 2.5 * max(cv2.boundingRect(region.mask)[2:]) and level < 5 * floor:
        # A needle finer than the picture's pixels shows as beads, which only a blur joins.
        apart = as_bytes(
            cv2.GaussianBlur(apart, (0, 0), 0.8 * size[0] / ((near.box[2] - near.box[0]) * rgb.shape[1]))
        )
        level, floor = float(apart.max()), 0
    mask = cut(apart, level, floor, max(2, round(2 * zoom))) & near.mask
    pixels = near.rgb
    if region.bridges is not None:
        hidden = as_bytes(window(region.bridges * np.uint8(255), near.box, size) > 127) & ~mask
        pixels = pixels.copy()
        pixels[hidden > 0] = cv2.mean(pixels, mask)[:3]  # tape is no texture, and may carry writing
        mask |= hidden
    shapes = outlines(mask)
    longest = max(map(len, shapes), default=0)
    mask &= filled(mask, [shape for shape in shapes if len(shape) >= 0.04 * longest])
    # A hole shows the backdrop. What only looks paler than the rest of the leaf is gloss or a lesion.
    doubtful = filled(mask, outlines(mask)) & ~mask
    for hole in outlines(doubtful) if doubtful.any() else []:
        x, y, across, down = cv2.boundingRect(hole)
        view = np.s_[y : y + down, x : x + across]
        if apart[view][doubtful[view] > 0].min() > max(0.22 * region.level, seen.floor):
            cv2.drawContours(mask, [hole], -1, 1, cv2.FILLED)
    red, green, blue, _ = cv2.mean(colours[::8, ::8])
    return Cutout(pixels, close_holes(mask, 2 * zoom**2), near.box, (red, green, blue))


def find_leaves(rgb: Rgb) -> list[Mask]:
    """Each separate leaf at the picture's size, largest first. Rulers, charts and labels are left out."""
    seen = survey(rgb, side=SHEET_SIDE, most=MAX_LEAVES)
    side = max(rgb.shape[:2])
    traced = (trace(rgb, seen, region, sides=(min(side, TRACE_SIDES[0]), side)) for region in seen.leaves)
    masks = [leaf.mask_at((rgb.shape[1], rgb.shape[0])) for leaf in traced]
    return sorted((mask for mask in masks if mask.any()), key=cv2.countNonZero, reverse=True)
