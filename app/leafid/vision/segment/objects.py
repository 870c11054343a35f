"""The separate regions on a backdrop, and how much each looks like a leaf."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafid.core.arrays import Bytes, Floats, Mask, Rgb
from leafid.vision.masks import as_bytes, disk, filled, label, largest_part, outlines
from leafid.vision.segment.backdrop import CONTRAST_UNIT, LOG

FAINTEST = 0.035 * CONTRAST_UNIT  # below this, a difference from the backdrop is compression noise
EDGE_LEVEL = 0.48  # the edge lies at this part of an object's typical contrast
THIN_LEVEL = 0.1  # a stalk or needle stands at least this far above its surroundings
SMALLEST = 0.002  # of the main leaf's area


@dataclass
class Region:
    mask: Mask
    level: float
    """Its typical contrast."""
    colour: Floats
    """The mean logarithm of each channel."""
    likeness: float
    """From 0 to 1: how much more it looks like a leaf than like a ruler, a label or a shadow."""
    prominence: float
    free: bool
    """False for a piece of something else, and for a line along the frame."""
    bridges: Mask | None = None
    """The parts of the mask that were not seen, but filled in between its pieces."""

    @property
    def area(self) -> int:
        return cv2.countNonZero(self.mask)

    def is_leaf_beside(self, main: "Region") -> bool:
        """A leaf of the main one's colour may be small, boxy or cut by the frame; any other must be plain."""
        if not self.free or self.level < 0.35 * main.level:
            return False
        apart = self.colour - main.colour
        if np.ptp(apart) < 0.2 and abs(apart.mean()) < 0.4 and np.ptp(main.colour) > 0.25:
            return self.area >= max(12, SMALLEST * main.area)
        return self.likeness > max(0.7 * main.likeness, 0.28) and self.area > 0.03 * main.area


def cut(contrast: Bytes, level: float, floor: float, reach: int) -> Mask:
    """Pixels of an object of this typical contrast, with faint parts up to 2 × `reach` wide."""
    solid, dull, any_trace = (
        as_bytes(contrast > int(max(part * level, 0.6 * floor))) for part in (EDGE_LEVEL, 0.24, 0.1)
    )
    # A shadow fades out. A patch of middling contrast that ends sharply is a dull part of the leaf.
    square = np.ones((reach | 1,) * 2, np.uint8)
    patches = as_bytes(cv2.morphologyEx(dull - solid, cv2.MORPH_OPEN, square))
    fading = cv2.morphologyEx(any_trace - dull, cv2.MORPH_OPEN, square)
    if cv2.countNonZero(fading) < 0.15 * cv2.countNonZero(patches) and 0.1 * level > floor:
        solid |= dull & as_bytes(cv2.dilate(patches, square))
    ridge = _ridges(contrast, reach)
    crest = as_bytes(cv2.dilate(ridge, square))
    return solid | as_bytes((ridge > int(max(THIN_LEVEL * level, 0.6 * floor))) & (ridge > crest >> 1))


def _ridges(contrast: Bytes, reach: int) -> Bytes:
    return as_bytes(cv2.morphologyEx(contrast, cv2.MORPH_TOPHAT, np.ones((2 * reach + 1,) * 2, np.uint8)))


def noise_floor(contrast: Bytes, share: float) -> float:
    """The contrast that a backdrop covering `share` of the picture reaches by its own grain."""
    return max(FAINTEST, 4 * _quantile(contrast, None, share / 2) + 2)


def find_regions(
    rgb: Rgb, colours: Rgb, contrast: Bytes, extent: Mask, floor: float, most: int
) -> list[Region]:
    """The objects in the `most` largest blobs, the likeliest main leaf first."""
    rim = extent - as_bytes(cv2.erode(extent, np.ones((9, 9), np.uint8), borderValue=0))
    faint = as_bytes(_ridges(contrast, 2) > int(0.6 * floor))
    seen = cv2.morphologyEx(
        as_bytes(contrast > int(floor)) | faint, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)
    )
    labels, stats = label(as_bytes(seen) & extent)
    areas = stats[:, cv2.CC_STAT_AREA]
    regions: list[Region] = []
    for number in np.argsort(-areas[1:])[:most] + 1:
        best = max((region.prominence for region in regions if region.likeness > 0.25), default=0)
        if areas[number] < max(4, SMALLEST * best**2, 16 if best > 25 else 0):
            break
        left, top, width, height = stats[number, :4]
        view = np.s_[max(top - 3, 0) : top + height + 3, max(left - 3, 0) : left + width + 3]
        blob = as_bytes(labels[view] == number)
        at_rim = cv2.countNonZero(blob & rim[view]) > np.sqrt(areas[number])
        for whole in _parts(contrast[view], blob, faint[view], floor):
            part = _green_part(rgb[view], whole, rim[view])
            mask = np.zeros_like(extent)
            mask[view] = part
            area = cv2.countNonZero(part)
            level = _quantile(contrast[view], part, 0.6)
            own, behind = _samples(rgb[view], colours[view], part)
            likeness = _likeness(own, behind, part, rim[view]) * min(1, level / (3 * floor)) ** 2
            x, y, across, down = cv2.boundingRect(mask)
            off_centre = np.hypot(
                (x + across / 2) / mask.shape[1] - 0.5, (y + down / 2) / mask.shape[0] - 0.5
            )
            is_line = off_centre > 0.36 and max(across, down) > max(
                8 * min(across, down), min(mask.shape) / 6
            )
            if is_line:  # the edge of a ruler or a sheet
                likeness *= 0.2
            if part is not whole:  # it may be one square of a colour chart
                likeness *= min(0.6, 3 * area / cv2.countNonZero(whole))
            prominence = np.sqrt(area) * likeness * np.exp(-5 * off_centre**2)
            free = not is_line and not (at_rim and area < 0.5 * areas[number])
            regions.append(Region(mask, level, own.mean(axis=0), likeness, prominence, free))
    return sorted(regions, key=lambda region: -region.prominence)


def _quantile(values: Bytes, mask: Mask | None, part: float) -> float:
    counts = np.cumsum(cv2.calcHist([values], [0], mask, [256], [0, 256]))
    return float(np.searchsorted(counts, part * counts[-1]))


def _parts(contrast: Bytes, blob: Mask, faint: Mask, floor: float) -> list[Mask]:
    """The objects within one blob of anything that is not backdrop, which shadows may have joined."""
    strong = blob & as_bytes(contrast > int(0.5 * _quantile(contrast, blob, 0.95)))
    mask = cut(contrast, _quantile(contrast, strong, 0.6), floor, 2) & blob
    # A faint stalk shows as a dotted line, so specks a pixel or two apart count as joined.
    linked = as_bytes(cv2.dilate(mask | (faint & blob), np.ones((2, 2), np.uint8)))
    shapes = sorted(outlines(linked), key=len, reverse=True)[:12]
    parts = [mask & filled(mask, [shape]) for shape in shapes if len(shape) >= max(8, 0.08 * len(shapes[0]))]
    return [part for part in parts if part.any()]


def _green_part(rgb: Rgb, part: Mask, rim: Mask) -> Mask:
    """Without the hand or ruler that touches it, which reaches in from the frame and is not green."""
    area, contact = cv2.countNonZero(part), cv2.countNonZero(part & rim)
    if contact > np.sqrt(area):
        red, green, blue = (channel.astype(np.int16) for channel in cv2.split(rgb))
        leafy = part & as_bytes((green >= red - 3) & (green > blue + 3 + green // 10))
        leafy = largest_part(as_bytes(cv2.morphologyEx(leafy, cv2.MORPH_CLOSE, disk(1))) & part)
        distinct = np.abs(np.subtract(cv2.mean(rgb, leafy), cv2.mean(rgb, part & ~leafy))).max() > 25
        inland = cv2.countNonZero(leafy & rim) < contact / 3
        if distinct and inland and cv2.countNonZero(leafy) > max(30, 0.03 * area):
            return part & filled(part, outlines(leafy))
    return part


def _samples(rgb: Rgb, colours: Rgb, mask: Mask) -> tuple[Floats, Floats]:
    """Logarithms of a few hundred of the object's pixels, and of the backdrop behind them."""
    places = np.flatnonzero(mask.view(np.bool_))
    rows, columns = np.divmod(places[:: len(places) // 300 + 1], mask.shape[1])
    return LOG[rgb[rows, columns]], LOG[colours[rows, columns]]


def _likeness(own: Floats, behind: Floats, mask: Mask, rim: Mask) -> float:
    shapes = outlines(mask)
    edge = np.concatenate(shapes)
    narrow, long = sorted(cv2.minAreaRect(edge)[1])
    fill = sum(map(cv2.contourArea, shapes)) / max(narrow * long, 1)
    boxy = min(max((fill - 0.8) / 0.1, 0), 1) * min(1, narrow / 6) ** 2
    on_rim = float(rim[edge[:, 1], edge[:, 0]].mean())
    # A tinted backdrop may be paper under tinted light, or a coloured card under white light.
    tinted = np.ptp(behind[0]) > 0.35
    colour = max(_leaf_colour(own - behind), _leaf_colour(own) if tinted else 0)
    return float(colour * (1 - 0.93 * boxy) * np.exp(-7 * max(on_rim - 0.04 * colour, 0)))


def _leaf_colour(logs: Floats) -> float:
    """Green, yellow, red and brown all lack blue. Grey is possible; blue and violet are not."""
    red, green, blue = logs.T
    leafy = np.count_nonzero((np.maximum(red, green) > blue + 0.03) & (green > blue - 0.15)) / len(logs)
    garish = np.count_nonzero(blue - np.maximum(green, red - 0.3) > 0.3) / len(logs)
    return float((0.3 + 0.7 * min(1, 1.3 * leafy)) * np.exp(-6 * garish))
