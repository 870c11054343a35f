"""Listing the pictures that a table or a Darwin Core Archive gives a species and other details."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from leafid.core.errors import InputError
from leafid.core.records import Details, Garden, Taxon
from leafid.service.intake import columns
from leafid.service.intake.archives import Archive
from leafid.service.intake.columns import COLUMNS, MEDIA_COLUMNS, TAXON_COLUMNS, Cells
from leafid.service.intake.files import File, Rejection
from leafid.service.intake.finder import Finder, Wanted
from leafid.service.intake.listing import Labelled, Listing
from leafid.tables.darwin_core import RECORD_ID
from leafid.tables.reading import open_table
from leafid.tables.table import Table, column_key, is_missing

MANIFEST_STEM = "manifest"
SPECIES_LIST = "species-without-pictures.csv"
GARDEN_TABLE = "garden-name.csv"
LISTED_COLUMNS = 12


class _Content(NamedTuple):
    taxon: Taxon
    details: Details
    exif_position: bool
    cutout_sha256: str


class _Rows:
    """All rows are read before any gets its pictures, since two may reach for the same file."""

    def __init__(self, listing: Listing) -> None:
        self._listing = listing
        self._wanted: list[Wanted] = []
        self._contents: list[_Content | str] = []
        """What each row says, or what is wrong with it. A bad row still keeps its files from the others."""
        self._taxon_of = cache(columns.taxon_of)

    def add(self, table: Table, line: int, cells: Cells, where: str) -> None:
        label = ""
        try:
            label = columns.label_of(cells)
            if table.has("genus") and not cells["genus"] and label.isalpha() and label.islower():
                raise InputError(f"The epithet '{label[:40]}' has no genus.")
            taxon = self._taxon_of(label, *(cells[column] for column in list(TAXON_COLUMNS)[1:]))
            details = columns.details_of(cells, table.position(cells["latitude"], cells["longitude"], line))
            self._contents.append(
                _Content(taxon, details, columns.uses_exif_position(cells), cells["cutout_sha256"])
            )
        except InputError as error:
            self._contents.append(str(error).removeprefix(f"{where}: "))
        self._wanted.append(Wanted(where, cells["file"], label, cells["specimen_id"]))

    def list_pictures(self, finder: Finder, *, by_name: bool) -> None:
        listing = self._listing
        found = finder.by_name(self._wanted) if by_name else finder.by_specimen(self._wanted)
        for wanted, content, (files, faults) in zip(self._wanted, self._contents, found, strict=True):
            if isinstance(content, str):
                listing.problems.append(Rejection(wanted.where, content))
                continue
            listing.problems += [Rejection(wanted.where, fault) for fault in faults]
            for file in files:
                details = (
                    content.details if listing.exported else replace(content.details, filename=file.name)
                )
                listing.pictures.append(
                    Labelled(file, content.taxon, details, content.exif_position, content.cutout_sha256)
                )
        if unlisted := finder.unlisted(found):
            listing.notes.append(
                f"Pictures that no row names are left out: {len(unlisted)}, such as {unlisted[0]}"
            )


def read_manifest(manifest: File, files: Sequence[File], listing: Listing) -> None:
    """Add the manifest's rows to the listing. A bad row becomes a problem; a bad table raises InputError."""
    rows = _Rows(listing)
    with manifest.open() as stream, open_table(stream, name=manifest.name, aliases=COLUMNS) as table:
        _check_columns(table)
        _note_unused(table, listing)
        listing.exported = table.has("imported_as")
        for line, cells in _cells(table, list(COLUMNS)):
            rows.add(table, line, cells, f"{table.name}, line {line}")
    rows.list_pictures(Finder(manifest, files), by_name=table.has("file"))


def read_archive(archive: Archive, files: Sequence[File], listing: Listing) -> None:
    """A record's pictures are its rows in the multimedia extension, or else those that it names itself."""
    media = _media_by_record(archive)
    listing.notes.append(
        f"Species and other details come from the archive that {archive.descriptor.name} describes."
    )
    rows, by_name, without_pictures = _Rows(listing), bool(media), 0
    for table in archive.tables(archive.core, COLUMNS):
        _check_columns(table, needs_pictures=not media)
        _note_unused(table, listing)
        by_name |= table.has("file")
        for line, cells in _cells(table, [*COLUMNS, RECORD_ID]):
            if cells[RECORD_ID] in media:
                for where, own in media.pop(cells[RECORD_ID]):
                    rows.add(table, line, {**cells, **own}, where)
            elif cells["file"] or not by_name:
                rows.add(table, line, cells, f"{table.name}, line {line}")
            else:
                without_pictures += 1
    if without_pictures:
        listing.notes.append(f"Records without a picture: {without_pictures}")
    for where, own in (row for orphans in media.values() for row in orphans):
        listing.problems.append(Rejection(where, f"No record has the id '{own[RECORD_ID][:80]}'."))
    rows.list_pictures(Finder(archive.descriptor, files), by_name=by_name)


def is_manifest(file: File) -> bool:
    try:
        with file.open() as stream, open_table(stream, aliases=COLUMNS) as table:
            _check_columns(table)
    except InputError:
        return False
    return True


def read_species_list(file: File, listing: Listing) -> None:
    with (
        file.open() as stream,
        open_table(stream, name=file.name, aliases=TAXON_COLUMNS, required=["scientific_name"]) as table,
    ):
        listing.bare_taxa += [columns.taxon_of(*cells) for _, cells in table.rows(*TAXON_COLUMNS)]


def read_garden(file: File, listing: Listing) -> None:
    names = {"name": (), "tagline": ()}
    with file.open() as stream, open_table(stream, name=file.name, aliases=names, required=["name"]) as table:
        listing.garden = next((Garden(*cells) for _, cells in table.rows(*names)), None)


def _media_by_record(archive: Archive) -> dict[str, list[tuple[str, Cells]]]:
    media = defaultdict(list)
    for part in archive.media:
        for table in archive.tables(part, COLUMNS):
            table.require([RECORD_ID, "file"])
            for line, cells in _cells(table, [*MEDIA_COLUMNS, RECORD_ID]):
                media[cells[RECORD_ID]].append((f"{table.name}, line {line}", cells))
    return dict(media)


def _cells(table: Table, names: Sequence[str]) -> Iterator[tuple[int, Cells]]:
    typed = table.has("imported_as")  # in our own export, `NA` is what somebody typed
    ignored = dict.fromkeys(_ignored(table), "")
    for line, cells in table.rows(*names):
        values = cells if typed else ("" if is_missing(cell) else cell for cell in cells)
        yield line, dict(zip(names, values, strict=True)) | ignored


def _ignored(table: Table) -> list[str]:
    """A column `label` may hold what the sheet's label says, which must not become a public name."""
    names_species = table.has("scientific_name") or (table.has("genus") and table.has("specificEpithet"))
    return ["label"] if names_species else []


def _check_columns(table: Table, *, needs_pictures: bool = True) -> None:
    if not any(map(table.has, ("scientific_name", "genus", "label"))):
        raise table.lacks("'species' or 'scientificName'")
    if needs_pictures and not (table.has("file") or table.has("specimen_id")):
        raise table.lacks("'file' or 'associatedMedia'")


def _note_unused(table: Table, listing: Listing) -> None:
    used = {table.index(column) for column in (*COLUMNS, RECORD_ID) if column not in _ignored(table)}
    if unused := [name for index, name in enumerate(table.header) if name and index not in used]:
        more = " …" * (len(unused) > LISTED_COLUMNS)
        listing.notes.append(f"Columns not used: {', '.join(unused[:LISTED_COLUMNS])}{more}")
    for column in ("description", "link"):
        if column in map(column_key, unused):
            listing.notes.append(
                f"To show '{column}' on the species' public page, call it 'species_{column}'."
            )
