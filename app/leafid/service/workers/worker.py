"""A worker process: pickled jobs come on standard input, and their results leave on standard output.

It imports the picture pipeline and whatever module a job's function lies in, and nothing of the server.
"""

import faulthandler
import os
import pickle
import signal
import sys
import time
import traceback
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from leafid.core.errors import LeafidError, OutOfMemoryError
from leafid.core.memory import release_memory
from leafid.service.workers.handover import take_over

ORPHAN_GRACE_SECONDS = 5
LONG_JOB_SECONDS = 0.2


class Placeholder(Enum):
    EMBEDDER = "embedder"


class Setup(NamedTuple):
    """A worker's first message."""

    model: Path | None
    timeout: float
    measuring: bool


def run_job(job: partial[Any], embedder: object) -> tuple[Any, Exception | None]:
    """The job's result or its error, in a form that can be pickled."""
    loaded = {name: embedder for name, given in job.keywords.items() if given is Placeholder.EMBEDDER}
    try:
        return job(**loaded), None
    except (LeafidError, OSError) as error:
        return None, error
    except MemoryError:
        return None, OutOfMemoryError("There is not enough memory for this picture. Send a smaller one.")
    except Exception:  # a bug; as text, since not every exception can be pickled
        return None, RuntimeError(traceback.format_exc())


def load_embedder(model: Path | None) -> Any:
    if model is None:
        return None
    from leafid.vision.model.embedder import Embedder

    return Embedder(model)


def _warm_up(embedder: Any, *, measuring: bool) -> None:
    from leafid.vision import pipeline

    pipeline.warm_up(embedder)
    if measuring:
        from leafid.traits import page

        page.warm_up()


def _send(results: BinaryIO, message: object) -> None:
    pickle.dump(message, results, pickle.HIGHEST_PROTOCOL)
    results.flush()


def main() -> None:
    # A signal to the whole process group is the parent's to handle: it lets running jobs finish.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    jobs, results = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not mix with the results
    try:
        setup: Setup = pickle.load(jobs)
        try:
            embedder = load_embedder(setup.model)
            _warm_up(embedder, measuring=setup.measuring)
        except LeafidError as error:
            return _send(results, error)
        release_memory()
        _send(results, None)
        while True:
            job = take_over(jobs)
            _send(results, None)  # from here on, this process's death is the job's loss
            # The parent ends a job that takes too long. This covers a parent that was killed meanwhile.
            faulthandler.dump_traceback_later(setup.timeout + ORPHAN_GRACE_SECONDS, exit=True)
            started = time.monotonic()
            reply = run_job(job, embedder)
            faulthandler.cancel_dump_traceback_later()
            _send(results, reply)
            del job, reply
            if time.monotonic() - started > LONG_JOB_SECONDS:  # a short one took little, and would be slowed
                release_memory()
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):  # the parent is gone
        os._exit(0)
