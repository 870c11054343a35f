"""Choosing between the two views of a picture, or refusing it."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Protocol

import numpy as np

from leafid.core.arrays import Floats
from leafid.core.descriptors import Combined
from leafid.core.errors import NoLeafError
from leafid.vision.segment.patch_probes import logistic

CLEAR_LEAF = 0.95
"""From this probability on, a cut-out from a plain backdrop is one picked leaf, with no second look."""
DOUBTFUL_LEAF = 0.3
"""Below this, the cut-out may be anything."""
REFUSAL = 0.8
"""Only a picture that shows no leaves with this probability is refused. The verdict deals with the rest."""
NO_LEAVES = (
    "No leaves were found in the picture. Let one leaf, or a twig with its leaves, fill the middle of the "
    "frame, in focus and in even light."
)


class Subject(IntEnum):
    NO_LEAVES = 0
    ONE_LEAF = 1
    FOLIAGE = 2


class Observations(Protocol):
    """What can be computed from a picture. Each costs time, so none is asked for without need."""

    @property
    def is_plain(self) -> bool:
        """Whether its backdrop is."""

    @property
    def cutout(self) -> bytes:
        """The main object's descriptor; empty if there is none."""

    @property
    def window(self) -> bytes:
        """The larger model's descriptor of that object's surroundings."""

    @property
    def centre(self) -> bytes:
        """The larger model's descriptor of the picture's middle."""


def choose_view(seen: Observations, gates: Mapping[str, Floats], *, with_picture: bool) -> Combined:
    """`with_picture` describes a clear leaf with the larger model too, so that it compares with foliage."""
    if is_clear_leaf(seen, gates):
        return Combined(seen.cutout, seen.window if with_picture else b"")
    subject = subject_of(seen.centre, gates)
    if subject is Subject.NO_LEAVES:
        raise NoLeafError(NO_LEAVES)
    if subject is Subject.ONE_LEAF and seen.cutout:
        return Combined(seen.cutout, seen.window, clear=False)
    return Combined(b"", seen.centre, clear=False)


def is_clear_leaf(seen: Observations, gates: Mapping[str, Floats]) -> bool:
    """Whether it is one picked leaf beyond doubt, which the smaller model alone can tell."""
    return seen.is_plain and leaf_probability(seen.cutout, gates) >= CLEAR_LEAF


def leaf_probability(cutout: bytes, gates: Mapping[str, Floats]) -> float:
    """That a cut-out is of one picked leaf, and not of a twig, bark, a flower or a pen."""
    return float(logistic(np.frombuffer(cutout, np.uint8).astype(np.float32), gates["gate"])) if cutout else 0


def subject_of(picture: bytes, gates: Mapping[str, Floats]) -> Subject:
    """By a linear model of (PICTURE_BYTES + a constant) × subjects."""
    weights = gates["subject"]
    logits = np.frombuffer(picture, np.uint8) @ weights[:-1] + weights[-1]
    odds = np.exp(logits - logits.max())
    if odds[Subject.NO_LEAVES] / odds.sum() > REFUSAL:
        return Subject.NO_LEAVES
    return Subject.ONE_LEAF if logits[Subject.ONE_LEAF] > logits[Subject.FOLIAGE] else Subject.FOLIAGE
