"""Real pictures as the networks learn from them, small enough to be kept in one file."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafid.core.arrays import Bytes, Floats, Mask, Rgb

BLADE, STALK = 1, 2
JPEG_QUALITY = 85


@dataclass(frozen=True)
class MaskedPhoto:
    jpeg: bytes
    parts: bytes
    """A PNG of 0, BLADE and STALK."""
    single: bool = False
    """Whether it is one whole leaf whose stalk, or lack of one, is known."""
    midrib: Floats | None = None
    """n × 2, as x and y, where it is known. With a stalk, it starts at the base."""

    def pixels(self) -> tuple[Rgb, Bytes]:
        return decoded(self.jpeg), decoded(self.parts)


@dataclass(frozen=True)
class Material:
    leaves: list[MaskedPhoto]
    sheets: list[MaskedPhoto]
    """Of a herbarium."""
    textures: list[bytes]
    """What leaves lie on, without a leaf."""
    thickets: list[bytes]
    """Foliage outdoors."""


def as_jpeg(rgb: Rgb) -> bytes:
    return cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def as_png(parts: Mask) -> bytes:
    return cv2.imencode(".png", parts, [cv2.IMWRITE_PNG_COMPRESSION, 9])[1].tobytes()


def decoded(data: bytes) -> Bytes:
    """The channels in the order in which they were encoded."""
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
