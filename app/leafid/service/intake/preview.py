"""What an import would do, found without decoding a picture or writing anything."""

import shutil
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from leafid.core.errors import EmptyLibraryError
from leafid.core.progress import Advance
from leafid.core.settings import Settings
from leafid.service.intake.importer import start_report
from leafid.service.intake.listing import Listing
from leafid.service.intake.loading import unseen
from leafid.service.intake.report import ImportReport
from leafid.service.intake.updating import plan_update
from leafid.store import species
from leafid.store.adding import Outcome, Placement
from leafid.store.database import connect
from leafid.store.schema import open_database

BYTES_BESIDE_ORIGINAL = 35_000
"""Thumbnails, descriptors and rows of one reference."""


@dataclass(frozen=True)
class Preview:
    pictures: Counter[str]
    """By species, under the names that the library would show."""
    new_species: set[str]
    needed_bytes: int
    free_bytes: int | None
    """None on Postgres, whose disk cannot be seen from here."""


def preview(
    settings: Settings, listing: Listing, report: ImportReport, advance: Advance, *, update: bool = False
) -> Preview:
    """Fill the report as an import would in which every picture showed a leaf."""
    with ExitStack() as stack:
        database, known = None, []
        with suppress(EmptyLibraryError):
            database = stack.enter_context(open_database(settings, write=False))
            with database.read() as connection:
                known = species.list_species(connection)
        filing = start_report(report, listing, known, advance)
        pictures, moved = filing.pictures, set()
        if update and database:
            planned = plan_update(database, filing, known, report, advance)
            report.changes, pictures = planned.changes, planned.new_pictures
            moved = {
                filing.species[one.taxon.name.key].name.scientific for one in planned.references if one.taxon
            }
        filed: dict[str, str] = {}
        needed = 0
        for picture, data, sha256 in unseen(database, pictures, report, advance):
            name = filing.species_of(picture).name.scientific
            if sha256 in filed:
                outcome = Outcome.EXISTING if filed[sha256] == name else Outcome.CONFLICT
            else:
                outcome, filed[sha256] = Outcome.ADDED, name
                needed += len(data) + BYTES_BESIDE_ORIGINAL
            report.record(picture, Placement(outcome, 0, filed[sha256]))
            advance(1)
    stored = {one.name for one in known}
    new = {*report.added, *moved} - stored
    names = (filing.species_of(picture).name.scientific for picture in filing.pictures)
    counts = Counter(name for name in names if name in stored or name in new)
    return Preview(counts, new, needed, _free_bytes(settings))


def _free_bytes(settings: Settings) -> int | None:
    with connect(settings) as database:
        if not database.file:
            return None
        return shutil.disk_usage(next(folder for folder in database.file.parents if folder.exists())).free
