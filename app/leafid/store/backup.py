"""Consistent copies of the embedded database, also while it is in use."""

import sqlite3
from contextlib import closing
from pathlib import Path

from leafid.store.database import LOCK_WAIT_SECONDS, store_errors


def snapshot(source: Path, target: Path) -> None:
    """Write a copy that appears whole or not at all, and that only its owner can read."""
    partial = target.with_name(target.name + ".partial")
    partial.unlink(missing_ok=True)
    partial.touch(mode=0o600)
    try:
        overwrite(source, partial)
        with store_errors(), closing(sqlite3.connect(partial)) as connection:
            connection.execute("PRAGMA journal_mode = DELETE")  # one file, even when it is opened
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def overwrite(source: Path, target: Path) -> None:
    """Replace the content of `target` in one transaction. Its open connections see the new content."""
    with (
        store_errors(),
        closing(sqlite3.connect(source)) as reader,
        closing(sqlite3.connect(target, timeout=LOCK_WAIT_SECONDS)) as writer,
    ):
        reader.backup(writer)
