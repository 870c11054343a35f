"""Contributed photos, which wait apart from the library until an admin has decided."""

import time
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, Select, delete, func, insert, select, update

from leafid.core.errors import ConflictError, NotFoundError, QuotaError
from leafid.core.records import Derived, Details, NewReference, PictureKind, Review, State, check_text
from leafid.store import adding, blobs, revisions
from leafid.store.database import Database
from leafid.store.paging import read_page
from leafid.store.references import SEARCHED_DETAILS, details_from
from leafid.store.tables import contribution_pictures as pictures
from leafid.store.tables import contributions, references, species


class Claim(NamedTuple):
    species: str
    """As the contributor wrote it; empty if they do not know."""
    suggested: bool = False
    """Whether they took it from the service's own answer."""


@dataclass(frozen=True)
class Contribution:
    id: int
    contributor: str
    sha256: str
    species: str
    """The claim, as in `Claim`."""
    suggested: bool
    state: Review
    reason: str | None
    """Why it was rejected."""
    details: Details
    reference_id: int | None
    filed_as: str | None
    """Its reference's species today; None without a reference, or once that is deleted."""
    created_at: float


def get(connection: Connection, contribution_id: int) -> Contribution:
    row = connection.execute(_select().where(contributions.c.id == contribution_id)).one_or_none()
    if row is None:
        raise missing(contribution_id)
    return _contribution(row)


def missing(contribution_id: int) -> NotFoundError:
    return NotFoundError(f"There is no contribution {contribution_id}.")


def page(
    connection: Connection, *, state: Review, specimen_id: str | None, text: str, after: int, limit: int
) -> tuple[list[Contribution], int]:
    own = contributions.c
    query = _select().where(own.state == state)
    if specimen_id is not None:
        query = query.where(own.details["specimen_id"].as_string() == specimen_id)
    details = [own.details[field].as_string() for field in SEARCHED_DETAILS]
    searched = (own.species, own.contributor, *details)
    rows, total = read_page(connection, query, text=text, searched=searched, after=after, limit=limit)
    return [_contribution(row) for row in rows], total


def latest_of(
    connection: Connection, contributor: str, *, before: int | None, limit: int
) -> tuple[list[Contribution], int]:
    """A contributor's own with ids below `before`, the latest first, and how many there are on all pages."""
    own = contributions.c
    theirs = own.contributor == contributor
    query = _select().where(theirs).order_by(own.id.desc()).limit(limit)
    rows = connection.execute(query.where(own.id < before) if before else query).all()
    total = connection.execute(select(func.count()).where(theirs)).scalar_one()
    return [_contribution(row) for row in rows], total


def earlier(
    connection: Connection, contributor: str, sha256: str, *, most_pending: int
) -> Contribution | None:
    """The contribution that this upload repeats, if any. Otherwise the contributor must have room for one."""
    own = contributions.c
    theirs = own.contributor == contributor
    if row := connection.execute(_select().where(theirs, own.sha256 == sha256)).one_or_none():
        return _contribution(row)
    pending = connection.execute(select(func.count()).where(theirs, own.state == Review.PENDING)).scalar_one()
    if pending >= most_pending:
        raise QuotaError(f"This key has {pending} contributions waiting. Send more once they are reviewed.")
    return None


def amend(database: Database, contribution_id: int, claim: Claim, details: Details) -> Contribution:
    """A pending contribution takes the claim and the details that are given. A decided one is left alone."""
    with database.write() as connection:
        revisions.bump(connection)  # as a lock, against a decision at the same moment
        given = {field: value for field, value in vars(details).items() if value is not None}
        amended = vars(get(connection, contribution_id).details) | given
        pending = (contributions.c.id == contribution_id) & (contributions.c.state == Review.PENDING)
        connection.execute(update(contributions).where(pending).values(**claim._asdict(), details=amended))
        return get(connection, contribution_id)


def add(
    database: Database, contributor: str, claim: Claim, new: NewReference, version: str, *, most_pending: int
) -> tuple[Contribution, bool]:
    """The contribution, and whether it is new."""
    with database.write() as connection:
        revisions.bump(connection)  # as a lock, so that parallel uploads cannot pass the cap
        if repeated := earlier(connection, contributor, new.sha256, most_pending=most_pending):
            return repeated, False
        row = insert(contributions).values(
            contributor=contributor,
            sha256=new.sha256,
            **claim._asdict(),
            state=Review.PENDING,
            details=vars(new.details),
            created_at=time.time(),
        )
        contribution = get(connection, connection.execute(row.returning(contributions.c.id)).scalar_one())
        connection.execute(
            insert(pictures).values(
                contribution_id=contribution.id,
                original=blobs.at_first(new.original),
                **_derived_columns(version, new.derived),
            )
        )
        own_row = pictures.c.contribution_id == contribution.id
        blobs.complete(connection, pictures.c.original, new.original, own_row)
        return contribution, True


def picture(connection: Connection, contribution_id: int, kind: PictureKind) -> bytes:
    data = blobs.read(connection, pictures.c[kind], pictures.c.contribution_id == contribution_id)
    if data is None:
        raise NotFoundError(f"There is no pending contribution {contribution_id}.")
    return data


def descriptors(connection: Connection, contribution_ids: list[int], version: str) -> dict[int, bytes]:
    own = pictures.c
    query = select(own.contribution_id, own.descriptor).where(own.contribution_id.in_(contribution_ids))
    return {
        row.contribution_id: row.descriptor for row in connection.execute(query.where(own.version == version))
    }


def set_derived(database: Database, contribution_id: int, version: str, derived: Derived) -> None:
    with database.write() as connection:
        row = update(pictures).where(pictures.c.contribution_id == contribution_id)
        connection.execute(row.values(_derived_columns(version, derived)))


def accept(database: Database, seen: Contribution, new: NewReference) -> Contribution:
    """`new` was made from the contribution as it was `seen`."""
    with database.write() as connection:
        (placed,) = adding.add_within(connection, [new], revive=True)
        if placed.outcome not in (adding.Outcome.ADDED, adding.Outcome.EXISTING):
            raise adding.conflict(placed)
        now = get(connection, seen.id)
        if now.state is Review.PENDING and now != seen:
            raise amended_meanwhile(now)
        return _decide(connection, seen.id, Review.ACCEPTED, reference_id=placed.reference_id)


def amended_meanwhile(contribution: Contribution) -> ConflictError:
    return ConflictError(
        f"The contributor has changed contribution {contribution.id} meanwhile. "
        f"It claims {contribution.species or 'no species'} now. Look at it again."
    )


def reject(database: Database, contribution_id: int, reason: str | None = None) -> Contribution:
    """Rejecting it again without a reason keeps the first one."""
    check_text("reason", reason)
    with database.write() as connection:
        revisions.bump(connection)  # as a lock, against an acceptance at the same moment
        reason = reason or get(connection, contribution_id).reason
        rejected = _decide(connection, contribution_id, Review.REJECTED, reason=reason)
    database.erase_traces()
    return rejected


def check_open(contribution: Contribution, decision: Review) -> None:
    """Repeating a decision is fine. Reversing one is not."""
    if contribution.state not in (Review.PENDING, decision):
        reason = f" The reason: {contribution.reason}" if contribution.reason else ""
        raise ConflictError(f"Contribution {contribution.id} has already been {contribution.state}.{reason}")


def _decide(connection: Connection, contribution_id: int, decision: Review, **values: Any) -> Contribution:
    check_open(get(connection, contribution_id), decision)
    row = update(contributions).where(contributions.c.id == contribution_id)
    connection.execute(row.values(state=decision, details=vars(Details()), **values))
    connection.execute(delete(pictures).where(pictures.c.contribution_id == contribution_id))
    return get(connection, contribution_id)


def _derived_columns(version: str, derived: Derived) -> dict[str, Any]:
    return {
        "version": version,
        "descriptor": derived.descriptors[version],
        "cutout": derived.cutout,
        "frame": derived.frame,
    }


def _select() -> Select[Any]:
    active = (references.c.id == contributions.c.reference_id) & (references.c.state == State.ACTIVE)
    filed_as = select(species.c.name).join_from(references, species).where(active).scalar_subquery()
    return select(contributions, filed_as.label("filed_as"))


def _contribution(row: Row[Any]) -> Contribution:
    return Contribution(**{**row._asdict(), "state": Review(row.state), "details": details_from(row.details)})
