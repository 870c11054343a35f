"""Connections and transactions, alike on Postgres and on the embedded SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, exc, make_url
from sqlalchemy.dialects import postgresql, sqlite

from leafid.core.errors import SetupError, StorageFullError, StoreUnavailableError
from leafid.core.settings import Settings

FILE_NAME = "library.sqlite3"
LOCK_WAIT_SECONDS = 60
POSTGRES_DISK_FULL = "53100"
# Notice a lost Postgres within seconds. The URL's own parameters win.
POSTGRES_PARAMETERS = {
    "connect_timeout": "3",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "15000",
    "application_name": "leafid",
}


class Database:
    def __init__(self, url: URL) -> None:
        self.file = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        self.place = str(self.file or f"Postgres database {url.database}")
        self.engine = _sqlite_engine(url) if self.file else _postgres_engine(url)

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
        if getattr(cause, "sqlstate", None) == POSTGRES_DISK_FULL or getattr(
            cause, "sqlite_errorcode", None
        ) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE):
            raise StorageFullError(
                "The database's disk is full or cannot be written. Nothing was changed. "
                "Free some space and try again."
            ) from error
        reason = str(cause).strip().partition("\n")[0]
        raise StoreUnavailableError(f"The database cannot be used: {reason}") from error


def _postgres_engine(url: URL) -> Engine:
    from psycopg.pq import Format

    engine = create_engine(
        url, pool_pre_ping=True, pool_size=4, max_overflow=8, pool_timeout=10, hide_parameters=True
    )

    @event.listens_for(engine, "before_cursor_execute", named=True)
    def in_binary(cursor: Any, context: Any, **rest: object) -> None:
        if context and context.execution_options.get("yield_per"):  # as text, bytes are twice as long
            cursor.format = Format.BINARY

    return engine


def _sqlite_engine(url: URL) -> Engine:
    options = {"isolation_level": None, "timeout": LOCK_WAIT_SECONDS}
    engine = create_engine(url, connect_args=options, max_overflow=-1, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, record: object) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA secure_delete = ON")  # a purged picture leaves no copy in free pages
        connection.execute("PRAGMA journal_size_limit = 67108864")

    return engine
