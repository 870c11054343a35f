"""Backing up the embedded database, and restoring it."""

import time
from contextlib import suppress
from pathlib import Path

from leafid.core.errors import (
    ConflictError,
    EmptyLibraryError,
    InputError,
    SetupError,
    StorageFullError,
    StoreUnavailableError,
)
from leafid.core.settings import Settings
from leafid.store import backup
from leafid.store.database import connect
from leafid.store.schema import check_file, open_database


def back_up(settings: Settings, target: Path) -> None:
    source = _embedded_file(settings, "pg_dump")
    if not source.exists():
        raise EmptyLibraryError(f"There is no library in {source}.")
    if target.exists():
        raise ConflictError(f"{target} exists. Choose a new name, so that no earlier backup is lost.")
    backup.snapshot(source, target)


def restore(settings: Settings, source: Path) -> Path | None:
    """Put a backup in the library's place. Returns where the library that was there has been kept."""
    target, kept = _embedded_file(settings, "pg_restore"), None
    check_file(source)
    if target.exists():
        if target.samefile(source):
            raise InputError("That is the library itself, not a backup.")
        kept = target.with_name(f"{target.stem}-replaced-{time.time_ns() // 10**6}.sqlite3")
        try:
            backup.snapshot(target, kept)
        except StorageFullError:
            raise
        except StoreUnavailableError:  # too damaged to be read, which is when a backup is needed most
            for suffix in ("", "-wal", "-shm"):
                with suppress(FileNotFoundError):
                    Path(f"{target}{suffix}").rename(f"{kept}{suffix}")
    if not target.exists():
        open_database(settings, write=True).close()
    backup.overwrite(source, target)
    open_database(settings, write=True).close()  # an old backup needs its migrations
    return kept


def _embedded_file(settings: Settings, tool: str) -> Path:
    with connect(settings) as database:
        if database.file is None:
            raise SetupError(f"This library is on Postgres. Use {tool}, as docs/operations.md shows.")
        return database.file
