"""`leafid import-occurrences`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from leafid.cli.progress import progress_bar

LISTED = 10


def import_occurrences(
    path: Annotated[
        Path,
        Argument(metavar="PATH", help="A GBIF download, or a table with species, latitude and longitude"),
    ],
    replace: Annotated[bool, Option("--replace", help="Forget the records of earlier imports")] = False,
) -> None:
    """Load where species grow, so that a photo's position counts.

    A download may be simple or a Darwin Core archive, zipped or not. Only the records' cells, 25 km wide or
    more, are kept. Positions are WGS 84. Records are filed by name, so they may come before their species,
    and those of a variety or subspecies count for its species too. If unreadable rows outnumber the usable
    ones, nothing is imported.
    """
    from leafid.core.settings import load_settings
    from leafid.service.intake.occurrences import read_records, store_records

    settings = load_settings()
    with progress_bar(None, "row") as advance:
        records = read_records(path, advance)
    coverage = store_records(settings, records, replace=replace)

    cells = sum(map(len, records.cells.values()))
    print(f"Records used: {records.used:,}. Names: {len(records.cells):,}. Cells, over all names: {cells:,}.")
    for reason, count in records.skipped.most_common():
        print(f"Left out, {reason}: {count:,}.")
    for fault in records.faults:
        print(f"  {fault}", file=sys.stderr)
    missing = coverage.without_records
    known = len(coverage.with_records) + len(missing)
    if not known:
        print("The library has no species yet. The records will count as species are added.")
        return
    print(f"Species of the library with records: {len(coverage.with_records):,} of {known:,}.")
    if missing:
        more = f" and {len(missing) - LISTED:,} more" if len(missing) > LISTED else ""
        print(f"Without records, and so unaffected by a position: {', '.join(missing[:LISTED])}{more}.")
