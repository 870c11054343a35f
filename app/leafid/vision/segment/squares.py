"""A leaf alone, at the size and in the pose in which the network for its parts sees it.

It lies along the diagonal, so that its parts do not depend on how it lay in the picture.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.core.arrays import Bytes, Mask, Rgb
from leafid.vision.decode.resize import resize, stretch
from leafid.vision.masks import Window, as_bytes, outlines

SQUARE_SIDE = 160
SQUARE_MARGIN = 4
"""Pixels of the square that stay empty on each side."""
OVERSAMPLING = 1.5
"""A large leaf is reduced to this many times its final size before it is turned."""
BRIGHTNESS = 110
"""The level that the leaf's mean is brought to, by a gain of at most MAX_GAIN."""
MAX_GAIN = 4


@dataclass
class LeafSquare:
    window: Window
    """The leaf's bounding box in its own picture."""
    matrix: NDArray[np.float64]
    """2 × 3, from that box to the square."""
    pixels: Bytes
    """SQUARE_SIDE × SQUARE_SIDE × 4: the leaf on black, and how much of each pixel it covers."""

    @property
    def on_leaf(self) -> Mask:
        return as_bytes(self.pixels[..., 3] > 0)

    def of(self, layer: Bytes, interpolation: int = cv2.INTER_LINEAR) -> Bytes:
        """A layer of the leaf's picture, in the square."""
        part, matrix = layer[self.window], self.matrix
        zoom = OVERSAMPLING * np.hypot(*matrix[0, :2])
        if zoom < 1 and interpolation != cv2.INTER_NEAREST:
            part = resize(part, *(max(1, round(side * zoom)) for side in self._size))
            matrix = matrix @ stretch((part.shape[1], part.shape[0]), self._size)
        return as_bytes(cv2.warpAffine(part, matrix, (SQUARE_SIDE, SQUARE_SIDE), flags=interpolation))

    def back(self, layer: NDArray[Any]) -> NDArray[Any]:
        """A layer of the square, over the leaf's bounding box."""
        return cv2.warpAffine(layer, self.matrix, self._size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)

    def to_square(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """n × 2, as x and y."""
        return np.asarray((points - self._corner) @ self.matrix[:, :2].T + self.matrix[:, 2])

    def from_square(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray((points - self.matrix[:, 2]) @ np.linalg.inv(self.matrix[:, :2]).T + self._corner)

    @property
    def _corner(self) -> tuple[int, int]:
        return self.window[1].start, self.window[0].start

    @property
    def _size(self) -> tuple[int, int]:
        rows, columns = self.window
        return columns.stop - columns.start, rows.stop - rows.start


def square_of(rgb: Rgb, mask: Mask) -> LeafSquare:
    """For a mask that is not empty."""
    edge = np.concatenate(outlines(mask))
    x, y, width, height = cv2.boundingRect(edge)
    window = np.s_[y : y + height, x : x + width]
    matrix = _onto_diagonal(np.subtract(edge, (x, y), dtype=np.float64))
    square = LeafSquare(window, matrix, pixels=np.empty(0, np.uint8))
    cover, colours = square.of(mask * np.uint8(255)), square.of(rgb)
    gain = min(BRIGHTNESS / max(np.mean(cv2.mean(colours, cover)[:3]), 1), MAX_GAIN)
    colours = as_bytes(cv2.multiply(colours, cv2.merge([cover] * 3), scale=gain / 255))
    square.pixels = np.dstack([colours, cover])
    return square


def _onto_diagonal(edge: NDArray[np.float64]) -> NDArray[np.float64]:
    """The 2 × 3 matrix that fits these points into the square, with their lighter end at the lower right."""
    centred = edge - edge.mean(axis=0)
    along = np.linalg.eigh(centred.T @ centred)[1][:, 1]
    along *= np.copysign(1, np.sum((centred @ along) ** 3))
    across = along[::-1] * (-1, 1)
    turn = np.array([along - across, along + across]) / np.sqrt(2)
    return fit_into_square(edge, turn, side=SQUARE_SIDE, margin=SQUARE_MARGIN, point_size=1)


def fit_into_square(
    points: NDArray[np.float64], turn: NDArray[np.float64], *, side: int, margin: int, point_size: int = 0
) -> NDArray[np.float64]:
    """The 2 × 3 matrix that turns n × 2 points by the 2 × 2 `turn`, and then centres them in a square.

    They fill it but for the margin. `point_size` is 1 where each stands for a whole pixel.
    """
    turned = turn @ points.T
    low, high = turned.min(axis=1), turned.max(axis=1)
    zoom = (side - 2 * margin) / max(max(high - low) + point_size, 1)
    return np.column_stack([zoom * turn, (side - 1 - zoom * (low + high)) / 2])
