"""The flags that an object earns while it is cut out: whether it is a leaf, and its edge can be trusted."""

import numpy as np

from leafid.core.arrays import Rgb
from leafid.core.measuring import Flag
from leafid.traits.scale.page_image import PageImage
from leafid.vision.decode.resize import resize
from leafid.vision.masks import as_bytes, filled, grown, outlines
from leafid.vision.segment.edges import median_colour
from leafid.vision.segment.regions import Region
from leafid.vision.segment.verdicts import POSSIBLE, SURE

MAYBE = 0.4
"""From this probability of plant on, by both networks, an object gets a row."""
CERTAIN = 0.998
"""No more is believed of either network."""
OVERRULING = 0.98
"""How sure the second must be of a leaf that the first takes for something else."""
MAX_MOTTLE = 0.45
"""Of a leaf's contrast: how much the backdrop around it may vary."""
MAX_CONTACT = 6
"""Pixels of the maps. A leaf with more of another object at its edge may lie under it."""


def judged(flags: frozenset[Flag], first: float, second: float) -> frozenset[Flag]:
    """With the verdict of the two networks' probabilities of plant. The second sees the object alone."""
    opinions = np.clip((first, second), 1 - CERTAIN, CERTAIN)
    both = opinions.prod() / (opinions.prod() + (1 - opinions).prod())
    if both <= MAYBE or (first < POSSIBLE and second < OVERRULING):
        return frozenset([Flag.NOT_A_LEAF])
    return flags | {Flag.DOUBTFUL} if both < SURE or opinions.min() <= 0.5 else flags


def edge_flags(view: PageImage, region: Region) -> frozenset[Flag]:
    around = grown(region.mask, 2) & ~filled(region.mask, outlines(region.mask))
    checks = {
        Flag.UNCLEAR_EDGE: not region.is_clear or _is_camouflaged(region.pixels(view.small)[1], region),
        Flag.TOUCHING: np.count_nonzero(around & (region.maps.other > SURE)) > MAX_CONTACT,
    }
    return frozenset(flag for flag, raised in checks.items() if raised)


def _is_camouflaged(rgb: Rgb, region: Region) -> bool:
    """Whether the backdrop around a leaf varies nearly as much as the leaf differs from it."""
    colours = resize(rgb, *region.mask.shape[::-1])
    free = as_bytes(grown(region.maps.plant + region.maps.other, 2) < 0.5)
    backdrop = np.array(median_colour(colours, free))
    samples = [colours[::3, ::3][each[::3, ::3] > 0] for each in (free, region.mask)]
    if not all(map(len, samples)):
        return False
    mottle, contrast = (np.quantile(np.abs(each - backdrop).max(axis=1), 0.75) for each in samples)
    return bool(mottle > MAX_MOTTLE * contrast)
