"""From a file's bytes to its measured pages."""

from collections.abc import Sequence

import cv2
import numpy as np

from leafid.core.errors import NoLeafError
from leafid.core.measuring import DEFAULTS, Flag, LeafTraits, MeasureOptions, Page
from leafid.traits import drawn_mask, overlay
from leafid.traits.catalogue import TRAIT_COLUMNS, TRAITS
from leafid.traits.leaf import LeafGeometry, measure_leaf
from leafid.traits.scale.page_image import PageImage, transformed
from leafid.traits.scale.scaling import open_view
from leafid.traits.sheet import Survey

MIN_WIDTH = 10
MIN_LENGTH = 100
"""Pixels. Under either, a fraction of a pixel at the edge moves the area by several percent."""
EDGE = 1.5
"""Pixels: a leaf this close to the frame is cut off by it."""
OUTLINE_DIGITS = 4
NO_LEAF = "No leaf was found. Lay it on a plain backdrop of another colour, or give a mask."
ONLY_OTHERS = "No leaf was found, only other objects. To measure those, give --all-objects (all_objects)."
EMPTY_MASK = "The mask shows no leaf. Paint the leaves white on black."


def measure_page(
    data: bytes, page: int = 0, options: MeasureOptions = DEFAULTS, mask: bytes | None = None
) -> Page:
    """Measure frame `page` of a file, in the user's `mask` if there is one. Leaves come in reading order."""
    users = None if mask is None else drawn_mask.read_mask(mask)  # first: one large picture at a time
    view = open_view(data, page, options)
    survey = Survey(view, options)
    drawn = np.zeros(view.size[::-1], np.uint8) if options.keep_mask else None
    figures = []
    for crop in drawn_mask.from_user(view, users) if users else survey.crops():
        figures.append(measure_leaf(crop, paper=options.paper))
        if drawn is not None:
            overlay.add_to_mask(drawn, crop)
    if not figures:
        raise NoLeafError(EMPTY_MASK if mask is not None else ONLY_OTHERS if survey.left_out else NO_LEAF)
    figures = _reading_order(figures)
    leaves = []
    for number, figure in enumerate(figures):
        checks = {
            Flag.CUT_OFF: _cut_off(figure, view),
            Flag.LOW_RESOLUTION: figure.size[0] < MIN_LENGTH or figure.size[1] < MIN_WIDTH,
        }
        flags = (*(flag for flag in Flag if flag in figure.flags or checks.get(flag)), *view.flags)
        outline = _outline(figure, view) if options.outlines else None
        leaves.append(LeafTraits(number + 1, flags, _columns(figure, view), outline))
    return Page(
        leaves,
        len(survey.left_out),
        view.source,
        view.mm_per_px and _rounded(view.mm_per_px),
        overlay.draw(view, figures, leaves, survey.left_out) if options.overlay else None,
        None if drawn is None else overlay.mask_file(drawn, view),
    )


def warm_up() -> None:
    """Compile the numba code, or load it from its cache."""
    picture = np.full((240, 320, 3), 250, np.uint8)
    cv2.ellipse(picture, (130, 120), (90, 50), 0, 0, 360, (50, 120, 50), cv2.FILLED)
    cv2.line(picture, (200, 120), (290, 120), (50, 120, 50), 4)
    measure_page(cv2.imencode(".png", picture)[1].tobytes())


def _columns(figure: LeafGeometry, view: PageImage) -> dict[str, float | None]:
    columns: dict[str, float | None] = dict.fromkeys(TRAIT_COLUMNS)
    x, y = figure.centre + 0.5 + view.corner
    traits = figure.traits | {"centre_x": x, "centre_y": y}
    for trait in TRAITS:
        if (found := traits[trait.name]) is None:
            continue
        value = float(found) * view.pixel**trait.power
        columns[trait.name] = round(value) if trait.unit == "count" else _rounded(value)
        if trait.metric_name and view.mm_per_px:
            columns[trait.metric_name] = _rounded(value * view.mm_per_px**trait.power)
    return columns


def _outline(figure: LeafGeometry, view: PageImage) -> list[tuple[float, float]]:
    points = figure.upright * view.pixel * (view.mm_per_px or 1)
    return [(round(x, OUTLINE_DIGITS) + 0.0, round(y, OUTLINE_DIGITS) + 0.0) for x, y in points.tolist()]


def _rounded(value: float) -> float:
    return round(float(f"{value:.7g}"), 12) + 0.0  # no "-0.0"


def _reading_order(figures: Sequence[LeafGeometry]) -> list[LeafGeometry]:
    """Rows from the top, each from the left. A row is the leaves whose middle is level with its first."""
    waiting, ordered = sorted(figures, key=lambda figure: figure.centre[1]), []
    while waiting:
        bottom = waiting[0].silhouette[:, 1].max()
        count = max(1, sum(figure.centre[1] <= bottom for figure in waiting))
        ordered += sorted(waiting[:count], key=lambda figure: figure.centre[0])
        waiting = waiting[count:]
    return ordered


def _cut_off(figure: LeafGeometry, view: PageImage) -> bool:
    """By the view's edge, or by the photo's where that shows only a part of the marker sheet."""
    frames = (figure.silhouette, view.size), (transformed(figure.silhouette, view.to_photo), view.photo_size)
    return any(points.min() < EDGE or (points > np.subtract(size, 1 + EDGE)).any() for points, size in frames)
