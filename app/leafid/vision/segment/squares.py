"""A leaf alone, brought to the size at which the network for its parts sees it."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.core.arrays import Bytes, Mask, Rgb
from leafid.vision.decode.resize import resize
from leafid.vision.masks import Window, as_bytes

SQUARE_SIDE = 160
SQUARE_MARGIN = 4
"""Pixels of the square that stay empty on each side."""
BRIGHTNESS = 110
"""The level that the leaf's mean is brought to, by a gain of at most MAX_GAIN."""
MAX_GAIN = 4


@dataclass
class LeafSquare:
    window: Window
    """The leaf's bounding box in its own picture."""
    inner: Window
    """The same in the square."""
    pixels: Bytes
    """SQUARE_SIDE × SQUARE_SIDE × 4: the leaf on black, and how much of each pixel it covers."""

    @property
    def on_leaf(self) -> Mask:
        return as_bytes(self.pixels[..., 3] > 0)

    def of(self, layer: Bytes, interpolation: int | None = None) -> Bytes:
        """A layer of the leaf's picture, in the square."""
        size = _size(self.inner)
        part = layer[self.window]
        square = np.zeros((SQUARE_SIDE, SQUARE_SIDE, *layer.shape[2:]), np.uint8)
        square[self.inner] = (
            resize(part, *size)
            if interpolation is None
            else cv2.resize(part, size, None, 0, 0, interpolation)
        )
        return square

    def back(self, layer: NDArray[Any]) -> NDArray[Any]:
        """A layer of the square, over the leaf's bounding box."""
        return cv2.resize(layer[self.inner], _size(self.window), interpolation=cv2.INTER_LINEAR)

    def to_square(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """n × 2, as x and y."""
        return _moved(points, self.window, self.inner)

    def from_square(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        return _moved(points, self.inner, self.window)


def square_of(rgb: Rgb, mask: Mask) -> LeafSquare:
    """For a mask that is not empty."""
    x, y, width, height = cv2.boundingRect(mask)
    zoom = (SQUARE_SIDE - 2 * SQUARE_MARGIN) / max(width, height)
    across, down = max(1, round(width * zoom)), max(1, round(height * zoom))
    left, top = (SQUARE_SIDE - across) // 2, (SQUARE_SIDE - down) // 2
    window, inner = np.s_[y : y + height, x : x + width], np.s_[top : top + down, left : left + across]
    square = LeafSquare(window, inner, np.empty(0, np.uint8))
    cover, colours = square.of(mask * np.uint8(255)), square.of(rgb)
    gain = min(BRIGHTNESS / max(np.mean(cv2.mean(colours, cover)[:3]), 1), MAX_GAIN)
    colours = as_bytes(cv2.multiply(colours, cv2.merge([cover] * 3), scale=gain / 255))
    square.pixels = np.dstack([colours, cover])
    return square


def _size(box: Window) -> tuple[int, int]:
    rows, columns = box
    return columns.stop - columns.start, rows.stop - rows.start


def _moved(points: NDArray[np.float64], source: Window, target: Window) -> NDArray[np.float64]:
    zoom = np.divide(_size(target), _size(source))
    inside = points - (source[1].start, source[0].start) + 0.5
    return np.asarray(inside * zoom + (target[1].start, target[0].start) - 0.5)
