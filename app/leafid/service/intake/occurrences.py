"""Reading occurrence records from a GBIF download or a plain table, and reducing them to cells."""

import zipfile
from array import array
from collections import Counter
from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from leafid.core.errors import InputError
from leafid.core.progress import Advance, no_advance
from leafid.core.settings import Settings
from leafid.core.types import Position
from leafid.names.scientific import occurrence_keys, parse_name
from leafid.search.location import Cells, cells_of
from leafid.service.intake.archives import find_archive
from leafid.service.intake.files import File, folder_files, open_zip, zip_files
from leafid.service.intake.labels import with_genus
from leafid.store import occurrences, species
from leafid.store.schema import open_database
from leafid.tables.reading import TABLE_SUFFIXES, open_table
from leafid.tables.table import Table, is_missing

ALIASES = {
    "species": ("scientificName", "species name", "taxon", "taxon name", "latin name", "name"),
    "latitude": ("decimalLatitude", "lat"),
    "longitude": ("decimalLongitude", "lon", "long", "lng"),
    "uncertainty_m": ("coordinateUncertaintyInMeters", "public positional accuracy", "positional accuracy"),
    "occurrenceStatus": (),
    "basisOfRecord": (),
}
REQUIRED = ("species", "latitude", "longitude")
CHUNK_ROWS = 250_000
EXAMPLES = 5
MAX_UNCERTAINTY_KM = 100
"""A record raises its species within about 150 km. One that iNaturalist obscures is uncertain by 30 km."""
UNREADABLE = "unreadable"
_CULTIVATED = frozenset({"true", "yes", "1", "cultivated", "captive", "managed"})


class _Row(NamedTuple):
    """The fields are the names of the columns."""

    species: str
    scientific_name: str
    genus: str
    latitude: str
    longitude: str
    uncertainty_m: str
    occurrence_status: str
    basis_of_record: str
    captive_cultivated: str
    establishment_means: str
    degree_of_establishment: str


@dataclass
class Records:
    """What a file says, once it is reduced to cells."""

    cells: dict[str, Cells] = field(default_factory=dict)
    """By the key of a name."""
    used: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    """Rows by the reason for leaving them out."""
    faults: list[str] = field(default_factory=list)
    """What is wrong with the first unreadable rows."""


@dataclass(frozen=True)
class Coverage:
    """The names of the library's species."""

    with_records: list[str]
    without_records: list[str]


def read_records(path: Path, advance: Advance = no_advance) -> Records:
    """Memory grows with the number of occupied cells, not with the number of rows."""
    records, cells = Records(), _CellSets()
    with closing(_tables(path)) as tables:
        for table in tables:
            table.require(REQUIRED)
            for line, values in table.rows(*_Row._fields):
                advance(1)
                try:
                    reason = _add(_Row(*values), table, line, cells)
                except InputError as error:
                    reason = UNREADABLE
                    if len(records.faults) < EXAMPLES:
                        records.faults.append(str(error))
                if reason:
                    records.skipped[reason] += 1
                else:
                    records.used += 1
    _check(records, path)
    records.cells = cells.by_key()
    return records


def store_records(settings: Settings, records: Records, *, replace: bool = False) -> Coverage:
    with open_database(settings, write=True) as database:
        occurrences.add(database, records.cells, replace=replace)
        with database.read() as connection:
            recorded = {species_id for species_id, _, _ in occurrences.stamp(connection)}
            known = sorted(species.list_species(connection), key=lambda entry: entry.key)
    return Coverage(
        with_records=[entry.name for entry in known if entry.id in recorded],
        without_records=[entry.name for entry in known if entry.id not in recorded],
    )


def _add(row: _Row, table: Table, line: int, cells: "_CellSets") -> str | None:
    """Count the record for its species, or return the reason for leaving it out."""
    if row.occurrence_status.lower() == "absent":
        return "recorded as absent"
    basis = row.basis_of_record.lower()
    if basis.startswith("fossil"):
        return "fossil"
    established = (row.captive_cultivated, row.establishment_means, row.degree_of_establishment)
    if basis.startswith("living") or not _CULTIVATED.isdisjoint(map(str.lower, established)):
        return "cultivated"
    if is_missing(row.species):
        return "without a species"
    position = table.position(row.latitude, row.longitude, line)
    if position is None:
        return "without a position"
    if row.uncertainty_m:
        table.learn_decimal_mark((row.latitude, row.longitude))
        if (table.number(row.uncertainty_m, line, "uncertainty") or 0) > MAX_UNCERTAINTY_KM * 1000:
            return f"uncertain by more than {MAX_UNCERTAINTY_KM} km"
    cells.add("" if is_missing(row.genus) else row.genus, row.species, position)
    # GBIF puts the accepted species there; the library may know the synonym or the variety.
    if not is_missing(row.scientific_name) and row.scientific_name != row.species:
        cells.add("", row.scientific_name, position)
    return None


def _check(records: Records, path: Path) -> None:
    if records.skipped[UNREADABLE] > records.used:
        raise InputError(
            f"Most rows are unreadable, so nothing was imported. {records.faults[0]} "
            "Positions must be degrees, and latitude and longitude not swapped."
        )
    if not records.used:
        reasons = "".join(f"; {count} {reason}" for reason, count in records.skipped.items())
        raise InputError(f"{path.name} has no row with a species and a position{reasons}.")


class _CellSets:
    """Collects (name, cell) pairs, each once, as 64-bit numbers."""

    def __init__(self) -> None:
        self._numbers_by_text: dict[tuple[str, str], list[int]] = {}
        self._numbers_by_key: dict[str, int] = {}
        self._pairs = np.empty(0, np.int64)
        self._waiting = array("d")

    def add(self, genus: str, species: str, position: Position) -> None:
        numbers = self._numbers_by_text.get((genus, species))
        if numbers is None:
            keys, known = occurrence_keys(parse_name(with_genus(genus, species))), self._numbers_by_key
            numbers = [known.setdefault(key, len(known)) for key in keys]
            self._numbers_by_text[genus, species] = numbers
        for number in numbers:
            self._waiting.extend((number, *position))
        if len(self._waiting) >= 3 * CHUNK_ROWS:
            self._reduce()

    def _reduce(self) -> None:
        numbers, latitudes, longitudes = np.array(self._waiting).reshape(-1, 3).T
        pairs = np.concatenate(
            [self._pairs, numbers.astype(np.int64) << 32 | cells_of(latitudes, longitudes)]
        )
        pairs.sort(kind="stable")  # quick on the part that is sorted already
        self._pairs = pairs[np.diff(pairs, prepend=-1) != 0]
        self._waiting = array("d")

    def by_key(self) -> dict[str, Cells]:
        self._reduce()
        starts = np.flatnonzero(np.diff(self._pairs >> 32)) + 1
        return dict(zip(self._numbers_by_key, np.split(self._pairs.astype(np.int32), starts), strict=True))


def _tables(path: Path) -> Generator[Table, None, None]:
    """The core of a Darwin Core archive, or else the only table. Each can be read until the next comes."""
    with ExitStack() as stack:
        files = None
        if path.is_dir():
            files = list(folder_files(path, []))
        elif path.is_file() and (path.suffix.lower() == ".zip" or zipfile.is_zipfile(path)):
            zipped = stack.enter_context(open_zip(path))
            if "xl/workbook.xml" not in zipped.namelist():
                files = list(zip_files(zipped, []))
        if files and (archive := find_archive(files)):
            yield from archive.tables(archive.core, ALIASES)
            return
        file = None if files is None else _records_file(files, path)
        source = stack.enter_context(file.open()) if file else path
        name = file.name if file else path.name
        yield stack.enter_context(open_table(source, name=name, aliases=ALIASES, required=REQUIRED))


def _records_file(files: list[File], path: Path) -> File:
    tables = [file for file in files if file.suffix in TABLE_SUFFIXES]
    tables = [file for file in tables if file.name.lower() == file.beside("occurrence.txt").lower()] or tables
    if len(tables) != 1:
        listed = ", ".join(file.name for file in tables[:EXAMPLES]) or "none"
        raise InputError(
            f"{path.name} should hold an occurrence.txt or exactly one table; it has {listed}. "
            "Give the file with the records."
        )
    return tables[0]
