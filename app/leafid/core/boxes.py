"""Crop boxes and points as users write them."""

import math

from leafid.core.errors import InputError
from leafid.core.types import Box

MIN_SIDE = 8
"""Pixels."""


def four_numbers(text: str) -> tuple[float, float, float, float]:
    """NaN for each, if it holds anything else."""
    try:
        first, second, third, fourth = map(float, text.strip("[]() ").replace(",", " ").split())
    except ValueError:
        first = second = third = fourth = math.nan
    return first, second, third, fourth


def parse_box(text: str) -> Box:
    left, top, right, bottom = four_numbers(text)
    if not (-1e9 < left < right < 1e9 and -1e9 < top < bottom < 1e9):
        raise InputError("Write the crop as left,top,right,bottom in pixels of the upright photo.")
    return Box(left, top, right, bottom)


def crop_within(crop: Box, size: tuple[int, int]) -> Box:
    """The part of the box that lies on a photo of this width and height."""
    box = Box(*(min(max(edge, 0), side) for edge, side in zip(crop, size * 2, strict=True)))
    if not (box.right - box.left >= MIN_SIDE and box.bottom - box.top >= MIN_SIDE):
        raise InputError(
            f"The crop box must cover at least {MIN_SIDE}×{MIN_SIDE} pixels of the photo, which is "
            f"{size[0]}×{size[1]}. Give it as left, top, right, bottom."
        )
    return box
