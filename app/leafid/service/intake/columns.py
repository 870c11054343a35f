"""The columns of a manifest, plain or Darwin Core, and what a row's cells say."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

from leafid.core.errors import InputError
from leafid.core.records import Capture, Details, Side, Taxon, Visibility
from leafid.core.text import clean_text
from leafid.core.types import Position
from leafid.names.scientific import parse_name
from leafid.service.intake.labels import with_genus

T = TypeVar("T")
Cells = Mapping[str, str]

_NUMBERED = ("", "number", "no", "nr", "num", "id")

# Each column, and the other names that it goes by, in order of preference.
TAXON_COLUMNS = {
    "scientific_name": ("species", "taxon", "species name", "latin name", "botanical name", "taxon name"),
    "authorship": ("scientificNameAuthorship", "authority"),
    "family": ("taxon family name",),
    "common_names": ("common name", "vernacularName", "vernacular names"),
    "gbif_key": ("taxonKey", "speciesKey", "gbif taxon key"),
    "synonyms": (),
    # Never a plain `description` or `url`: those are an observer's own words, and may name a place.
    "species_description": (),
    "species_link": ("species url",),
    "where_it_grows": (),
}
PICTURE_COLUMNS = {
    "file": (
        *("filename", "file path", "path", "image", "image file", "image path", "image name", "picture"),
        *("photo", "files", "images", "associatedMedia", "accessURI", "image url", "identifier"),
    ),
    "specimen_id": (
        *(f"{word} {number}" for word in ("specimen", "catalog", "catalogue") for number in _NUMBERED),
        "barcode",
        *(f"{word} {number}" for word in ("accession", "acc") for number in _NUMBERED),
        "occurrenceID",
    ),
    "side": ("leaf side",),
    "capture": ("kind", "capture kind"),
    "author": ("photographer", "creator", "credit", "user name", "rightsHolder", "recordedBy"),
    "licence": ("license", "rights", "UsageTerms"),
    "latitude": ("decimalLatitude", "lat"),
    "longitude": ("decimalLongitude", "lon", "long", "lng"),
    "note": (),
    "visibility": (),
    "cutout_sha256": (),
    "exif_position": (),
    "imported_as": (),
}
_NAME_PARTS = {
    "genus": (),
    "specificEpithet": ("epithet", "species epithet"),
    "taxonRank": ("rank",),
    "infraspecificEpithet": (),
    "subspecies": ("subsp", "ssp"),
    "variety": ("var",),
    "forma": (),
    "cultivar": ("cultivarEpithet", "cultivar name", "cv"),
    "label": ("name",),
}
_OWNER = {"owner of the picture": ("user login", "rightsHolder")}
"""Credited where a row names no author, as an iNaturalist user need not give a name."""
COLUMNS = TAXON_COLUMNS | PICTURE_COLUMNS | _NAME_PARTS | _OWNER
MEDIA_COLUMNS = ("file", "author", "licence", *_OWNER)
"""What an archive's multimedia extension says, in place of the record."""

_SIDES = {
    Side.UPPER: ("upper", "adaxial", "top", "front", "upperside"),
    Side.LOWER: ("lower", "abaxial", "bottom", "back", "underside"),
}
_CAPTURES = {Capture.SCAN: ("scan", "scanned", "scanner"), Capture.PHOTO: ("photo", "photograph", "camera")}
_VISIBILITIES = {
    Visibility.AUTO: ("auto", "public"),
    Visibility.PUBLISHED: ("published",),
    Visibility.HIDDEN: ("hidden", "private"),
}
_QUOTES = "'\"‘’“”"


def label_of(cells: Cells) -> str:
    """The species as the row writes it, from one column or from several."""
    label = _binomial(cells)
    if not label:
        return ""
    variety, cultivar = cells["variety"], cells["cultivar"].strip(_QUOTES)
    if not cultivar and variety[:1].isupper() and not variety.isupper():  # a grower's word for a cultivar
        variety, cultivar = "", variety
    below = (
        (cells["taxonRank"], cells["infraspecificEpithet"]),
        ("subsp.", cells["subspecies"]),
        ("var.", variety),
        ("f.", cells["forma"]),
    )
    for rank, cell in below:
        epithet = cell.removeprefix(f"{rank} ")
        if epithet and not _has_words(label, epithet):
            label = epithet if _has_words(epithet, label, start=0) else f"{label} {rank} {epithet}"
    named = _has_words(label, cultivar) or label.endswith(tuple(_QUOTES))
    return f"{label} '{cultivar}'" if cultivar and not named else label


def taxon_of(
    label: str,
    authorship: str,
    family: str,
    common_names: str,
    gbif_key: str,
    synonyms: str,
    description: str,
    link: str,
    where_it_grows: str,
) -> Taxon:
    """From the label and the cells of the other `TAXON_COLUMNS`."""
    return Taxon(
        parse_name(label, authorship),
        clean_text(family) or None,
        _split_list(common_names),
        re.sub(r"^https?://\S+/|(?<=\d)[.,]0+$", "", gbif_key) or None,
        tuple(map(parse_name, _split_list(synonyms))),
        description=description or None,
        link=link or None,
        where_it_grows=where_it_grows or None,
    )


def details_of(cells: Cells, position: Position | None) -> Details:
    latitude, longitude = position or (None, None)
    return Details(
        filename=cells["imported_as"] or None,
        specimen_id=cells["specimen_id"] or None,
        side=_choice(cells["side"], _SIDES, "side"),
        capture=_choice(cells["capture"], _CAPTURES, "capture"),
        author=cells["author"] or cells["owner of the picture"] or None,
        licence=cells["licence"] or None,
        latitude=latitude,
        longitude=longitude,
        visibility=_choice(cells["visibility"], _VISIBILITIES, "visibility") or Visibility.AUTO,
        note=cells["note"] or None,
    )


def uses_exif_position(cells: Cells) -> bool:
    return _choice(cells["exif_position"], {True: ("use",), False: ("ignore",)}, "exif_position") is not False


def join_list(items: Sequence[str]) -> str:
    """Several values in one cell, as Darwin Core writes them. A separator inside a value is escaped."""
    return " | ".join(re.sub(r"[|;\\]", r"\\\g<0>", item) for item in items)


def _split_list(cell: str) -> tuple[str, ...]:
    items = (re.sub(r"\\([|;\\])", r"\1", item) for item in re.findall(r"(?:\\[|;\\]|[^|;])+", cell))
    return tuple(dict.fromkeys(filter(None, map(clean_text, items))))


def _binomial(cells: Cells) -> str:
    genus, species, label = cells["genus"], cells["scientific_name"], cells["label"]
    if species.casefold() in ("", genus.casefold()):
        species = cells["specificEpithet"] or species
    if species and (genus or cells["scientific_name"]):
        return with_genus(genus, species)
    if genus and label and not _has_words(label, genus, start=0):
        raise InputError(
            f"Its 'label' or 'name' is not of the genus {genus[:40]}. Call that column 'species' if it holds "
            "the species, and else rename it."
        )
    return label or genus


def _has_words(text: str, part: str, *, start: int = 2) -> bool:
    """Whether `part` stands in `text` from the word `start` on; by default behind the binomial."""
    words, wanted = (re.findall(r"\w+", one.casefold()) for one in (text, part))
    return f" {' '.join(wanted)} " in f" {' '.join(words[start:])} "


def _choice(cell: str, choices: Mapping[T, Sequence[str]], column: str) -> T | None:
    word = cell.lower().removesuffix(" side").removesuffix(" surface")
    if word in ("", "unknown"):
        return None
    for value, words in choices.items():
        if word in words:
            return value
    expected = " or ".join(words[0] for words in choices.values())
    raise InputError(f"The {column} '{cell[:40]}' is not {expected}.")
