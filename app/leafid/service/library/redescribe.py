"""Making missing descriptors and outdated cut-outs from the originals, in shared, leased batches."""

import logging
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import islice

from leafid.core.descriptors import VERSIONS
from leafid.core.errors import LeafidError, NoLeafError, NotFoundError, OutOfMemoryError, WorkerFailedError
from leafid.core.progress import Progress, no_progress
from leafid.core.records import Derived
from leafid.core.types import Method
from leafid.service.library.describing import derived, describe_reference
from leafid.service.library.mirror import Mirror
from leafid.service.workers.batch import run_batch
from leafid.service.workers.pool import EMBEDDER, Pool
from leafid.store import descriptors, references
from leafid.store.descriptors import PUBLIC_PICTURE, Failure
from leafid.vision.pipeline import Description

BATCH_PER_WORKER = 8
CANDIDATES = 2000
"""The waiting references among which a batch is leased."""
# A lease that runs out early only means that a batch is computed twice.
LEASE_SECONDS = 10
LEASE_POLL_SECONDS = 0.25
ATTEMPTS = 3
RETRY_SECONDS = (5, 3600)
"""After a failure that may pass: the first wait, and each later one."""
PASSING = (WorkerFailedError, OutOfMemoryError)

log = logging.getLogger(__name__)


def describe_all(
    mirror: Mirror, pool: Pool, progress: Progress = no_progress, *, for_foliage: bool = False
) -> None:
    """Return once every reference can be found; with `for_foliage`, by photos of foliage as well."""

    def missing() -> int:
        return mirror.contents.to_describe + (mirror.contents.to_upgrade if for_foliage else 0)

    if not (left := missing()):
        return
    with progress(left, "reference") as advance:
        while left:
            if not describe_batch(mirror, pool):  # another process holds the rest
                time.sleep(LEASE_POLL_SECONDS)
                mirror.refresh()
            advance(left - missing())
            left = missing()


def describe_batch(mirror: Mirror, pool: Pool) -> int:
    """Describe one batch, and say how large it was: 0 if nothing is missing, or others hold the rest."""
    contents = mirror.contents
    for waiting in (contents.undescribed, contents.interim, contents.to_retry):
        for method in mirror.methods:
            if not waiting[method]:
                continue
            if leased := _lease(mirror, pool, waiting[method], VERSIONS[method]):
                _describe_and_save(mirror, pool, leased, method)
            if leased or waiting is not contents.to_retry:
                return len(leased)  # the next method waits, since these batches may bring its descriptors too
    # Last, since describing brings a new cut-out too.
    if leased := _lease(mirror, pool, contents.outdated_pictures, PUBLIC_PICTURE):
        outcomes = _describe(mirror, pool, leased, mirror.methods[:1])
        descriptors.save_pictures(mirror.database, _results(outcomes, tried_before=()))
        mirror.refresh()
    return len(leased)


def _lease(mirror: Mirror, pool: Pool, waiting: Iterable[int], version: str) -> list[int]:
    if not (wanted := list(islice(waiting, CANDIDATES))):
        return []
    most = BATCH_PER_WORKER * max(pool.workers, 1)
    return descriptors.lease(mirror.database, wanted, version, most=most, seconds=LEASE_SECONDS)


def _describe_and_save(mirror: Mirror, pool: Pool, reference_ids: list[int], method: Method) -> None:
    contents = mirror.contents

    def is_lacking(other: Method) -> bool:
        return any(
            waiting[other] & set(reference_ids) for waiting in (contents.undescribed, contents.interim)
        )

    methods = [each for each in mirror.methods if each is method or is_lacking(each)]
    outcomes = _describe(mirror, pool, reference_ids, methods)
    if Method.COMBINED in mirror.methods and Method.COMBINED not in methods:  # the model may find the leaf
        lost = [one for one, found in outcomes.items() if isinstance(found, NoLeafError)]
        outcomes |= _describe(mirror, pool, lost, mirror.methods)
    results = _results(outcomes, tried_before=contents.to_retry[method])
    # Without the model the outline on the frame would be worse than the one that is there.
    with_model = Method.COMBINED in methods
    descriptors.save(mirror.database, results, [VERSIONS[each] for each in methods], pictures=with_model)
    mirror.refresh()


def _results(
    outcomes: Mapping[int, Description | LeafidError], *, tried_before: Collection[int]
) -> dict[int, Derived | Failure]:
    results: dict[int, Derived | Failure] = {}
    for reference_id, found in outcomes.items():
        if isinstance(found, Description):
            results[reference_id] = derived(found)
        elif not isinstance(found, NotFoundError):  # which means purged meanwhile
            log.warning("Reference %d is kept, but could not be described: %s", reference_id, found)
            retry_at = time.time() + RETRY_SECONDS[reference_id in tried_before]
            results[reference_id] = Failure(str(found), retry_at if isinstance(found, PASSING) else None)
    return results


def _describe(
    mirror: Mirror, pool: Pool, reference_ids: list[int], methods: Sequence[Method]
) -> dict[int, Description | LeafidError]:
    def job_for(reference_id: int) -> partial[Description]:
        with mirror.database.read() as connection:
            data = references.original(connection, reference_id)
        return partial(describe_reference, data, methods, embedder=EMBEDDER)

    outcomes: dict[int, Description | LeafidError] = {}
    for _ in range(ATTEMPTS):  # a worker's death may have nothing to do with the picture
        outcomes.update(run_batch(pool, reference_ids, job_for, ahead=pool.workers + 1, background=True))
        reference_ids = [one for one, found in outcomes.items() if isinstance(found, PASSING)]
    return outcomes
