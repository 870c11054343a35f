"""Bytes to upright sRGB pixels, for the files that phones and scanners save."""

import io
import math
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from leafid.core.arrays import Rgb
from leafid.core.errors import LeafidError, TooLargeError, UnreadableImageError
from leafid.core.types import Position
from leafid.vision.decode.resize import shrink

FORMATS = ("JPEG", "PNG", "HEIF", "AVIF", "WEBP", "TIFF", "BMP")
MAX_PIXELS = 260_000_000

# Each worker has one core, and an embedded thumbnail need not show what the picture shows.
pillow_heif.register_heif_opener(decode_threads=1, thumbnails=False)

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


class _LiftedLimit:
    """Pillow's own limit refuses a 200 MP phone photo. It is global, so it is back once no file is open."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open_files = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._open_files:
                self._limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
            self._open_files += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._open_files -= 1
            if not self._open_files:
                Image.MAX_IMAGE_PIXELS = self._limit


_WITHOUT_PILLOWS_LIMIT = _LiftedLimit()


@contextmanager
def opened(data: bytes) -> Iterator[Image.Image]:
    """The file with only its header read. Whatever a decoder raises inside becomes one of our errors."""
    if not data:
        raise UnreadableImageError("The file is empty. Send a photo of a leaf.")
    try:
        with (
            _WITHOUT_PILLOWS_LIMIT,
            warnings.catch_warnings(action="ignore"),
            Image.open(io.BytesIO(data), formats=FORMATS) as image,
        ):
            yield image
    except (LeafidError, MemoryError):
        raise
    except UnidentifiedImageError:
        raise UnreadableImageError(
            "The file is not a picture that can be read. Send JPEG, PNG, HEIC, AVIF, WebP, TIFF or BMP."
        ) from None
    except Exception as error:  # decoders report damage with many unrelated types
        raise UnreadableImageError(f"The picture is damaged or cut short ({error}). Send it again.") from None


class Decoder:
    """One page of a file, at several sizes if need be. What was decoded in full is not decoded again."""

    def __init__(self, data: bytes, page: int = 0) -> None:
        self._data, self._page = data, page
        self._whole: Image.Image | None = None

    def photo(self, max_side: int | None, *, slack: float = 0.25) -> DecodedImage:
        """Reduced so that its long side is at most `max_side`. Transparency becomes white.

        A JPEG is reduced by its decoder, which is several times faster, and may then fall short of `max_side`
        by the share `slack`.
        """
        with nullcontext(self._whole) if self._whole else opened(self._data) as image:
            if self._page:
                image.seek(self._page)
            width, height = image.size
            if width * height > MAX_PIXELS:
                raise TooLargeError(
                    f"The picture has {width}×{height} pixels; the limit is {MAX_PIXELS // 10**6} megapixels."
                )
            side = min(max_side or math.inf, max(width, height))
            ratio = (1 - slack) * side / max(width, height)
            image.draft(None, (math.ceil(width * ratio), math.ceil(height * ratio)))
            self._whole = image if image.size == (width, height) else None
            image.load()
            if image.format == "TIFF":  # its loader has turned it upright
                width, height = image.size
            exif = image.getexif()
            rgb = _srgb(image, int(side))
            swap, flip = _UPRIGHT.get(exif.get(ExifTags.Base.Orientation, 1), (False, None))
            position = _position(exif)
        if swap:
            rgb, width, height = np.asarray(cv2.transpose(rgb), np.uint8), height, width
        if flip is not None:
            rgb = np.asarray(cv2.flip(rgb, flip), np.uint8)
        return DecodedImage(rgb, (width, height), position)


def decode(data: bytes, *, max_side: int | None = None, page: int = 0) -> DecodedImage:
    """One page as height × width × 3 upright sRGB, its long side at most `max_side` pixels."""
    return Decoder(data, page).photo(max_side)


def _srgb(image: Image.Image, max_side: int) -> Rgb:
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _eight_bit(image)
    if image.has_transparency_data:
        rgba = image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(rgba, mask=rgba)
    elif image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("L" if image.mode == "1" else "RGB")
    pixels = shrink(np.asarray(image), max_side)
    transform = _to_srgb(profile, image.mode) if profile else None
    if transform is None and image.mode == "RGB":
        return pixels
    small = Image.frombytes(image.mode, pixels.shape[1::-1], pixels.tobytes())
    return np.asarray(transform.apply(small) if transform else small.convert("RGB"))


def _eight_bit(image: Image.Image) -> Image.Image:
    """Deep grey by its brightest value, since scanners also put 10 to 14 bits into 16-bit files."""
    values = np.nan_to_num(np.asarray(image), posinf=0, neginf=0).astype(np.float32)
    full = 2 ** math.ceil(math.log2(max(float(values.max()), 1)))
    return Image.fromarray(cv2.convertScaleAbs(values, alpha=255 / full))


@lru_cache(maxsize=8)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where there is nothing to do, or the profile is broken or made for another mode."""
    with suppress(OSError, ImageCms.PyCMSError):
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if "sRGB" not in ImageCms.getProfileDescription(source):
            return ImageCms.ImageCmsTransform(
                source, ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")), mode, "RGB"
            )
    return None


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
