"""The counter by which servers follow the store. Row ids will not do: they commit out of order."""

import secrets
from typing import NamedTuple

from sqlalchemy import Connection, insert, select, update

from leafid.store import tables


class Revision(NamedTuple):
    number: int
    epoch: str


def bump(connection: Connection) -> int:
    """Take the next revision. Other writers wait from here until the commit, so do bulky work before."""
    state, epoch = tables.state, secrets.token_hex(8)
    step = update(state).values(revision=state.c.revision + 1).returning(state.c.revision)
    number: int = connection.execute(step).scalar_one()
    connection.execute(insert(tables.revisions), {"number": number, "epoch": epoch})
    return number


def hold(connection: Connection) -> None:
    """Make other writers wait until the commit, for a change that no server needs to follow."""
    connection.execute(select(tables.state.c.revision).with_for_update())


def current(connection: Connection) -> Revision:
    state, log = tables.state.c, tables.revisions.c
    query = select(log.number, log.epoch).where(log.number == state.revision)
    return Revision(*connection.execute(query).one())


def in_history(connection: Connection, revision: Revision) -> bool:
    """False after a backup from before `revision`, or another library, has taken the store's place."""
    log = tables.revisions.c
    return bool(connection.scalar(select(log.epoch).where(log.number == revision.number)) == revision.epoch)
