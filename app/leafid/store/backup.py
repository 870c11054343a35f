"""Consistent copies of a database, also while it is in use."""

import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path
from typing import Any

from sqlalchemy import URL

from leafid.core.errors import SetupError, StoreUnavailableError
from leafid.core.outputs import whole_file
from leafid.store.database import open_sqlite, store_errors


def snapshot(source: Path, target: Path) -> None:
    """Write a copy of a SQLite file that appears whole or not at all, and that only its owner can read."""
    with whole_file(target, private=True) as draft:
        overwrite(source, draft)
        with store_errors(), closing(open_sqlite(draft)) as connection:
            connection.execute("PRAGMA journal_mode = DELETE")  # one file, even when it is opened


def overwrite(source: Path, target: Path) -> None:
    """Replace the content of `target` in one transaction. Its open connections see the new content."""
    with store_errors(), closing(open_sqlite(source)) as reader, closing(open_sqlite(target)) as writer:
        reader.backup(writer)


def dump(source: URL, target: Path) -> None:
    """As `snapshot`, for Postgres."""
    with whole_file(target, private=True) as draft:
        _run_on(source, "pg_dump", "--format=custom", f"--file={draft}")


def load_dump(source: Path, target: URL) -> None:
    """As `overwrite`, for Postgres."""
    _run_on(
        target, "pg_restore", "--clean", "--if-exists", "--single-transaction", "--no-owner", "--", source
    )


def dumped_rows(source: Path, *tables: str) -> str:
    """Those of some small tables, as an SQL script."""
    chosen = (f"--table={table}" for table in tables)
    return _run("pg_restore", "--data-only", "--file=-", *chosen, "--", source)


def _run_on(url: URL, program: str, *arguments: str | Path) -> None:
    """Other users can read a process's arguments, so the password goes into its environment."""
    from psycopg.conninfo import make_conninfo

    parameters: dict[str, Any] = {
        **url.translate_connect_args(username="user", database="dbname"),
        **url.query,
    }
    password = parameters.pop("password", None)
    environment = {"PGPASSWORD": str(password)} if password else {}
    _run(program, f"--dbname={make_conninfo('', **parameters)}", "--no-password", *arguments, **environment)


def _run(program: str, *arguments: str | Path, **environment: str) -> str:
    if not (path := shutil.which(program)):
        raise SetupError(f"This library is on Postgres, so {program} is needed. Install Postgres' client.")
    ended = subprocess.run(
        [path, *arguments], env=os.environ | environment, capture_output=True, text=True, errors="replace"
    )
    if ended.returncode:
        raise StoreUnavailableError(f"Nothing was changed. {ended.stderr.strip()}")
    return ended.stdout
