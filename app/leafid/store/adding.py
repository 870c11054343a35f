"""Adding references. A picture is known by its SHA-256 and is in the library at most once."""

import time
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from leafid.core.errors import ConflictError
from leafid.core.records import Name, NewReference, State, Visibility
from leafid.store import blobs, revisions, species, tables
from leafid.store.database import Database, upsert
from leafid.store.tables import descriptors, originals, references, thumbnails


class Outcome(StrEnum):
    ADDED = "added"
    EXISTING = "existing"
    """It is there under this species."""
    RELABELLED = "relabelled"
    """It came under this species, and a curator has since given it another."""
    SHORTENED = "shortened"
    """The first release dropped the label's last words, such as a cultivar, and filed it under the rest."""
    DELETED = "deleted"
    """A curator deleted or purged it."""
    CONFLICT = "conflict"
    """It is there under another species."""


class Placement(NamedTuple):
    outcome: Outcome
    reference_id: int
    species: str
    """The species that the picture is filed under now."""


def seen_before(connection: Connection, pictures: Sequence[tuple[str, Name]]) -> list[Placement | None]:
    """For each SHA-256 and label: None if the picture is new. Ask for a few thousand at most."""
    query = select(references, tables.species.c.name).join(tables.species)
    found = connection.execute(query.where(references.c.sha256.in_([sha256 for sha256, _ in pictures])))
    rows = {row.sha256: row for row in found}
    keys = {name.key for sha256, name in pictures if sha256 in rows} | {row.added_as for row in rows.values()}
    ids = species.ids_by_key(connection, keys) if keys else {}

    def place(sha256: str, name: Name) -> Placement | None:
        row, claimed = rows.get(sha256), ids.get(name.key)
        if row is None:
            return None
        first = ids.get(row.added_as)  # None if that synonym has been removed
        if row.state != State.ACTIVE:
            outcome = Outcome.DELETED
        elif claimed == row.species_id:
            outcome = Outcome.EXISTING
        elif name.key == row.added_as or (claimed and claimed == first):
            outcome = Outcome.RELABELLED
        elif not row.label_in_full and name.key.startswith(f"{row.added_as} "):
            outcome = Outcome.SHORTENED if first == row.species_id else Outcome.RELABELLED
        else:
            outcome = Outcome.CONFLICT
        return Placement(outcome, row.id, row.name)

    return [place(sha256, name) for sha256, name in pictures]


def conflict(placed: Placement) -> ConflictError:
    return ConflictError(
        f"This picture is already in the library as {placed.species} (reference {placed.reference_id}). "
        "If that is wrong, relabel it."
    )


def add(database: Database, batch: Sequence[NewReference], *, revive: bool = False) -> list[Placement]:
    """Add a batch in one transaction. With `revive`, a deleted or purged picture comes back."""
    with database.write() as connection:
        return add_within(connection, batch, revive=revive)


def add_within(connection: Connection, batch: Sequence[NewReference], *, revive: bool) -> list[Placement]:
    labels = [(new.sha256, new.taxon.name) for new in batch]
    # The bulk goes in before the revision is taken, which makes other writers wait.
    unseen = [new for new, seen in zip(batch, seen_before(connection, labels), strict=True) if not seen]
    _insert_pictures(connection, unseen)
    revision = revisions.bump(connection)

    fresh: dict[str, NewReference] = {}
    revived = {}
    for new, seen in zip(batch, seen_before(connection, labels), strict=True):
        back = seen and revive and seen.outcome is Outcome.DELETED
        if new.sha256 in fresh or (seen and not back):
            continue
        fresh[new.sha256] = new
        if seen:
            revived[new.sha256] = seen.reference_id
    species_ids = species.ensure_each(connection, [new.taxon for new in fresh.values()], revision)
    for sha256, reference_id in revived.items():
        _revive(connection, reference_id, fresh[sha256], species_ids[fresh[sha256].taxon], revision)
    rows = [
        _row(new, species_ids[new.taxon], revision) for new in fresh.values() if new.sha256 not in revived
    ]
    if rows:
        connection.execute(insert(references), rows)

    placed = [seen for seen in seen_before(connection, labels) if seen]
    described = []
    for at, new in enumerate(batch):
        if fresh.pop(new.sha256, None):
            placed[at] = placed[at]._replace(outcome=Outcome.ADDED)
            described += [
                {"reference_id": placed[at].reference_id, "version": version, "data": data}
                for version, data in new.derived.descriptors.items()
            ]
    if described:
        connection.execute(insert(descriptors), described)
    return placed


def _insert_pictures(connection: Connection, batch: Sequence[NewReference]) -> None:
    batch = sorted(batch, key=lambda new: new.sha256)  # one order for all writers, against deadlocks
    if not batch:
        return
    connection.execute(
        upsert(connection, originals).on_conflict_do_nothing(),
        [{"sha256": new.sha256, "data": blobs.at_first(new.original)} for new in batch],
    )
    for new in batch:
        blobs.complete(connection, originals.c.data, new.original, originals.c.sha256 == new.sha256)
    connection.execute(
        upsert(connection, thumbnails).on_conflict_do_nothing(),
        [
            {
                "sha256": new.sha256,
                "cutout": new.derived.cutout,
                "frame": new.derived.frame,
                "sure": new.derived.sure,
            }
            for new in batch
        ],
    )


def _revive(
    connection: Connection, reference_id: int, new: NewReference, species_id: int, revision: int
) -> None:
    _insert_pictures(connection, [new])
    given = {column: value for column, value in _row(new, species_id, revision).items() if value is not None}
    del given["added_as"], given["label_in_full"]
    if new.details.visibility == Visibility.AUTO:  # a picture that was hidden stays so
        del given["visibility"]
    connection.execute(update(references).where(references.c.id == reference_id).values(given))
    connection.execute(delete(descriptors).where(descriptors.c.reference_id == reference_id))


def _row(new: NewReference, species_id: int, revision: int) -> dict[str, Any]:
    return {
        **vars(new.details),
        "sha256": new.sha256,
        "species_id": species_id,
        "added_as": new.taxon.name.key,
        "label_in_full": True,
        "state": State.ACTIVE,
        "width": new.derived.size[0],
        "height": new.derived.size[1],
        "created_at": time.time(),
        "revision": revision,
    }
