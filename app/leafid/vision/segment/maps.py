"""What each pixel of a picture shows, by the network for objects."""

from typing import NamedTuple

import cv2
import numpy as np

from leafid.core.arrays import Floats, Rgb
from leafid.vision.decode.resize import resize
from leafid.vision.segment.contrast import with_contrast
from leafid.vision.segment.shipped import STRIDE, run_network

OVERVIEW_SIDE = 256
"""Pixels. At this size the network takes in a whole picture, and so knows what is backdrop."""
NO_HINT = 128


class Maps(NamedTuple):
    """Probabilities, each rows × columns. What is none of them is backdrop, a card or a shadow."""

    plant: Floats
    other: Floats
    """A ruler, label, coin, tape, hand or writing."""
    thicket: Floats
    """Foliage behind a leaf."""
    writing: Floats


def look(rgb: Rgb, side: float = OVERVIEW_SIDE, hint: Floats | None = None) -> Maps:
    """Maps of about `side` pixels in length. `hint` is `plant` from a coarser look at the same part."""
    zoom = side / max(rgb.shape[:2])
    width, height = (STRIDE * max(1, round(each * zoom / STRIDE)) for each in rgb.shape[1::-1])
    if hint is None:
        levels = np.full((height, width), NO_HINT, np.uint8)
    else:
        levels = np.asarray(cv2.resize(cv2.convertScaleAbs(hint, alpha=255), (width, height)), np.uint8)
    return Maps(*run_network("objects", with_contrast(resize(rgb, width, height), levels)))


def look_again(rgb: Rgb, side: float, overview: Maps) -> Maps:
    """Finer maps. Whether an object is plant is judged from both looks, since the first saw it whole."""
    maps = look(rgb, side, overview.plant)
    plant, other = (cv2.resize(each, maps.plant.shape[::-1]) for each in (overview.plant, overview.other))
    solid = maps.plant + maps.other
    share = (maps.plant + plant) / (solid + plant + other + 1e-6)
    return maps._replace(plant=solid * share, other=solid * (1 - share))
