"""Value types that several parts share. Importing this is cheap: NumPy is not loaded."""

from enum import StrEnum
from typing import NamedTuple


class Method(StrEnum):
    COMBINED = "combined"
    HISTOGRAMS = "histograms"


class Verdict(StrEnum):
    MATCH = "match"
    UNCERTAIN = "uncertain"
    UNKNOWN = "unknown"


class Position(NamedTuple):
    """Decimal degrees, WGS 84."""

    latitude: float
    longitude: float


class Box(NamedTuple):
    """A rectangle in pixels of the upright photo."""

    left: float
    top: float
    right: float
    bottom: float
