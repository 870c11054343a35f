"""Bytes to upright sRGB pixels, for the files that phones and scanners save, in bounded memory."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import ExifTags, Image
from PIL.JpegImagePlugin import JpegImageFile

from leafid.core.arrays import Bytes, Rgb
from leafid.core.errors import TooLargeError, UnreadableImageError
from leafid.core.memory import release_memory
from leafid.core.types import Position
from leafid.vision.decode import colour, jpeg, readings
from leafid.vision.decode.files import opened
from leafid.vision.decode.readings import Reading
from leafid.vision.decode.resize import fitted, join_bands, shrink, shrink_bands

MAX_PIXELS = 260_000_000
MAX_SIDE_PIXELS = 65_535
MAX_DECODING_BYTES = 500_000_000
"""What is left of 1 GB in a worker that holds its models."""
MAX_WHOLE_BYTES = 400_000_000
"""A picture that would take more to decode in one piece is streamed."""
MAX_KEPT_PIXELS = 52_000_000
"""A larger picture is reduced as its bands arrive."""

# By EXIF orientation: whether to swap the axes, and then OpenCV's flip code.
_UPRIGHT = {
    2: (False, 1),
    3: (False, -1),
    4: (False, 0),
    5: (True, None),
    6: (True, 1),
    7: (True, -1),
    8: (True, 0),
}


@dataclass(frozen=True)
class DecodedImage:
    rgb: Rgb
    size: tuple[int, int]
    """Width and height of the upright photo before any reduction."""
    position: Position | None


@dataclass(frozen=True)
class _Stored:
    """A page as its file has it, but in 8 bits and perhaps reduced."""

    pixels: Bytes
    profile: bytes | None
    orientation: int
    upright_size: tuple[int, int]
    position: Position | None


class Decoder:
    """One page of a file, at several sizes if need be. What was decoded in full is not decoded again."""

    def __init__(self, data: bytes, page: int = 0) -> None:
        self._data, self._page = data, page
        self._whole: _Stored | None = None

    def photo(self, max_side: int | None, *, slack: float = 0.25) -> DecodedImage:
        """Reduced so that its long side is at most `max_side`. Transparency becomes white.

        A JPEG is reduced by its decoder, which is several times faster, and may then fall short of `max_side`
        by the share `slack`. A picture that fits into memory only at half of `max_side` comes at that size.
        """
        side = max_side or MAX_SIDE_PIXELS
        stored = self._whole or self._read(side, slack)
        if max(stored.pixels.shape[:2]) == max(stored.upright_size):
            self._whole = stored
        rgb = colour.srgb(shrink(stored.pixels, side), stored.profile)
        swap, flip = _UPRIGHT.get(stored.orientation, (False, None))
        if swap:
            rgb = np.asarray(cv2.transpose(rgb), np.uint8)
        if flip is not None:
            rgb = np.asarray(cv2.flip(rgb, flip, rgb if swap else None), np.uint8)
        return DecodedImage(rgb, stored.upright_size, stored.position)

    def _read(self, max_side: int, slack: float) -> _Stored:
        try:
            return _read_page(self._data, self._page, max_side, slack)
        except UnreadableImageError:
            with opened(self._data) as image:
                mended = jpeg.with_end_marker(image, self._data) if isinstance(image, JpegImageFile) else None
            if mended is None:
                raise
        self._data = mended
        return _read_page(mended, self._page, max_side, slack)


def decode(data: bytes, *, max_side: int | None = None, page: int = 0) -> DecodedImage:
    """One page as height × width × 3 upright sRGB, its long side at most `max_side` pixels."""
    return Decoder(data, page).photo(max_side)


def _read_page(data: bytes, page: int, max_side: int, slack: float) -> _Stored:
    with opened(data) as image:
        if page:
            image.seek(page)
        width, height = image.size
        if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE_PIXELS:
            raise TooLargeError(
                f"The picture has {width}×{height} pixels; the limit is {MAX_PIXELS // 10**6} megapixels, "
                f"and {MAX_SIDE_PIXELS:,} pixels a side."
            )
        reading, max_side = _affordable(image, data, max_side, slack)
        if math.prod(reading.size) <= MAX_KEPT_PIXELS:
            pixels = join_bands(reading.bands(), reading.size)
        else:
            pixels = shrink_bands(reading.bands(), reading.size, max_side)
        exif = image.getexif()
        # The tag is gone if the decoder has turned the picture.
        orientation = reading.orientation or exif.get(ExifTags.Base.Orientation, 1)
        swap, _ = _UPRIGHT.get(orientation, (False, None))
        if swap and image.format not in ("TIFF", "HEIF"):  # whose size Pillow gives upright
            width, height = height, width
        return _Stored(pixels, colour.profile_of(image), orientation, (width, height), _position(exif))


def _affordable(image: Image.Image, data: bytes, max_side: int, slack: float) -> tuple[Reading, int]:
    """The quickest reading that fits into memory, chosen from the header, and the long side that it gives."""

    def memory(reading: Reading, side: int) -> int:
        kept = reading.size if math.prod(reading.size) <= MAX_KEPT_PIXELS else fitted(reading.size, side)
        return reading.memory + math.prod(kept) * (4 if image.mode == "CMYK" else 3)

    whole = readings.whole(image, data, max_side, slack)
    if memory(whole, max_side) <= MAX_WHOLE_BYTES:
        return whole, max_side
    release_memory()
    for side in (max_side, math.ceil(max_side / 2)):
        reading = readings.streamed(image, data, side, slack) or whole
        if memory(reading, side) <= MAX_DECODING_BYTES:
            return reading, side
    needed = memory(reading, side) // 10**6
    raise TooLargeError(
        f"This {image.format} file of {image.width}×{image.height} pixels is saved in a way that takes "
        f"{needed} MB to decode; the limit is {MAX_DECODING_BYTES // 10**6} MB. "
        "Save it smaller, or as a JPEG that is not progressive or a PNG that is not interlaced."
    )


def _position(exif: Image.Exif) -> Position | None:
    tags = ExifTags.GPS
    try:
        gps = exif.get_ifd(ExifTags.IFD.GPSInfo)
        latitude, longitude = (
            sum(float(part) / 60**place for place, part in enumerate(gps[tag]))
            for tag in (tags.GPSLatitude, tags.GPSLongitude)
        )
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return None
    if not (abs(latitude) <= 90 and abs(longitude) <= 180) or latitude == longitude == 0:
        return None
    return Position(
        -latitude if gps.get(tags.GPSLatitudeRef) == "S" else latitude,
        -longitude if gps.get(tags.GPSLongitudeRef) == "W" else longitude,
    )
