"""The parts of a cut-out, by the network for them: stalk and midrib, or the seams between several leaves."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from leafid.core.arrays import Floats, Mask, Rgb
from leafid.vision.masks import as_bytes, depth, grown, label, largest_part, without_specks
from leafid.vision.segment.shipped import run_network
from leafid.vision.segment.squares import LeafSquare, square_of

MIN_STALK = 4
"""Pixels of the square. Anything shorter is a corner of the blade."""
MAX_STALK_SHARE = 0.4
"""Of the area. One needle of a bundle has more."""
SEAM = 0.25
"""A seam is cut from this probability on, since one gap in it would keep two leaves together."""
MIN_LEAF_SHARE = 0.015
"""Of a clump's area. A smaller part between seams belongs to its neighbour."""


@dataclass(frozen=True)
class Anatomy:
    """The probabilities are SQUARE_SIDE × SQUARE_SIDE, and mean nothing outside the leaf."""

    mask: Mask
    square: LeafSquare
    on_stalk: Floats
    on_midrib: Floats
    near_base: Floats
    """From 1 at the base to 0 at the apex."""
    on_seam: Floats
    several: bool
    """Whether it is more than one leaf."""
    overlapping: bool
    """Whether those hide parts of each other."""
    leafiness: float
    """The probability that it is plant at all."""

    @cached_property
    def blade(self) -> Mask:
        """The mask without the stalk. Where there is none, that is the mask itself."""
        on_leaf = self.square.on_leaf
        stalk = largest_part(on_leaf & (self.on_stalk > 0.5))
        if max(cv2.boundingRect(stalk)[2:]) < MIN_STALK:
            return self.mask
        # The probability is carried a little beyond the leaf, so that no rim of the stalk is left.
        own = self.on_stalk * (grown(stalk, 1) & on_leaf)
        levels = cv2.convertScaleAbs(np.where(on_leaf, own, grown(own, 1)), alpha=255)
        gone = self.square.back(levels) > 127  # in floats, a large leaf would take 150 MB
        blade = self.mask.copy()
        blade[self.square.window][gone] = 0
        too_much = cv2.countNonZero(blade) < (1 - MAX_STALK_SHARE) * cv2.countNonZero(self.mask)
        return self.mask if too_much else without_specks(blade)

    def leaves(self) -> list[Mask]:
        """The mask, split where leaves only touch."""
        if not self.several or self.overlapping:
            return [self.mask]
        on_leaf = self.square.on_leaf
        labels, stats = label(on_leaf & (self.on_seam < SEAM), connectivity=4)
        large = np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] > MIN_LEAF_SHARE * cv2.countNonZero(on_leaf)) + 1
        if len(large) < 2:
            return [self.mask]
        owners = np.argmin([depth(as_bytes(labels != number)) for number in large], axis=0)
        waiting, leaves = self.mask[self.square.window].copy(), []
        for owner in range(len(large)):
            own = waiting & (self.square.back((owners == owner) * np.uint8(255)) > 127)
            waiting -= own
            leaves.append(np.zeros_like(self.mask))
            leaves[-1][self.square.window] = largest_part(own)
        return [leaf for leaf in leaves if leaf.any()]


def find_anatomy(rgb: Rgb, mask: Mask) -> Anatomy:
    """For a mask that is not empty, of the same size as `rgb`."""
    square = square_of(rgb, mask)
    stalk, midrib, near_base, seam, *verdicts = run_network("anatomy", square.pixels)
    several, overlapping, leafiness = (cv2.mean(each, square.on_leaf)[0] for each in verdicts)
    return Anatomy(mask, square, stalk, midrib, near_base, seam, several > 0.5, overlapping > 0.5, leafiness)
