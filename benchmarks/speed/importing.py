"""The rate of `leafid import` against the pipeline's own, on an empty library and on a large one; and export.

    python -m benchmarks.speed.importing PATH [--pictures 600] [--references 50000]

PATH holds labelled pictures. The pipeline's own rate is that of the same number of warm workers describing
the same pictures from memory, without thumbnails. Both rates leave out the start of the workers. The large
library repeats one real reference under other hashes and 2,000 names. It is a temporary SQLite file, or
the database that --database-url names, which must be empty and is left full.
"""

import argparse
import hashlib
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from leafid.core.progress import no_progress
from leafid.core.records import Taxon
from leafid.core.settings import Settings, load_settings
from leafid.names.scientific import parse_name
from leafid.service.intake.exporter import export_library
from leafid.service.intake.importer import import_listing
from leafid.service.intake.listing import Listing
from leafid.service.intake.report import ImportReport
from leafid.service.intake.sources import open_labelled
from leafid.service.library.describing import describe_reference, new_reference
from leafid.service.workers.batch import run_batch
from leafid.service.workers.pool import EMBEDDER, open_pool
from leafid.store import adding
from leafid.store.schema import open_database
from leafid.vision.pipeline import describe

SPECIES = 2000
BATCH = 500


class Clock:
    """Pictures a second from the first one done, and this process's processor time for each."""

    def __init__(self):
        self.count, self.start = 0, None

    def advance(self, count):
        if self.start:
            self.count += count
        else:
            self.start = time.perf_counter(), time.process_time()

    def stop(self):
        wall, processor = time.perf_counter() - self.start[0], time.process_time() - self.start[1]
        return self.count / wall, 1000 * processor / self.count


def pipeline_rate(settings, pictures):
    files, clock = [picture.file.read() for picture in pictures], Clock()
    with open_pool(settings) as pool:
        job = partial(describe, methods=settings.methods, embedder=EMBEDDER)
        list(run_batch(pool, files, lambda data: partial(job, data), clock.advance, ahead=len(files)))
        return clock.stop()[0]


def rates(settings, pictures):
    """The pipeline runs before and after the import, which evens out a machine's drift."""
    before, clock = pipeline_rate(settings, pictures), Clock()
    import_listing(settings, Listing(pictures), ImportReport(), clock.advance)
    rate, own_ms = clock.stop()
    return rate, (before + pipeline_rate(settings, pictures)) / 2, own_ms


def compare(label, settings, pictures):
    rate, pipeline, own_ms = rates(settings, pictures)
    print(
        f"{label}: import {rate:.1f}/s, pipeline {pipeline:.1f}/s, ratio {rate / pipeline:.2f}; "
        f"reading, hashing and storing take {own_ms:.2f} ms a picture"
    )


def fill(settings: Settings, picture, count):
    data = picture.file.read()
    with open_pool(settings, jobs=1) as pool:
        description = pool.submit(describe_reference, data, settings.methods, embedder=EMBEDDER).result()
    model = new_reference(data, "", description, picture.taxon, picture.details)
    with open_database(settings, write=True) as database:
        for first in range(0, count, BATCH):
            batch = [
                replace(
                    model,
                    sha256=hashlib.sha256(str(number).encode()).hexdigest(),
                    taxon=Taxon(parse_name(f"Filler {number * SPECIES // count}")),
                )
                for number in range(first, min(count, first + BATCH))
            ]
            adding.add(database, batch)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path", type=Path)
    parser.add_argument("--pictures", type=int, default=600, help="for each of the two imports")
    parser.add_argument("--references", type=int, default=50_000)
    parser.add_argument("--database-url")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, open_labelled(args.path) as listing:
        settings = load_settings(data_dir=folder).model_copy(
            update={"database_url": Settings(database_url=args.database_url).database_url}
        )
        step = max(2, len(listing.pictures) // args.pictures)
        first, second = (listing.pictures[offset::step][: args.pictures] for offset in (0, 1))
        print(f"Method {settings.method}, {len(first)} pictures an import")
        compare("Empty library", settings, first)
        fill(settings, min(first, key=lambda picture: picture.file.size), args.references)
        compare(f"{args.references:,} references", settings, second)

        start, target = time.perf_counter(), Path(folder, "export.zip")
        count, _ = export_library(settings, target, replace=False, progress=no_progress)
        seconds = time.perf_counter() - start
        print(f"Export: {count / seconds:,.0f} pictures/s, {target.stat().st_size / 1e6 / seconds:.0f} MB/s")


if __name__ == "__main__":
    main()
