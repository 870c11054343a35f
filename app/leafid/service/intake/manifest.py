"""A table that names a species and other details for each picture, in plain or Darwin Core columns."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TypeVar

from leafid.core.errors import InputError
from leafid.core.records import Capture, Details, Side, Taxon
from leafid.core.text import clean_text
from leafid.names.scientific import parse_name
from leafid.service.intake.files import File, Rejection
from leafid.service.intake.finder import Finder
from leafid.service.intake.listing import Labelled, Listing
from leafid.tables.reading import open_table
from leafid.tables.table import Table, is_missing

T = TypeVar("T")

MANIFEST_STEM = "manifest"
SPECIES_LIST = "species-without-pictures.csv"

# Each column, and the other names that it goes by, in order of preference.
TAXON_COLUMNS = {
    "scientific_name": ("species", "taxon", "species name", "latin name", "taxon name", "label", "name"),
    "authorship": ("scientificNameAuthorship", "authority"),
    "family": (),
    "common_names": ("common name", "vernacularName", "vernacular names"),
    "gbif_key": ("taxonKey", "speciesKey", "gbif taxon key"),
    "synonyms": (),
}
PICTURE_COLUMNS = {
    "file": (
        *("filename", "file path", "path", "image", "image file", "image path", "image name", "picture"),
        *("photo", "files", "images", "associatedMedia", "accessURI", "image url", "identifier"),
    ),
    "specimen_id": ("specimen", "catalogNumber", "barcode", "accession", "accession number", "occurrenceID"),
    "side": ("leaf side",),
    "capture": ("kind", "capture kind"),
    "author": ("photographer", "creator", "credit", "rightsHolder", "recordedBy"),
    "licence": ("license", "rights"),
    "latitude": ("decimalLatitude", "lat"),
    "longitude": ("decimalLongitude", "lon", "long", "lng"),
    "exif_position": (),
    "imported_as": (),
}
_NAME_PARTS = {
    "genus": (),
    "specificEpithet": ("epithet",),
    "taxonRank": ("rank",),
    "infraspecificEpithet": (),
}
_COLUMNS = TAXON_COLUMNS | PICTURE_COLUMNS | _NAME_PARTS

_SIDES = {
    Side.UPPER: ("upper", "adaxial", "top", "front", "upperside"),
    Side.LOWER: ("lower", "abaxial", "bottom", "back", "underside"),
}
_CAPTURES = {Capture.SCAN: ("scan", "scanned", "scanner"), Capture.PHOTO: ("photo", "photograph", "camera")}


def read_manifest(manifest: File, files: Sequence[File], listing: Listing) -> None:
    """Add the manifest's rows to the listing. A bad row becomes a problem; a bad table raises InputError."""
    finder = Finder(manifest, files)
    taxon_of = cache(_taxon)
    with manifest.open() as stream, open_table(stream, name=manifest.name, aliases=_COLUMNS) as table:
        _check_columns(table)
        used = {table.index(column) for column in _COLUMNS}
        if unused := [name for index, name in enumerate(table.header) if name and index not in used]:
            listing.notes.append(f"Columns not used: {', '.join(unused[:12])}{' …' * (len(unused) > 12)}")
        for line, cells in table.rows(*_COLUMNS):
            row = dict(zip(_COLUMNS, cells, strict=True))
            if not table.has("imported_as"):  # in our own export, `NA` is what somebody typed
                row = {column: "" if is_missing(cell) else cell for column, cell in row.items()}
            where = f"{manifest.name}, line {line}"
            try:
                if table.has("file"):
                    found = finder.named(row["file"], _full_name(row))
                else:
                    found = finder.of_specimen(row["specimen_id"])
                taxon = taxon_of(_full_name(row), *(row[column] for column in list(TAXON_COLUMNS)[1:]))
                listing.pictures += [_labelled(file, taxon, row, table, line) for file in found]
            except InputError as error:
                listing.problems.append(Rejection(where, str(error).removeprefix(f"{where}: ")))
    if unlisted := finder.unlisted():
        listing.notes.append(
            f"Pictures that no row names are left out: {len(unlisted)}, such as {unlisted[0]}"
        )


def is_manifest(file: File) -> bool:
    try:
        with file.open() as stream, open_table(stream, aliases=_COLUMNS) as table:
            _check_columns(table)
    except InputError:
        return False
    return True


def read_species_list(file: File, listing: Listing) -> None:
    with (
        file.open() as stream,
        open_table(stream, name=file.name, aliases=TAXON_COLUMNS, required=["scientific_name"]) as table,
    ):
        listing.bare_taxa += [_taxon(*cells) for _, cells in table.rows(*TAXON_COLUMNS)]


def join_list(items: Sequence[str]) -> str:
    """Several values in one cell, as Darwin Core writes them. A separator inside a value is escaped."""
    return " | ".join(re.sub(r"[|;\\]", r"\\\g<0>", item) for item in items)


def _split_list(cell: str) -> tuple[str, ...]:
    items = (re.sub(r"\\([|;\\])", r"\1", item) for item in re.findall(r"(?:\\[|;\\]|[^|;])+", cell))
    return tuple(dict.fromkeys(filter(None, map(clean_text, items))))


def _check_columns(table: Table) -> None:
    seen = f"Its columns seem to be: {', '.join(name[:30] for name in table.header[:12])}."
    if not (table.has("scientific_name") or table.has("genus")):
        raise InputError(f"{table.name} has no column named 'species' or 'scientificName'. {seen}")
    if not (table.has("file") or table.has("specimen_id")):
        raise InputError(f"{table.name} has no column named 'file' or 'associatedMedia'. {seen}")


def _full_name(row: Mapping[str, str]) -> str:
    """Where the genus has a column of its own, `species` often holds the epithet alone."""
    name, genus = row["scientific_name"], row["genus"]
    if name and not (genus and name[0].islower() and not name.lower().startswith(genus.lower())):
        return name
    below = row["infraspecificEpithet"]
    rank = row["taxonRank"] if below else ""
    return " ".join(filter(None, (genus, name or row["specificEpithet"], rank, below)))


def _taxon(text: str, authorship: str, family: str, common_names: str, gbif_key: str, synonyms: str) -> Taxon:
    name = parse_name(text)
    key = re.fullmatch(r"(?:https?://\S+/)?([0-9]{1,16})(?:[.,]0+)?", gbif_key)
    if gbif_key and not key:
        raise InputError(f"The GBIF key '{gbif_key[:40]}' is not a whole number.")
    return Taxon(
        name._replace(authorship=clean_text(authorship) or name.authorship),
        clean_text(family) or None,
        _split_list(common_names),
        int(key[1]) if key else None,
        tuple(map(parse_name, _split_list(synonyms))),
    )


def _labelled(file: File, taxon: Taxon, row: Mapping[str, str], table: Table, line: int) -> Labelled:
    latitude, longitude = table.position(row["latitude"], row["longitude"], line) or (None, None)
    details = Details(
        filename=(row["imported_as"] or None) if table.has("imported_as") else file.name,
        specimen_id=row["specimen_id"] or None,
        side=_choice(row["side"], _SIDES, "side"),
        capture=_choice(row["capture"], _CAPTURES, "capture"),
        author=row["author"] or None,
        licence=row["licence"] or None,
        latitude=latitude,
        longitude=longitude,
    )
    use_exif = _choice(row["exif_position"], {True: ("use",), False: ("ignore",)}, "exif_position")
    return Labelled(file, taxon, details, exif_position=use_exif is not False)


def _choice(cell: str, choices: Mapping[T, Sequence[str]], column: str) -> T | None:
    word = cell.lower().removesuffix(" side").removesuffix(" surface")
    if word in ("", "unknown"):
        return None
    for value, words in choices.items():
        if word in words:
            return value
    expected = " or ".join(words[0] for words in choices.values())
    raise InputError(f"The {column} '{cell[:40]}' is not {expected}.")
