"""API keys. Only their SHA-256 is stored, which is enough for random secrets of 256 bits."""

import time
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, select, update

from leafid.core.errors import NotFoundError
from leafid.core.roles import Role
from leafid.store import revisions
from leafid.store.database import Database, upsert
from leafid.store.tables import keys


@dataclass(frozen=True)
class Key:
    id: int
    name: str
    role: Role
    sha256: str
    created_at: float = 0
    revoked_at: float | None = None


def list_keys(connection: Connection, *conditions: ColumnElement[bool]) -> list[Key]:
    rows = connection.execute(select(keys).where(*conditions).order_by(keys.c.id))
    return [Key(**{**row._asdict(), "role": Role(row.role)}) for row in rows]


def find(database: Database, sha256: str) -> Key | None:
    with database.read() as connection:
        return next(iter(list_keys(connection, keys.c.sha256 == sha256)), None)


def add(connection: Connection, name: str, role: Role, sha256: str) -> bool:
    """False if the name is taken."""
    revisions.bump(connection)
    row = upsert(connection, keys).values(name=name, role=role, sha256=sha256, created_at=time.time())
    return connection.scalar(row.on_conflict_do_nothing().returning(keys.c.id)) is not None


def revoke(database: Database, name: str) -> None:
    with database.write() as connection:
        revisions.bump(connection)
        if not list_keys(connection, keys.c.name == name):
            raise NotFoundError(f"There is no key named {name!r}. `leafid keys list` shows them.")
        live = (keys.c.name == name) & keys.c.revoked_at.is_(None)
        connection.execute(update(keys).where(live).values(revoked_at=time.time()))
