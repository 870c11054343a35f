"""Pictures for checking a measurement by eye, and for correcting it."""

from collections.abc import Sequence

import cv2
import numpy as np

from leafid.core.arrays import Mask, Rgb
from leafid.core.measuring import LeafTraits
from leafid.traits.crops import LeafCrop
from leafid.traits.leaf import LeafGeometry
from leafid.traits.outline import Doubles
from leafid.traits.scale.page_image import PageImage, transformed
from leafid.vision.decode.resize import resize, stretch
from leafid.vision.thumbnails import jpeg

MIN_SIDE, MAX_SIDE = 1000, 2400
# Mostly Okabe and Ito's colours, which stay apart for colour-blind readers.
OUTLINE, HOLE, PETIOLE = (213, 94, 0), (204, 121, 167), (0, 114, 178)
LENGTH, WIDTH = (240, 228, 66), (86, 180, 233)
LEFT_OUT, SCALE = (0, 158, 115), (150, 40, 230)
RESTORED, DISCOLOURED, SINUS = (0, 0, 0), (255, 255, 255), (0, 114, 178)
MAX_SPELLED = 4
"""With more leaves, the names of flags would cover their neighbours' numbers."""
_FRACTION_BITS = 4


def draw(
    view: PageImage,
    figures: Sequence[LeafGeometry],
    leaves: Sequence[LeafTraits],
    left_out: Sequence[list[Doubles]],
) -> bytes:
    """A JPEG of the view with each leaf's outline, damage, sinuses, axes, petiole, number and flags.

    What was left out is ringed, and what the scale was read from is traced.
    """
    zoom = min(max(max(view.size), MIN_SIDE), MAX_SIDE) / max(view.size)
    size = max(1, round(view.size[0] * zoom)), max(1, round(view.size[1] * zoom))
    canvas, to_canvas, pen = resize(view.rgb, *size), stretch(view.size, size), round(max(size) / 1000)

    def lines(paths: Sequence[Doubles], colour: tuple[int, ...], closed: bool, thickness: int) -> None:
        fixed = [np.rint(transformed(path, to_canvas) * 2**_FRACTION_BITS).astype(np.int32) for path in paths]
        cv2.polylines(canvas, fixed, closed, colour, thickness, cv2.LINE_AA, _FRACTION_BITS)

    to_view = np.linalg.inv(view.to_photo)
    lines([transformed(mark, to_view) for mark in view.marks], SCALE, False, pen + 1)
    for figure in figures:
        lines(figure.bites, HOLE, True, pen + 3)
        lines(figure.bites, RESTORED, True, pen)
        lines(figure.discoloured, DISCOLOURED, True, pen)
        lines(figure.outline, OUTLINE, True, pen + 1)
        lines(figure.holes, HOLE, True, pen + 1)
        for line, colour in zip(figure.axes, (LENGTH, WIDTH, PETIOLE), strict=True):
            lines([] if line is None else [line], colour, False, pen + 1)
        for sinuses, width in ((figure.teeth, 3), (figure.lobe_sinuses, 8)):
            lines([np.array([point, point]) for point in sinuses], SINUS, False, width * pen)
    lines([ring for rings in left_out for ring in rings], LEFT_OUT, True, pen + 1)
    for figure, leaf in zip(figures, leaves, strict=True):
        x, y = figure.silhouette[figure.silhouette[:, 1].argmin()] * zoom
        own = [flag for flag in leaf.flags if flag not in view.flags]
        spelled = "".join(f" {flag}" for flag in own) if len(leaves) <= MAX_SPELLED else "!" * bool(own)
        _label(canvas, f"{leaf.number}{spelled}", x + 6 * pen, y - 6 * pen)
    if view.mm_per_px:
        bar = round(10 / view.mm_per_px / view.pixel * zoom)
        if bar < size[0] - 20:
            cv2.rectangle(canvas, (10, size[1] - 10 - 3 * pen), (9 + bar, size[1] - 10), OUTLINE, cv2.FILLED)
            _label(canvas, f"10 mm ({view.source})", 10, size[1] - 16 - 8 * pen)
    return jpeg(canvas, 88)


def _label(canvas: Rgb, text: str, x: float, y: float) -> None:
    scale = max(canvas.shape) / 1000
    (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 2)
    left, line = int(max(2, min(x, canvas.shape[1] - width - 3))), int(max(y, height + 3))
    cv2.rectangle(
        canvas, (left - 2, line - height - 2), (left + width + 2, line + below), (255,) * 3, cv2.FILLED
    )
    cv2.putText(canvas, text, (left, line), cv2.FONT_HERSHEY_SIMPLEX, scale, (0, 0, 0), 2, cv2.LINE_AA)


def add_to_mask(drawn: Mask, crop: LeafCrop) -> None:
    """Paint a leaf into a 0 to 255 mask of the view."""
    (x, y), (height, width) = crop.origin, (side // crop.zoom for side in crop.mask.shape)
    cover = cv2.resize(crop.mask * np.uint8(255), (width, height), interpolation=cv2.INTER_AREA)
    drawn[y : y + height, x : x + width] |= np.asarray(cover, np.uint8)


def mask_file(drawn: Mask, view: PageImage) -> bytes:
    """A mask of the view as a PNG that lies on the upright photo."""
    on_photo = cv2.warpPerspective(drawn, view.to_photo, view.photo_size)
    return cv2.imencode(".png", cv2.threshold(on_photo, 127, 255, cv2.THRESH_BINARY)[1])[1].tobytes()
