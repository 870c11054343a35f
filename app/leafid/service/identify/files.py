"""Identifying files without a server."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path

from tqdm import tqdm

from leafid.core.errors import InputError, LeafidError
from leafid.core.settings import Settings
from leafid.service.access import Links
from leafid.service.identify.answers import Answer
from leafid.service.identify.photos import Query, answer, submit, usable_method
from leafid.service.library.mirror import Mirror
from leafid.service.library.redescribe import describe_batch
from leafid.service.workers.pool import Pool, open_pool
from leafid.store.schema import open_database
from leafid.vision.pipeline import Description

LEASE_POLL_SECONDS = 0.25


def identify_files(
    settings: Settings, paths: Sequence[Path], query: Query
) -> Iterator[tuple[Path, Answer | LeafidError]]:
    """Each file on its own, in order, with the settings' method."""
    with open_database(settings, write=False) as database:
        mirror = Mirror(database, [settings.method])
        mirror.refresh()
        if not mirror.contents.to_describe:
            usable_method(mirror.contents, query)  # an empty library is no reason to fetch the model
        with open_pool(settings, jobs=len(paths) + mirror.contents.to_describe) as pool:
            _complete(mirror, pool)
            jobs = ((path, _submit(pool, path, settings, query)) for path in paths)
            for path, outcome in pool.stream(jobs):
                if isinstance(outcome, LeafidError):
                    yield path, outcome
                    continue
                started = time.monotonic() - sum(outcome.timing_ms.values()) / 1000
                links = Links((settings.public_url or "").rstrip("/"))
                yield path, answer(mirror.contents, [outcome], query, links, started=started, waited=0)


def _submit(pool: Pool, path: Path, settings: Settings, query: Query) -> Future[Description]:
    try:
        data = path.read_bytes()
    except OSError as error:
        failed: Future[Description] = Future()
        failed.set_exception(InputError(f"It cannot be read: {error.strerror}."))
        return failed
    return submit(pool, data, settings.method, query, query.crops[0] if query.crops else None)


def _complete(mirror: Mirror, pool: Pool) -> None:
    total = mirror.contents.to_describe
    with tqdm(total=total, desc="Describing the library anew", disable=None if total else True) as progress:
        while left := mirror.contents.to_describe:
            progress.update(total - left - progress.n)
            if not describe_batch(mirror, pool):  # another process holds the rest
                time.sleep(LEASE_POLL_SECONDS)
                mirror.refresh()
