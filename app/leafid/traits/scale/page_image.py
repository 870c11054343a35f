"""A page as it is measured: upright, with square pixels, free of perspective, and with its scale."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.core.arrays import Rgb
from leafid.core.boxes import crop_within
from leafid.core.errors import InputError
from leafid.core.measuring import Flag, ScaleSource
from leafid.core.types import Box
from leafid.traits.outline import Doubles
from leafid.vision.decode.decoder import decode
from leafid.vision.decode.resize import resize, shrink, stretch

MAX_SIDE = 7200
"""Keeps every pixel of an A4 scan at 600 dpi."""
MAX_AREA = 39_000_000
"""Pixels, as in a photo of 4:3 at that side. Measuring a squarer one would take a worker past 1 GB."""


@dataclass(frozen=True)
class PageImage:
    rgb: Rgb
    small: Rgb
    """The same, reduced for finding things."""
    photo_size: tuple[int, int]
    to_photo: Doubles
    """Homography from `rgb` to the upright photo at its own size."""
    pixel: float = 1
    """Reported pixels per pixel of `rgb`: above 1 where a huge photo was reduced."""
    mm_per_px: float | None = None
    """Per reported pixel."""
    source: ScaleSource = ScaleSource.NONE
    flags: tuple[Flag, ...] = ()
    corner: tuple[int, int] = (0, 0)
    """Where `rgb` starts in the whole page, if it was cropped."""
    marks: tuple[Doubles, ...] = ()
    """Lines on the upright photo that show what the scale was read from."""

    @property
    def size(self) -> tuple[int, int]:
        return self.rgb.shape[1], self.rgb.shape[0]

    @property
    def from_small(self) -> Doubles:
        return stretch((self.small.shape[1], self.small.shape[0]), self.size)

    def with_pixels(self, rgb: Rgb) -> "PageImage":
        return replace(self, rgb=rgb, small=_small(rgb))

    def resized(self, width: float, height: float) -> "PageImage":
        size = max(1, round(width)), max(1, round(height))
        return replace(
            self.with_pixels(resize(self.rgb, *size)), to_photo=self.to_photo @ stretch(size, self.size)
        )

    def cropped(self, crop: Box) -> "PageImage":
        """The scale is the whole picture's, so the box need not hold what gave it."""
        to_view = np.linalg.inv(self.to_photo)
        corners = transformed(corners_of(crop_within(crop, self.photo_size)) - 0.5, to_view)
        corners = np.rint(corners + 0.5).clip(0, self.size).astype(int)
        (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        if left == right or top == bottom:
            raise InputError("The crop box lies outside the marker sheet's frame.")
        rgb = np.ascontiguousarray(self.rgb[top:bottom, left:right])
        to_photo = self.to_photo @ np.array([(1, 0, left), (0, 1, top), (0, 0, 1)])
        return replace(self.with_pixels(rgb), to_photo=to_photo, corner=(left, top))

    def straightened(self, to_view: Doubles, field: Box, sheet: Box) -> tuple["PageImage", float]:
        """A field of a plane seen from straight above, and the size of its pixels in the plane's unit.

        The part `sheet` keeps about as many pixels as it has now. What the picture does not show of it gets
        its colour. Beyond it, the picture's edge is continued, so that a table does not look like an object.
        """
        corners = transformed(corners_of(sheet), to_view)
        pixels = max(cv2.contourArea(corners.astype(np.float32)), 1)
        width, height = field.right - field.left, field.bottom - field.top
        step = math.sqrt((sheet.right - sheet.left) * (sheet.bottom - sheet.top) / pixels)
        step = max(step, max(width, height) / MAX_SIDE, math.sqrt(width * height / MAX_AREA))
        warp = to_view @ np.array(
            [(step, 0, field.left + step / 2), (0, step, field.top + step / 2), (0, 0, 1)]
        )
        size = max(1, int(width / step)), max(1, int(height / step))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        border = cv2.BORDER_CONSTANT if field == sheet else cv2.BORDER_REPLICATE
        rgb = cv2.warpPerspective(self.rgb, warp, size, None, flags, border, self.paper_colour(corners))
        flat = np.asarray(rgb, np.uint8)
        return PageImage(flat, _small(flat), self.photo_size, self.to_photo @ warp), step

    def paper_colour(self, corners: Doubles) -> tuple[float, ...]:
        """Within these corners."""
        inside = np.zeros(self.small.shape[:2], np.uint8)
        cv2.fillConvexPoly(inside, (corners * len(inside) / self.size[1]).astype(np.int32), 1)
        colours = self.small[inside > 0][::16]
        return tuple(np.percentile(colours, 75, axis=0).tolist()) if len(colours) else (255, 255, 255)


def read_page(data: bytes, page: int) -> PageImage:
    """Without a scale."""
    photo = decode(data, max_side=MAX_SIDE, page=page)
    rows, columns = photo.rgb.shape[:2]
    rgb = shrink(photo.rgb, int(max(rows, columns) * math.sqrt(MAX_AREA / (rows * columns))))
    size = rgb.shape[1], rgb.shape[0]
    return PageImage(rgb, _small(rgb), photo.size, stretch(size, photo.size), max(photo.size) / max(size))


def _small(rgb: Rgb) -> Rgb:
    """A sheet of many small leaves comes as a large picture, and needs more pixels to find them."""
    return shrink(rgb, 800 if max(rgb.shape) <= 2000 else 1024)


def transformed(points: Doubles, matrix: NDArray[np.floating]) -> Doubles:
    """n × 2 points, as x and y, through a 3 × 3 homography."""
    return np.asarray(cv2.perspectiveTransform(points[None], matrix)[0], np.float64)


def corners_of(box: Box) -> Doubles:
    """Clockwise from the top left."""
    left, top, right, bottom = box
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float64)
