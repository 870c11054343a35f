"""From a file's bytes to its measured pages."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from leafid.core.errors import NoLeafError
from leafid.core.measuring import DEFAULTS, Flag, LeafTraits, MeasureOptions, Page
from leafid.traits import overlay
from leafid.traits.catalogue import TRAITS
from leafid.traits.cutout import crops, drawn_mask
from leafid.traits.leaf import LeafGeometry, measure_leaf
from leafid.traits.scale.page_image import PageImage, open_view, transformed

MIN_WIDTH = 10
MIN_LENGTH = 100
"""Pixels. Under either, a fraction of a pixel at the edge moves the area by several percent."""
EDGE = 1.5
"""Pixels: a leaf this close to the frame is cut off by it."""
CONTACT = 2.5
"""Pixels of the reduced picture: leaves this close to each other touch."""


def measure_page(
    data: bytes, page: int = 0, options: MeasureOptions = DEFAULTS, mask: bytes | None = None
) -> Page:
    """Measure frame `page` of a file, in the user's `mask` if there is one. Leaves come in reading order."""
    users = None if mask is None else drawn_mask.read_mask(mask)  # first: one large picture at a time
    view = open_view(data, page, options)
    if users:
        cut = drawn_mask.from_user(view, users)
    else:
        cut = crops.as_in_paper(view) if options.paper else crops.automatic(view)
    figures, drawn = [], np.zeros(view.size[::-1], np.uint8) if options.keep_mask else None
    for patch in cut:
        figures.append(measure_leaf(patch, paper=options.paper))
        if drawn is not None:
            overlay.add_to_mask(drawn, patch)
    if not figures:
        raise NoLeafError(
            "The mask shows no leaf. Paint the leaves white on black."
            if mask is not None
            else "No leaf was found. Lay it on a plain backdrop of another colour, or give a mask."
        )
    figures = _reading_order(figures)
    # Whoever drew the mask has already said which leaves are apart.
    touching = _in_contact(figures, view) if mask is None else set()
    cluttered = 2 * sum(figure.clear for figure in figures) < len(figures)
    leaves = []
    for number, figure in enumerate(figures):
        checks = {
            Flag.TOUCHING: figure.several or number in touching,
            Flag.CUT_OFF: _cut_off(figure, view),
            Flag.UNCLEAR_EDGE: cluttered or not figure.clear,
            Flag.LOW_RESOLUTION: figure.traits["width"] < MIN_WIDTH or figure.traits["length"] < MIN_LENGTH,
            Flag.USER_MASK: mask is not None,
        }
        flags = (*(flag for flag, raised in checks.items() if raised), *view.flags)
        leaves.append(LeafTraits(number + 1, flags, _columns(figure, view)))
    return Page(
        leaves,
        view.source,
        view.mm_per_px and _rounded(view.mm_per_px),
        overlay.draw(view, figures, leaves) if options.overlay else None,
        None if drawn is None else overlay.mask_file(drawn, view),
    )


def warm_up() -> None:
    """Compile the numba code, or load it from its cache."""
    picture = np.full((240, 320, 3), 250, np.uint8)
    cv2.ellipse(picture, (130, 120), (90, 50), 0, 0, 360, (50, 120, 50), cv2.FILLED)
    cv2.line(picture, (200, 120), (290, 120), (50, 120, 50), 4)
    measure_page(cv2.imencode(".png", picture)[1].tobytes())


def _columns(figure: LeafGeometry, view: PageImage) -> dict[str, float | None]:
    columns: dict[str, float | None] = {}
    x, y = np.add((figure.traits["centre_x"], figure.traits["centre_y"]), view.corner)
    traits = figure.traits | {"centre_x": x, "centre_y": y}
    for trait in TRAITS:
        value = float(traits[trait.name]) * view.pixel**trait.power
        columns[trait.name] = round(value) if trait.unit == "count" else _rounded(value)
        if trait.metric_name:
            columns[trait.metric_name] = view.mm_per_px and _rounded(value * view.mm_per_px**trait.power)
    return columns


def _rounded(value: float) -> float:
    return round(float(f"{value:.7g}"), 12) + 0.0  # no "-0.0"


def _reading_order(figures: Sequence[LeafGeometry]) -> list[LeafGeometry]:
    """Rows from the top, each from the left. A row is the leaves whose middle is level with its first."""
    waiting, ordered = sorted(figures, key=lambda figure: figure.traits["centre_y"]), []
    while waiting:
        bottom = waiting[0].silhouette[:, 1].max()
        count = max(1, sum(figure.traits["centre_y"] <= bottom for figure in waiting))
        ordered += sorted(waiting[:count], key=lambda figure: figure.traits["centre_x"])
        waiting = waiting[count:]
    return ordered


def _cut_off(figure: LeafGeometry, view: PageImage) -> bool:
    """By the view's edge, or by the photo's where that shows only a part of the marker sheet."""
    frames = (figure.silhouette, view.size), (transformed(figure.silhouette, view.to_photo), view.photo_size)
    return any(points.min() < EDGE or (points > np.subtract(size, 1 + EDGE)).any() for points, size in frames)


def _in_contact(figures: Sequence[LeafGeometry], view: PageImage) -> set[int]:
    if len(figures) < 2:
        return set()
    reach = CONTACT * view.size[0] / view.small.shape[1]
    sampled = [figure.silhouette[:: max(1, int(reach / 2))] for figure in figures]
    owners = np.repeat(np.arange(len(figures)), [len(points) for points in sampled])
    pairs = owners[KDTree(np.vstack(sampled)).query_pairs(reach, output_type="ndarray")]
    return set(pairs[pairs[:, 0] != pairs[:, 1]].ravel().tolist())
