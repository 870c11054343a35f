"""From whatever a file holds to 8-bit sRGB."""

import io
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import product

import cv2
import numpy as np
from PIL import Image, ImageCms

from leafid.core.arrays import Bytes, Floats, Rgb

SRGB_TOLERANCE = 2
"""Levels of 255. The many profiles of sRGB itself differ by rounding."""
BAND_HEIGHT = 512
_MODES = {1: "L", 3: "RGB", 4: "CMYK"}
_NCLX_DISPLAY_P3 = 12
"""ITU-T H.273's number for those primaries."""
_PROBE = np.array([list(product((0, 20, 60, 128, 200, 255), repeat=3))], np.uint8)


def profile_of(image: Image.Image) -> bytes | None:
    """A HEIC file may name its primaries instead of holding a profile."""
    if image.info.get("nclx_profile", {}).get("color_primaries") == _NCLX_DISPLAY_P3:
        from leafid.vision.decode.vips import display_p3

        return image.info.get("icc_profile") or display_p3()
    return image.info.get("icc_profile")


def eight_bit(mode: str, bands: Callable[[], Iterator[Image.Image]]) -> Iterator[Bytes]:
    """The bands of a picture in that mode as grey, RGB or CMYK. Transparency becomes white.

    Deep grey is scaled by its brightest value, since scanners also put 10 to 14 bits into 16-bit files.
    """
    if not mode.startswith(("I", "F")):
        return map(_opaque, bands())
    brightest = max(float(_values(band).max()) for band in bands())
    full = 2 ** math.ceil(math.log2(max(brightest, 1)))
    return (np.asarray(cv2.convertScaleAbs(_values(band), alpha=255 / full), np.uint8) for band in bands())


def _values(band: Image.Image) -> Floats:
    return np.asarray(np.nan_to_num(np.asarray(band), posinf=0, neginf=0), np.float32)


def _opaque(band: Image.Image) -> Bytes:
    if band.has_transparency_data:
        rgba = band.convert("RGBA")
        band = Image.new("RGB", band.size, "white")
        band.paste(rgba, mask=rgba)
    elif band.mode not in _MODES.values():
        band = band.convert("L" if band.mode == "1" else "RGB")
    return np.asarray(band)


def srgb(pixels: Bytes, profile: bytes | None) -> Rgb:
    """Height × width × 3, from height × width grey, or × 3 RGB, or × 4 CMYK."""
    height, width, channels = np.atleast_3d(pixels).shape
    mode = _MODES[channels]
    transform = _to_srgb(profile, mode) if profile else None
    if transform is None and mode == "RGB":
        return pixels
    rgb = np.empty((height, width, 3), np.uint8)
    for top in range(0, height, BAND_HEIGHT):
        rows = pixels[top : top + BAND_HEIGHT]
        band = Image.frombytes(mode, (width, len(rows)), rows.tobytes())
        rgb[top : top + BAND_HEIGHT] = np.asarray(transform.apply(band) if transform else band.convert("RGB"))
    return rgb


@lru_cache(maxsize=8)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where there is nothing to do, or the profile is broken or made for another mode.

    A profile is judged by what it does to colours. Its name may say sRGB over the primaries of Display P3.
    """
    with suppress(OSError, ImageCms.PyCMSError):
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        target = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
        transform = ImageCms.ImageCmsTransform(source, target, mode, "RGB")
        probe = Image.fromarray(_PROBE).convert(mode)
        change = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"))
        if np.abs(change).max() > SRGB_TOLERANCE:
            return transform
    return None
