"""Descriptors by pipeline version, and the leases under which several processes compute missing ones."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Row, select, update

from leafid.core.records import Derived, State
from leafid.store import revisions
from leafid.store.database import Database, upsert
from leafid.store.references import STREAM_ROWS
from leafid.store.tables import descriptors, references, thumbnails


def changed_since(
    connection: Connection, revision: int, version: str
) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
    """Batches of `id, species_id, state, author, licence, data, problem` for the references that changed."""
    its_own = (descriptors.c.reference_id == references.c.id) & (descriptors.c.version == version)
    query = (
        select(
            *references.c["id", "species_id", "state", "author", "licence"], *descriptors.c["data", "problem"]
        )
        .outerjoin(descriptors, its_own)
        .where(references.c.revision > revision)
        .order_by(references.c.revision, references.c.id)
    )
    return connection.execute(query.execution_options(yield_per=STREAM_ROWS)).partitions()


def problems(
    connection: Connection, reference_ids: Collection[int], versions: Collection[str]
) -> dict[int, str]:
    """Why these versions of the pipeline could not describe some of the references."""
    own = descriptors.c
    query = select(own.reference_id, own.problem).where(
        own.reference_id.in_(reference_ids), own.version.in_(versions), own.problem.is_not(None)
    )
    return {row.reference_id: row.problem for row in connection.execute(query)}


def lease(database: Database, wanted: Sequence[int], version: str, *, most: int, seconds: float) -> list[int]:
    """Claim up to `most` of the wanted references that nobody has described or is describing."""
    own, now = descriptors.c, time.time()
    taken = own.leased_until.is_(None) | (own.leased_until > now)
    with database.read() as connection:
        query = select(own.reference_id).where(own.reference_id.in_(wanted), own.version == version, taken)
        free = sorted(set(wanted) - set(connection.scalars(query)))[:most]
    if not free:
        return []
    with database.write() as connection:
        rows = [{"reference_id": one, "version": version, "leased_until": now + seconds} for one in free]
        claim = upsert(connection, descriptors).values(rows)
        claim = claim.on_conflict_do_update(
            index_elements=descriptors.primary_key, set_={"leased_until": now + seconds}, where=~taken
        )
        return sorted(connection.scalars(claim.returning(own.reference_id)))


def save(database: Database, results: Mapping[int, Derived | str], versions: Collection[str]) -> None:
    """Store each reference's descriptors, or the problem that prevented them, and end its leases."""
    with database.write() as connection:
        revision = revisions.bump(connection)
        kept = references.c.id.in_(results) & (references.c.state != State.PURGED)
        stamped = update(references).where(kept).values(revision=revision)
        for reference_id, sha256 in connection.execute(
            stamped.returning(*references.c["id", "sha256"])
        ).all():
            result = results[reference_id]
            for version in versions:
                values: dict[str, Any] = {"leased_until": None, "problem": None}
                values |= (
                    {"problem": result} if isinstance(result, str) else {"data": result.descriptors[version]}
                )
                row = upsert(connection, descriptors).values(
                    reference_id=reference_id, version=version, **values
                )
                connection.execute(
                    row.on_conflict_do_update(
                        index_elements=descriptors.primary_key,
                        set_=values,
                        where=descriptors.c.data.is_(None),
                    )
                )
            if isinstance(result, Derived):
                pictures = update(thumbnails).where(thumbnails.c.sha256 == sha256)
                connection.execute(pictures.values(cutout=result.cutout, frame=result.frame))
