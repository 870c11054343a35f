"""One pose for every leaf, so that its place, size and angle in the photo do not matter."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.core.arrays import Bytes, Mask
from leafid.vision.decode.resize import resize
from leafid.vision.masks import as_bytes, hull_points

LEAF_AREA = 100_000
MAX_LENGTH = 1000  # a bundle of needles would otherwise grow to many megapixels


@dataclass(frozen=True)
class Pose:
    """Long axis vertical, the heavier end at the bottom, and the heavier side on the left."""

    turn: NDArray[np.float64]
    """2 × 3, from the window's pixels to the posed leaf's, whose bounding box starts at 0, 0."""
    width: float
    length: float
    area: float

    @property
    def standard_scale(self) -> float:
        return float(min(np.sqrt(LEAF_AREA / self.area), MAX_LENGTH / self.length))

    def canvas(self, scale: float) -> tuple[int, int]:
        """Width and height in pixels that hold the posed leaf at this scale, with a margin."""
        return int(self.width * scale) + 12, int(self.length * scale) + 12

    def place(
        self,
        pixels: Bytes,
        scale: float,
        size: tuple[int, int] | None = None,
        border: int = cv2.BORDER_REPLICATE,
    ) -> Bytes:
        """The leaf posed and scaled, centred on a canvas of this width and height, or one that fits."""
        size = size or self.canvas(scale)
        matrix = self.turn * scale
        matrix[:, 2] += (np.array(size) - 1 - scale * np.array([self.width, self.length])) / 2
        if scale < 0.75:  # interpolation alone would alias
            before = np.array(pixels.shape[1::-1])
            after = np.maximum(np.rint(before * scale * 1.2), 1).astype(int)
            pixels = resize(pixels, *after)
            matrix[:, 2] += matrix[:, :2] @ ((before / after - 1) / 2)
            matrix[:, :2] *= before / after
        return as_bytes(cv2.warpAffine(pixels, matrix, size, flags=cv2.INTER_LINEAR, borderMode=border))

    def silhouette(self, mask: Mask, scale: float, size: tuple[int, int] | None = None) -> Mask:
        """`place` for a mask. What lies outside the window counts as backdrop."""
        return as_bytes(self.place(mask * np.uint8(255), scale, size, cv2.BORDER_CONSTANT) > 127)


def find_pose(mask: Mask) -> Pose:
    """The pose of a non-empty mask, in its pixels.

    The axes come from the second central moments, and their directions from the sign of the third.
    """
    moments: dict[str, Any] = cv2.moments(mask, binaryImage=True)
    angle = np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    axes = np.array([[np.sin(angle), -np.cos(angle)], [np.cos(angle), np.sin(angle)]])
    for axis, sign in zip(axes, (1, -1), strict=True):
        x, y = axis
        skew = x**3 * moments["mu30"] + 3 * x * y * (x * moments["mu21"] + y * moments["mu12"])
        if sign * (skew + y**3 * moments["mu03"]) < 0:
            axis *= -1
    turned = hull_points(mask) @ axes.T
    width, length = np.ptp(turned, axis=0) + 1
    return Pose(np.column_stack([axes, 0.5 - turned.min(axis=0)]), width, length, moments["m00"])
