"""Reading and curating references."""

from collections.abc import Collection, Iterator
from dataclasses import fields, replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, delete, func, select, update

from leafid.core.errors import ConflictError, NotFoundError
from leafid.core.records import Capture, Details, PictureKind, Reference, Side, State, Taxon, Visibility
from leafid.store import blobs, public_pictures, revisions, species, tables
from leafid.store.database import Database
from leafid.store.paging import STREAM_ROWS, read_page
from leafid.store.public_pictures import PictureState
from leafid.store.tables import descriptors, originals, references, thumbnails

SEARCHED_DETAILS = ("filename", "specimen_id", "author", "licence", "note")


def get(connection: Connection, reference_id: int) -> Reference:
    row = connection.execute(_select().where(references.c.id == reference_id)).one_or_none()
    if row is None or row.state == State.PURGED:
        raise NotFoundError(f"There is no reference {reference_id}.")
    return _reference(row)


def active(connection: Connection, reference_ids: Collection[int]) -> dict[int, Reference]:
    chosen = _select().where(references.c.id.in_(reference_ids), references.c.state == State.ACTIVE)
    return {row.id: _reference(row) for row in connection.execute(chosen)}


def count_active(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(references.c.state == State.ACTIVE)).scalar_one()


def page(
    connection: Connection,
    *,
    state: State,
    ids: Collection[int] | None = None,
    species_id: int | None = None,
    specimen_id: str | None = None,
    picture: PictureState | None = None,
    text: str = "",
    after: int,
    limit: int,
) -> tuple[list[Reference], int]:
    """The references with ids above `after`, and how many there are on all pages. None filters nothing."""
    own = references.c
    filters = (
        (own.state, state),
        (own.species_id, species_id),
        (own.specimen_id, specimen_id),
        (public_pictures.STATE, picture),
    )
    query = _select().where(*(column == value for column, value in filters if value is not None))
    if ids is not None:
        query = query.where(own.id.in_(ids))
    searched = (tables.species.c.name, *own[SEARCHED_DETAILS])
    rows, total = read_page(connection, query, text=text, searched=searched, after=after, limit=limit)
    return [_reference(row) for row in rows], total


def stream(connection: Connection, *, states: Collection[State] = (State.ACTIVE,)) -> Iterator[Reference]:
    """Every reference, by id, in constant memory. The connection may be used meanwhile."""
    query = _select().where(references.c.state.in_(states))
    return map(_reference, connection.execute(query.execution_options(yield_per=STREAM_ROWS)))


def original(connection: Connection, reference_id: int) -> bytes:
    return _picture(connection, originals.c.data, reference_id)


def picture(connection: Connection, reference_id: int, kind: PictureKind) -> bytes:
    column = originals.c.data if kind == "original" else thumbnails.c[kind]
    return _picture(connection, column, reference_id)


def public_picture(connection: Connection, reference_id: int) -> bytes:
    """The public sees the cut-out alone, and none that is deleted or withheld."""
    shown = (references.c.state == State.ACTIVE) & (public_pictures.STATE == PictureState.PUBLIC)
    return _picture(connection, thumbnails.c.cutout, reference_id, shown)


def edit(database: Database, reference_id: int, *, taxon: Taxon | None, changes: dict[str, Any]) -> Reference:
    """Relabel, and change fields of `Details`."""
    with database.write() as connection:
        revision = revisions.bump(connection)
        values = dict(vars(replace(get(connection, reference_id).details, **changes)))
        if taxon:
            values["species_id"] = species.ensure(connection, taxon, revision)
        return _update(connection, reference_id, **values, revision=revision)


def set_deleted(database: Database, reference_id: int, *, deleted: bool) -> Reference:
    with database.write() as connection:
        revision = revisions.bump(connection)
        get(connection, reference_id)
        state = State.DELETED if deleted else State.ACTIVE
        return _update(connection, reference_id, state=state, revision=revision)


def purge(database: Database, reference_id: int | None = None) -> int:
    """Erase one deleted reference, or all of them, for good. Only the picture's hash and label are kept."""
    with database.write() as connection:
        revision = revisions.bump(connection)
        chosen = references.c.state == State.DELETED
        if reference_id is not None:
            if get(connection, reference_id).state is not State.DELETED:
                raise ConflictError(f"Reference {reference_id} is in use. Delete it before purging it.")
            chosen &= references.c.id == reference_id
        for table in (originals, thumbnails):
            hashes = select(references.c.sha256).where(chosen)
            connection.execute(delete(table).where(table.c.sha256.in_(hashes)))
        ids = select(references.c.id).where(chosen)
        connection.execute(delete(descriptors).where(descriptors.c.reference_id.in_(ids)))
        emptied = {**vars(Details()), "state": State.PURGED, "revision": revision}
        purged = connection.execute(update(references).where(chosen).values(emptied)).rowcount
    database.erase_traces()
    return purged


def details_from(values: dict[str, Any]) -> Details:
    plain = {field.name: values[field.name] for field in fields(Details)}
    side, capture = plain.pop("side"), plain.pop("capture")
    plain["visibility"] = Visibility(plain["visibility"])
    return Details(**plain, side=side and Side(side), capture=capture and Capture(capture))


def _update(connection: Connection, reference_id: int, **values: Any) -> Reference:
    connection.execute(update(references).where(references.c.id == reference_id).values(values))
    return get(connection, reference_id)


def _picture(
    connection: Connection, column: Any, reference_id: int, *conditions: ColumnElement[bool]
) -> bytes:
    same = column.table.c.sha256 == references.c.sha256
    data = blobs.read(connection, column, same, references.c.id == reference_id, *conditions)
    if data is None:
        raise NotFoundError(f"There is no picture of reference {reference_id}.")
    return data


def _select() -> Select[Any]:
    return select(references, tables.species.c.name).join(tables.species).order_by(references.c.id)


def _reference(row: Row[Any]) -> Reference:
    return Reference(
        id=row.id,
        sha256=row.sha256,
        species_id=row.species_id,
        species=row.name,
        state=State(row.state),
        details=details_from(row._asdict()),
        size=(row.width, row.height),
        created_at=row.created_at,
    )
