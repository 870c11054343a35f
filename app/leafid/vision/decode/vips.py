"""Streaming JPEG, PNG, TIFF and WebP through libvips, which is loaded only when a file needs it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyvips
from PIL import Image

from leafid.vision.decode.reader import FileReader

pyvips.cache_set_max(0)  # it would keep each file's buffers for a next time
pyvips.concurrency_set(1)  # it would keep rows for each core
logging.getLogger("pyvips").setLevel(logging.ERROR)  # it warns of every tag that it does not know

_TYPES = {"uchar": np.uint8, "ushort": np.uint16, "short": np.int16, "int": np.int32, "float": np.float32}
_COLOUR_CHANNELS = {"b-w": 1, "grey16": 1, "cmyk": 4}


@contextmanager
def loaded(data: bytes, loader: str, **options: object) -> Iterator[Any]:
    """A picture that can be read once, from the top. `loader` is jpeg, png, tiff or webp.

    Read it only inside the block: pyvips does not keep the source's callbacks alive.
    """
    reader, source = FileReader(data), pyvips.SourceCustom()
    source.on_read(reader.read)
    source.on_seek(reader.seek)
    options = {"access": "sequential", "fail_on": "error", **options}
    yield getattr(pyvips.Image, f"{loader}load_source")(source, **options)


def bands(picture: Any, band_height: int, *, alpha: bool) -> Iterator[Image.Image]:
    """In Pillow's modes, of which only plain grey has more than 8 bits. Each band overwrites the last."""
    if picture.interpretation in ("lab", "labq", "labs"):
        picture = picture.colourspace("srgb")
    cmyk = picture.interpretation == "cmyk"
    channels = _COLOUR_CHANNELS.get(picture.interpretation, 3) + alpha
    picture = picture[: min(channels, picture.bands)]
    if picture.bands > 1:
        picture = picture.cast("uchar", shift=True)
    elif picture.format not in _TYPES:
        picture = picture.cast("float")
    region, width = pyvips.Region.new(picture), picture.width
    pixel = (picture.bands,) if picture.bands > 1 else ()
    values = np.empty((band_height, width, *pixel), _TYPES[picture.format])
    for top in range(0, picture.height, band_height):
        band = values[: picture.height - top]
        for number, row in enumerate(band, top):  # asked for more at once, libvips takes ten times the memory
            row.data.cast("B")[:] = region.fetch(0, number, width, 1)
        yield Image.frombytes("CMYK", (width, len(band)), band.tobytes()) if cmyk else Image.fromarray(band)


def webp_header(data: bytes) -> Any:
    return pyvips.Image.webpload_buffer(data)


def display_p3() -> bytes:
    """The ICC profile."""
    return bytes(pyvips.Image.profile_load("p3"))
