"""Opening a database: checking its schema, and migrating it for a command that writes."""

import logging
import re
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL, Connection, func, inspect, select, text

from leafid.core.errors import EmptyLibraryError, InputError, SchemaError, SetupError, StoreUnavailableError
from leafid.core.settings import Settings
from leafid.store import tables
from leafid.store.backup import dumped_rows, snapshot
from leafid.store.database import LOCK_WAIT_SECONDS, Database, connect, open_sqlite, store_errors

MIGRATION_LOCK = 0x6C656166  # "leaf"
VERSION = re.compile("[0-9]{4}")

log = logging.getLogger(__name__)


def open_database(settings: Settings, *, write: bool, migrations: Path | None = None) -> Database:
    """With `write`, create or migrate the schema. Without, raise EmptyLibraryError if there is none yet."""
    migrations = migrations or migrations_folder()
    known = _known_versions(migrations)
    database = connect(settings)
    try:
        found = None
        if not database.file or database.file.exists():
            with database.read() as connection:
                found = _version(connection, known)
                if found is None and not database.file:
                    _check_encoding(connection)
        if write:
            if database.file:
                _prepare_file(database.file)
            if found != known[-1]:
                _migrate(database, migrations, known)
        elif found is None:
            raise EmptyLibraryError(f"There is no library in {database.place}. Run `leafid import PATH`.")
        elif found != known[-1]:
            raise SchemaError("The library is from an older release. Run `leafid serve` once to upgrade it.")
    except BaseException:
        database.close()
        raise
    return database


def has_library(database: Database) -> bool:
    """Of any release."""
    if database.file and not database.file.exists():
        return False
    with database.read() as connection:
        return inspect(connection).has_table(tables.state.name)


def check_file(file: Path) -> None:
    """Raise unless this is a sound SQLite library that this release can open."""
    try:
        with Database(URL.create("sqlite", database=str(file))) as database, database.read() as connection:
            sound = connection.scalar(text("PRAGMA quick_check(1)")) == "ok"
            sound = sound and _version(connection, _known_versions(migrations_folder())) is not None
    except StoreUnavailableError:
        sound = False
    if not sound:
        raise InputError(f"{file} is damaged, or is not a file from `leafid backup`. Nothing was changed.")


def check_dump(file: Path) -> None:
    """As `check_file`, for a dump of a library on Postgres."""
    try:
        rows = dumped_rows(file, "alembic_version", tables.state.name)
    except StoreUnavailableError as error:
        raise InputError(f"{file} is no backup of a library on Postgres. {error}") from None
    found = re.search(f"^({VERSION.pattern})$", rows, re.MULTILINE)
    if not found or tables.state.name not in rows:
        raise InputError(f"{file} is a dump of another program's database. Nothing was changed.")
    _checked(found[1], _known_versions(migrations_folder()))


def migrations_folder() -> Path:
    """Inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return (package if (package / "migrations").is_dir() else package.parents[1]) / "migrations"


def _known_versions(migrations: Path) -> list[str]:
    """From the file names, which spares importing Alembic."""
    return sorted(path.name.partition("_")[0] for path in migrations.glob("versions/[0-9]*.py"))


def _version(connection: Connection, known: list[str]) -> str | None:
    """None if there is no library yet. Every program that uses Alembic has a table of the same name."""
    inspector = inspect(connection)
    if not inspector.has_table("alembic_version"):
        return None
    versions: Sequence[str] = connection.scalars(text("SELECT version_num FROM alembic_version")).all()
    is_ours = len(versions) == 1 and VERSION.fullmatch(versions[0]) and inspector.has_table(tables.state.name)
    if not is_ours:
        raise SchemaError(
            "The database is used by another program, which has written its table alembic_version. "
            "It was left untouched. Give leafid a database of its own."
        )
    return _checked(versions[0], known)


def _checked(found: str, known: list[str]) -> str:
    if found not in known:
        raise SchemaError(
            f"The database has schema {found}, from a newer release than this one (schema {known[-1]}). "
            "It was left untouched. Upgrade leafid."
        )
    return found


def _check_encoding(connection: Connection) -> None:
    encoding = connection.scalar(text("SHOW server_encoding"))
    if encoding != "UTF8":
        raise SetupError(
            f"The Postgres database has the encoding {encoding}, and names in all scripts need UTF8. "
            "Make one with `createdb --encoding=UTF8 --locale=C --template=template0 NAME`."
        )


def _prepare_file(file: Path) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not file.exists():
        file.touch(mode=0o600)
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    with store_errors(), closing(open_sqlite(file)) as connection:
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:  # this statement does not wait for a lock by itself
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)


def _migrate(database: Database, migrations: Path, known: list[str]) -> None:
    from alembic import command  # slow to import, and rarely needed
    from alembic.config import Config

    with database.write() as connection:
        if not database.file:
            connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        found = _version(connection, known)  # another process may have come first
        if found == known[-1]:
            return
        if found and database.file:
            copy = database.file.with_name(f"{database.file.stem}-schema-{found}.sqlite3")
            log.warning("Upgrading the library. A copy of it as it was goes to %s.", copy)
            snapshot(database.file, copy)
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(migrations).replace("%", "%%"))
        command.upgrade(config, "head")
