"""Computing missing descriptors from the originals, in leased batches that processes share and resume."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from itertools import islice

from leafid.core.descriptors import VERSIONS
from leafid.core.errors import LeafidError, NotFoundError, WorkerFailedError
from leafid.core.records import Derived
from leafid.core.types import Method
from leafid.service.library.describing import derived, describe_original
from leafid.service.library.mirror import Mirror
from leafid.service.workers.pool import EMBEDDER, Pool
from leafid.service.workers.worker import Call
from leafid.store import descriptors, references
from leafid.vision.pipeline import Description

BATCH_PER_WORKER = 8
CANDIDATES = 2000
# A lease that runs out early only means that a batch is computed twice.
LEASE_SECONDS = 10
ATTEMPTS = 3

log = logging.getLogger(__name__)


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
    def jobs(chosen: list[int]) -> Iterator[tuple[int, Future[Description]]]:
        for reference_id in chosen:
            try:
                with mirror.database.read() as connection:
                    data = references.original(connection, reference_id)
            except NotFoundError:  # purged meanwhile
                continue
            call = Call(describe_original, (data, methods), {"embedder": EMBEDDER})
            yield reference_id, pool.schedule(call, background=True)

    outcomes: dict[int, Description | LeafidError] = {}
    for _ in range(ATTEMPTS):  # a worker's death may have nothing to do with the picture
        outcomes.update(pool.stream(jobs(reference_ids), ahead=pool.workers + 1))
        reference_ids = [one for one, found in outcomes.items() if isinstance(found, WorkerFailedError)]
    for reference_id, found in outcomes.items():
        if isinstance(found, LeafidError):
            log.warning("Reference %d is kept, but cannot be searched: %s", reference_id, found)
    return {
        one: str(found) if isinstance(found, LeafidError) else derived(found)
        for one, found in outcomes.items()
    }
