"""Four dots at the corners of a square, as on LeafByte's sheets."""

from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np

from leafid.core.arrays import Rgb
from leafid.traits.outline import Doubles
from leafid.traits.scale.page_image import transformed
from leafid.vision.decode.resize import resize, shrink
from leafid.vision.masks import as_bytes, label

BACKDROP_SIDE, BACKDROP_WINDOW = 160, 21
"""Pixels: the backdrop's colour is the median over this window, in a copy of this length."""
DARKER = 0.62
"""A dot has less than this share of the brightness around it, or the other way round."""
MAX_TINT = 0.22
"""Of a dot's contrast: how far it may be from grey. A leaf disk is further."""
MIN_AREA = 12
"""Pixels."""
MIN_FULLNESS = 0.93
"""A dot's area as a share of the ellipse with its moments. A square has 0.95."""
MAX_DOTS = 20
MAX_ELONGATION, MAX_MEAN_ELONGATION = 1.5, 1.12
"""Length over width once the perspective is corrected: of any dot, and of all four together."""
MAX_SIZE_RATIO = 1.5
"""Between the diameters of the dots, and between the scales at the square's corners."""
MAX_DIAMETER = 0.2
"""Of the square's side."""
RIVAL = 0.8
"""Of the square's area. With another one that large, it is not known which is meant."""
UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float64)


class Dot(NamedTuple):
    centre: Doubles
    spread: Doubles
    """The covariance of its pixels."""

    @property
    def radius(self) -> float:
        return float(2 * np.sqrt(np.linalg.eigvalsh(self.spread)[1]))


class DotSquare(NamedTuple):
    dots: list[Dot]
    """Clockwise from the top left."""
    to_picture: Doubles
    """Homography from UNIT_SQUARE."""
    area: float


def find_square(rgb: Rgb) -> DotSquare | None:
    """In a picture of about 1000 px. Of several squares, it is the one that is clearly the largest."""
    squares = (_square(four) for dots in _dots(rgb) for four in combinations(dots, 4))
    found = sorted(filter(None, squares), key=lambda square: -square.area)
    return found[0] if found and all(other.area < RIVAL * found[0].area for other in found[1:]) else None


def _dots(rgb: Rgb) -> list[list[Dot]]:
    """The dark ones and the light ones."""
    backdrop = resize(
        as_bytes(cv2.medianBlur(shrink(rgb, BACKDROP_SIDE), BACKDROP_WINDOW)), *rgb.shape[1::-1]
    )
    grey, around = (
        cv2.cvtColor(each, cv2.COLOR_RGB2GRAY).astype(np.float32) + 10 for each in (rgb, backdrop)
    )
    found = []
    for differs in (grey < DARKER * around, DARKER * grey > around):
        parts, stats = label(as_bytes(differs))
        dots = []
        for number in np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= MIN_AREA) + 1:
            x, y, width, height, area = stats[number]
            if max(width, height) > 2 * min(width, height) or area < width * height / 2:
                continue
            window = np.s_[y : y + height, x : x + width]
            own = parts[window] == number
            pixels = np.argwhere(own)[:, ::-1] + (x, y)
            dot = Dot(pixels.mean(axis=0), np.cov(pixels.T, bias=True) + np.eye(2) / 12)
            colour, behind = (np.median(each[window][own], axis=0) + 1 for each in (rgb, backdrop))
            tint = np.abs(colour - behind * colour.sum() / behind.sum()).max() / np.abs(colour - behind).max()
            if area > MIN_FULLNESS * 4 * np.pi * np.sqrt(np.linalg.det(dot.spread)) and tint < MAX_TINT:
                dots.append(dot)
        found.append(sorted(dots, key=lambda dot: -dot.radius)[:MAX_DOTS])
    return found


def _square(four: tuple[Dot, ...]) -> DotSquare | None:
    """Any four points can be a square seen at a slant. If they are, the dots come out round and alike."""
    centres = np.array([dot.centre for dot in four])
    x, y = (centres - centres.mean(axis=0)).T
    order = np.argsort(np.arctan2(y, x))
    dots, corners = [four[each] for each in order], centres[order].astype(np.float32)
    if not cv2.isContourConvex(corners):
        return None
    to_square = np.asarray(cv2.getPerspectiveTransform(corners, UNIT_SQUARE.astype(np.float32)), np.float64)
    steps = np.stack(
        [transformed(centres[order] + each, to_square) - UNIT_SQUARE for each in np.eye(2)], axis=2
    )
    spreads = steps @ np.array([dot.spread for dot in dots]) @ steps.transpose(0, 2, 1)
    narrow, wide = 4 * np.sqrt(np.linalg.eigvalsh([*spreads, spreads.mean(axis=0)]).T.clip(1e-12))
    sizes = np.sqrt([(narrow * wide)[:4], np.abs(np.linalg.det(steps))])
    is_round = (wide / narrow < [*[MAX_ELONGATION] * 4, MAX_MEAN_ELONGATION]).all()
    if (
        not is_round
        or wide.max() > MAX_DIAMETER
        or (sizes.max(axis=1) > MAX_SIZE_RATIO * sizes.min(axis=1)).any()
    ):
        return None
    return DotSquare(dots, np.asarray(np.linalg.inv(to_square), np.float64), cv2.contourArea(corners))
