"""Pickling a job so that a large file in it reaches the worker on disk, and takes none of its memory."""

import mmap
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

LARGE_FILE_BYTES = 32_000_000
CAN_MAP = hasattr(mmap, "MADV_DONTNEED")  # without it, the pages that were read would stay in memory


class _JobPickler(pickle.Pickler):
    def __init__(self, pipe: IO[bytes], files: ExitStack) -> None:
        super().__init__(pipe, pickle.HIGHEST_PROTOCOL)
        self._files = files

    def persistent_id(self, value: object) -> str | None:
        if not (CAN_MAP and isinstance(value, bytes) and len(value) > LARGE_FILE_BYTES):
            return None
        try:
            with ExitStack() as attempt:
                file = attempt.enter_context(tempfile.NamedTemporaryFile(prefix="leafid-"))
                file.write(value)
                file.flush()
                self._files.push(attempt.pop_all())
        except OSError:  # no room on disk: through the pipe, then
            return None
        return file.name


class _JobUnpickler(pickle.Unpickler):
    def persistent_load(self, path: str) -> mmap.mmap:
        with open(path, "rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


@contextmanager
def handed_over(message: object, pipe: IO[bytes]) -> Iterator[None]:
    """Wait inside for the worker's receipt. The files then lose their names, so no crash leaves them."""
    with ExitStack() as files:
        _JobPickler(pipe, files).dump(message)
        pipe.flush()
        yield


def take_over(pipe: IO[bytes]) -> Any:
    """The message, with a read-only `mmap` for each large `bytes`. Decoders and hashes take either."""
    return _JobUnpickler(pipe).load()
