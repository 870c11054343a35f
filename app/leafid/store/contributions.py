"""Contributed photos, which wait apart from the library until an admin has decided."""

import time
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from leafid.core.errors import ConflictError, NotFoundError, QuotaError
from leafid.core.records import Details, NewReference, PictureKind, Review
from leafid.store import adding, revisions
from leafid.store.database import Database
from leafid.store.references import details_from
from leafid.store.tables import contribution_pictures as pictures
from leafid.store.tables import contributions


@dataclass(frozen=True)
class Contribution:
    id: int
    contributor: str
    sha256: str
    species: str
    """The claim, as the contributor wrote it."""
    state: Review
    details: Details
    reference_id: int | None
    created_at: float


def get(connection: Connection, contribution_id: int) -> Contribution:
    row = connection.execute(select(contributions).where(contributions.c.id == contribution_id)).one_or_none()
    if row is None:
        raise missing(contribution_id)
    return _contribution(row)


def missing(contribution_id: int) -> NotFoundError:
    return NotFoundError(f"There is no contribution {contribution_id}.")


def page(connection: Connection, *, state: Review, after: int, limit: int) -> tuple[list[Contribution], int]:
    own = contributions.c
    query = select(contributions).where(own.state == state, own.id > after).order_by(own.id).limit(limit)
    found = [_contribution(row) for row in connection.execute(query)]
    return found, connection.execute(select(func.count()).where(own.state == state)).scalar_one()


def earlier(
    connection: Connection, contributor: str, sha256: str, *, most_pending: int
) -> Contribution | None:
    """The contribution that this upload repeats, if any. Otherwise the contributor must have room for one."""
    own = contributions.c
    theirs = own.contributor == contributor
    if row := connection.execute(select(contributions).where(theirs, own.sha256 == sha256)).one_or_none():
        return _contribution(row)
    pending = connection.execute(select(func.count()).where(theirs, own.state == Review.PENDING)).scalar_one()
    if pending >= most_pending:
        raise QuotaError(f"This key has {pending} contributions waiting. Send more once they are reviewed.")
    return None


def add(
    database: Database, contributor: str, claim: str, new: NewReference, version: str, *, most_pending: int
) -> tuple[Contribution, bool]:
    """The contribution, and whether it is new."""
    with database.write() as connection:
        revisions.bump(connection)  # as a lock, so that parallel uploads cannot pass the cap
        if repeated := earlier(connection, contributor, new.sha256, most_pending=most_pending):
            return repeated, False
        row = insert(contributions).values(
            contributor=contributor,
            sha256=new.sha256,
            species=claim,
            state=Review.PENDING,
            details=vars(new.details),
            created_at=time.time(),
        )
        contribution = _contribution(connection.execute(row.returning(contributions)).one())
        connection.execute(
            insert(pictures).values(
                contribution_id=contribution.id,
                version=version,
                descriptor=new.derived.descriptors[version],
                cutout=new.derived.cutout,
                frame=new.derived.frame,
                original=new.original,
            )
        )
        return contribution, True


def picture(connection: Connection, contribution_id: int, kind: PictureKind) -> bytes:
    query = select(pictures.c[kind]).where(pictures.c.contribution_id == contribution_id)
    data: bytes | None = connection.scalar(query)
    if data is None:
        raise NotFoundError(f"There is no pending contribution {contribution_id}.")
    return data


def descriptors(connection: Connection, contribution_ids: list[int], version: str) -> dict[int, bytes]:
    own = pictures.c
    query = select(own.contribution_id, own.descriptor).where(own.contribution_id.in_(contribution_ids))
    return {
        row.contribution_id: row.descriptor for row in connection.execute(query.where(own.version == version))
    }


def set_descriptor(database: Database, contribution_id: int, version: str, descriptor: bytes) -> None:
    with database.write() as connection:
        row = update(pictures).where(pictures.c.contribution_id == contribution_id)
        connection.execute(row.values(version=version, descriptor=descriptor))


def accept(database: Database, contribution_id: int, new: NewReference) -> Contribution:
    with database.write() as connection:
        (placed,) = adding.add_within(connection, [new], revive=True)
        if placed.outcome not in (adding.Outcome.ADDED, adding.Outcome.EXISTING):
            raise adding.conflict(placed)
        return _decide(connection, contribution_id, Review.ACCEPTED, reference_id=placed.reference_id)


def reject(database: Database, contribution_id: int) -> Contribution:
    with database.write() as connection:
        revisions.bump(connection)  # as a lock, against an acceptance at the same moment
        return _decide(connection, contribution_id, Review.REJECTED)


def check_open(contribution: Contribution, decision: Review) -> None:
    """Repeating a decision is fine. Reversing one is not."""
    if contribution.state not in (Review.PENDING, decision):
        raise ConflictError(f"Contribution {contribution.id} has already been {contribution.state}.")


def _decide(connection: Connection, contribution_id: int, decision: Review, **values: Any) -> Contribution:
    check_open(get(connection, contribution_id), decision)
    row = update(contributions).where(contributions.c.id == contribution_id)
    connection.execute(row.values(state=decision, details=vars(Details()), **values))
    connection.execute(delete(pictures).where(pictures.c.contribution_id == contribution_id))
    return get(connection, contribution_id)


def _contribution(row: Row[Any]) -> Contribution:
    return Contribution(**{**row._asdict(), "state": Review(row.state), "details": details_from(row.details)})
