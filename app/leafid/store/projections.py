"""Descriptors in the short form that the index holds, kept so that a start need not project them again.

They are rows of `descriptors`, under a version that names both the pipeline and the weights. So servers with
other weights ignore them, and whatever erases a reference's descriptors erases them too.
"""

from collections.abc import Callable, Sequence

from sqlalchemy import Connection, Select, exists, insert, select

from leafid.core.records import State
from leafid.store import revisions
from leafid.store.database import Database
from leafid.store.tables import descriptors, references


def lacking(connection: Connection, version: str, short_version: str) -> Sequence[int]:
    """The active references that have a descriptor of this version, but not its short form."""
    active = select(references.c.id).where(references.c.state == State.ACTIVE)
    query = _lacking(version, short_version).with_only_columns(descriptors.c.reference_id)
    return connection.scalars(query.where(descriptors.c.reference_id.in_(active))).all()


def save(
    database: Database,
    reference_ids: Sequence[int],
    version: str,
    short_version: str,
    shorten: Callable[[Sequence[bytes]], list[bytes]],
) -> None:
    """Other writers wait meanwhile, so no purge or restore can come between reading and writing."""
    with database.write() as connection:
        revisions.hold(connection)
        query = _lacking(version, short_version).where(descriptors.c.reference_id.in_(reference_ids))
        if rows := connection.execute(query).all():
            shortened = shorten([row.data for row in rows])
            values = [
                {"reference_id": row.reference_id, "version": short_version, "data": data}
                for row, data in zip(rows, shortened, strict=True)
            ]
            connection.execute(insert(descriptors), values)


def _lacking(version: str, short_version: str) -> Select[int, bytes]:
    own, short = descriptors.c, descriptors.alias("short").c
    is_there = exists().where(short.reference_id == own.reference_id, short.version == short_version)
    query = select(own.reference_id, own.data).order_by(own.reference_id)
    return query.where(own.version == version, ~is_there, own.data.is_not(None))
