"""A pool of worker processes in which a dead or stuck worker costs only its own job.

It is written by hand because the kept pools fail the fault tests. The standard library's breaks for good once
a worker dies, and cannot stop a job. Pebble's workers share one pipe, so one that is killed or frozen while a
photo is in it takes every waiting job along. Both also run a script that has no main guard a second time.
"""

import itertools
import logging
import math
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from queue import Empty, PriorityQueue
from typing import Any, Self, TypeVar

from leafid.core.errors import LeafidError, NotReadyError, SetupError, WorkerFailedError
from leafid.core.settings import Settings
from leafid.core.types import Method
from leafid.service.workers.cpus import usable_cpus
from leafid.service.workers.handover import handed_over
from leafid.service.workers.worker import Placeholder, Setup, load_embedder, run_job
from leafid.vision.model.networks import BASE, SMALL, Network

EMBEDDER: Any = Placeholder.EMBEDDER
"""As a job's keyword argument, this becomes the worker's loaded model, or None in a pool without one."""

CHECK_SECONDS = 0.1
START_SECONDS = 600  # the first start compiles the numba code
START_ATTEMPTS = 3
GONE = (OSError, EOFError, pickle.UnpicklingError)  # how a worker's death shows on its pipes
PIPE_BYTES = 2**20
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}  # fewer page faults for pixels and weights

T = TypeVar("T")
log = logging.getLogger(__name__)


class JobFuture(Future[T]):
    waited = 0.0
    """Seconds in the queue, once the job has started."""

    def __init__(self) -> None:
        super().__init__()
        self.created = time.monotonic()


@dataclass(order=True)
class _Job:
    background: bool
    number: int
    call: partial[Any] = field(compare=False)
    future: JobFuture[Any] = field(compare=False)
    handovers: int = 0

    def claim(self) -> bool:
        """False if it was cancelled."""
        return self.future.running() or self.future.set_running_or_notify_cancel()


class _Worker:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", "from leafid.service.workers.worker import main; main()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**HUGE_PAGES, **os.environ, **ONE_THREAD, "PYTHONPATH": os.pathsep.join(sys.path)},
        )
        self.deadline = math.inf
        self.warm = False
        if sys.platform == "linux" and self.process.stdin:
            import fcntl

            with suppress(OSError):  # a wide pipe hands a photo over in fewer turns
                fcntl.fcntl(self.process.stdin, fcntl.F_SETPIPE_SZ, PIPE_BYTES)

    def ask(self, message: object, seconds: float) -> Any:
        """Send a message and read the first reply. A worker still busy after `seconds` is killed."""
        assert self.process.stdin
        self.deadline = time.monotonic() + seconds
        with handed_over(message, self.process.stdin):
            return self.listen()

    def listen(self) -> Any:
        assert self.process.stdout
        return pickle.load(self.process.stdout)

    def stop(self) -> None:
        self.warm = False
        with suppress(OSError), self.process:
            self.process.kill()
        self.process.wait()


class Pool:
    """Runs module-level functions. With `workers=0`, in the calling thread and with no time limit.

    Each worker is warm for describing pictures, and with `measuring` for measuring them too.
    """

    def __init__(
        self, workers: int, *, model: Path | None = None, timeout: float = 60, measuring: bool = False
    ) -> None:
        self.workers = workers
        self.failures = 0
        self._setup, self._timeout = Setup(model, timeout, measuring), timeout
        self._embedder = None if workers else load_embedder(model)
        self._jobs: PriorityQueue[_Job] = PriorityQueue()
        self._numbers = itertools.count()
        self._running: dict[int, _Worker] = {}
        self._closed = threading.Event()
        self._broken: LeafidError | None = None
        self._threads = [
            threading.Thread(target=self._keep, args=(at,), daemon=True) for at in range(workers)
        ]
        self._threads.append(threading.Thread(target=self._watch, daemon=True))
        for thread in self._threads:
            thread.start()

    @property
    def waiting(self) -> int:
        return self._jobs.qsize()

    @property
    def warm_workers(self) -> int:
        return sum(worker.warm for worker in list(self._running.values()))

    def wait_until_warm(self) -> None:
        while self.warm_workers < self.workers and not self._closed.wait(0.02):
            if self._broken:
                raise self._broken

    def submit(self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> JobFuture[T]:
        """The future raises what the function raises, or WorkerFailedError."""
        return self.schedule(partial(function, *args, **kwargs))

    def schedule(self, call: partial[T], *, background: bool = False) -> JobFuture[T]:
        """A background job runs only when no other waits."""
        future: JobFuture[T] = JobFuture()
        if self._closed.is_set():
            raise NotReadyError("The server is stopping. Try again.")
        if self.workers:
            self._jobs.put(_Job(background, next(self._numbers), call, future))
        else:
            _settle(future, *run_job(call, self._embedder))
        return future

    def close(self) -> None:
        self._closed.set()
        for worker in list(self._running.values()):
            worker.process.kill()
        for thread in self._threads:
            thread.join()
        self._fail_waiting(NotReadyError("The server is stopping. Try again."))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _keep(self, slot: int) -> None:
        """Keep one worker alive and fed."""
        failed_starts = 0
        while not self._closed.is_set():
            worker = None
            try:
                worker = self._running[slot] = _Worker()
                if self._closed.is_set():
                    return
                if refusal := worker.ask(self._setup, START_SECONDS):
                    raise refusal
                worker.warm, worker.deadline, self._broken, failed_starts = True, math.inf, None, 0
                self._feed(worker)
            except (*GONE, LeafidError) as error:
                failed_starts += 1
                if failed_starts >= START_ATTEMPTS and not self.warm_workers:
                    why = error if isinstance(error, LeafidError) else "The log says why."
                    self._broken = SetupError(f"The worker processes cannot start. {why}")
                    self._fail_waiting(self._broken)
                self._closed.wait(min(failed_starts - 1, 5))
            finally:
                if worker:
                    worker.stop()

    def _feed(self, worker: _Worker) -> None:
        alive = True
        while alive and not self._closed.is_set() and worker.process.poll() is None:
            with suppress(Empty):
                alive = self._run(worker, self._jobs.get(timeout=CHECK_SECONDS))
        if not self._closed.is_set():
            self.failures += 1
            log.warning("Worker %d died or ran out of time, and is being replaced.", worker.process.pid)

    def _run(self, worker: _Worker, job: _Job) -> bool:
        """Whether the worker can go on."""
        if not job.claim():
            return True
        job.handovers += 1
        begun = False
        job.future.waited = time.monotonic() - job.future.created
        try:
            worker.ask(job.call, self._timeout)
            begun = True
            reply = worker.listen()
            worker.deadline = math.inf
        except GONE:
            died_idle = not begun and job.handovers <= self.workers  # through no fault of this job
            if died_idle:
                self._jobs.put(job)
                return False
            late = time.monotonic() > worker.deadline
            what = f"took more than {self._timeout:g} seconds" if late else "stopped unexpectedly"
            job.future.set_exception(WorkerFailedError(f"The work on this picture {what}. Try again."))
            return False
        except Exception as error:  # the job cannot be pickled, and part of it may be in the pipe
            job.future.set_exception(error)
            return False
        _settle(job.future, *reply)
        return True

    def _watch(self) -> None:
        while not self._closed.wait(CHECK_SECONDS):
            for worker in list(self._running.values()):
                if time.monotonic() > worker.deadline:
                    worker.process.kill()

    def _fail_waiting(self, error: LeafidError) -> None:
        with suppress(Empty):
            while True:
                if (job := self._jobs.get_nowait()).claim():
                    job.future.set_exception(error)


def model_for(settings: Settings, networks: Sequence[Network] = (SMALL, BASE)) -> Path | None:
    """The model that the settings' method needs, fetched if need be."""
    if settings.method is not Method.COMBINED:
        return None
    from leafid.vision.model.weights import prepare_model

    return prepare_model(settings.model_dir, networks)


def open_pool(
    settings: Settings,
    *,
    jobs: int | None = None,
    networks: Sequence[Network] = (SMALL, BASE),
    measuring: bool = False,
) -> Pool:
    """For a single job, no process is started."""
    workers = settings.workers or usable_cpus()
    if jobs is not None:
        workers = min(workers, jobs) if jobs > 1 else 0
    return Pool(
        workers, model=model_for(settings, networks), timeout=settings.job_timeout, measuring=measuring
    )


def _settle(future: Future[Any], result: Any, error: Exception | None) -> None:
    if error:
        future.set_exception(error)
    else:
        future.set_result(result)
