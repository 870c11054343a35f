"""Backing up the library, and restoring it."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from leafid.core.errors import (
    ConflictError,
    EmptyLibraryError,
    InputError,
    StorageFullError,
    StoreUnavailableError,
)
from leafid.core.settings import Settings
from leafid.service.access import remove_dead_token
from leafid.store import backup, keys
from leafid.store.database import Database, connect
from leafid.store.schema import check_dump, check_file, has_library, open_database


@dataclass(frozen=True)
class Restored:
    replaced: Path | None
    """Where the library that was there has been kept."""
    unchecked_keys: list[str]
    """The backup's live keys that were unknown here, so that a later revocation would be unknown too."""
    removed_token: Path | None


def back_up(settings: Settings, target: Path) -> None:
    with connect(settings) as database:
        if not has_library(database):
            raise EmptyLibraryError(f"There is no library in {database.place}.")
        if target.exists():
            raise ConflictError(f"{target} exists. Choose a new name, so that no earlier backup is lost.")
        if database.file:
            backup.snapshot(database.file, target)
        else:
            backup.dump(database.engine.url, target)


def restore(settings: Settings, source: Path) -> Restored:
    """Put a backup in the library's place. The keys that were there stay as they are, revoked or not."""
    if not source.is_file():
        raise InputError(f"There is no file {source}.")
    with connect(settings) as database:
        earlier = _current_keys(database)
        if database.file:
            database.close()  # a damaged file is about to be moved
            replaced = _restore_file(settings, source, database.file)
        else:
            replaced = _restore_dump(settings, source, database)
        keys.carry_over(database, earlier)  # before the migrations, which may be long and be interrupted
    with open_database(settings, write=True) as database:
        known = {key.sha256 for key in earlier}
        unchecked = [
            key.name for key in _current_keys(database) if not (key.revoked_at or key.sha256 in known)
        ]
        return Restored(replaced, unchecked, remove_dead_token(database, settings))


def _current_keys(database: Database) -> list[keys.Key]:
    try:
        if not has_library(database):
            return []
        with database.read() as connection:
            return keys.list_keys(connection)
    except StoreUnavailableError:
        if not database.file:
            raise
        return []  # the file is ruined


def _restore_file(settings: Settings, source: Path, target: Path) -> Path | None:
    check_file(source)
    kept = None
    if target.exists():
        if target.samefile(source):
            raise InputError("That is the library itself, not a backup.")
        kept = _place_to_keep(target)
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
    return kept


def _restore_dump(settings: Settings, source: Path, target: Database) -> Path | None:
    check_dump(source)
    kept = _place_to_keep(settings.data_dir / "library.dump") if has_library(target) else None
    if kept:
        backup.dump(target.engine.url, kept)
    else:
        open_database(settings, write=True).close()  # it refuses a database that another program uses
    backup.load_dump(source, target.engine.url)
    return kept


def _place_to_keep(file: Path) -> Path:
    return file.with_stem(f"{file.stem}-replaced-{time.time_ns() // 10**6}")
