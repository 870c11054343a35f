"""Small operations on masks."""

from collections.abc import Iterable
from functools import cache
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.core.arrays import Bytes, Floats, Mask

Labels = NDArray[np.int32]
Points = NDArray[np.int32]
"""n × 2, as x and y."""
Window = tuple[slice, slice]
"""Rows and columns."""
Plane = TypeVar("Plane", Bytes, Floats)

MIN_PIECE = 0.005
"""Of the largest piece's area. A smaller one is a speck."""


def as_bytes(array: Any) -> Bytes:
    """OpenCV's result or a comparison, as the uint8 array that it is."""
    return np.asarray(array).view(np.uint8)


@cache
def disk(radius: int) -> Mask:
    """A structuring element of (2 × radius + 1)² pixels. It is shared, so do not change it."""
    return as_bytes(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2))


def label(mask: Mask, *, connectivity: int = 8) -> tuple[Labels, Labels]:
    """Connected parts, numbered from 1, and OpenCV's statistics with row 0 for the background."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=connectivity)
    return np.asarray(labels, np.int32), np.asarray(stats, np.int32)


def numbered(mask: Mask) -> Labels:
    """As `label`, and several times faster without the statistics."""
    return np.asarray(cv2.connectedComponents(mask)[1], np.int32)


def outlines(mask: Mask) -> list[Points]:
    """Every pixel along the edge of each part."""
    found, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return [np.asarray(each[:, 0], np.int32) for each in found]


def hull_points(mask: Mask) -> Points:
    """The corners of the convex hull of a non-empty mask."""
    return np.asarray(cv2.convexHull(np.concatenate(outlines(mask)))[:, 0], np.int32)


def filled(mask: Mask, shapes: list[Points]) -> Mask:
    """A mask of `mask`'s size that holds these polygons."""
    return as_bytes(cv2.drawContours(np.zeros_like(mask), shapes, -1, 1, cv2.FILLED))


def largest_part(mask: Mask) -> Mask:
    """The mask with only the connected part whose outline encloses the most."""
    return mask & filled(mask, sorted(outlines(mask), key=cv2.contourArea)[-1:])


def close_holes(mask: Mask, max_area: float) -> Mask:
    """The mask with its holes of up to `max_area` px² filled."""
    found, tree = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    holes = [each for i, each in enumerate(found) if tree[0, i, 3] >= 0 and cv2.contourArea(each) <= max_area]
    return as_bytes(cv2.drawContours(mask.copy(), holes, -1, 1, cv2.FILLED)) if holes else mask


def depth(mask: Mask) -> Floats:
    """Distance from each set pixel to the nearest unset one."""
    return np.asarray(cv2.distanceTransform(mask, cv2.DIST_L2, 5), np.float32)


def frame_contact(mask: Mask) -> int:
    """How many set pixels lie along the picture's four edges."""
    return sum(int(np.count_nonzero(edge)) for edge in (mask[0], mask[-1], mask[:, 0], mask[:, -1]))


def window(
    pixels: NDArray[Any], box: tuple[float, float, float, float], size: tuple[int, int]
) -> NDArray[Any]:
    """The part of `pixels` between left, top, right and bottom (from 0 to 1), interpolated to `size`."""
    left, top, right, bottom = np.multiply(box, pixels.shape[1::-1] * 2)
    x, y = (right - left) / size[0], (bottom - top) / size[1]
    matrix = np.array([[x, 0, left + x / 2 - 0.5], [0, y, top + y / 2 - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(pixels, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def grown(values: Plane, pixels: int) -> Plane:
    """The highest value within this many pixels across and down: for a mask, its dilation."""
    return np.asarray(cv2.dilate(values, np.ones((2 * pixels + 1,) * 2, np.uint8)), values.dtype)


def without_specks(mask: Mask, share: float = MIN_PIECE) -> Mask:
    """Clears, in place, the pieces that are under this share of the largest."""
    pieces = outlines(mask)
    areas = [cv2.contourArea(piece) for piece in pieces]
    least = share * max(areas, default=0)
    cv2.drawContours(
        mask, [p for p, area in zip(pieces, areas, strict=True) if area < least], -1, 0, cv2.FILLED
    )
    return mask


def window_around(rectangle: Iterable[int], margin: int, shape: tuple[int, ...]) -> Window:
    """For left, top, width and height, with a margin as far as a picture of this shape has it."""
    x, y, width, height = map(int, rectangle)
    rows = slice(max(y - margin, 0), min(y + height + margin, shape[0]))
    return rows, slice(max(x - margin, 0), min(x + width + margin, shape[1]))
