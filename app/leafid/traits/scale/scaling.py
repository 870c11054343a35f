"""Opening a page with its scale: from the options, else the marker sheet, else a scanner's tag."""

from dataclasses import replace

import cv2
import numpy as np

from leafid.core.errors import InputError
from leafid.core.measuring import BAR_MM, MM_PER_INCH, Flag, MeasureOptions, RulerUnit, ScaleSource
from leafid.core.types import Box
from leafid.traits.outline import Doubles
from leafid.traits.scale import dots, marker_sheet, tags
from leafid.traits.scale.page_image import PageImage, corners_of, read_page, transformed
from leafid.traits.scale.ruler import read_rulers

PAPER_SIDE = 1600
MAX_DEPTH = 2
"""What lies further off than this many times the middle of the four dots is not straightened."""
DOT_COVER = 1.6
"""In a dot's radii: how much is painted over."""


def open_view(data: bytes, page: int, options: MeasureOptions) -> PageImage:
    view = read_page(data, page)
    view = _scaled(view, data, page, options) if options.dots_mm is None else _by_dots(view, options.dots_mm)
    view = _paper_sized(view) if options.paper else view
    return view.cropped(options.crop) if options.crop else view


def _scaled(view: PageImage, data: bytes, page: int, options: MeasureOptions) -> PageImage:
    """In any way but by dots. Whatever gives the scale, only a marker sheet's field is measured."""
    sheet = marker_sheet.find(view.small)
    on_sheet = None if sheet is None or sheet.to_picture is None else view.from_small @ sheet.to_picture
    if options.ruler is not None or options.mm_per_px is not None:
        view = _by_ruler(view, options.ruler) if options.ruler else _as_given(view, options)
        if sheet and on_sheet is not None:
            return _field_only(view, transformed(corners_of(sheet.field), on_sheet))
        return view
    if sheet and on_sheet is not None:
        view, step = view.straightened(on_sheet, sheet.field, sheet.field)
        return replace(view, mm_per_px=step * options.bar_mm / BAR_MM, source=ScaleSource.MARKER_SHEET)
    return _tagged(replace(view, flags=(Flag.MARKERS_UNUSABLE,) if sheet else ()), data, page)


def _as_given(view: PageImage, options: MeasureOptions) -> PageImage:
    if options.scale_points is None:
        return replace(view, mm_per_px=options.mm_per_px, source=ScaleSource.OPTION)
    ends = np.reshape(options.scale_points, (2, 2))
    if (ends > view.photo_size).any():
        width, height = view.photo_size
        raise InputError(f"The two points of the scale must lie on the photo, which is {width}×{height}.")
    return replace(view, mm_per_px=options.mm_per_px, source=ScaleSource.POINTS, marks=(ends - 0.5,))


def _by_ruler(view: PageImage, unit: RulerUnit) -> PageImage:
    mm_per_px, ticks, flag = read_rulers(view.rgb, unit)
    marks = tuple(transformed(tick, view.to_photo) for tick in ticks)
    view = replace(view, marks=marks, flags=(flag,) if flag else ())
    return replace(view, mm_per_px=mm_per_px / view.pixel, source=ScaleSource.RULER) if mm_per_px else view


def _by_dots(view: PageImage, side_mm: float) -> PageImage:
    """All of the picture, seen from straight above and without the dots."""
    square = dots.find_square(view.small)
    if square is None:
        return replace(view, flags=(Flag.NO_DOTS,))
    to_view = view.from_small @ square.to_picture
    to_square = np.linalg.inv(to_view / (to_view[2] @ (0.5, 0.5, 1)))
    frame = np.column_stack([corners_of(Box(0, 0, *view.size)), np.ones(4)]) @ to_square.T
    frame = frame[:, :2] / np.maximum(frame[:, 2:], 1 / MAX_DEPTH)
    flat, step = view.straightened(to_view, Box(*frame.min(axis=0), *frame.max(axis=0)), Box(0, 0, 1, 1))
    to_flat = np.linalg.inv(flat.to_photo) @ view.to_photo @ view.from_small
    for dot in square.dots:
        angles = np.linspace(0, 2 * np.pi, 24)
        ring = dot.centre + DOT_COVER * dot.radius * np.column_stack([np.cos(angles), np.sin(angles)])
        x, y = np.rint(ring).clip(0, np.subtract(view.small.shape[1::-1], 1)).astype(int).T
        around = np.median(view.small[y, x], axis=0).tolist()
        cv2.fillConvexPoly(flat.rgb, np.rint(transformed(ring, to_flat)).astype(np.int32), around)
    outline = transformed(dots.UNIT_SQUARE[[0, 1, 2, 3, 0]], view.to_photo @ to_view)
    return replace(
        flat.with_pixels(flat.rgb), mm_per_px=step * side_mm, source=ScaleSource.DOTS, marks=(outline,)
    )


def _field_only(view: PageImage, corners: Doubles) -> PageImage:
    """The picture as it is, with the markers and all else outside the sheet's field painted over."""
    rgb = view.rgb.copy()
    rings = corners_of(Box(0, 0, *view.size)), corners
    cv2.fillPoly(rgb, [ring.astype(np.int32) for ring in rings], view.paper_colour(corners))
    return view.with_pixels(rgb)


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
        view = view.resized(view.size[0] * dpi / across, view.size[1] * dpi / down)
    return replace(view, mm_per_px=MM_PER_INCH / dpi, source=ScaleSource.RESOLUTION_TAG)


def _paper_sized(view: PageImage) -> PageImage:
    """Lakshika and Talagala's frame of 1600 px, but in the picture's own proportions."""
    zoom = PAPER_SIDE / max(view.size)
    mm_per_px = view.mm_per_px and view.mm_per_px * view.pixel / zoom
    return replace(view.resized(view.size[0] * zoom, view.size[1] * zoom), pixel=1, mm_per_px=mm_per_px)
