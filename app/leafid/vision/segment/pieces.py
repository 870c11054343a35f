"""Putting a leaf together to identify it: across tape and labels, and where a thin stalk was lost."""

import cv2
import numpy as np

from leafid.core.arrays import Mask
from leafid.vision.masks import as_bytes, depth, disk, filled, grown, outlines
from leafid.vision.segment.maps import Maps
from leafid.vision.segment.regions import THIN, Region, around_stalks, regions_of
from leafid.vision.segment.verdicts import covers_of

WIDEST_TAPE = 32
"""Pixels of the overview."""
FAINTEST = 0.55
"""Where nothing is surely plant, as with a needle thinner than a pixel, this probability counts as sure."""
COVERED = 0.1
"""From this probability of an object on, a gap in a leaf may be tape."""


def whole_leaves(maps: Maps) -> list[Region]:
    """Whatever may be a leaf, with its hidden parts filled in. The largest is first."""
    maps = maps._replace(plant=maps.plant / max(maps.plant.max(), np.float32(FAINTEST)))
    cover = covers_of(maps).plant
    seen = as_bytes(cover > 0.5)
    hidden = _hidden(seen, maps)
    maps = maps._replace(plant=np.maximum(maps.plant, hidden))
    return regions_of(maps, np.maximum(cover, hidden), hidden | around_stalks(seen))


def _hidden(seen: Mask, maps: Maps) -> Mask:
    """What other objects cover between parts of a leaf, or within one."""
    foreign = as_bytes(cv2.erode(as_bytes(maps.other > 0.5), disk(1)))
    if not (foreign & grown(seen, THIN + 1)).any():
        return np.zeros_like(seen)
    covered = as_bytes(maps.other + maps.plant > COVERED) & ~seen
    closed = as_bytes(depth(as_bytes(depth(1 - seen) <= WIDEST_TAPE / 2)) > WIDEST_TAPE / 2)
    return covered & (closed | filled(seen, outlines(seen)))
