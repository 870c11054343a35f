"""Connections and transactions, alike on Postgres and on the embedded SQLite file."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, exc, make_url
from sqlalchemy.dialects import postgresql, sqlite

from leafid.core.errors import SetupError, StorageFullError, StoreUnavailableError
from leafid.core.settings import Settings

FILE_NAME = "library.sqlite3"
LOCK_WAIT_SECONDS = 60
ERASE_WAIT_SECONDS = 2
DISK_FULL_CODES = ("53100", sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)
"""The first is that of Postgres."""
# Notice a lost Postgres within seconds. The URL's own parameters win.
POSTGRES_PARAMETERS = {
    "connect_timeout": "3",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "15000",
    "application_name": "leafid",
    "client_encoding": "utf8",
}
SQLITE_SETTINGS = (
    "foreign_keys = ON",
    "synchronous = FULL",
    "fullfsync = ON",  # on macOS, a plain fsync leaves the data in the drive's cache
    "secure_delete = ON",  # a purged picture leaves no copy in free pages
    "journal_size_limit = 67108864",
)


class Database:
    def __init__(self, url: URL) -> None:
        self.file = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        self.place = str(self.file or f"Postgres database {url.database}")
        self.engine = _sqlite_engine(url, self.file) if self.file else _postgres_engine(url)
        self._has_traces = threading.Event()

    def read(self) -> AbstractContextManager[Connection]:
        """A transaction whose queries all see one moment."""
        return self._transaction(write=False)

    def write(self) -> AbstractContextManager[Connection]:
        """A transaction that is durable once its block has ended."""
        return self._transaction(write=True)

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[Connection]:
        with store_errors(), self.engine.connect() as connection:
            if self.file:
                connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
            elif write:  # a writer that freezes must not hold up the others for good
                connection.exec_driver_sql(
                    f"SELECT set_config('lock_timeout', '{LOCK_WAIT_SECONDS}s', true),"
                    f" set_config('idle_in_transaction_session_timeout', '{LOCK_WAIT_SECONDS}s', true)"
                )
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection
            connection.commit()

    def erase_traces(self) -> None:
        """After a commit, leave no copy of what it deleted. SQLite's log holds the pages as they were.

        A long reader, such as an export, still needs them. Then `resume_erasing` finishes the work.
        """
        self._empty_log(wait_seconds=ERASE_WAIT_SECONDS)

    def resume_erasing(self) -> None:
        if self._has_traces.is_set():
            self._empty_log(wait_seconds=0)  # waiting would hold up the writers

    def _empty_log(self, *, wait_seconds: float) -> None:
        if not self.file:
            return
        self._has_traces.clear()
        busy = True
        with (
            suppress(sqlite3.Error),
            closing(open_sqlite(self.file, wait_seconds=wait_seconds)) as connection,
        ):
            busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if busy:  # or the disk is full
            self._has_traces.set()

    def close(self) -> None:
        self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def connect(settings: Settings) -> Database:
    """The database that the settings name, not yet touched. Commands use `schema.open_database`."""
    if settings.database_url is None:
        return Database(URL.create("sqlite", database=str(settings.data_dir / FILE_NAME)))
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (exc.ArgumentError, ValueError):
        url = None
    if url and url.get_backend_name() in ("postgres", "postgresql"):
        return Database(url.set(drivername="postgresql+psycopg", query={**POSTGRES_PARAMETERS, **url.query}))
    if url and url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return Database(URL.create("sqlite", database=url.database))
    raise SetupError("LEAFID_DATABASE_URL must look like postgresql://user:password@host/database.")


def open_sqlite(file: Path, *, wait_seconds: float = LOCK_WAIT_SECONDS) -> sqlite3.Connection:
    """A connection without implicit transactions, which threads may use in turn."""
    connection = sqlite3.connect(file, timeout=wait_seconds, isolation_level=None, check_same_thread=False)
    try:
        for setting in SQLITE_SETTINGS:
            connection.execute(f"PRAGMA {setting}")
    except BaseException:
        connection.close()
        raise
    return connection


def upsert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


@contextmanager
def store_errors() -> Iterator[None]:
    """Turn the failures of a database, as opposed to mistakes in a query, into our errors."""
    try:
        yield
    except (exc.IntegrityError, exc.DataError):
        raise
    except (exc.DBAPIError, exc.TimeoutError, sqlite3.Error) as error:
        cause = getattr(error, "orig", error)
        code = getattr(cause, "sqlstate", None) or getattr(cause, "sqlite_errorcode", None)
        if code in DISK_FULL_CODES:
            raise StorageFullError(
                "The database's disk is full or cannot be written. Nothing was changed. "
                "Free some space and try again."
            ) from error
        reason = str(cause).strip().partition("\n")[0]
        raise StoreUnavailableError(f"The database cannot be used: {reason}") from error


def _postgres_engine(url: URL) -> Engine:
    from psycopg.pq import Format

    engine = create_engine(
        url,
        # Behind PgBouncer the next transaction may get another connection, without the prepared statements.
        connect_args={"prepare_threshold": None},
        pool_pre_ping=True,
        pool_size=4,
        max_overflow=8,
        pool_timeout=10,
        hide_parameters=True,
    )

    @event.listens_for(engine, "before_cursor_execute", named=True)
    def in_binary(cursor: Any, context: Any, **rest: object) -> None:
        if context and context.execution_options.get("yield_per"):  # as text, bytes are twice as long
            cursor.format = Format.BINARY

    return engine


def _sqlite_engine(url: URL, file: Path) -> Engine:
    return create_engine(
        url, creator=partial(open_sqlite, file.absolute()), max_overflow=-1, hide_parameters=True
    )
