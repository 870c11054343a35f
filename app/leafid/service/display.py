"""A copy of any picture that every browser can show. Workers import this, so it stays light."""

from typing import NamedTuple

from leafid.core.types import Position
from leafid.vision.decode.decoder import decode
from leafid.vision.thumbnails import jpeg

MAX_SIDE_PIXELS = 1280
JPEG_QUALITY = 92


class DisplayCopy(NamedTuple):
    jpeg: bytes
    """Upright, in sRGB and without metadata."""
    size: tuple[int, int]
    """Width and height of the upright original."""
    position: Position | None


def display_copy(data: bytes) -> DisplayCopy:
    photo = decode(data, max_side=MAX_SIDE_PIXELS)
    return DisplayCopy(jpeg(photo.rgb, JPEG_QUALITY), photo.size, photo.position)
