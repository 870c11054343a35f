"""Reducing pictures without aliasing."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.core.arrays import Bytes, Rgb


def fitted(size: tuple[int, int], max_side: int) -> tuple[int, int]:
    """The width and height in the same proportions, of which neither is above `max_side`."""
    scale = min(max_side / max(size), 1)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def shrink(pixels: Rgb, max_side: int) -> Rgb:
    """Reduce without aliasing, so that the long side is at most `max_side`."""
    height, width = pixels.shape[:2]
    return pixels if max(height, width) <= max_side else resize(pixels, *fitted((width, height), max_side))


def resize(pixels: Rgb, width: int, height: int) -> Rgb:
    """Halve, then interpolate: near OpenCV's area filter in quality, and several times faster."""
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        half = (pixels.shape[1] // 2, pixels.shape[0] // 2)
        pixels = np.asarray(cv2.resize(pixels, half, interpolation=cv2.INTER_LINEAR), np.uint8)
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR), np.uint8)


def stretch(size: tuple[int, int], target: tuple[int, int]) -> NDArray[np.float64]:
    """The 3 × 3 matrix that takes pixel centres of a picture to those of its resized copy."""
    x, y = target[0] / size[0], target[1] / size[1]
    return np.array([(x, 0, (x - 1) / 2), (0, y, (y - 1) / 2), (0, 0, 1)])


def join_bands(bands: Iterable[Bytes], size: tuple[int, int]) -> Bytes:
    """The picture of that width and height whose rows come in bands from the top, each held only briefly."""
    top = 0
    for band in bands:
        if len(band) == size[1]:
            return band
        if not top:
            pixels = np.empty((size[1], *band.shape[1:]), np.uint8)
        pixels[top : top + len(band)] = band
        top += len(band)
    if top != size[1]:
        raise ValueError(f"{top} rows of {size[1]}")
    return pixels


def shrink_bands(bands: Iterable[Bytes], size: tuple[int, int], max_side: int) -> Bytes:
    """As `join_bands`, but reduced on the way: each pixel is the mean of the area that it covers."""
    width, height = fitted(size, max_side)

    def reduced() -> Iterator[Bytes]:
        # Positions are in units of which a row of the bands has `height`, and a reduced row `size[1]`.
        top, begun = 0, np.zeros(1, np.float32)
        for band in bands:
            narrow = cv2.resize(band, (width, len(band)), interpolation=cv2.INTER_AREA)
            edges = top + height * np.arange(len(band) + 1)
            first, unfinished = top // size[1], edges[-1] // size[1]
            starts = size[1] * np.arange(first, unfinished + 1)[:, None]
            shares = np.diff(np.clip(edges - starts, 0, size[1])).astype(np.float32) / size[1]
            rows = shares @ narrow.reshape(len(band), -1).astype(np.float32)
            rows[0] += begun
            top, begun = edges[-1], rows[-1]
            yield np.rint(rows[:-1]).astype(np.uint8).reshape(-1, *narrow.shape[1:])

    return join_bands(reduced(), (width, height))
