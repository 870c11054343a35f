"""Every object on a page: the leaves, and what is left out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from leafid.core.errors import TooLargeError
from leafid.core.measuring import Flag, MeasureOptions
from leafid.traits.crops import MAX_LEAVES, LeafCrop, as_in_paper, traced
from leafid.traits.outline import Doubles, pixel_chains
from leafid.traits.scale.page_image import PageImage
from leafid.vision.masks import grown
from leafid.vision.segment.maps import look, look_again
from leafid.vision.segment.regions import LETTER_GAP, Region, all_regions

MAP_SIDES = (512, 1024)
PIXELS_PER_CELL = 3.2
"""The maps have a pixel for this many of the page, within MAP_SIDES."""
MIN_SHARE = 0.002
"""Of the largest leaf's area, and..."""
MIN_PAGE_SHARE = 0.0002
"""...of the page's. What is smaller than both is a crumb."""
DUST = 0.00002
"""Of the page's area. What is smaller is not even counted."""
WORTH_A_LOOK = 0.05
"""From this probability of plant on, by the first network, the second is asked about an object."""


@dataclass
class Survey:
    view: PageImage
    options: MeasureOptions
    left_out: list[list[Doubles]] = field(default_factory=list)
    """Outlines around each object that gets no row. It is complete once `crops` has ended."""

    def crops(self) -> Iterator[LeafCrop]:
        """What is to be measured, one at a time, since each may be large."""
        candidates, others = _regions(self.view)
        cut: Iterable[Iterable[LeafCrop]]
        if self.options.paper:
            cut = as_in_paper(self.view, candidates)
        else:
            cut = (traced(self.view, region, is_leaf=True) for region in candidates)
        for region, pieces in zip(candidates, cut, strict=True):
            rejected, has_row = [], False
            for piece in pieces:
                if Flag.NOT_A_LEAF in piece.flags and not self.options.all_objects:
                    rejected.append([piece.to_view(chain) for chain in pixel_chains(piece.mask)])
                else:
                    has_row = True
                    yield piece
            self.left_out += rejected if has_row else [self._around(region)]
        for region in others:
            if self.options.all_objects:
                yield from traced(self.view, region, is_leaf=False)
            else:
                self.left_out.append(self._around(region))

    def _around(self, region: Region) -> list[Doubles]:
        corner, far = np.reshape(region.box, (2, 2)) * self.view.size
        cell = (far - corner) / region.mask.shape[::-1]
        return [corner + (chain + 0.5) * cell - 0.5 for chain in pixel_chains(grown(region.mask, LETTER_GAP))]


def _regions(view: PageImage) -> tuple[list[Region], list[Region]]:
    """What may be a leaf, and the other objects, each with the largest first."""
    side = np.clip(max(view.size) / PIXELS_PER_CELL, *MAP_SIDES)
    regions = all_regions(look_again(view.small, side, look(view.small)), view.small)
    regions = sorted((each for each in regions if each.area >= DUST), key=lambda each: -each.area)
    largest = next((each.area for each in regions if each.leafiness > 0.5), 1)
    count = sum(each.area >= min(MIN_SHARE * largest, MIN_PAGE_SHARE) for each in regions)
    if count > MAX_LEAVES:
        raise TooLargeError(f"The picture seems to hold {count} objects; the limit is {MAX_LEAVES}.")
    others = [each for each in regions[:count] if each.leafiness <= WORTH_A_LOOK] + regions[count:]
    return [each for each in regions[:count] if each.leafiness > WORTH_A_LOOK], others
