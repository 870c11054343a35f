"""The one loop that runs many jobs on a pool."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from functools import partial
from itertools import islice
from typing import TypeVar

from leafid.core.errors import InputError, LeafidError, NotFoundError, NotReadyError, SetupError
from leafid.core.progress import Advance, no_advance
from leafid.service.workers.pool import Pool

AHEAD_PER_WORKER = 4

T = TypeVar("T")
Item = TypeVar("Item")
log = logging.getLogger(__name__)


def run_batch(
    pool: Pool,
    items: Iterable[Item],
    job_for: Callable[[Item], partial[T]],
    advance: Advance = no_advance,
    *,
    ahead: int | None = None,
    background: bool = False,
) -> Iterator[tuple[Item, T | LeafidError]]:
    """Each item with its job's result, lazily and in order. What goes wrong with one item is its result.

    `job_for` runs in this process, at most `ahead` items early, and may read the item's file.
    """

    def start(item: Item) -> tuple[Item, Future[T]]:
        try:
            return item, pool.schedule(job_for(item), background=background)
        except (InputError, NotFoundError) as error:
            failed: Future[T] = Future()
            failed.set_exception(error)
            return item, failed

    started = map(start, items)
    window = deque(islice(started, ahead or max(1, AHEAD_PER_WORKER * pool.workers)))
    try:
        while window:
            item, future = window.popleft()
            outcome = _outcome(future)
            advance(1)
            yield item, outcome
            window.extend(islice(started, 1))
    finally:
        for _, future in window:
            future.cancel()


def _outcome(future: Future[T]) -> T | LeafidError:
    try:
        return future.result()
    except (SetupError, NotReadyError):  # these would meet every job
        raise
    except LeafidError as error:
        return error
    except RuntimeError as bug:
        log.error("A job failed. %s", bug)
        cause = str(bug).strip().rpartition("\n")[2]
        return LeafidError(f"A fault in leafid stopped the work on this picture ({cause}). Please report it.")
