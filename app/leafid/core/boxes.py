"""Crop boxes as users write them."""

import math

from leafid.core.errors import InputError
from leafid.core.types import Box


def parse_box(text: str) -> Box:
    try:
        left, top, right, bottom = map(float, text.strip("[]() ").replace(",", " ").split())
    except ValueError:
        left = top = right = bottom = math.nan
    if not (-1e9 < left < right < 1e9 and -1e9 < top < bottom < 1e9):
        raise InputError("Write the crop as left,top,right,bottom in pixels of the upright photo.")
    return Box(left, top, right, bottom)
