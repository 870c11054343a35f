"""What a JPEG's markers tell about decoding it."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import simplejpeg
from PIL.JpegImagePlugin import JpegImageFile

from leafid.core.arrays import Rgb

END_MARKER = b"\xff\xd9"
MAX_MENDED_BYTES = 100_000_000
"""Mending copies the file."""
COEFFICIENTS = 64
"""Of a block of 8×8 samples."""
_START_OF_SCAN = 0xDA
_SEGMENT = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
"""The markers that have a length, and the end marker. None of them can occur among a scan's bits."""


class _Scan(NamedTuple):
    components: bytes
    coefficients: range
    final: bool
    """It brings the lowest bit of those coefficients."""


def _scans(data: bytes) -> Iterator[_Scan]:
    """The headers of the scans (ITU-T T.81, B.2.3), as far as they are whole."""
    position = 0
    while (marker := _SEGMENT.search(data, position)) and marker[0] != END_MARKER:
        start = marker.end()
        position = start + int.from_bytes(data[start : start + 2])
        if marker[0][1] == _START_OF_SCAN and position <= len(data):
            header = data[start:position]
            first, last, bits = header[-3:]
            yield _Scan(header[3:-3:2], range(first, last + 1), final=not bits & 0x0F)


def flawless_rgb(image: JpegImageFile, data: bytes, size: tuple[int, int]) -> Rgb | None:
    """Pillow's pixels at this reduced size, without its copying. None leaves the file for it to judge."""
    if image.mode != "RGB":
        return None
    try:
        rgb = simplejpeg.decode_jpeg(data, min_width=size[0], min_height=size[1], strict=True)
    except ValueError:
        return None
    return np.asarray(rgb) if rgb.shape[1::-1] == size else None


def with_end_marker(image: JpegImageFile, data: bytes) -> bytes | None:
    """The file with its last two bytes put back, if it lacks nothing else."""
    if len(data) > MAX_MENDED_BYTES or not _has_every_scan(image, data):
        return None
    mended = b"".join((data, END_MARKER))
    try:  # where the bits run out before the pixels do, libjpeg only warns, and Pillow paints the rest grey
        simplejpeg.decode_jpeg(mended, min_width=1, min_height=1, strict=True)
    except ValueError:
        return None
    return mended


def _has_every_scan(image: JpegImageFile, data: bytes) -> bool:
    """A progressive file that is cut between two scans decodes without a warning, but blurred."""
    due = {(component, number) for component, *_ in image.layer for number in range(COEFFICIENTS)}
    for scan in _scans(data):
        if scan.final:
            due -= {(component, number) for component in scan.components for number in scan.coefficients}
    return not due


def reduction(image: JpegImageFile, least: tuple[int, int]) -> int:
    """The largest factor that libjpeg can reduce by, if the picture is to keep that width and height."""
    most = min(image.width // least[0], image.height // least[1])
    return max(factor for factor in (1, 2, 4, 8) if factor <= most)


def coefficient_bytes(image: JpegImageFile, data: bytes) -> int:
    """What libjpeg holds of a file in several scans, however much it reduces: two bytes for each sample."""
    if not image.info.get("progressive") and len(next(_scans(data)).components) == image.layers:
        return 0
    samples = [across * down for _, across, down, _ in image.layer]
    return 2 * math.prod(image.size) * sum(samples) // max(samples)
