"""`leafid import-occurrences`."""

import argparse
import sys
from functools import partial
from pathlib import Path

LISTED = 10


def add_parser(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "import-occurrences",
        help="load where species grow, so that a photo's position counts",
        description="Load occurrence records. Only their cells, 25 km wide or more, are kept.",
    )
    parser.add_argument(
        "path",
        type=Path,
        metavar="PATH",
        help="a GBIF download (simple or Darwin Core archive, zipped or not), "
        "or a table with species, latitude and longitude",
    )
    parser.add_argument("--replace", action="store_true", help="forget the records of earlier imports")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from leafid.core.settings import load_settings
    from leafid.service.intake.occurrences import read_records, store_records

    settings = load_settings()
    progress = partial(tqdm, unit=" rows", unit_scale=True, leave=False, disable=None)
    records = read_records(args.path, progress=progress)
    coverage = store_records(settings, records, replace=args.replace)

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
        return 0
    print(f"Species of the library with records: {len(coverage.with_records):,} of {known:,}.")
    if missing:
        more = f" and {len(missing) - LISTED:,} more" if len(missing) > LISTED else ""
        print(f"Without records, and so unaffected by a position: {', '.join(missing[:LISTED])}{more}.")
    return 0
