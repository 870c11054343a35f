"""Descriptors by pipeline version, and the leases under which several processes compute missing ones."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, FromClause, Select, case, delete, func, select, update

from leafid.core.records import Derived, State
from leafid.store import public_pictures, revisions
from leafid.store.database import Database, upsert
from leafid.store.paging import STREAM_ROWS
from leafid.store.tables import descriptors, references

PUBLIC_PICTURE = "public-picture"
"""Stands in for a version in the leases on cut-outs that are made again."""


class Failure(NamedTuple):
    problem: str
    retry_at: float | None = None
    """In seconds since 1970, for a cause that may pass."""


class Versions(NamedTuple):
    """Those under which a method's descriptors may be stored."""

    own: str
    interim: str
    """It stands in while a reference has no descriptor of its own."""
    short: str | None = None
    """It is read in the place of the own one, where it is there."""


class Described(NamedTuple):
    """Columns: one method's state of some references."""

    data: Sequence[bytes | None]
    problem: Sequence[str | None]
    leased_until: Sequence[float | None]
    interim: Sequence[bool]
    """Set until the own version has been tried."""


class Changes(NamedTuple):
    """Columns, with an entry for each reference."""

    ids: Sequence[int]
    species_ids: Sequence[int]
    states: Sequence[str]
    authors: Sequence[str | None]
    licences: Sequence[str | None]
    pictures: Sequence[str]
    """Each a `PictureState`."""
    described: Sequence[Described]
    """For each method that was asked for."""


def changed_since(connection: Connection, revision: int, methods: Sequence[Versions]) -> Iterator[Changes]:
    """Batches of references, in the order of their changes."""
    plain = (*references.c["id", "species_id", "state", "author", "licence"], public_pictures.STATE)
    query: Select[*tuple[Any, ...]] = select(*plain).select_from(references)
    for versions in methods:
        query = _with_descriptors(query, versions)
    query = query.where(references.c.revision > revision).order_by(references.c.revision, references.c.id)
    width = len(Described._fields)
    for rows in connection.execute(query.execution_options(yield_per=STREAM_ROWS)).partitions():
        columns: list[Any] = list(zip(*rows, strict=True))
        described = [Described(*columns[at : at + width]) for at in range(len(plain), len(columns), width)]
        yield Changes._make([*columns[: len(plain)], described])


def _with_descriptors(query: Select[*tuple[Any, ...]], versions: Versions) -> Select[*tuple[Any, ...]]:
    """With the columns of `Described`. A version is looked up only where those before it have no data."""
    found: list[FromClause] = []
    wanted_id: ColumnElement[Any] = references.c.id
    for version in filter(None, (versions.short, versions.own, versions.interim)):
        table = descriptors.alias()
        query = query.outerjoin(table, (table.c.reference_id == wanted_id) & (table.c.version == version))
        wanted_id = case((table.c.data.is_(None), wanted_id))
        found.append(table)
    own, old = (table.c for table in found[-2:])
    return query.add_columns(
        func.coalesce(*(table.c.data for table in found)),
        func.coalesce(own.problem, old.problem),
        own.leased_until,
        own.problem.is_(None) & (old.data.is_not(None) | old.problem.is_not(None)),
    )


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


def save(
    database: Database, results: Mapping[int, Derived | Failure], versions: Collection[str], *, pictures: bool
) -> None:
    """Store each reference's descriptors or failure, and end its leases.

    Outdated thumbnails are replaced. With `pictures`, the others are too.
    """
    with database.write() as connection:
        for reference_id in _stamp(connection, results):
            result = results[reference_id]
            for version in versions:
                _save_one(connection, reference_id, version, result)
            if isinstance(result, Derived):
                public_pictures.replace(connection, reference_id, result, only_outdated=not pictures)


def save_pictures(database: Database, results: Mapping[int, Derived | Failure]) -> None:
    """Replace outdated thumbnails, and end their leases."""
    with database.write() as connection:
        for reference_id in _stamp(connection, results):
            result = results[reference_id]
            if isinstance(result, Derived):
                public_pictures.replace(connection, reference_id, result, only_outdated=True)
            elif result.retry_at:
                _save_one(connection, reference_id, PUBLIC_PICTURE, result)
                continue
            else:
                public_pictures.leave_in_doubt(connection, reference_id)
            leased = (descriptors.c.reference_id == reference_id) & (descriptors.c.version == PUBLIC_PICTURE)
            connection.execute(delete(descriptors).where(leased))


def _stamp(connection: Connection, reference_ids: Collection[int]) -> Sequence[int]:
    """Give a new revision to those that have not been purged meanwhile, and return them."""
    revision = revisions.bump(connection)
    kept = references.c.id.in_(reference_ids) & (references.c.state != State.PURGED)
    stamped = update(references).where(kept).values(revision=revision)
    return connection.scalars(stamped.returning(references.c.id)).all()


def _save_one(connection: Connection, reference_id: int, version: str, result: Derived | Failure) -> None:
    values: dict[str, Any]
    if isinstance(result, Derived):
        values = {"leased_until": None, "problem": None, "data": result.descriptors[version]}
    else:  # a lease that is left on it keeps others away until the next try
        values = {"leased_until": result.retry_at, "problem": result.problem}
    row = upsert(connection, descriptors).values(reference_id=reference_id, version=version, **values)
    unset = descriptors.c.data.is_(None)
    connection.execute(
        row.on_conflict_do_update(index_elements=descriptors.primary_key, set_=values, where=unset)
    )
