"""Reading occurrence records from a GBIF download or a plain table, and reducing them to cells."""

import re
import zipfile
from array import array
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

import numpy as np

from leafid.core.errors import InputError
from leafid.core.progress import Advance, no_advance
from leafid.core.settings import Settings
from leafid.core.types import Position
from leafid.names.scientific import parse_name
from leafid.search.location import Cells, cells_of
from leafid.service.intake.files import File, folder_files, open_zip, zip_files
from leafid.store import occurrences, species
from leafid.store.schema import open_database
from leafid.tables.reading import TABLE_SUFFIXES, open_table
from leafid.tables.table import Table, is_missing

ALIASES = {
    "species": ("scientificName", "species name", "taxon", "taxon name", "latin name", "name"),
    "latitude": ("decimalLatitude", "lat"),
    "longitude": ("decimalLongitude", "lon", "long", "lng"),
    "occurrenceStatus": (),
    "basisOfRecord": (),
}
COLUMNS = ("species", "scientificName", "genus", "latitude", "longitude", "occurrenceStatus", "basisOfRecord")
REQUIRED = ("species", "latitude", "longitude")
CHUNK_ROWS = 250_000
EXAMPLES = 5
MAX_DESCRIPTOR_BYTES = 2**20
UNREADABLE = "unreadable"
BELOW_SPECIES = re.compile(r" (?:subsp|var|f)\. ")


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
    with _opened(path) as table:
        for line, (name, full_name, genus, latitude, longitude, status, basis) in table.rows(*COLUMNS):
            advance(1)
            if status.lower() == "absent":
                records.skipped["recorded as absent"] += 1
            elif basis.lower().startswith("fossil"):
                records.skipped["fossil"] += 1
            elif is_missing(name):
                records.skipped["without a species"] += 1
            else:
                try:
                    position = table.position(latitude, longitude, line)
                    if position is None:
                        records.skipped["without a position"] += 1
                        continue
                    # Some tables keep the epithet alone under "species".
                    cells.add(f"{genus} {name}" if name.isalpha() and name.islower() else name, position)
                    # GBIF puts the accepted species there; the library may know the synonym or the variety.
                    if not is_missing(full_name):
                        cells.add(full_name, position)
                    records.used += 1
                except InputError as error:
                    records.skipped[UNREADABLE] += 1
                    if len(records.faults) < EXAMPLES:
                        records.faults.append(str(error))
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
        self._numbers_by_text: dict[str, list[int]] = {}
        self._numbers_by_key: dict[str, int] = {}
        self._pairs = np.empty(0, np.int64)
        self._waiting = array("d")

    def add(self, name: str, position: Position) -> None:
        numbers = self._numbers_by_text.get(name)
        if numbers is None:
            key, known = parse_name(name).key, self._numbers_by_key
            keys = {key, BELOW_SPECIES.split(key)[0]}  # where a variety grows, its species does
            numbers = self._numbers_by_text[name] = [known.setdefault(key, len(known)) for key in keys]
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


@contextmanager
def _opened(path: Path) -> Iterator[Table]:
    with ExitStack() as stack:
        file = None
        if path.is_dir():
            file = _records_file(list(folder_files(path, [])), path)
        elif path.is_file() and (path.suffix.lower() == ".zip" or zipfile.is_zipfile(path)):
            archive = stack.enter_context(open_zip(path))
            if "xl/workbook.xml" not in archive.namelist():
                file = _records_file(list(zip_files(archive, [])), path)
        source = stack.enter_context(file.open()) if file else path
        name = file.name if file else path.name
        yield stack.enter_context(open_table(source, name=name, aliases=ALIASES, required=REQUIRED))


def _records_file(files: list[File], path: Path) -> File:
    """The core of a Darwin Core archive, or else the only table."""
    by_name = {PurePosixPath(file.name).name.lower(): file for file in files}
    core = _core_name(by_name["meta.xml"]) if "meta.xml" in by_name else ""
    if found := by_name.get("occurrence.txt") or by_name.get(core):
        return found
    tables = [file for file in files if file.suffix in TABLE_SUFFIXES]
    if len(tables) != 1:
        listed = ", ".join(file.name for file in tables[:EXAMPLES]) or "none"
        raise InputError(
            f"{path.name} should hold an occurrence.txt or exactly one table; it has {listed}. "
            "Give the file with the records."
        )
    return tables[0]


def _core_name(descriptor: File) -> str:
    if descriptor.size > MAX_DESCRIPTOR_BYTES:
        raise InputError(f"{descriptor.name} is too large to be the description of an archive.")
    try:
        location = ElementTree.fromstring(descriptor.read()).findtext("{*}core/{*}files/{*}location", "")
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{descriptor.name} is not readable XML ({error}).") from None
    return PurePosixPath(location.strip()).name.lower()
