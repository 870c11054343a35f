"""What each pixel of a picture shows, by a small network that `python -m training.segmenter` learns."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from leafid.core.arrays import Floats, Rgb
from leafid.vision.decode.resize import resize
from leafid.vision.model.session import open_session

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

SIDE = 320
"""Pixels: the length at which the network sees a picture."""
STRIDE = 32
"""Pixels. The sides of its input are multiples of this."""


class Maps(NamedTuple):
    """Probabilities, each rows × columns. Backdrops, cards and shadows have none."""

    plant: Floats
    other: Floats
    """A ruler, label, coin, tape, hand or writing."""
    thicket: Floats
    """Foliage outdoors."""
    writing: Floats


def look(rgb: Rgb) -> Maps:
    """At the picture's own size."""
    zoom = SIDE / max(rgb.shape[:2])
    width, height = (STRIDE * max(1, round(each * zoom / STRIDE)) for each in rgb.shape[1::-1])
    levels = np.ascontiguousarray(resize(rgb, width, height).transpose(2, 0, 1)[None], np.float32)
    planes = _session().run(None, {"levels": levels})[0][0]
    return Maps(*(np.asarray(cv2.resize(plane, rgb.shape[1::-1]), np.float32) for plane in planes))


@cache
def _session() -> "InferenceSession":
    return open_session(Path(__file__).with_name("objects.onnx"))
