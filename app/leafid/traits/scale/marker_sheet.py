"""The marker sheet: its layout, its printable page, and finding it again in a photo.

Sheet coordinates are millimetres from the top left corner of the paper.
"""

import io
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from leafid.core.arrays import Rgb
from leafid.core.measuring import BAR_MM, MM_PER_INCH, PaperSize
from leafid.core.types import Box
from leafid.traits.outline import Doubles

PAPER_MM = {PaperSize.A4: (210, 297), PaperSize.LETTER: (215.9, 279.4), PaperSize.A3: (297, 420)}
MARKER_MM = 17.5
MARGIN_MM = 9
MARKERS_PER_ROW = 4
PRINT_PX_PER_MM = 20
MAX_MISFIT_MM = 1.0
"""A sheet whose markers are further than this from one plane's view (root mean square) is bent."""

_DICTIONARY = cv2.aruco.DICT_5X5_100
_FIRST_ID = 60
"""Other people's boards mostly start at 0."""


@dataclass(frozen=True)
class SheetDetection:
    field: Box
    """Where leaves go, in millimetres."""
    to_picture: Doubles | None
    """Homography from millimetres to pixels; None if the markers seen do not fix one."""


def markers(size: PaperSize) -> dict[int, Doubles]:
    """Each marker's corners by its id, clockwise from its top left. The ids tell the paper size."""
    width, height = PAPER_MM[size]
    first = _FIRST_ID + 2 * MARKERS_PER_ROW * list(PaperSize).index(size)
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * MARKER_MM
    places = [
        (round(left), round(top))
        for top in (MARGIN_MM, height - MARGIN_MM - MARKER_MM)
        for left in np.linspace(MARGIN_MM, width - MARGIN_MM - MARKER_MM, MARKERS_PER_ROW)
    ]
    return {first + number: square + place for number, place in enumerate(places)}


def field(size: PaperSize) -> Box:
    """Where leaves go, in millimetres from the top left corner of the sheet."""
    width, height = PAPER_MM[size]
    band = MARGIN_MM + MARKER_MM + 4
    return Box(MARGIN_MM, band, width - MARGIN_MM, height - band - 10)


def draw(size: PaperSize) -> Image.Image:
    """The page in black and white, at `PRINT_PX_PER_MM`."""

    def px(*millimetres: float) -> tuple[int, ...]:
        return tuple(round(value * PRINT_PX_PER_MM) for value in millimetres)

    width, height = px(*PAPER_MM[size])
    page = Image.new("1", (width, height), 1)
    dictionary = cv2.aruco.getPredefinedDictionary(_DICTIONARY)
    for marker, corners in markers(size).items():
        left, top = px(*corners[0])
        page.paste(Image.fromarray(dictionary.generateImageMarker(marker, px(MARKER_MM)[0])), (left, top))

    pen, font = ImageDraw.Draw(page), ImageFont.load_default(*px(2.6))
    x, y, right, bottom = field(size)
    pen.rectangle(px(x - 1.5, y - 1.5, right + 1.5, bottom + 1.5), outline=0, width=3)
    pen.line(px(x, bottom + 9, x + BAR_MM, bottom + 9), 0, 6)
    for tick in range(0, BAR_MM + 1, 10):
        pen.line(px(x + tick, bottom + 7.5, x + tick, bottom + 9), 0, 4)
    for across, down, text in (
        (x, bottom + 3.5, f"leafid {size.title()}. Print at 100%: this bar must be {BAR_MM} mm long."),
        (x + BAR_MM + 6, bottom + 3.5, "Lay the leaves flat inside the frame, apart from each other."),
        (x + BAR_MM + 6, bottom + 7, "Keep both rows of markers in the photo."),
    ):
        pen.text((across * PRINT_PX_PER_MM, down * PRINT_PX_PER_MM), text, 0, font)
    return page


def printable(size: PaperSize, file_format: str) -> bytes:
    """A PDF or PNG file that states its physical size."""
    file = io.BytesIO()
    draw(size).save(file, file_format, dpi=(PRINT_PX_PER_MM * MM_PER_INCH,) * 2, title="leafid marker sheet")
    return file.getvalue()


def find(rgb: Rgb) -> SheetDetection | None:
    """The sheet in a picture of about 1000 px; None unless two of its markers are seen."""
    parameters = cv2.aruco.DetectorParameters()
    parameters.adaptiveThreshWinSizeMin = parameters.adaptiveThreshWinSizeMax = 17
    parameters.minMarkerPerimeterRate = 0.05
    parameters.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    detector = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(_DICTIONARY), parameters)
    corners, ids, _ = detector.detectMarkers(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
    seen = list(zip(map(int, np.ravel(ids)), corners, strict=True)) if len(corners) else []
    size = max(PaperSize, key=lambda size: sum(marker in markers(size) for marker, _ in seen))
    layout = markers(size)
    seen = [(marker, quad) for marker, quad in seen if marker in layout]
    if len(seen) < 2:
        return None
    on_sheet = np.vstack([layout[marker] for marker, _ in seen])
    in_picture = np.vstack([np.reshape(quad, (4, 2)) for _, quad in seen]).astype(np.float64)
    return SheetDetection(field(size), _homography(on_sheet, in_picture))


def _homography(on_sheet: Doubles, in_picture: Doubles) -> Doubles | None:
    # One row of markers, or one column, says too little about the tilt across it.
    if len(on_sheet) < 12 or np.ptp(on_sheet, axis=0).min() < 2 * MARKER_MM:
        return None
    to_sheet, _ = cv2.findHomography(in_picture, on_sheet)
    if to_sheet is None:
        return None
    misfit = cv2.perspectiveTransform(in_picture[None], to_sheet)[0] - on_sheet
    if not np.sqrt((misfit**2).sum(axis=1).mean()) <= MAX_MISFIT_MM:
        return None
    return np.asarray(np.linalg.inv(to_sheet), np.float64)
