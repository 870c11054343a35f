"""An endless supply of leaves and pictures to compose from, in one process."""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from leafid.core.arrays import Mask, Rgb
from training.segmenter.blemishes import varied
from training.segmenter.drawn import drawn_leaf
from training.segmenter.photos import MaskedPhoto, Material, decoded
from training.segmenter.specimens import Specimen, cut_out
from training.segmenter.strays import strokes_of

DRAWN = 0.25
"""The share of drawn leaves."""
STOCK, FRESH = 300, 0.15
"""Leaves are slow to make, so this many are kept and used again, and only this share is new."""
MIN_LENGTH = 70
"""Pixels. A smaller leaf is too blurred to be pasted."""
PIECE = (50, 90)
"""Rows and columns of a piece of a herbarium label."""
MIN_LETTERS = 10


class Supply:
    def __init__(self, material: Material) -> None:
        self._material = material
        self._stock: dict[bool, list[Specimen]] = {False: [], True: []}
        self._decoded, self._cut_out = cache(decoded), cache(lambda number: cut_out(material.leaves[number]))
        self._whole = [number for number, photo in enumerate(material.leaves) if _can_be_pasted(photo)]
        self._sheets = [sheet.pixels() for sheet in material.sheets]
        self._labels = [piece for sheet in self._sheets for piece in _written_pieces(*sheet)]
        self.textures = [decoded(each) for each in material.textures]

    def leaf(self, random: Generator, *, real: bool = False) -> Specimen:
        real = real or random.random() > DRAWN
        stock = self._stock[real]
        if len(stock) > 10 and random.random() > FRESH:
            return stock[random.integers(len(stock))]
        stock.append(
            varied(self._cut_out(random.choice(self._whole)) if real else drawn_leaf(random), random)
        )
        del stock[:-STOCK]
        return stock[-1]

    def photo(self, random: Generator) -> tuple[Rgb, Mask]:
        return self._material.leaves[random.integers(len(self._material.leaves))].pixels()

    def sheet(self, random: Generator) -> tuple[Rgb, Mask]:
        return self._sheets[random.integers(len(self._sheets))]

    def real_label(self, random: Generator) -> Rgb:
        return self._labels[random.integers(len(self._labels))]

    def thicket(self, random: Generator) -> Rgb:
        return self._decoded(self._material.thickets[random.integers(len(self._material.thickets))])


def _can_be_pasted(photo: MaskedPhoto) -> bool:
    return max(cv2.boundingRect(decoded(photo.mask))[2:]) >= MIN_LENGTH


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
