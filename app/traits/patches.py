"""Each leaf of a page cut out at measuring resolution: automatically, as in the paper, or by a mask."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np
from numba import njit

from app.core.arrays import Bytes, Mask, Rgb
from app.core.errors import InputError, LeafidError, TooLargeError
from app.traits.outline import Doubles, grown
from app.traits.view import MAX_SIDE, View, stretch
from app.vision.decode import decode
from app.vision.regions import as_bytes, label, outlines
from app.vision.segment import find_leaves

MAX_LEAVES = 1000
MIN_AREA = 30
"""Pixels. Anything smaller has no shape to measure."""
MIN_SHARE = 0.002
"""Of the largest region's area: a smaller one in a user's mask is a speck."""
PAPER_BLUR = 55
ZOOM_TO = 500
"""A smaller leaf is enlarged, up to four times, so that its edge falls between the picture's pixels."""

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


@dataclass(frozen=True)
class Patch:
    rgb: Rgb
    mask: Mask
    origin: tuple[int, int]
    """Its top left pixel in the view."""
    zoom: int = 1
    clear: bool = True
    """False where the backdrop around the leaf is too mixed for its edge to be trusted."""

    def to_view(self, points: Doubles) -> Doubles:
        return np.asarray((points + 0.5) / self.zoom - 0.5 + self.origin)


def automatic(view: View) -> Iterator[Patch]:
    """Leaves are found in the reduced picture; their edges are then decided again, pixel by pixel."""
    masks = find_leaves(view.small)
    taken = reduce(np.bitwise_or, masks, np.zeros(view.small.shape[:2], np.uint8))
    for mask in masks:
        x, y, width, height = cv2.boundingRect(mask)
        rows = slice(max(y - REACH, 0), min(y + height + REACH, mask.shape[0]))
        columns = slice(max(x - REACH, 0), min(x + width + REACH, mask.shape[1]))
        top, bottom = (round(row * view.size[1] / mask.shape[0]) for row in (rows.start, rows.stop))
        left, right = (round(col * view.size[0] / mask.shape[1]) for col in (columns.start, columns.stop))
        rgb = view.rgb[top:bottom, left:right]
        zoom = min(max(round(ZOOM_TO / max(rgb.shape[:2])), 1), 4)
        if zoom > 1:
            rgb = np.asarray(cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC), np.uint8)
        fine, clear = refine(rgb, mask[rows, columns], taken[rows, columns])
        if cv2.countNonZero(fine) >= MIN_AREA * zoom**2:
            yield Patch(rgb, fine, (left, top), zoom, clear)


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
    around = colours[(free & grown(coarse, REACH)) > 0]
    if not len(around):
        return rough, False
    backdrop = np.median(around, axis=0)
    contrast = math.dist(backdrop, cv2.mean(colours, spine)[:3])
    beyond = np.vstack([around[:1], colours[::4, ::4][free[::4, ::4] > 0]])  # mostly past the leaf's shadow
    clutter = float(np.median(np.linalg.norm(beyond - np.median(beyond, axis=0), axis=1)))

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
    sums = np.empty((3, 4))
    for row in range(rows):
        for column in range(columns):
            if not band[row, column]:
                continue
            sums[:] = 0
            for y in range(max(row - REACH, 0), min(row + REACH + 1, rows)):
                for x in range(max(column - REACH, 0), min(column + REACH + 1, columns)):
                    kind = samples[y, x]
                    if kind != _NOTHING:
                        weight = weights[(y - row) ** 2 + (x - column) ** 2]
                        for channel in range(3):
                            sums[kind, channel] += weight * colours[y, x, channel]
                        sums[kind, 3] += weight
            if sums[_LEAF, 3] == 0:
                continue
            if sums[_BACKDROP, 3] == 0:  # a small hole or a narrow sinus
                sums[_BACKDROP, :3] = backdrop
                sums[_BACKDROP, 3] = 1
            contrast = 0.0
            for channel in range(3):
                sums[_BACKDROP, channel] /= sums[_BACKDROP, 3]
                contrast += (sums[_LEAF, channel] / sums[_LEAF, 3] - sums[_BACKDROP, channel]) ** 2
            if contrast < MIN_CONTRAST**2:
                continue
            for y in range(round(row * height / rows), round((row + 1) * height / rows)):
                for x in range(round(column * width / columns), round((column + 1) * width / columns)):
                    distance = 0.0
                    for channel in range(3):
                        distance += (rgb[y, x, channel] - sums[_BACKDROP, channel]) ** 2
                    fine[y, x] = 4 * distance > contrast


def without_specks(mask: Mask, share: float = 0.005) -> Mask:
    """Clears, in place, the pieces that are under this share of the largest."""
    pieces = outlines(mask)
    areas = [cv2.contourArea(piece) for piece in pieces]
    least = share * max(areas, default=0)
    cv2.drawContours(
        mask, [p for p, area in zip(pieces, areas, strict=True) if area < least], -1, 0, cv2.FILLED
    )
    return mask


def as_in_paper(view: View) -> Iterator[Patch]:
    """Grey, a 55×55 Gaussian blur and Otsu's threshold. Regions that hold no leaf are left out."""
    grey = cv2.GaussianBlur(cv2.cvtColor(view.rgb, cv2.COLOR_RGB2GRAY), (PAPER_BLUR, PAPER_BLUR), 0)
    _, dark = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    labels, _ = label(as_bytes(dark))
    coarse = cv2.resize(labels, view.small.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    used = np.zeros(labels.max() + 1, bool)
    used[0] = True
    for mask in find_leaves(view.small):
        overlap = np.bincount(coarse[mask > 0], minlength=len(used))
        chosen = (overlap > 0.02 * overlap.sum()) & ~used
        used |= chosen
        if chosen.any():
            yield _cropped(view, chosen.view(np.uint8)[labels])


def from_user(view: View, data: bytes) -> Iterator[Patch]:
    """Every connected region of a black and white picture is a leaf. The backdrop is the rim's colour."""
    try:
        drawn = decode(data, max_side=MAX_SIDE)
    except LeafidError as error:
        raise type(error)(f"The mask cannot be used. {error}") from None
    (width, height), (photo_width, photo_height) = drawn.size, view.photo_size
    if abs(height - width * photo_height / photo_width) > 1 + 0.005 * height:
        raise InputError(
            f"The mask has {width}×{height} pixels and the photo {photo_width}×{photo_height}. "
            "Give a mask with the proportions of the upright photo."
        )
    grey = cv2.cvtColor(drawn.rgb, cv2.COLOR_RGB2GRAY)
    low, high, _, _ = cv2.minMaxLoc(grey)
    _, white = cv2.threshold(grey, (low + high) / 2, 255, cv2.THRESH_BINARY)
    if np.concatenate([white[0], white[-1], white[:, 0], white[:, -1]]).mean() > 127:
        white = cv2.bitwise_not(white)
    warp = stretch(view.photo_size, (white.shape[1], white.shape[0])) @ view.to_photo
    white = cv2.warpPerspective(white, warp, view.size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    labels, stats = label(as_bytes(white > 127))
    areas = stats[1:, cv2.CC_STAT_AREA]
    leaves = np.flatnonzero(areas >= max(MIN_AREA, MIN_SHARE * areas.max(initial=0))) + 1
    if len(leaves) > MAX_LEAVES:
        raise TooLargeError(f"The mask has {len(leaves)} regions; the limit is {MAX_LEAVES}.")
    for number in leaves:
        x, y, width, height, _ = stats[number].tolist()
        window = np.s_[y : y + height, x : x + width]
        yield Patch(view.rgb[window], (labels[window] == number).view(np.uint8), (x, y))


def _cropped(view: View, mask: Mask) -> Patch:
    x, y, width, height = cv2.boundingRect(mask)
    window = np.s_[y : y + height, x : x + width]
    return Patch(view.rgb[window], mask[window].copy(), (x, y))
