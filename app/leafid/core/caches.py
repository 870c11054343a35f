"""Somewhere to cache where the usual places cannot be written, as in a read-only container."""

import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path


def ensure_caches() -> None:
    """Point numba, Matplotlib and the models at the temporary folder if need be. Workers inherit that.

    Call this before any `njit(cache=True)` is imported, which raises where it finds no place.
    """
    usual = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("numba", appauthor=False))
    if _can_write(usual):
        return
    try:
        spare = _spare_folder(usual)
    except OSError:  # nothing at all can be written: each process compiles for itself
        from numba.core.dispatcher import Dispatcher

        Dispatcher.enable_caching = lambda self: None  # type: ignore[method-assign]
        return
    os.environ["NUMBA_CACHE_DIR"] = str(spare / "numba")
    os.environ.setdefault("MPLCONFIGDIR", str(spare / "matplotlib"))
    models = user_cache_path("leafid")
    if not os.path.isdir(models) and not _can_write(models):  # those that an image carries need only be read
        os.environ["XDG_CACHE_HOME"] = str(spare)
    if "numba" in sys.modules:
        sys.modules["numba"].config.reload_config()


def _can_write(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def _spare_folder(compiled: Path) -> Path:
    """The same for each of a user's commands, and theirs alone, since numba runs what it finds there.

    It begins as a copy of what is already `compiled`, such as an image's cache.
    """
    user = os.getuid() if sys.platform != "win32" else 0  # where each user has a temporary folder
    folder = Path(tempfile.gettempdir(), f"leafid-cache-{user}")
    if not folder.exists():
        with tempfile.TemporaryDirectory() as scratch, suppress(OSError):  # another process may be first
            draft = Path(scratch, "draft")
            draft.mkdir(mode=0o700)
            for file in compiled.glob("*/*.nb[ci]"):
                copy = draft / "numba" / file.relative_to(compiled)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
            draft.rename(folder)
    if folder.lstat().st_uid != user or not _can_write(folder):
        raise PermissionError(folder)
    return folder
