"""What a caller may ask of a measurement, and what comes back. Importing this is cheap."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum

from leafid.core.errors import InputError
from leafid.core.types import Box

BAR_MM = 100
"""Length of the marker sheet's check bar, when it is printed at full size."""
MM_PER_INCH = 25.4
MIN_SCALE_PIXELS = 10
"""Between the two points of a scale."""


class PaperSize(StrEnum):
    A4 = "a4"
    LETTER = "letter"
    A3 = "a3"


class RulerUnit(StrEnum):
    MM = "mm"
    INCH = "inch"


class ScaleSource(StrEnum):
    OPTION = "option"
    POINTS = "points"
    DOTS = "dots"
    RULER = "ruler"
    MARKER_SHEET = "marker_sheet"
    RESOLUTION_TAG = "resolution_tag"
    NONE = "none"


class Flag(StrEnum):
    TOUCHING = "touching"
    CUT_OFF = "cut_off"
    UNCLEAR_EDGE = "unclear_edge"
    DOUBTFUL = "doubtful"
    NOT_A_LEAF = "not_a_leaf"
    LOW_RESOLUTION = "low_resolution"
    USER_MASK = "user_mask"
    MARKERS_UNUSABLE = "markers_unusable"
    NO_DOTS = "no_dots"
    NO_RULER = "no_ruler"
    RULER_UNEVEN = "ruler_uneven"
    RULER_IRREGULAR = "ruler_irregular"
    RULERS_DISAGREE = "rulers_disagree"
    TAG_UNCONFIRMED = "tag_unconfirmed"
    TAG_IGNORED = "tag_ignored"


@dataclass(frozen=True, kw_only=True)
class MeasureOptions:
    dpi: float | None = None
    px_per_mm: float | None = None
    dots_mm: float | None = None
    """The side of the square whose corners are four dots."""
    ruler: RulerUnit | None = None
    scale_points: tuple[float, float, float, float] | None = None
    """Two points of the upright picture, as x, y, x, y, that are `scale_mm` apart."""
    scale_mm: float | None = None
    bar_mm: float = BAR_MM
    """How long the marker sheet's bar came out of the printer."""
    paper: bool = False
    """The preprocessing of Lakshika and Talagala in place of ours."""
    all_objects: bool = False
    """Also measure what is no leaf."""
    crop: Box | None = None
    """The part of the upright picture to measure."""
    outlines: bool = False
    overlay: bool = False
    keep_mask: bool = False

    def __post_init__(self) -> None:
        scales = (self.dpi, self.px_per_mm, self.dots_mm, self.ruler, self.scale_points)
        if sum(each is not None for each in scales) > 1:
            raise InputError(
                "Give the scale once: as dpi, pixels per millimetre, dots, a ruler or two points."
            )
        if (self.scale_points is None) != (self.scale_mm is None):
            raise InputError("Give two points (scale_points) together with their distance (scale_mm).")
        if points := self.scale_points:
            if len(points) != 4 or not all(0 <= each < math.inf for each in points):
                raise InputError("Write the two points as x1,y1,x2,y2 in pixels of the upright photo.")
            if math.dist(points[:2], points[2:]) < MIN_SCALE_PIXELS:
                raise InputError(
                    f"The two points of the scale must be at least {MIN_SCALE_PIXELS} pixels apart."
                )
        for name, value, low, high in (
            ("dpi", self.dpi, 1, 1_000_000),
            ("The number of pixels per millimetre", self.px_per_mm, 0.01, 100_000),
            ("The distance between the dots in millimetres", self.dots_mm, 1, 10_000),
            ("The distance between the two points in millimetres", self.scale_mm, 0.001, 100_000),
            ("The length of the bar in millimetres", self.bar_mm, 10, 1000),
        ):
            if value is not None and not low <= value <= high:
                raise InputError(f"{name} must be between {low} and {high}, not {value}.")

    def without_scale(self) -> "MeasureOptions":
        return replace(
            self, dpi=None, px_per_mm=None, dots_mm=None, ruler=None, scale_points=None, scale_mm=None
        )

    @property
    def mm_per_px(self) -> float | None:
        if self.dpi is not None:
            return MM_PER_INCH / self.dpi
        if self.scale_points and self.scale_mm:
            return self.scale_mm / math.dist(self.scale_points[:2], self.scale_points[2:])
        return None if self.px_per_mm is None else 1 / self.px_per_mm


DEFAULTS = MeasureOptions()


@dataclass(frozen=True)
class LeafTraits:
    number: int
    flags: tuple[Flag, ...]
    traits: dict[str, float | None]
    """By their columns in `leafid.traits.catalogue`. None is what could not be measured."""
    outline: list[tuple[float, float]] | None = None
    """If asked for: x and y in the page's unit, from the base at (0, 0), with the blade above it."""


@dataclass(frozen=True)
class Page:
    leaves: list[LeafTraits]
    left_out: int
    """How many objects are no leaf, and have no row."""
    scale_source: ScaleSource
    mm_per_px: float | None
    overlay: bytes | None
    """JPEG, if asked for."""
    mask: bytes | None
    """PNG at the photo's size, if asked for."""

    @property
    def unit(self) -> str:
        return "px" if self.mm_per_px is None else "mm"
