"""API keys. Only their SHA-256 is stored, which is enough for random secrets of 256 bits."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, insert, select, update

from leafid.core.errors import NotFoundError
from leafid.core.roles import Role
from leafid.store import revisions
from leafid.store.database import Database, upsert
from leafid.store.tables import keys

NAMESAKE = "~"
"""A restore can bring two keys of one name together. One is then named `name~` and the start of its hash."""


@dataclass(frozen=True)
class Key:
    id: int
    name: str
    role: Role
    sha256: str
    created_at: float = 0
    revoked_at: float | None = None

    @property
    def given_name(self) -> str:
        return self.name.partition(NAMESAKE)[0]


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
    """Its namesakes are revoked with it."""
    with database.write() as connection:
        revisions.bump(connection)
        named = [key.sha256 for key in list_keys(connection) if name in (key.name, key.given_name)]
        if not named:
            raise NotFoundError(f"There is no key named {name!r}. `leafid keys list` shows them.")
        _revoke(connection, named, time.time())


def carry_over(database: Database, earlier: Iterable[Key]) -> None:
    """Bring the keys from before a restore into the store. One that either side has revoked is revoked."""
    with database.write() as connection:
        revisions.bump(connection)
        restored = list_keys(connection)
        hashes, names = {key.sha256 for key in restored}, {key.name for key in restored}
        for key in earlier:
            if key.sha256 not in hashes:
                name = f"{key.given_name}{NAMESAKE}{key.sha256[:8]}" if key.name in names else key.name
                row = {"name": name, "role": key.role, "sha256": key.sha256, "created_at": key.created_at}
                connection.execute(insert(keys), row)
            if key.revoked_at:
                _revoke(connection, [key.sha256], key.revoked_at)


def _revoke(connection: Connection, hashes: list[str], when: float) -> None:
    live = keys.c.sha256.in_(hashes) & keys.c.revoked_at.is_(None)
    connection.execute(update(keys).where(live).values(revoked_at=when))
