"""Which cut-outs the public may see. The rule is `STATE`, and every public route goes by it."""

from collections.abc import Collection
from enum import StrEnum

from sqlalchemy import ColumnElement, Connection, case, select, update

from leafid.core.records import Derived, Visibility
from leafid.store.tables import references, thumbnails


class PictureState(StrEnum):
    PUBLIC = "public"
    HIDDEN = "hidden"
    """By a curator."""
    DOUBTFUL = "doubtful"
    """It may show more than the plant, so it waits for a curator."""
    OUTDATED = "outdated"
    """An older release made it. It is withheld until it has been made again."""


# Given `=`, SQLite would read each picture to reach `sure`. Given a range, it answers from the index alone.
# The order and the limit tell Postgres that this is one step in an index all the same.
_own = thumbnails.alias("own_thumbnails").c
_same_picture = _own.sha256.between(references.c.sha256, references.c.sha256)
_SURE = select(_own.sure).where(_same_picture).order_by(_own.sha256).limit(1)

STATE = case(
    {Visibility.PUBLISHED: PictureState.PUBLIC, Visibility.HIDDEN: PictureState.HIDDEN},
    value=references.c.visibility,
    else_=case(
        {True: PictureState.PUBLIC, False: PictureState.DOUBTFUL},
        value=_SURE.correlate(references).scalar_subquery(),
        else_=PictureState.OUTDATED,
    ),
)
"""A column of any query on the references."""


def states(connection: Connection, reference_ids: Collection[int]) -> dict[int, PictureState]:
    rows = connection.execute(select(references.c.id, STATE).where(references.c.id.in_(reference_ids)))
    return {reference_id: PictureState(state) for reference_id, state in rows}


def replace(connection: Connection, reference_id: int, made: Derived, *, only_outdated: bool) -> None:
    """A published cut-out stays, since that is the one that a curator has looked at."""
    chosen = _of(reference_id)
    if only_outdated:
        chosen &= thumbnails.c.sure.is_(None)
    connection.execute(update(thumbnails).where(chosen).values(frame=made.frame))
    chosen &= _of(reference_id, references.c.visibility != Visibility.PUBLISHED)
    connection.execute(update(thumbnails).where(chosen).values(cutout=made.cutout, sure=made.sure))


def leave_in_doubt(connection: Connection, reference_id: int) -> None:
    """For an outdated cut-out that cannot be made again."""
    chosen = _of(reference_id) & thumbnails.c.sure.is_(None)
    connection.execute(update(thumbnails).where(chosen).values(sure=False))


def _of(reference_id: int, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    sha256 = select(references.c.sha256).where(references.c.id == reference_id, *conditions)
    return thumbnails.c.sha256.in_(sha256)
