"""From the network's coarse edge to one at the picture's own resolution.

Near the edge, a pixel's colour is compared with those of the leaf and of the backdrop nearby. Halfway between
them is the middle of the edge's blur, whatever the colours are. Where they say little, the network decides.

The compiled functions assign single values only: one assignment to a slice takes numba seconds to compile.
"""

import math

import cv2
import numpy as np
from numba import njit

from leafid.core.arrays import Floats, Ints, Mask, Rgb
from leafid.vision.decode.resize import resize
from leafid.vision.masks import as_bytes, disk, filled, grown, label, numbered, outlines, window_around
from leafid.vision.segment.regions import THIN, Region

BAND = 2
"""Coarse pixels either side of the coarse edge, within which the true edge is looked for."""
REACH = 5
"""Coarse pixels around a spot, from which its leaf and backdrop colours are taken."""
NOISE = 14
"""Levels. Two colours that are this far apart count half."""
COLOUR_ODDS, NETWORK_ODDS = 8.0, 4.2
"""The most that each adds to a pixel's logarithm of odds."""
NETWORK_WEIGHT = 0.35
TINT_NOISE = 6
"""Levels. A shadow has none of the leaf's tint, so a pixel with less than its share of that is no leaf..."""
TINT_SLACK = 1.3
"""...even if the share is taken this many times, for a darker part of the leaf."""
FAINT = -0.7
"""From −1 for the backdrop's colour to 1 for the leaf's. A pale stalk is above this."""
LINK_ODDS = 0.7
"""The network alone keeps a thin part whole from this logarithm of odds on."""
SURE_GAP = 0.06
"""Below this probability of plant, a hole or a slit is one, whatever its colour."""
COLOUR_BINS, RARE = 16, 0.002
"""For each channel; and the share of the backdrop below which a colour is none of its own."""
WRITTEN = 0.15
"""Of the box around a hole. With more writing, it is a sticker."""
HOLE_TOLERANCE = 0.06
"""Of the contrast: how close to the backdrop's colour a pinhole or a slit is, in each channel."""
_WEIGHTS = (1 / (2 + np.arange(2 * REACH**2 + 1.0)) ** 2).astype(np.float32)
"""Of a sample, by its squared distance."""


def refine(rgb: Rgb, region: Region, *, pinholes: bool = False) -> Mask:
    """The region's mask at the size of `rgb`, which shows its window.

    With `pinholes`, holes and gaps that are too fine for the network are looked for all over it.
    """
    rgb = np.require(rgb, requirements=["C", "W"])
    coarse, cover = _without_doubtful_gaps(region) if pinholes else (region.mask, region.cover)
    taken = as_bytes(cover > 0.5)
    odds = cv2.log(cover + np.float32(1e-4)) - cv2.log(np.float32(1 + 1e-4) - cover)
    depth = np.minimum(cv2.distanceTransform(coarse, cv2.DIST_L1, 3, dstType=cv2.CV_8U), BAND + 1)
    spine = coarse & (depth == grown(depth, 1))  # reaches into stalks and needles too
    free = as_bytes(grown(taken, BAND - 1) == 0)
    colours = as_bytes(cv2.resize(rgb, coarse.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT))
    backdrop = np.array(median_colour(colours, free), np.float32)
    _sample_thin_parts(rgb, np.flatnonzero(spine & (depth <= 1)), backdrop, colours)

    band = grown(coarse, BAND) & (depth <= BAND) & (coarse | (grown(taken & ~coarse, 1) == 0))
    usual = np.array(median_colour(colours, spine), np.float32)
    if pinholes:
        tolerance = HOLE_TOLERANCE * math.dist(backdrop, usual)
        spots = _pinholes(rgb, backdrop, tolerance, coarse.shape)
        band |= spots & coarse
        spine &= _like(colours, backdrop, tolerance) == 0
    fine = as_bytes(cv2.resize(coarse, rgb.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT))
    _decide(rgb, colours, spine, free, band, np.asarray(odds, np.float32), usual, backdrop, fine)
    mask = _with_faint_links(fine, coarse)
    if pinholes:
        enclosed = filled(coarse, outlines(coarse)) - coarse
        shows_backdrop = spots | (enclosed & _among(colours, free & ~enclosed))
        _close_false_holes(mask, shows_backdrop, enclosed & (region.maps.writing > 0.5))
    return mask


def _among(colours: Rgb, samples: Mask) -> Mask:
    """The pixels whose colour is also found among the samples."""
    channels, ranges = [0, 1, 2], [0, 256] * 3
    counts = cv2.calcHist([colours], channels, samples, [COLOUR_BINS] * 3, ranges)
    return as_bytes((counts > RARE * counts.sum())[*np.moveaxis(colours // (256 // COLOUR_BINS), 2, 0)])


def _close_false_holes(mask: Mask, shows_backdrop: Mask, written: Mask) -> None:
    """A hole shows what lies around the leaf, in light or in shade. A lesion or a sticker does not."""
    rings, nesting = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    zoom = np.divide(written.shape[::-1] * 2, mask.shape[::-1] * 2)
    for ring, (*_, parent) in zip(rings, nesting[0] if rings else [], strict=True):
        x, y, width, height = cv2.boundingRect(ring)
        left, top, right, bottom = (zoom * (x + 1, y + 1, x + width - 2, y + height - 2)).astype(int)
        cells, is_speck = np.s_[top : bottom + 1, left : right + 1], max(width, height) <= 3  # one pixel
        if parent >= 0 and (is_speck or not shows_backdrop[cells].any() or written[cells].mean() > WRITTEN):
            cv2.drawContours(mask, [ring], -1, 1, cv2.FILLED)


def _without_doubtful_gaps(region: Region) -> tuple[Mask, Floats]:
    """The network wavers where green meets a pale part. A true gap comes back by its colour."""
    closed = as_bytes(cv2.morphologyEx(region.mask, cv2.MORPH_CLOSE, disk(THIN)))
    gaps = (closed | filled(region.mask, outlines(region.mask))) & ~region.mask
    mask = region.mask | (gaps & ~grown(as_bytes(gaps & (region.cover < SURE_GAP)), 1))
    inner = as_bytes(cv2.erode(mask, disk(1))) | (mask - region.mask)
    return as_bytes(mask), np.maximum(region.cover, inner * np.float32(1 - SURE_GAP))


def _with_faint_links(fine: Mask, coarse: Mask) -> Mask:
    """Of the faint pixels, marked 2, those count that keep a thin part in one piece."""
    mask = as_bytes(fine & 1)
    if len(outlines(mask)) < 2:
        return mask
    thin = coarse - as_bytes(cv2.morphologyEx(coarse, cv2.MORPH_OPEN, disk(THIN)))
    labels, stats = label(thin)
    zoom = np.divide(fine.shape[::-1], coarse.shape[::-1])
    for number in np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] > THIN) + 1:
        rows, columns = cells = window_around(stats[number, :4], THIN + 1, coarse.shape)
        corners = np.array([(columns.start, rows.start), (columns.stop, rows.stop)]) * zoom
        (left, top), (right, bottom) = np.rint(corners).astype(int)
        if right > left and bottom > top:
            window = np.s_[top:bottom, left:right]
            near = resize(grown(as_bytes(labels[cells] == number), THIN), right - left, bottom - top)
            linked = as_bytes(mask[window] | (near & (fine[window] >> 1)))
            on_leaf = numbered(linked)[mask[window] > 0]
            if len(np.unique(on_leaf)) < len(label(mask[window].copy())[1]) - 1:
                mask[window] = linked
    return mask


def median_colour(rgb: Rgb, chosen: Mask) -> tuple[float, float, float]:
    """The median over the chosen pixels, or over all if there is none."""
    colours = rgb[::3, ::3][chosen[::3, ::3] > 0]
    red, green, blue = np.median(colours if len(colours) else rgb.reshape(-1, 3), axis=0).tolist()
    return red, green, blue


def _like(rgb: Rgb, colour: Floats, tolerance: float) -> Mask:
    return as_bytes(cv2.inRange(rgb, (colour - tolerance).astype(float), (colour + tolerance).astype(float)))


def _pinholes(rgb: Rgb, backdrop: Floats, tolerance: float, shape: tuple[int, ...]) -> Mask:
    """The coarse pixels around spots of the backdrop's colour."""
    spots = cv2.erode(_like(rgb, backdrop, tolerance), np.ones((2, 2), np.uint8))
    spots = grown(as_bytes(spots), math.ceil(len(rgb) / shape[0]))
    return as_bytes(cv2.resize(spots, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT) > 0)


@njit(cache=True)
def _sample_thin_parts(rgb: Rgb, thin: Ints, backdrop: Floats, colours: Rgb) -> None:
    """A needle fills only a part of a coarse pixel. Its colour is the one furthest from the backdrop."""
    rows, columns = colours.shape[:2]
    height, width = rgb.shape[:2]
    for cell in thin:
        row, column, furthest = cell // columns, cell % columns, -1.0
        for y in range(row * height // rows, -(-(row + 1) * height // rows)):
            for x in range(column * width // columns, -(-(column + 1) * width // columns)):
                apart = _apart(rgb, y, x, backdrop)
                if apart > furthest:
                    furthest = apart
                    for channel in range(3):
                        colours[row, column, channel] = rgb[y, x, channel]


@njit(cache=True)
def _apart(rgb: Rgb, y: int, x: int, colour: Floats) -> float:
    """The squared distance."""
    red, green, blue = rgb[y, x, 0] - colour[0], rgb[y, x, 1] - colour[1], rgb[y, x, 2] - colour[2]
    return float(red * red + green * green + blue * blue)


@njit(cache=True, fastmath=True)
def _decide(
    rgb: Rgb,
    colours: Rgb,
    spine: Mask,
    free: Mask,
    band: Mask,
    odds: Floats,
    usual: Floats,
    backdrop: Floats,
    fine: Mask,
) -> None:
    rows, columns = band.shape
    height, width = fine.shape
    leaf, behind, tint = np.empty(3, np.float32), np.empty(3, np.float32), np.empty(3, np.float32)
    for row in range(rows):
        for column in range(columns):
            if not band[row, column]:
                continue
            _local_colour(colours, free, row, column, backdrop, behind)
            _local_colour(colours, spine, row, column, usual, leaf)
            contrast = float(NOISE**2)
            for channel in range(3):
                contrast += (leaf[channel] - behind[channel]) ** 2
            tinted = _tint(leaf, behind, tint)
            for y in range(round(row * height / rows), round((row + 1) * height / rows)):
                for x in range(round(column * width / columns), round((column + 1) * width / columns)):
                    by_colour = (_apart(rgb, y, x, behind) - _apart(rgb, y, x, leaf)) / contrast
                    own = rgb[y, x, 0] * tint[0] + rgb[y, x, 1] * tint[1] + rgb[y, x, 2] * tint[2]
                    by_colour = min(by_colour, 2 * (TINT_SLACK * max(own, 0) + TINT_NOISE) / tinted - 1)
                    by_network = _between(odds, (y + 0.5) * rows / height, (x + 0.5) * columns / width)
                    by_network = min(max(NETWORK_WEIGHT * by_network, -NETWORK_ODDS), NETWORK_ODDS)
                    if COLOUR_ODDS * min(max(by_colour, -1), 1) + by_network > 0:
                        fine[y, x] = 1
                    else:
                        fine[y, x] = 2 * (by_colour > FAINT or by_network > LINK_ODDS)


@njit(cache=True, fastmath=True)
def _tint(leaf: Floats, behind: Floats, tint: Floats) -> float:
    """How far the leaf's colour is from the backdrop's in any light. Sets `tint` to the direction."""
    light = (leaf[0] * behind[0] + leaf[1] * behind[1] + leaf[2] * behind[2]) / (
        behind[0] ** 2 + behind[1] ** 2 + behind[2] ** 2 + 1
    )
    for channel in range(3):
        tint[channel] = leaf[channel] - light * behind[channel]
    distance = math.sqrt(tint[0] ** 2 + tint[1] ** 2 + tint[2] ** 2) + 1e-3
    for channel in range(3):
        tint[channel] /= distance
    return distance


@njit(cache=True, fastmath=True)
def _local_colour(
    colours: Rgb, samples: Mask, row: int, column: int, otherwise: Floats, colour: Floats
) -> None:
    """Sets `colour` to the mean of the samples within REACH, the nearer ones weighing more.

    A small hole or a narrow sinus has none nearby, and gets `otherwise`.
    """
    red = green = blue = total = 0.0
    for y in range(max(row - REACH, 0), min(row + REACH + 1, len(samples))):
        for x in range(max(column - REACH, 0), min(column + REACH + 1, samples.shape[1])):
            if samples[y, x]:
                weight = _WEIGHTS[(y - row) ** 2 + (x - column) ** 2]
                red += weight * colours[y, x, 0]
                green += weight * colours[y, x, 1]
                blue += weight * colours[y, x, 2]
                total += weight
    if total:
        colour[0], colour[1], colour[2] = red / total, green / total, blue / total
    else:
        colour[0], colour[1], colour[2] = otherwise[0], otherwise[1], otherwise[2]


@njit(cache=True)
def _between(values: Floats, y: float, x: float) -> float:
    """Bilinear interpolation, with the pixels' corners on whole numbers."""
    y, x = max(y - 0.5, 0), max(x - 0.5, 0)
    top, left = int(y), int(x)
    bottom, right = min(top + 1, len(values) - 1), min(left + 1, values.shape[1] - 1)
    upper = values[top, left] + (x - left) * (values[top, right] - values[top, left])
    lower = values[bottom, left] + (x - left) * (values[bottom, right] - values[bottom, left])
    return float(upper + (y - top) * (lower - upper))
