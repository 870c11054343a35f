"""What of a picture the public may see: plant pixels only, since a label can name a rare plant's place."""

from typing import NamedTuple

import cv2
import numpy as np

from leafid.core.arrays import Mask, Rgb
from leafid.vision.decode.resize import shrink
from leafid.vision.masks import as_bytes, disk, grown, label
from leafid.vision.segment.cutouts import Cutout, clip
from leafid.vision.segment.maps import Maps, look

THUMBNAIL_SIDE = 384
LOOK_SIDE = 320
"""Pixels: the length at which the network sees what is to be shown."""
MAX_THICKET = 0.1
"""The share of a picture that may be foliage outdoors, for its plant to be cut out."""
FOREIGN = 0.5
"""From this probability on, a pixel is writing or another object."""
MIN_LABEL = 250
"""Pixels as shown, like all sizes here. A smaller object is more often a stalk or gloss."""
SUSPECT = 0.25
LABEL_REACH = 10
"""This near to a label, what is suspect of being foreign, or is not plant, goes with it."""
SAFETY_MARGIN = 3
HINT_OF_WRITING = 0.05
MAX_WRITING = 10
"""How much of what is shown may have that probability of writing: less than a letter."""
MAX_OTHER = 0.25
"""The share of what is shown that the network may take for something else, as it does with odd leaves."""
MIN_LEFT = 0.3
"""The share of a cut-out that must be left."""


class PublicPicture(NamedTuple):
    plant: Cutout
    """At most THUMBNAIL_SIDE pixels long."""
    sure: bool
    """Whether its mask holds plant pixels only, beyond doubt."""


def public_leaf(leaf: Cutout) -> PublicPicture:
    rgb = shrink(leaf.rgb, THUMBNAIL_SIDE)
    mask = as_bytes(shrink(leaf.mask * np.uint8(255), THUMBNAIL_SIDE) > 127)
    shown, sure = plant_pixels(mask, _maps_of(rgb))
    return PublicPicture(Cutout(rgb, shown, leaf.box), sure)


def public_foliage(rgb: Rgb) -> PublicPicture:
    """A twig or a pressed plant is cut from its sheet. A thicket is in doubt: anything may hide in it."""
    small = shrink(rgb, THUMBNAIL_SIDE)
    maps = _maps_of(small)
    plant = as_bytes(maps.plant > 0.5)
    if maps.thicket.mean() > MAX_THICKET or not plant.any():
        foreign = as_bytes(np.maximum(maps.other, maps.writing) > FOREIGN)
        return PublicPicture(Cutout(small, 1 - grown(foreign, SAFETY_MARGIN), (0, 0, 1, 1)), sure=False)
    return public_leaf(clip(rgb, plant))


def _maps_of(rgb: Rgb) -> Maps:
    return Maps(
        *(np.asarray(cv2.resize(each, rgb.shape[1::-1]), np.float32) for each in look(rgb, LOOK_SIDE))
    )


def plant_pixels(mask: Mask, maps: Maps) -> tuple[Mask, bool]:
    """The mask without the labels and the writing in it, and whether what is left is beyond doubt."""
    foreign = np.maximum(maps.other, maps.writing)
    unlike_plant = as_bytes((maps.plant < 0.5) | (foreign > SUSPECT))
    objects, stats = label(as_bytes(foreign > FOREIGN))
    labels = as_bytes((objects > 0) & (stats[objects, cv2.CC_STAT_AREA] >= MIN_LABEL))
    shown = mask & ~grown(unlike_plant & grown(labels, LABEL_REACH), SAFETY_MARGIN)
    area = cv2.countNonZero(shown)
    writing = cv2.countNonZero(grown(shown, SAFETY_MARGIN) & (maps.writing > HINT_OF_WRITING))
    other = cv2.countNonZero(unlike_plant & as_bytes(cv2.erode(shown, disk(SAFETY_MARGIN))))
    is_left = area > MIN_LEFT * cv2.countNonZero(mask)
    return shown, is_left and writing <= MAX_WRITING and other <= MAX_OTHER * area
