"""Real pictures as the network learns from them, small enough to be kept in one file."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafid.core.arrays import Bytes, Mask, Rgb

JPEG_QUALITY = 85


@dataclass(frozen=True)
class MaskedPhoto:
    jpeg: bytes
    mask: bytes
    """A PNG."""

    def pixels(self) -> tuple[Rgb, Mask]:
        return decoded(self.jpeg), decoded(self.mask)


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


def as_png(mask: Mask) -> bytes:
    return cv2.imencode(".png", mask, [cv2.IMWRITE_PNG_COMPRESSION, 9])[1].tobytes()


def decoded(data: bytes) -> Bytes:
    """The channels in the order in which they were encoded."""
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
