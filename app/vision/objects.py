"""Which of the things on a backdrop are leaves, and which pieces belong together."""

from dataclasses import dataclass

import cv2
import numpy as np

from app.core.arrays import Bytes, Mask, Rgb
from app.vision.backdrop import CONTRAST_UNIT, LOG
from app.vision.regions import as_bytes, depth, disk, filled, hull_points, label, largest_part, outlines

MAX_OBJECTS = 64
FAINTEST = 0.035 * CONTRAST_UNIT  # below this, a difference from the backdrop is compression noise
EDGE_LEVEL = 0.45  # the edge lies at this part of an object's typical contrast
THIN_LEVEL = 0.1  # a stalk or needle stands at least this far above its surroundings


@dataclass
class Thing:
    mask: Mask
    level: float
    """Its typical contrast."""
    likeness: float
    """From 0 to 1: how much more it looks like a leaf than like a ruler, a label or a shadow."""
    prominence: float
    bridges: Mask | None = None
    """The parts of the mask that were not seen, but filled in between its pieces."""


def cut(contrast: Bytes, level: float, floor: float, reach: int) -> Mask:
    """Pixels of an object of this typical contrast, with faint parts up to 2 × `reach` wide."""
    solid = contrast > max(EDGE_LEVEL * level, 0.6 * floor)
    ridge = _ridges(contrast, reach)
    crest = cv2.dilate(ridge, np.ones((reach | 1,) * 2, np.uint8))
    return as_bytes(solid | ((ridge > max(THIN_LEVEL * level, 0.6 * floor)) & (ridge > crest // 2)))


def _ridges(contrast: Bytes, reach: int) -> Bytes:
    return as_bytes(cv2.morphologyEx(contrast, cv2.MORPH_TOPHAT, np.ones((2 * reach + 1,) * 2, np.uint8)))


def noise_floor(contrast: Bytes, share: float) -> float:
    """The contrast that a backdrop covering `share` of the picture reaches by its own grain."""
    return max(FAINTEST, 4 * _quantile(contrast, None, share / 2) + 2)


def find_things(rgb: Rgb, colours: Rgb, contrast: Bytes, extent: Mask, floor: float) -> list[Thing]:
    """Separate objects, the likeliest main leaf first."""
    rim = extent - cv2.erode(extent, disk(2), borderValue=0)
    labels, stats = label(as_bytes((contrast > floor) | (_ridges(contrast, 2) > 0.6 * floor)) & extent)
    things: list[Thing] = []
    areas = stats[:, cv2.CC_STAT_AREA]
    for number in np.argsort(-areas[1:])[:MAX_OBJECTS] + 1:
        if areas[number] < max(
            4, 0.01 * max((t.prominence for t in things if t.likeness > 0.3), default=0) ** 2
        ):
            break
        left, top, width, height = stats[number, :4]
        view = np.s_[max(top - 3, 0) : top + height + 3, max(left - 3, 0) : left + width + 3]
        blob = as_bytes(labels[view] == number)
        for part in _parts(rgb[view], colours[view], contrast[view], blob, rim[view], floor):
            mask = np.zeros_like(extent)
            mask[view] = part
            level = _quantile(contrast[view], part, 0.6)
            likeness = _likeness(rgb[view], colours[view], part, rim[view]) * min(1, level / (2 * floor)) ** 2
            x, y, across, down = cv2.boundingRect(mask)
            off_centre = np.hypot(
                (x + across / 2) / mask.shape[1] - 0.5, (y + down / 2) / mask.shape[0] - 0.5
            )
            size = np.sqrt(cv2.countNonZero(part))
            things.append(Thing(mask, level, likeness, size * likeness * np.exp(-5 * off_centre**2)))
    things.sort(key=lambda thing: -thing.prominence)
    return _joined(things)


def _quantile(values: Bytes, mask: Mask | None, part: float) -> float:
    counts = np.cumsum(cv2.calcHist([values], [0], mask, [256], [0, 256]))
    return float(np.searchsorted(counts, part * counts[-1]))


def _parts(rgb: Rgb, colours: Rgb, contrast: Bytes, blob: Mask, rim: Mask, floor: float) -> list[Mask]:
    """The objects within one blob of anything that is not backdrop, which shadows may have joined."""
    strong = blob & as_bytes(contrast > 0.5 * _quantile(contrast, blob, 0.95))
    mask = cut(contrast, _quantile(contrast, strong, 0.6), floor, 2) & blob
    # A faint stalk shows as a dotted line, so specks a pixel or two apart count as joined.
    linked = as_bytes(cv2.dilate(mask, np.ones((2, 2), np.uint8)))
    shapes = sorted(outlines(linked), key=len, reverse=True)[:12]
    parts = [mask & filled(mask, [shape]) for shape in shapes if len(shape) >= max(8, 0.08 * len(shapes[0]))]
    for index, part in enumerate(parts):
        # A hand or a ruler that touches the leaf reaches in from the frame, and is not green.
        if (contact := cv2.countNonZero(part & rim)) > 2 * np.sqrt(cv2.countNonZero(part)) / 3:
            red, green, blue = (channel.astype(np.int16) for channel in cv2.split(rgb))
            leafy = part & as_bytes((green >= red - 3) & (green > blue + 3 + green // 10))
            leafy = largest_part(as_bytes(cv2.morphologyEx(leafy, cv2.MORPH_CLOSE, disk(1))) & part)
            if leafy.sum() > max(30, 0.03 * part.sum()) and cv2.countNonZero(leafy & rim) < contact / 3:
                parts[index] = part & filled(part, outlines(leafy))
    return parts


def _likeness(rgb: Rgb, colours: Rgb, mask: Mask, rim: Mask) -> float:
    shapes = outlines(mask)
    shape = np.concatenate(shapes)
    area = cv2.countNonZero(mask)
    narrow, long = sorted(cv2.minAreaRect(shape)[1])
    boxy = (
        np.clip((sum(map(cv2.contourArea, shapes)) / max(narrow * long, 1) - 0.8) / 0.1, 0, 1)
        * min(1, narrow / 6) ** 2
    )
    on_rim = float(rim[shape[:, 1], shape[:, 0]].mean())

    step = max(1, int(np.sqrt(area / 300)))
    sparse = np.s_[::step, ::step]
    chosen = mask[sparse] > 0
    own, behind = LOG[rgb[sparse][chosen]], LOG[colours[sparse][chosen]]
    if not len(own):
        return 0.0
    # Green, yellow, red and brown all lack blue. Paper shows the light's colour; a coloured card does not.
    red, green, blue = (own - behind * (np.ptp(behind.mean(axis=0)) < 0.35)).T
    lack = np.maximum(red, green) - blue
    leafy = float(np.mean((lack > 0.03) & (green > blue - 0.15)))
    garish = float(np.mean(blue - green > 0.3))
    colour = (0.3 + 0.7 * min(1, 1.3 * leafy)) * np.exp(-6 * garish)
    return float(colour * (1 - 0.93 * boxy) * np.exp(-7 * max(on_rim - 0.04 * leafy, 0)))


def _joined(things: list[Thing]) -> list[Thing]:
    """Join leaflets whose thin stalks were lost, and the pieces of a leaf that lies under tape."""
    whole: list[Thing] = []
    while things:
        main, *things = things
        whole.append(main)
        grown = main.likeness > 0.15
        while grown and things:
            grown = False
            length = max(cv2.boundingRect(main.mask)[2:])
            away = None
            for other in list(things):
                if (
                    other.likeness < 0.4 * main.likeness
                    or _box_gap(main.mask, other.mask) > 0.15 * length + 2
                ):
                    continue
                away = depth(1 - main.mask) if away is None else away
                distances = away[other.mask > 0]
                gap = float(distances.min())
                blunt = np.sum(distances < gap + 2) > max(8, 0.7 * np.sum(distances < gap + 8) / 4)
                taped = blunt and distances.max() > gap + 6 and gap < 0.15 * length
                small = len(distances) < 0.5 * main.mask.sum() or depth(other.mask).max() < 3
                if taped or (gap < 0.04 * length + 2 and small):
                    bridge = _bridge(main.mask, other.mask, gap)
                    main.bridges = bridge if main.bridges is None else main.bridges | bridge
                    main.mask = main.mask | other.mask | bridge
                    things = [thing for thing in things if thing is not other]
                    grown = True
    return whole


def _box_gap(one: Mask, other: Mask) -> int:
    (x, y, width, height), (u, v, across, down) = cv2.boundingRect(one), cv2.boundingRect(other)
    return max(u - x - width, x - u - across, v - y - height, y - v - down)


def _bridge(one: Mask, other: Mask, gap: float) -> Mask:
    facing = (one & as_bytes(depth(1 - other) < gap + 1.5)) | (other & as_bytes(depth(1 - one) < gap + 1.5))
    return filled(one, [hull_points(facing)]) if facing.any() else facing
