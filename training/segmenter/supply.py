"""An endless supply of leaves and pictures to compose from, in one process."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from leafid.core.arrays import Bytes, Floats, Mask, Rgb
from leafid.vision.masks import as_bytes, outlines
from training.segmenter.blemishes import varied
from training.segmenter.drawn import drawn_leaf, piece
from training.segmenter.photos import Material, decoded
from training.segmenter.specimens import NO_AXIS, Specimen, cut_out
from training.segmenter.strays import strokes_of

DRAWN, DRAWN_OUTLINES = 0.42, 0.3
"""The share of drawn leaves, and of drawn outlines."""
STOCK = 300
"""Leaves are slow to make, so this many are kept and used again."""
MIN_LENGTH = 70
"""Pixels. A smaller leaf is too blurred to be pasted."""
PIECE = (50, 90)
"""Rows and columns of a piece of a herbarium label."""
MIN_LETTERS = 10


class IntactOutline(NamedTuple):
    ring: Floats
    """Of a blade without its stalk."""
    midrib: Floats
    """NO_AXIS where it has none, or that is not known."""
    from_base: bool


class Supply:
    def __init__(self, material: Material, *, fresh: float) -> None:
        """`fresh` is the share of the leaves that are newly made."""
        self._material, self._fresh = material, fresh
        self._stock: dict[bool, list[Specimen]] = {False: [], True: []}
        self._decoded, self._cut_out = cache(decoded), cache(lambda number: cut_out(material.leaves[number]))
        parts = (decoded(photo.parts) for photo in material.leaves)
        sides, lengths = np.array([(max(each.shape), max(cv2.boundingRect(each)[2:])) for each in parts]).T
        lengths = np.sqrt(lengths) * (lengths >= MIN_LENGTH)
        # Sharper pictures are drawn more often.
        self._photo_odds, self._leaf_odds = sides / sides.sum(), lengths / lengths.sum()
        self._sheets = [sheet.pixels() for sheet in material.sheets]
        self._labels = [piece for sheet in self._sheets for piece in _written_pieces(*sheet)]
        self.textures = [decoded(each) for each in material.textures]

    def leaf(self, random: Generator, *, real: bool = False) -> Specimen:
        real = real or random.random() > DRAWN
        stock = self._stock[real]
        if len(stock) > 10 and random.random() > self._fresh:
            return stock[random.integers(len(stock))]
        number = random.choice(len(self._leaf_odds), p=self._leaf_odds)
        stock.append(varied(self._cut_out(number) if real else drawn_leaf(random), random))
        del stock[:-STOCK]
        return stock[-1]

    def outline(self, random: Generator) -> IntactOutline:
        if random.random() < DRAWN_OUTLINES:
            leaf = drawn_leaf(random)
        else:
            leaf = self._cut_out(random.choice(len(self._leaf_odds), p=self._leaf_odds))
        if leaf.stalk is None:  # several leaves, or one that the frame cuts
            return self.outline(random)
        ring = max(outlines(as_bytes((leaf.alpha > 127) & (leaf.stalk < 100))), key=cv2.contourArea)
        return IntactOutline(ring, NO_AXIS if leaf.midrib is None else leaf.midrib, leaf.from_base)

    def cut_piece(self, random: Generator) -> Specimen:
        return varied(drawn_leaf(random, piece), random)

    def photo(self, random: Generator) -> tuple[Rgb, Bytes]:
        return self._material.leaves[random.choice(len(self._photo_odds), p=self._photo_odds)].pixels()

    def sheet(self, random: Generator) -> tuple[Rgb, Bytes]:
        return self._sheets[random.integers(len(self._sheets))]

    def real_label(self, random: Generator) -> Rgb:
        return self._labels[random.integers(len(self._labels))]

    def thicket(self, random: Generator) -> Rgb:
        return self._decoded(self._material.thickets[random.integers(len(self._material.thickets))])


def _written_pieces(rgb: Rgb, plant: Mask) -> Iterator[Rgb]:
    """Windows of a sheet that are light paper with letters on it, and hold no plant."""
    strokes = strokes_of(rgb)
    for top in range(0, len(rgb) - PIECE[0], PIECE[0] // 2):
        for left in range(0, rgb.shape[1] - PIECE[1], PIECE[1] // 2):
            window = np.s_[top : top + PIECE[0], left : left + PIECE[1]]
            is_paper = np.quantile(rgb[window], 0.05) > 90 and not plant[window].any()
            _, _, sizes, _ = cv2.connectedComponentsWithStats(strokes[window])
            letters = (sizes[:, cv2.CC_STAT_AREA] > 6) & (sizes[:, cv2.CC_STAT_HEIGHT] < PIECE[0] / 2)
            if is_paper and np.count_nonzero(letters) >= MIN_LETTERS:
                yield rgb[window]
