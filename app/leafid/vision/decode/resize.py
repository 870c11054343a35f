"""Reducing pictures without aliasing."""

import cv2
import numpy as np

from leafid.core.arrays import Rgb


def shrink(pixels: Rgb, max_side: int) -> Rgb:
    """Reduce without aliasing, so that the long side is at most `max_side`."""
    height, width = pixels.shape[:2]
    scale = max_side / max(height, width)
    if scale >= 1:
        return pixels
    return resize(pixels, max(1, round(width * scale)), max(1, round(height * scale)))


def resize(pixels: Rgb, width: int, height: int) -> Rgb:
    """Halve, then interpolate: near OpenCV's area filter in quality, and several times faster."""
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        half = (pixels.shape[1] // 2, pixels.shape[0] // 2)
        pixels = np.asarray(cv2.resize(pixels, half, interpolation=cv2.INTER_LINEAR), np.uint8)
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR), np.uint8)
