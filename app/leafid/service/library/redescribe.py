"""Computing missing descriptors from the originals, in leased batches that processes share and resume."""

import logging
import time
from collections.abc import Sequence
from functools import partial
from itertools import islice

from leafid.core.descriptors import VERSIONS
from leafid.core.errors import LeafidError, NotFoundError, WorkerFailedError
from leafid.core.progress import Progress, no_progress
from leafid.core.records import Derived
from leafid.core.types import Method
from leafid.service.library.describing import derived, describe_reference
from leafid.service.library.mirror import Mirror
from leafid.service.workers.batch import run_batch
from leafid.service.workers.pool import EMBEDDER, Pool
from leafid.store import descriptors, references
from leafid.vision.pipeline import Description

BATCH_PER_WORKER = 8
CANDIDATES = 2000
# A lease that runs out early only means that a batch is computed twice.
LEASE_SECONDS = 10
LEASE_POLL_SECONDS = 0.25
ATTEMPTS = 3

log = logging.getLogger(__name__)


def describe_all(mirror: Mirror, pool: Pool, progress: Progress = no_progress) -> None:
    """Return once no reference lacks its descriptors."""
    if not (left := mirror.contents.to_describe):
        return
    with progress(left, "reference") as advance:
        while left:
            if not describe_batch(mirror, pool):  # another process holds the rest
                time.sleep(LEASE_POLL_SECONDS)
                mirror.refresh()
            advance(left - mirror.contents.to_describe)
            left = mirror.contents.to_describe


def describe_batch(mirror: Mirror, pool: Pool) -> int:
    """Describe one batch, and say how large it was: 0 if nothing is missing, or others hold the rest."""
    undescribed = mirror.contents.undescribed
    for method in mirror.methods:
        wanted = list(islice(undescribed[method], CANDIDATES))
        if not wanted:
            continue
        most = BATCH_PER_WORKER * max(pool.workers, 1)
        leased = descriptors.lease(
            mirror.database, wanted, VERSIONS[method], most=most, seconds=LEASE_SECONDS
        )
        if leased:
            methods = [other for other in mirror.methods if not undescribed[other].isdisjoint(leased)]
            methods = methods or [method]
            results = _describe(mirror, pool, leased, methods)
            descriptors.save(mirror.database, results, [VERSIONS[method] for method in methods])
            mirror.refresh()
        return len(leased)  # the next method waits, since these batches may bring its descriptors too
    return 0


def _describe(
    mirror: Mirror, pool: Pool, reference_ids: list[int], methods: Sequence[Method]
) -> dict[int, Derived | str]:
    def job_for(reference_id: int) -> partial[Description]:
        with mirror.database.read() as connection:
            data = references.original(connection, reference_id)
        return partial(describe_reference, data, methods, embedder=EMBEDDER)

    outcomes: dict[int, Description | LeafidError] = {}
    for _ in range(ATTEMPTS):  # a worker's death may have nothing to do with the picture
        outcomes.update(run_batch(pool, reference_ids, job_for, ahead=pool.workers + 1, background=True))
        reference_ids = [one for one, found in outcomes.items() if isinstance(found, WorkerFailedError)]
    results: dict[int, Derived | str] = {}
    for reference_id, found in outcomes.items():
        if isinstance(found, Description):
            results[reference_id] = derived(found)
        elif not isinstance(found, NotFoundError):  # which means purged meanwhile
            log.warning("Reference %d is kept, but cannot be searched: %s", reference_id, found)
            results[reference_id] = str(found)
    return results
