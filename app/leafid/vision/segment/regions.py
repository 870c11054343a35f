"""The separate objects in a picture's maps."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from leafid.core.arrays import Floats, Mask, Rgb
from leafid.vision.decode.resize import resize
from leafid.vision.masks import Window, as_bytes, disk, grown, label, window_around
from leafid.vision.segment.maps import Maps, look
from leafid.vision.segment.verdicts import SURE, TRACE, covers_of

MIN_AREA = 4
"""Pixels of the maps, as the lengths below."""
MARGIN = 6
LETTER_GAP = 3
"""Other objects that are at most twice this far apart, such as letters, count as one."""
THIN = 2
"""Half the width of a stalk."""
WIDEST_BREAK = 5
HAIRLINE = 0.55
"""The probability that a faint stalk is raised to. Its colour then decides."""
HAIRLINE_CONTRAST, DARK = 8, 80
"""Levels of blue, which every plant lacks. Unless the backdrop is that dark, a lighter line is tape."""
SMALL = 72
"""A shorter object is worth a closer look."""
CLOSE_SIDE = 192
MAX_ZOOM = 4
MAX_THICKET = 0.3
"""The mean probability of foliage around a leaf that lies clear."""
MEASURING_HAZE, IDENTIFYING_HAZE = 0.04, 0.25
"""Shares of a leaf's area."""


@dataclass(frozen=True)
class Region:
    """An object within a window of the maps."""

    box: tuple[float, float, float, float]
    """The window's left, top, right and bottom in the picture, from 0 to 1."""
    maps: Maps
    mask: Mask
    cover: Floats
    """The probability that a pixel belongs to this object or to another of its kind."""
    leafiness: float
    """The probability that it is plant."""

    @cached_property
    def area(self) -> float:
        """As a share of the picture."""
        left, top, right, bottom = self.box
        return cv2.countNonZero(self.mask) / self.mask.size * (right - left) * (bottom - top)

    @property
    def is_small(self) -> bool:
        return max(cv2.boundingRect(self.mask)[2:]) < SMALL

    @cached_property
    def is_on_backdrop(self) -> bool:
        return cv2.mean(self.maps.thicket, grown(self.mask, MARGIN) - self.mask)[0] < MAX_THICKET

    @cached_property
    def haze(self) -> float:
        """How much of it, apart from its very edge, the network is unsure of, as a share of its area."""
        doubt = cv2.erode(np.minimum(self.cover, 1 - self.cover), np.ones((3, 3), np.uint8))
        return cv2.sumElems(doubt * grown(self.mask, MARGIN))[0] / max(cv2.countNonZero(self.mask), 1)

    @property
    def is_clear(self) -> bool:
        """Whether its edge is good enough to measure."""
        return self.is_on_backdrop and self.haze < MEASURING_HAZE

    @property
    def is_plain(self) -> bool:
        """Whether its edge is good enough to identify it."""
        return self.is_on_backdrop and self.haze < IDENTIFYING_HAZE

    def pixels(self, rgb: Rgb) -> tuple[Window, Rgb]:
        """Its window in the whole picture, at any resolution."""
        left, top, right, bottom = np.rint(np.multiply(self.box, rgb.shape[1::-1] * 2)).astype(int).tolist()
        left, top = min(left, rgb.shape[1] - 1), min(top, rgb.shape[0] - 1)
        window = np.s_[top : max(bottom, top + 1), left : max(right, left + 1)]
        return window, rgb[window]


def all_regions(maps: Maps, rgb: Rgb) -> list[Region]:
    """Plants and other objects, in maps of `rgb` that are finer than an overview."""
    maps = _with_hairlines(maps, rgb)
    plant, other = covers_of(maps)
    others = regions_of(maps, other, grown(as_bytes(other > 0.5), LETTER_GAP))
    return regions_of(maps, plant, around_stalks(as_bytes(plant > 0.5), 2 * THIN)) + others


def _with_hairlines(maps: Maps, rgb: Rgb) -> Maps:
    """A fine line that leaves a blade is its stalk, although the network sees it faintly, or as a pen's."""
    traces = as_bytes(maps.plant + maps.other > TRACE)
    bodies = as_bytes(cv2.morphologyEx(traces, cv2.MORPH_OPEN, disk(THIN)))
    blue = resize(as_bytes(cv2.extractChannel(rgb, 2)), *traces.shape[::-1])
    around = cv2.medianBlur(blue, 2 * THIN + 1)
    visible = (cv2.absdiff(blue, around) > HAIRLINE_CONTRAST) & ((blue < around) | (around < DARK))
    lines, stats = label(as_bytes(traces & visible & ~grown(bodies, 1) & (maps.writing < 0.5)))
    attached = np.bincount(lines[grown(bodies & (maps.plant > SURE), THIN + 1) > 0], minlength=len(stats)) > 0
    attached &= stats[:, cv2.CC_STAT_WIDTH : cv2.CC_STAT_AREA].max(axis=1) > WIDEST_BREAK
    attached[0] = False
    if not attached.any():
        return maps
    stalks = attached[lines]
    plant = np.where(stalks, np.maximum(maps.plant + maps.other, HAIRLINE), maps.plant)
    return maps._replace(plant=plant.astype(np.float32), other=maps.other * ~stalks)


def around_stalks(mask: Mask, radius: int = THIN) -> Mask:
    """The mask with its thin parts widened, since the network may lose a bit of a stalk."""
    thin = mask - as_bytes(cv2.morphologyEx(mask, cv2.MORPH_OPEN, disk(radius)))
    return mask | grown(thin & ~grown(mask - thin, radius), WIDEST_BREAK + radius - THIN)


def regions_of(maps: Maps, cover: Floats, linked: Mask) -> list[Region]:
    """One for each connected part of `linked`, which holds every pixel whose cover is over a half."""
    mask = as_bytes(cover > 0.5)
    labels, stats = label(linked)
    height, width = mask.shape
    regions = []
    for number in np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= MIN_AREA) + 1:
        rows, columns = window = window_around(stats[number, :4], MARGIN, mask.shape)
        box = columns.start / width, rows.start / height, columns.stop / width, rows.stop / height
        own = as_bytes(labels[window] == number) & mask[window]
        leafiness = cv2.mean(grown(maps.plant[window], 1), own)[0]
        regions.append(Region(box, Maps(*(each[window] for each in maps)), own, cover[window], leafiness))
    return sorted(regions, key=lambda region: -region.area)


def closer(region: Region, rgb: Rgb) -> Region:
    """A small leaf again, from a look at its window alone. `rgb` is the whole picture."""
    maps = look(region.pixels(rgb)[1], min(CLOSE_SIDE, MAX_ZOOM * max(region.mask.shape)), region.cover)
    cover = covers_of(maps).plant
    own, neighbours = (
        as_bytes(cv2.resize(each, cover.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT))
        for each in (region.mask, as_bytes(region.cover > 0.5) - region.mask)
    )
    labels, stats = label(as_bytes(cover > 0.5) & ~neighbours)
    on_own = np.bincount(labels[own > 0], minlength=len(stats))
    on_neighbours = np.bincount(labels[grown(neighbours, 1) > 0], minlength=len(stats))
    kept = on_own > on_neighbours
    kept[0] = False
    mask = as_bytes(kept[labels])
    return replace(region, maps=maps, mask=mask, cover=cover) if mask.any() else region
