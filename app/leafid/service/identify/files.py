"""Identifying files without a server."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from leafid.core.errors import LeafidError
from leafid.core.progress import Progress
from leafid.core.settings import Settings
from leafid.core.types import View
from leafid.service.access import public_links
from leafid.service.identify.answers import Answer
from leafid.service.identify.photos import Query, answer, describing_job, usable_method
from leafid.service.intake.files import read_file
from leafid.service.library.mirror import Mirror
from leafid.service.library.redescribe import describe_all
from leafid.service.workers.batch import run_batch
from leafid.service.workers.pool import open_pool
from leafid.store.schema import open_database
from leafid.vision.pipeline import Description


def identify_files(
    settings: Settings, paths: Sequence[Path], query: Query, progress: Progress
) -> Iterator[tuple[Path, Answer | LeafidError]]:
    """Each file on its own, in order, with the settings' method. `progress` is that of an upgrade."""
    links = public_links(settings)
    crop = query.crops[0] if query.crops else None

    with open_database(settings, write=False) as database:
        mirror = Mirror(database, [settings.method])
        mirror.refresh()

        def job_for(path: Path) -> partial[Description]:
            return describing_job(mirror.contents, read_file(path), query, crop)

        if not mirror.contents.to_describe:
            usable_method(mirror.contents, query)  # an empty library is no reason to fetch the model
        with open_pool(settings, jobs=len(paths) + mirror.contents.to_describe) as pool:
            describe_all(mirror, pool, progress)
            for path, outcome in run_batch(pool, paths, job_for):
                if isinstance(outcome, LeafidError):
                    yield path, outcome
                    continue
                if outcome.view is View.FOLIAGE:
                    describe_all(mirror, pool, progress, for_foliage=True)
                started = time.monotonic() - sum(outcome.timing_ms.values()) / 1000
                yield path, answer(mirror.contents, [outcome], query, links, started=started, waited=0)
