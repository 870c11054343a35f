"""A page as it is measured: upright, with square pixels, free of perspective, and with its scale."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from leafid.core.arrays import Rgb
from leafid.core.boxes import crop_within
from leafid.core.errors import InputError
from leafid.core.measuring import BAR_MM, MM_PER_INCH, Flag, MeasureOptions, ScaleSource
from leafid.core.types import Box
from leafid.traits.outline import Doubles
from leafid.traits.scale import marker_sheet, tags
from leafid.vision.decode.decoder import decode
from leafid.vision.decode.resize import resize, shrink

MAX_SIDE = 7200
"""Keeps every pixel of an A4 scan at 600 dpi."""
MAX_AREA = 39_000_000
"""Pixels, as in a photo of 4:3 at that side. Measuring a squarer one would take a worker past 1 GB."""
PAPER_SIDE = 1600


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

    @property
    def size(self) -> tuple[int, int]:
        return self.rgb.shape[1], self.rgb.shape[0]


def open_view(data: bytes, page: int, options: MeasureOptions) -> PageImage:
    """The scale comes from the options, else the marker sheet, else a scanner's tag."""
    photo = decode(data, max_side=MAX_SIDE, page=page)
    rows, columns = photo.rgb.shape[:2]
    side = max(rows, columns) * math.sqrt(MAX_AREA / (rows * columns))
    photo = replace(photo, rgb=shrink(photo.rgb, int(side)))
    size = photo.rgb.shape[1], photo.rgb.shape[0]
    view = PageImage(
        photo.rgb, _small(photo.rgb), photo.size, stretch(size, photo.size), max(photo.size) / max(size)
    )
    detection = marker_sheet.find(view.small)
    usable = detection is not None and detection.to_picture is not None
    if options.mm_per_px is not None:
        view = replace(view, mm_per_px=options.mm_per_px, source=ScaleSource.OPTION)
        if detection and usable:
            view = _field_only(view, detection)
    elif detection and usable:
        view = _rectified(view, detection, options.bar_mm / BAR_MM)
    else:
        view = _tagged(replace(view, flags=(Flag.MARKERS_UNUSABLE,) if detection else ()), data, page)
    view = _paper_sized(view) if options.paper else view
    return _cropped(view, options.crop) if options.crop else view


def stretch(size: tuple[int, int], target: tuple[int, int]) -> Doubles:
    """The 3 × 3 matrix that takes pixel centres of a picture to those of its resized copy."""
    x, y = target[0] / size[0], target[1] / size[1]
    return np.array([(x, 0, (x - 1) / 2), (0, y, (y - 1) / 2), (0, 0, 1)])


def transformed(points: Doubles, matrix: Doubles) -> Doubles:
    """n × 2 points, as x and y, through a 3 × 3 homography."""
    return np.asarray(cv2.perspectiveTransform(points[None], matrix)[0], np.float64)


def _small(rgb: Rgb) -> Rgb:
    """A sheet of many small leaves comes as a large picture, and needs more pixels to find them."""
    return shrink(rgb, 800 if max(rgb.shape) <= 2000 else 1024)


def _resized(view: PageImage, width: float, height: float) -> PageImage:
    size = max(1, round(width)), max(1, round(height))
    rgb = resize(view.rgb, *size)
    return replace(view, rgb=rgb, small=_small(rgb), to_photo=view.to_photo @ stretch(size, view.size))


def _cropped(view: PageImage, crop: Box) -> PageImage:
    """The scale is the whole picture's, so the box need not hold the markers."""
    left, top, right, bottom = crop_within(crop, view.photo_size)
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)]) - 0.5
    to_view = np.asarray(np.linalg.inv(view.to_photo), np.float64)
    corners = np.rint(transformed(corners, to_view) + 0.5).clip(0, view.size).astype(int)
    (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    if left == right or top == bottom:
        raise InputError("The crop box lies outside the marker sheet's frame.")
    rgb = np.ascontiguousarray(view.rgb[top:bottom, left:right])
    to_photo = view.to_photo @ np.array([(1, 0, left), (0, 1, top), (0, 0, 1)])
    return replace(view, rgb=rgb, small=_small(rgb), to_photo=to_photo, corner=(left, top))


def _tagged(view: PageImage, data: bytes, page: int) -> PageImage:
    tag = tags.resolution(data, page)
    if tag is None:
        return view
    if tag.origin is tags.Origin.OTHER:
        return replace(view, flags=(*view.flags, Flag.TAG_IGNORED))
    if tag.origin is tags.Origin.UNNAMED:
        view = replace(view, flags=(*view.flags, Flag.TAG_UNCONFIRMED))
    (across, down), dpi = tag.dpi, min(tag.dpi)
    if across != down:
        view = _resized(view, view.size[0] * dpi / across, view.size[1] * dpi / down)
    return replace(view, mm_per_px=MM_PER_INCH / dpi, source=ScaleSource.RESOLUTION_TAG)


def _paper_sized(view: PageImage) -> PageImage:
    """The paper's frame of 1600 px, but in the picture's own proportions."""
    zoom = PAPER_SIDE / max(view.size)
    mm_per_px = view.mm_per_px and view.mm_per_px * view.pixel / zoom
    return replace(_resized(view, view.size[0] * zoom, view.size[1] * zoom), pixel=1, mm_per_px=mm_per_px)


def _field_corners(
    view: PageImage, detection: marker_sheet.SheetDetection
) -> tuple[Doubles, Doubles, tuple[float, ...]]:
    """The homography from millimetres to the view, the field's corners there, and the paper's colour."""
    assert detection.to_picture is not None
    left, top, right, bottom = detection.field
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float64)
    inside = np.zeros(view.small.shape[:2], np.uint8)
    cv2.fillConvexPoly(inside, transformed(corners, detection.to_picture).astype(np.int32), 1)
    colour = np.percentile(view.small[inside > 0][::16], 75, axis=0) if inside.any() else np.full(3, 255)
    to_view = stretch((view.small.shape[1], view.small.shape[0]), view.size) @ detection.to_picture
    return to_view, transformed(corners, to_view), tuple(colour.tolist())


def _field_only(view: PageImage, detection: marker_sheet.SheetDetection) -> PageImage:
    """The picture as it is, with the markers and all else outside the field painted over."""
    _, corners, paper_colour = _field_corners(view, detection)
    width, height = view.size
    frame = np.array([(0, 0), (width, 0), (width, height), (0, height)])
    rgb = view.rgb.copy()
    cv2.fillPoly(rgb, [frame.astype(np.int32), corners.astype(np.int32)], paper_colour)
    return replace(view, rgb=rgb, small=_small(rgb))


def _rectified(view: PageImage, detection: marker_sheet.SheetDetection, print_scale: float) -> PageImage:
    """The sheet's field seen from straight above, with about as many pixels as it has in the photo."""
    to_view, corners, paper_colour = _field_corners(view, detection)
    left, top, right, bottom = detection.field
    step = math.sqrt((right - left) * (bottom - top) / max(cv2.contourArea(corners.astype(np.float32)), 1))
    step = max(step, (bottom - top) / MAX_SIDE)
    warp = to_view @ np.array([(step, 0, left + step / 2), (0, step, top + step / 2), (0, 0, 1)])
    size = max(1, int((right - left) / step)), max(1, int((bottom - top) / step))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    rgb = np.asarray(
        cv2.warpPerspective(view.rgb, warp, size, flags=flags, borderValue=paper_colour), np.uint8
    )
    to_photo = view.to_photo @ warp
    return PageImage(
        rgb, _small(rgb), view.photo_size, to_photo, 1, step * print_scale, ScaleSource.MARKER_SHEET
    )
