"""From the coarse masks that identification needs to edges that are good enough to measure."""

import math

import cv2
import numpy as np
from numba import njit

from leafid.core.arrays import Bytes, Mask, Rgb
from leafid.traits.outline import Doubles
from leafid.vision.masks import as_bytes, grown, outlines

BAND = 3
"""Coarse pixels either side of the coarse edge, within which the true edge is looked for."""
REACH = 6
"""Coarse pixels around a spot, from which its leaf and backdrop colours are taken."""
MIN_CONTRAST = 12
HOLE_TOLERANCE = 0.08
"""Of the contrast: how close to the backdrop's colour the middle of a hole is, in each channel."""
MAX_CLUTTER = 0.3
"""Of the contrast: the median spread of the colours around a leaf."""
_NOTHING, _LEAF, _BACKDROP = 0, 1, 2
MAX_SCAN_CLUTTER = 0.04
MAX_COMPLETION = 0.1
"""Of a leaf's area: anything larger that touches it was left out on purpose."""


def complete(rgb: Rgb, masks: list[Mask], taken: Mask) -> None:
    """On a backdrop as even as a scanner's lid, add in place the pale stalks and dull patches that were lost.

    `taken` is the union of the masks. A shadow is neither coloured nor as far from the backdrop as the leaf.
    """
    behind = rgb[::16, ::16][taken[::16, ::16] == 0]
    if not len(behind):
        return
    backdrop = np.median(behind, axis=0)
    contrast = math.dist(backdrop, cv2.mean(rgb, taken)[:3])
    if _spread(behind) >= MAX_SCAN_CLUTTER * contrast:
        return
    leafy = _leafy(np.require(rgb, requirements=["C", "W"]), taken, backdrop, contrast)
    pixels = np.flatnonzero(leafy.view(bool))
    pieces = np.asarray(cv2.connectedComponents(leafy)[1], np.int32).flat[pixels]
    small_enough_for = np.bincount(pieces)[pieces] / MAX_COMPLETION
    for mask in masks:
        touching = np.isin(pieces, pieces[grown(mask, 1).flat[pixels] > 0])
        added = pixels[touching & (small_enough_for <= cv2.countNonZero(mask)) & (taken.flat[pixels] == 0)]
        mask.flat[added] = taken.flat[added] = 1


@njit(cache=True)
def _leafy(rgb: Rgb, taken: Mask, backdrop: Doubles, contrast: float) -> Mask:
    leafy = np.zeros_like(taken)
    for y in range(len(rgb)):
        for x in range(rgb.shape[1]):
            if not taken[y, x]:
                red, green = rgb[y, x, 0] - backdrop[0], rgb[y, x, 1] - backdrop[1]
                blue = rgb[y, x, 2] - backdrop[2]
                share = 0.3 if min(red, green) - blue > 0.04 * contrast else 0.75
                leafy[y, x] = red**2 + green**2 + blue**2 > (share * contrast) ** 2
    return leafy


def _spread(colours: Bytes) -> float:
    return float(np.median(np.linalg.norm(colours - np.median(colours, axis=0), axis=1)))


def refine(rgb: Rgb, coarse: Mask, taken: Mask) -> tuple[Mask, bool]:
    """The mask at the picture's size, and whether the leaf stands clear of its backdrop.

    `taken` is the coarse mask of all leaves, this one included. Near the coarse edge, a pixel is leaf if it
    is over half as far from the local backdrop colour as the local leaf colour is. That puts the edge in the
    middle of its blur, whatever the colours are.
    """
    rough = as_bytes(cv2.resize(coarse, rgb.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT))
    # Single pixels, not means: a thin stalk keeps its own colour.
    colours = as_bytes(cv2.resize(rgb, coarse.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT))
    depth = np.minimum(cv2.distanceTransform(coarse, cv2.DIST_L1, 3, dstType=cv2.CV_8U), BAND)
    spine = as_bytes((depth > 0) & (depth == grown(depth, BAND - 1)))  # reaches into stalks and needles too
    free = as_bytes(grown(taken, BAND - 1) == 0)
    around = colours.reshape(-1, 3)[np.flatnonzero((free & grown(coarse, REACH)).view(bool))[::3]]
    if not len(around):
        return rough, False
    backdrop = np.median(around, axis=0)
    contrast = math.dist(backdrop, cv2.mean(colours, spine)[:3])
    beyond = np.vstack([around[:1], colours[::8, ::8][free[::8, ::8] > 0]])  # mostly past the leaf's shadow
    clutter = _spread(beyond)

    pinholes = _pinholes(rgb, backdrop, HOLE_TOLERANCE * contrast, coarse.shape) & (depth == BAND)
    band = grown(coarse, BAND) & (depth < BAND) & (coarse | (grown(taken - coarse, BAND - 1) == 0))
    samples = as_bytes((spine & ~pinholes) * _LEAF + free * _BACKDROP)
    fine = rough.copy()
    _decide(np.require(rgb, requirements=["C", "W"]), colours, samples, band | pinholes, backdrop, fine)
    fine = _rejoined(without_specks(fine, 0.0005), rough, math.ceil(BAND * len(fine) / len(coarse)))
    return fine, clutter < MAX_CLUTTER * contrast


def _pinholes(rgb: Rgb, backdrop: Doubles, tolerance: float, shape: tuple[int, ...]) -> Mask:
    """The coarse pixels around spots of the backdrop's colour, which may be too small for the coarse mask."""
    spots = cv2.erode(cv2.inRange(rgb, backdrop - tolerance, backdrop + tolerance), np.ones((2, 2), np.uint8))
    spots = grown(as_bytes(spots), math.ceil(len(rgb) / shape[0]))
    return as_bytes(cv2.resize(spots, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT) > 0)


def _rejoined(fine: Mask, rough: Mask, reach: int) -> Mask:
    """A pale stalk beside a dark blade can break. Between its pieces, the coarse mask holds."""
    pieces = outlines(fine)
    if not 1 < len(pieces) < 255:
        return fine
    rising, falling = np.zeros_like(fine), np.zeros_like(fine)
    for number in range(len(pieces)):
        cv2.drawContours(rising, pieces, number, number + 1, cv2.FILLED)
        cv2.drawContours(falling, pieces, number, 254 - number, cv2.FILLED)
    between = grown(rising, 2 * reach) > 255 - grown(falling, 2 * reach)  # two different pieces are near
    return without_specks(fine | (rough & between))


@njit(cache=True)
def _decide(rgb: Rgb, colours: Rgb, samples: Bytes, band: Mask, backdrop: Doubles, fine: Mask) -> None:
    rows, columns = band.shape
    height, width = fine.shape
    weights = 1 / (4 + np.arange(2 * REACH**2 + 1.0)) ** 2
    for row in range(rows):
        known, contrast, red, green, blue = -2, 0.0, 0.0, 0.0, 0.0
        for column in range(columns):
            if not band[row, column]:
                continue
            if column > known + 1:  # the local colours change slowly, and serve two columns
                known = column
                contrast, red, green, blue = _local(colours, samples, row, column, weights, backdrop)
            if contrast < MIN_CONTRAST**2:
                continue
            for y in range(round(row * height / rows), round((row + 1) * height / rows)):
                for x in range(round(column * width / columns), round((column + 1) * width / columns)):
                    apart = (
                        (rgb[y, x, 0] - red) ** 2 + (rgb[y, x, 1] - green) ** 2 + (rgb[y, x, 2] - blue) ** 2
                    )
                    fine[y, x] = 4 * apart > contrast


@njit(cache=True)
def _local(
    colours: Rgb, samples: Bytes, row: int, column: int, weights: Doubles, backdrop: Doubles
) -> tuple[float, float, float, float]:
    """The squared contrast between leaf and backdrop near a spot, and the backdrop's colour there."""
    leaf = leaf_red = leaf_green = leaf_blue = behind = red = green = blue = 0.0
    for y in range(max(row - REACH, 0), min(row + REACH + 1, len(samples))):
        for x in range(max(column - REACH, 0), min(column + REACH + 1, samples.shape[1])):
            if samples[y, x] == _NOTHING:
                continue
            weight = weights[(y - row) ** 2 + (x - column) ** 2]
            r, g, b = weight * colours[y, x, 0], weight * colours[y, x, 1], weight * colours[y, x, 2]
            if samples[y, x] == _LEAF:
                leaf, leaf_red, leaf_green, leaf_blue = (
                    leaf + weight,
                    leaf_red + r,
                    leaf_green + g,
                    leaf_blue + b,
                )
            else:
                behind, red, green, blue = behind + weight, red + r, green + g, blue + b
    if behind:
        red, green, blue = red / behind, green / behind, blue / behind
    else:  # a small hole or a narrow sinus
        red, green, blue = backdrop[0], backdrop[1], backdrop[2]
    if not leaf:
        return 0.0, red, green, blue
    contrast = (
        (leaf_red / leaf - red) ** 2 + (leaf_green / leaf - green) ** 2 + (leaf_blue / leaf - blue) ** 2
    )
    return contrast, red, green, blue


def without_specks(mask: Mask, share: float = 0.005) -> Mask:
    """Clears, in place, the pieces that are under this share of the largest."""
    pieces = outlines(mask)
    areas = [cv2.contourArea(piece) for piece in pieces]
    least = share * max(areas, default=0)
    cv2.drawContours(
        mask, [p for p, area in zip(pieces, areas, strict=True) if area < least], -1, 0, cv2.FILLED
    )
    return mask
