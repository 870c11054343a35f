"""Value types that several parts share. Importing this is cheap: NumPy is not loaded."""

from enum import StrEnum
from typing import Literal, NamedTuple


class Method(StrEnum):
    COMBINED = "combined"
    HISTOGRAMS = "histograms"


MethodName = Literal["combined", "histograms"]
"""A `Method` as users of the Python API type it."""


class View(StrEnum):
    """How `combined` looks at a picture: at one leaf, cut out, or at all that it shows."""

    LEAF = "leaf"
    FOLIAGE = "foliage"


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
