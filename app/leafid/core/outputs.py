"""Files that appear whole or not at all."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from leafid.core.errors import InputError

STDOUT = 1


@contextmanager
def whole_file(target: Path, *, private: bool = False) -> Iterator[Path]:
    """Give an empty draft to fill, which takes the place of `target` if the block ends without an error.

    Enter it before the work: a place that cannot be written is refused at once. Missing folders are made.
    A link is followed, and a pipe or a device is sent the finished draft. The file keeps the permissions of
    the one that it replaces, unless it is `private`: for its owner alone.
    """
    with ExitStack() as stack:
        try:
            writing = _sent_to(target) if _is_stream(target) else _moved_to(target, private=private)
            draft = stack.enter_context(writing)
        except OSError as error:
            raise InputError(f"Cannot write to {target}: {error.strerror}.") from None
        yield draft


def _is_stream(target: Path) -> bool:
    """The standard output is one even where the shell has sent it to a file."""
    return target.exists() and (not target.is_file() or os.path.samestat(target.stat(), os.fstat(STDOUT)))


@contextmanager
def _sent_to(target: Path) -> Iterator[Path]:
    with target.open("ab") as stream, tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "draft")
        draft.touch()
        yield draft
        with draft.open("rb") as finished:
            shutil.copyfileobj(finished, stream)


@contextmanager
def _moved_to(target: Path, *, private: bool) -> Iterator[Path]:
    target = Path(os.path.realpath(target))
    target.parent.mkdir(parents=True, exist_ok=True)
    replaces = target.exists()
    if replaces:
        os.close(os.open(target, os.O_WRONLY))  # a rename would not respect a write-protected file
    draft = target.with_name(f".leafid-{secrets.token_hex(8)}.part")
    draft.touch(0o600 if private else 0o666, exist_ok=False)
    try:
        if replaces and not private:
            shutil.copymode(target, draft)
        yield draft
        with draft.open("r+b") as finished:
            os.fsync(finished.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
