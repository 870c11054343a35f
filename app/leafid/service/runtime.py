"""A running service: its store, its mirror, its workers, and the threads that keep them current."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection

from leafid.core.errors import BusyError, LeafidError, StorageFullError, StoreUnavailableError
from leafid.core.roles import Role
from leafid.core.settings import Settings
from leafid.core.types import Method
from leafid.names import genera
from leafid.search.index import warm_up
from leafid.service.access import ADMIN_TOKEN, digest
from leafid.service.library.mirror import Mirror
from leafid.service.library.projections import BATCH_REFERENCES, keep_projections
from leafid.service.library.redescribe import describe_batch
from leafid.service.usage.counter import UsageCounter
from leafid.service.workers.pool import Pool, open_pool
from leafid.store import keys
from leafid.store.database import LOCK_WAIT_SECONDS, Database
from leafid.store.keys import Key
from leafid.store.schema import open_database

POLL_SECONDS = 0.25
PROGRESS_SECONDS = 10
STALE_SECONDS = 2
STORE_THREADS = 10
STORE_SECONDS = LOCK_WAIT_SECONDS + 15

P = ParamSpec("P")
T = TypeVar("T")
log = logging.getLogger(__name__)


class Service:
    def __init__(self, settings: Settings, database: Database, pool: Pool) -> None:
        self.settings, self.database, self.pool = settings, database, pool
        self.mirror = Mirror(database, settings.methods)
        self.usage = UsageCounter(database)
        token = settings.admin_token and settings.admin_token.get_secret_value().strip()
        self._token = Key(0, ADMIN_TOKEN, Role.ADMIN, digest(token)) if token else None
        # Apart, so that a database that does not answer cannot hold up a search.
        self._store_threads = ThreadPoolExecutor(STORE_THREADS, "store")
        self._search_threads = ThreadPoolExecutor(max(pool.workers, 2), "search")
        self._stopping = threading.Event()

    def start(self) -> None:
        self.mirror.refresh()
        for method in self.settings.methods:
            warm_up(method)
        genera.families()  # or the first answer would wait for the list
        self.pool.wait_until_warm()
        self.mirror.refresh()  # warming may have taken long
        contents = self.mirror.contents
        if missing := contents.to_describe:
            log.info("Describing %d references anew. The service is ready once that is done.", missing)
        if missing := contents.to_upgrade:
            log.info("Preparing %d references for this release. Picked leaves are answered now.", missing)
        if outdated := len(contents.outdated_pictures):
            log.info("Making %d public pictures again. Each is withheld until then.", outdated)
        self.database.erase_traces()  # a crash may have cut that short
        steps = (self.mirror.refresh, self._describe_missing, self._keep_projections)
        for step in (*steps, self.database.resume_erasing):
            threading.Thread(target=self._repeat, args=(step,), daemon=True).start()
        self.usage.start()

    def stop(self) -> None:
        self._stopping.set()
        self.usage.stop()
        for threads in (self._store_threads, self._search_threads):
            threads.shutdown(wait=False, cancel_futures=True)

    async def require_described(self, method: Method | None = None, *, for_foliage: bool = False) -> None:
        """A server refuses to search while its threads still describe the library."""
        self.mirror.contents.check_described(method, for_foliage=for_foliage)

    def check_room(self) -> None:
        if self.pool.waiting >= self.settings.queue_per_worker * max(self.pool.workers, 1):
            raise BusyError("The server has more photos waiting than it can take. Try again in a moment.")

    async def run(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """In a worker process, if the queue has room."""
        self.check_room()
        return await asyncio.wrap_future(self.pool.submit(function, *args, **kwargs))

    async def compute(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """In a thread: for work on what this process holds in memory."""
        return await asyncio.wrap_future(self._search_threads.submit(function, *args, **kwargs))

    async def read(
        self, query: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        def work() -> T:
            with self.database.read() as connection:
                return query(connection, *args, **kwargs)

        return await self._store(work, STORE_SECONDS)

    async def write(
        self, change: Callable[Concatenate[Database, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Returns once the change is committed and this server's answers show it."""

        def work() -> T:
            result = change(self.database, *args, **kwargs)
            self.mirror.refresh()
            return result

        return await self._store(work, STORE_SECONDS)

    async def refresh(self) -> None:
        """Returns once this server's answers show all that has been committed."""
        await self._store(self.mirror.refresh, STORE_SECONDS)

    async def find_key(self, secret: str) -> Key | None:
        """Asks the store, so that revoking counts at once, and memory only while the store is away."""
        sha256 = digest(secret)
        if self._token and self._token.sha256 == sha256:
            return self._token
        key = self.mirror.contents.keys.get(sha256)
        if key and key.revoked_at:  # for good, even if a restored backup says otherwise
            return None
        if key is None or self.mirror.lag < STALE_SECONDS:
            with suppress(StoreUnavailableError):
                key = await self._store(partial(keys.find, self.database, sha256), STALE_SECONDS)
        return key if key and self.is_live(key) else None

    def live_keys(self) -> Iterator[Key]:
        if self._token:
            yield self._token
        yield from filter(self.is_live, self.mirror.contents.keys.values())

    def is_live(self, key: Key) -> bool:
        return key.revoked_at is None and not (self._token and key.given_name == ADMIN_TOKEN)

    async def _store(self, work: Callable[[], T], seconds: float) -> T:
        try:
            async with asyncio.timeout(seconds):
                return await asyncio.wrap_future(self._store_threads.submit(work))
        except StorageFullError:
            raise
        except (TimeoutError, StoreUnavailableError) as error:  # its text can name hosts and users
            log.warning("%s", error if isinstance(error, LeafidError) else "The database does not answer.")
            raise StoreUnavailableError("The database cannot be reached. Try again later.") from None

    def _describe_missing(self) -> None:
        done, reported = 0, time.monotonic()
        while not self._stopping.is_set() and (count := describe_batch(self.mirror, self.pool)):
            done += count
            if time.monotonic() > reported + PROGRESS_SECONDS:
                contents, reported = self.mirror.contents, time.monotonic()
                left = max(contents.to_describe + contents.to_upgrade, len(contents.outdated_pictures))
                log.info("%d references done, %d to go.", done, left)
        if done:
            log.info("Described %d references from their originals.", done)

    def _keep_projections(self) -> None:
        contents = self.mirror.contents
        if contents.projected >= BATCH_REFERENCES:
            contents.projected = 0
            for _ in keep_projections(self.database):
                if self._stopping.wait(POLL_SECONDS):  # other writers take their turn meanwhile
                    break

    def _repeat(self, step: Callable[[], None]) -> None:
        failing = False
        while not self._stopping.wait(POLL_SECONDS):
            try:
                step()
            except Exception as error:
                if not failing and not self._stopping.is_set():
                    log.error("Serving from memory. %s", error, exc_info=not isinstance(error, LeafidError))
                failing = True
            else:
                if failing:
                    log.info("The store can be used again.")
                failing = False


@contextmanager
def running_service(settings: Settings, pool: Pool | None = None) -> Iterator[Service]:
    """Migrate the store, load the index and warm the workers. A pool that is given stays its owner's."""
    with ExitStack() as stack:
        database = stack.enter_context(open_database(settings, write=True))
        service = Service(
            settings, database, pool or stack.enter_context(open_pool(settings, measuring=True))
        )
        stack.callback(service.stop)
        service.start()
        yield service
