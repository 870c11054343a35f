"""The rate of an import against the pipeline's own, and a large library to import onto.

The pipeline's own rate is that of as many warm workers describing the same pictures from memory, without
thumbnails. Both rates leave out the start of the workers.
"""

import hashlib
import time
from dataclasses import replace
from functools import partial

from leafid.core.records import Taxon
from leafid.core.settings import Settings
from leafid.names.scientific import parse_name
from leafid.service.intake.importer import import_listing
from leafid.service.intake.listing import Listing
from leafid.service.intake.report import ImportReport
from leafid.service.library.describing import describe_reference, new_reference
from leafid.service.workers.batch import run_batch
from leafid.service.workers.pool import EMBEDDER, open_pool
from leafid.store import adding
from leafid.store.schema import open_database
from leafid.vision.pipeline import describe

SPECIES = 2000
BATCH = 500


class Clock:
    """Pictures a second from the first one done."""

    def __init__(self):
        self.count, self.start = 0, None

    def advance(self, count):
        if self.start:
            self.count += count
        else:
            self.start = time.perf_counter()

    def stop(self):
        return self.count / (time.perf_counter() - self.start)


def pipeline_rate(settings, pictures):
    files, clock = [picture.file.read() for picture in pictures], Clock()
    with open_pool(settings) as pool:
        job = partial(describe, methods=settings.methods, embedder=EMBEDDER)
        list(run_batch(pool, files, lambda data: partial(job, data), clock.advance, ahead=len(files)))
        return clock.stop()


def rates(settings, pictures):
    """The pipeline runs before and after the import, which evens out a machine's drift."""
    before, clock = pipeline_rate(settings, pictures), Clock()
    import_listing(settings, Listing(pictures), ImportReport(), clock.advance)
    return clock.stop(), (before + pipeline_rate(settings, pictures)) / 2


def fill(settings: Settings, picture, count):
    """Repeats one real reference under other hashes and names."""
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
