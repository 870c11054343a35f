"""Putting a leaf together: leaflets whose thin stalks were lost, and pieces on both sides of a tape."""

import cv2
import numpy as np

from leafid.core.arrays import Floats, Mask
from leafid.vision.masks import as_bytes, depth, filled, hull_points
from leafid.vision.segment.objects import Region

WIDEST_TAPE = 0.3  # of the length of what has been put together
WIDEST_BREAK = 0.05
DUST = 0.003  # of its area


def joined(regions: list[Region]) -> list[Region]:
    """Each region takes in the later ones that belong to it."""
    boxes = np.array([cv2.boundingRect(region.mask) for region in regions]).reshape(-1, 4)
    starts, stops = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
    likeness = np.array([region.likeness for region in regions])
    waiting = np.ones(len(regions), bool)
    whole = []
    for number, main in enumerate(regions):
        if not waiting[number]:
            continue
        waiting[number] = False
        whole.append(main)
        grown = main.likeness > 0.05
        while grown:
            grown = False
            length = (stops[number] - starts[number]).max()
            gaps = np.maximum(starts - stops[number], starts[number] - stops).max(axis=1)
            for other in np.flatnonzero(waiting & (gaps < WIDEST_TAPE * length + 2)):
                start, stop = (
                    np.minimum(starts[number], starts[other]),
                    np.maximum(stops[number], stops[other]),
                )
                view = np.s_[max(start[1] - 1, 0) : stop[1] + 1, max(start[0] - 1, 0) : stop[0] + 1]
                if regions[other].area < DUST * main.area:
                    continue
                same_colour = np.abs(regions[other].colour - main.colour).max() < 0.3
                as_strong = regions[other].level > 0.4 * main.level
                if likeness[other] < 0.4 * main.likeness and not (same_colour and as_strong):
                    continue
                if (bridge := _bridge(main.mask[view], regions[other].mask[view], length)) is not None:
                    main.bridges = np.zeros_like(main.mask) if main.bridges is None else main.bridges
                    main.bridges[view] |= bridge
                    main.mask = main.mask | regions[other].mask | main.bridges
                    main.likeness = max(main.likeness, likeness[other])
                    starts[number], stops[number], waiting[other], grown = start, stop, False, True
    return whole


def _bridge(one: Mask, other: Mask, length: float) -> Mask | None:
    """What fills the gap, if the two face each other with straight cuts or with a thin end."""
    to_one, to_other = depth(1 - one), depth(1 - other)
    sides = [(one, to_other), (other, to_one)]
    gap = float(to_one[other > 0].min())
    taped = gap < WIDEST_TAPE * length and all(_is_cut(away[mask > 0] - gap) for mask, away in sides)
    broken = gap < WIDEST_BREAK * length + 2 and any(
        depth(mask)[away < gap + 5].max() < 2.5 for mask, away in sides
    )
    if not taped and not broken:
        return None
    facing = (one & as_bytes(to_other < gap + 2)) | (other & as_bytes(to_one < gap + 2))
    return filled(one, [hull_points(facing)])


def _is_cut(distances: Floats) -> bool:
    """A straight cut is as wide at its very edge as further in. A round margin has half that width."""
    near, further = np.count_nonzero(distances < 3), np.count_nonzero(distances < 12)
    return bool(distances.max() > 6 and near > max(9, 0.72 * further * 3 / min(12, distances.max())))
