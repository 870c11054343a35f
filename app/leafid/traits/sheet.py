"""Every object on a page: the leaves, and what is left out."""

from dataclasses import replace

import numpy as np

from leafid.core.arrays import Rgb
from leafid.core.errors import TooLargeError
from leafid.traits.crops import MAX_LEAVES
from leafid.traits.scale.page_image import PageImage
from leafid.vision.segment.anatomy import find_anatomy
from leafid.vision.segment.edges import refine
from leafid.vision.segment.maps import look, look_again
from leafid.vision.segment.regions import Region, all_regions

MAP_SIDES = (512, 1024)
PIXELS_PER_CELL = 3.2
"""The maps have a pixel for this many of the page, within MAP_SIDES."""
MIN_SHARE = 0.002
"""Of the largest leaf's area, and..."""
MIN_PAGE_SHARE = 0.0002
"""...of the page's. What is smaller than both is a crumb."""
DUST = 0.00002
"""Of the page's area. What is smaller is not even counted."""
MAYBE = 0.4
"""From this probability of plant on, by both networks, an object gets a row."""
CERTAIN = 0.998
"""No more is believed of either network. The second sees an object whole, and at one size."""


def survey(view: PageImage) -> tuple[list[Region], list[Region]]:
    """What may be a leaf, and the other objects, each with the largest first."""
    side = np.clip(max(view.size) / PIXELS_PER_CELL, *MAP_SIDES)
    regions = all_regions(look_again(view.small, side, look(view.small)))
    regions = sorted((each for each in regions if each.area >= DUST), key=lambda each: -each.area)
    largest = next((each.area for each in regions if each.leafiness > MAYBE), 1)
    count = sum(each.area >= min(MIN_SHARE * largest, MIN_PAGE_SHARE) for each in regions)
    if count > MAX_LEAVES:
        raise TooLargeError(f"The picture seems to hold {count} objects; the limit is {MAX_LEAVES}.")
    judged = [_with_second_opinion(view.small, each) for each in regions[:count]]
    others = [each for each in judged if each.leafiness <= MAYBE] + regions[count:]
    return [each for each in judged if each.leafiness > MAYBE], others


def _with_second_opinion(rgb: Rgb, region: Region) -> Region:
    if region.leafiness < 1 - CERTAIN:
        return region
    _, pixels = region.pixels(rgb)
    mask = refine(pixels, region)
    if not mask.any():
        return region
    opinions = np.clip((region.leafiness, find_anatomy(pixels, mask).leafiness), 1 - CERTAIN, CERTAIN)
    both = opinions.prod() / (opinions.prod() + (1 - opinions).prod())
    return replace(region, leafiness=both if region.leafiness > 0.5 else min(both, 0.5))
