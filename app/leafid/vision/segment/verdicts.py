"""From the network's opinion of each pixel to one verdict for each thing: plant, or another object."""

from typing import NamedTuple

import cv2
import numpy as np

from leafid.core.arrays import Floats, Mask
from leafid.vision.masks import Labels, as_bytes, grown, numbered
from leafid.vision.segment.maps import Maps

SURE = 0.8
"""The mean probability over a part from which its kind is beyond doubt."""
POSSIBLE = 0.3
"""From this mean probability of plant on, a doubtful object counts as one."""
FAINT = 0.85
"""What is nowhere an object with this probability is a shade or a stain."""
TRACE = 0.15
"""Along this probability, the faint parts of a stalk still hang together with their blade."""
MIN_CONTACT = 0.3
"""Of its rim. A doubtful part that lies this much against a sure one is of that one's kind."""


class Covers(NamedTuple):
    """For each pixel, the probability that it belongs to an object of this kind."""

    plant: Floats
    other: Floats


def covers_of(maps: Maps) -> Covers:
    solid = np.minimum(maps.plant + maps.other, 1)
    objects = _where(numbered(as_bytes(solid > TRACE)), solid > FAINT, 0) & (solid > 0.5)
    solid = np.minimum(solid, np.maximum(objects, np.float32(0.49)))
    share = maps.plant / (maps.plant + maps.other + 1e-6)
    plant = as_bytes(objects & (share > 0.5))
    other = as_bytes(objects - plant)
    if not other.any():
        return Covers(solid * (share > 0.5), solid * (share <= 0.5))
    plant_parts, other_parts = numbered(plant), numbered(other)
    sure_plant, sure_other = _where(plant_parts, share, SURE), _where(other_parts, 1 - share, SURE)
    joins_plant = _lying_against(other_parts, other - sure_other, sure_plant)
    joins_other = _lying_against(plant_parts, plant - sure_plant, sure_other)
    plant = plant - joins_other + joins_plant
    rest = numbered(objects - sure_plant - sure_other - joins_plant - joins_other)
    alone = as_bytes(rest > 0) - _where(rest, grown(sure_plant | sure_other, 1), 0)
    plant = as_bytes((plant & ~alone) | (alone & _where(rest, share, POSSIBLE)))
    # The soft edge beyond an object is of its kind.
    is_plant = as_bytes(cv2.copyTo(plant, objects, grown(plant, 2)))
    return Covers(solid * is_plant, solid * (1 - is_plant))


def _where(parts: Labels, values: np.ndarray, least: float) -> Mask:
    """The parts whose mean value is above `least`."""
    inside = parts > 0
    chosen = np.bincount(parts[inside], values[inside] - np.float32(least), minlength=1) > 0
    return as_bytes(chosen.take(parts))


def _lying_against(parts: Labels, doubtful: Mask, sure: Mask) -> Mask:
    rim = doubtful & grown(1 - doubtful, 1)
    against = np.bincount(parts[rim > 0], grown(sure, 1)[rim > 0] - MIN_CONTACT, minlength=parts.max() + 1)
    return as_bytes((against > 0).take(parts))
