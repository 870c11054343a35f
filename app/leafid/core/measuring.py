"""What a caller may ask of a measurement, and what comes back. Importing this is cheap."""

from dataclasses import dataclass
from enum import StrEnum

from leafid.core.errors import InputError
from leafid.core.types import Box

BAR_MM = 100
"""Length of the marker sheet's check bar, when it is printed at full size."""
MM_PER_INCH = 25.4


class PaperSize(StrEnum):
    A4 = "a4"
    LETTER = "letter"
    A3 = "a3"


class ScaleSource(StrEnum):
    OPTION = "option"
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
    TAG_UNCONFIRMED = "tag_unconfirmed"
    TAG_IGNORED = "tag_ignored"


@dataclass(frozen=True, kw_only=True)
class MeasureOptions:
    dpi: float | None = None
    px_per_mm: float | None = None
    bar_mm: float = BAR_MM
    """How long the marker sheet's bar came out of the printer."""
    paper: bool = False
    """The preprocessing of Lakshika and Talagala in place of ours."""
    all_objects: bool = False
    """Also measure what is no leaf."""
    crop: Box | None = None
    """The part of the upright picture to measure."""
    overlay: bool = False
    keep_mask: bool = False

    def __post_init__(self) -> None:
        if self.dpi is not None and self.px_per_mm is not None:
            raise InputError("Give the scale once: as dpi, or as pixels per millimetre.")
        for name, value, low, high in (
            ("dpi", self.dpi, 1, 1_000_000),
            ("The number of pixels per millimetre", self.px_per_mm, 0.01, 100_000),
            ("The length of the bar in millimetres", self.bar_mm, 10, 1000),
        ):
            if value is not None and not low <= value <= high:
                raise InputError(f"{name} must be between {low} and {high}, not {value}.")

    @property
    def mm_per_px(self) -> float | None:
        if self.dpi is not None:
            return MM_PER_INCH / self.dpi
        return None if self.px_per_mm is None else 1 / self.px_per_mm


DEFAULTS = MeasureOptions()


@dataclass(frozen=True)
class LeafTraits:
    number: int
    flags: tuple[Flag, ...]
    traits: dict[str, float | None]
    """By their columns in `leafid.traits.catalogue`. None is what could not be measured."""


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
