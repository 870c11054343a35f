"""What the library holds, as plain values. Each checks its own fields, whichever way they came in."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from leafid.core.errors import InputError
from leafid.core.text import clean_text
from leafid.core.types import Position

MAX_TEXT = 1000
MAX_DESCRIPTION = 5000
MAX_GARDEN_NAME = 80
MAX_TAGLINE = 200
MAX_COMMON_NAMES = 100
MAX_SYNONYMS = 1000
SPECIES_TEXTS = ("description", "link", "where_it_grows")
"""The fields of `Taxon` and `Species` that are written for visitors."""
_WEB_ADDRESS = re.compile(r"https?://[^\s/]\S*", re.IGNORECASE)
_GBIF_KEY = re.compile("[1-9A-Z][0-9A-Z]{0,14}")  # as a number, it is exact in JavaScript
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


PictureKind = Literal["cutout", "frame", "original"]
GbifKey = int | str
"""A whole number such as 3189883, or a key with letters such as `4R5YN`."""


class Side(StrEnum):
    UPPER = "upper"
    LOWER = "lower"


class Capture(StrEnum):
    SCAN = "scan"
    PHOTO = "photo"


class State(StrEnum):
    ACTIVE = "active"
    DELETED = "deleted"
    PURGED = "purged"


class Visibility(StrEnum):
    """Whether the public sees a reference's cut-out."""

    AUTO = "auto"
    """Only if it surely shows plant pixels alone."""
    PUBLISHED = "published"
    HIDDEN = "hidden"


class Review(StrEnum):
    PENDING = "pending"
    ACCEPTED = "accepted"
    REJECTED = "rejected"


class Name(NamedTuple):
    scientific: str
    """For display, without authors: `Acer rubrum var. trilobum`."""
    authorship: str | None
    key: str
    """Equal for all spellings of one name."""


@dataclass(frozen=True)
class Taxon:
    """A species as an upload or a manifest gives it. The authorship is part of `name`."""

    name: Name
    family: str | None = None
    common_names: tuple[str, ...] = ()
    gbif_key: GbifKey | None = None
    synonyms: tuple[Name, ...] = ()
    description: str | None = None
    link: str | None = None
    where_it_grows: str | None = None

    def __post_init__(self) -> None:
        check_text("name", self.name.scientific)
        check_text("authorship", self.name.authorship)
        check_text("family", self.family)
        check_text("description", self.description, longest=MAX_DESCRIPTION)
        check_text("text on where it grows", self.where_it_grows)
        check_text("link", self.link)
        if self.link and not _WEB_ADDRESS.fullmatch(self.link):
            raise InputError("The link must be a web address that starts with https:// or http://.")
        if len(self.common_names) > MAX_COMMON_NAMES:
            raise InputError(f"A species can have at most {MAX_COMMON_NAMES} common names.")
        for common_name in self.common_names:
            check_text("common name", common_name)
        if self.gbif_key is not None:
            object.__setattr__(self, "gbif_key", parse_gbif_key(self.gbif_key))


@dataclass(frozen=True)
class Species:
    id: int
    name: str
    key: str
    authorship: str | None
    family: str | None
    common_names: tuple[str, ...]
    gbif_key: GbifKey | None
    synonyms: dict[str, str]
    """Former names by their keys."""
    merged_into: int | None
    description: str | None = None
    link: str | None = None
    where_it_grows: str | None = None


@dataclass(frozen=True)
class Garden:
    """Whose library it is, as the page says it."""

    name: str | None = None
    tagline: str | None = None

    def __post_init__(self) -> None:
        for field, longest in (("name", MAX_GARDEN_NAME), ("tagline", MAX_TAGLINE)):
            text = clean_text(getattr(self, field) or "")
            check_text(f"garden's {field}", text, longest=longest)
            object.__setattr__(self, field, text or None)


@dataclass(frozen=True)
class Details:
    """What may be known about a reference besides its species."""

    filename: str | None = None
    specimen_id: str | None = None
    side: Side | None = None
    capture: Capture | None = None
    author: str | None = None
    licence: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    visibility: Visibility = Visibility.AUTO
    note: str | None = None

    def __post_init__(self) -> None:
        if self.filename:  # a file's name is no reason to refuse its picture
            object.__setattr__(self, "filename", _UNSTORABLE.sub("\ufffd", self.filename)[-MAX_TEXT:])
        for field in ("specimen_id", "author", "licence", "note"):
            check_text(field, getattr(self, field))
        position(self.latitude, self.longitude)


@dataclass(frozen=True)
class Reference:
    id: int
    sha256: str
    species_id: int
    species: str
    state: State
    details: Details
    size: tuple[int, int]
    created_at: float


@dataclass(frozen=True)
class Derived:
    """What the pipeline made of a picture."""

    descriptors: dict[str, bytes]
    """By pipeline version."""
    cutout: bytes
    frame: bytes
    size: tuple[int, int]
    sure: bool = False
    """Whether the cut-out surely shows plant pixels only."""


@dataclass(frozen=True)
class NewReference:
    original: bytes
    sha256: str
    derived: Derived
    taxon: Taxon
    details: Details


def parse_gbif_key(given: GbifKey) -> GbifKey:
    """Digits alone make a number, however they came."""
    text = str(given)
    if not _GBIF_KEY.fullmatch(text):
        raise InputError(
            f"'{text[:40]}' is no GBIF key. Give a whole number such as 3189883, "
            "or capitals and digits such as 4R5YN."
        )
    return int(text) if text.isdigit() else text


def position(latitude: float | None, longitude: float | None) -> Position | None:
    if latitude is None and longitude is None:
        return None
    if latitude is None or longitude is None:
        raise InputError("Give both latitude and longitude, or neither.")
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise InputError("Give the position in decimal degrees: latitude within ±90, longitude within ±180.")
    return Position(latitude, longitude)


def texts_of(species: Taxon | Species) -> dict[str, Any]:
    """Its `SPECIES_TEXTS`, by field."""
    return {field: getattr(species, field) or None for field in SPECIES_TEXTS}


def check_text(what: str, text: str | None, *, longest: int = MAX_TEXT) -> None:
    if text and len(text) > longest:
        raise InputError(f"The {what} is longer than {longest} characters.")
    if text and _UNSTORABLE.search(text):
        raise InputError(f"The {what} holds a character that is not text.")
