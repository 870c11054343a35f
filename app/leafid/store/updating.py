"""Applying a changed spreadsheet, all of it or nothing."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import update

from leafid.core.records import State, Taxon
from leafid.store import revisions, species
from leafid.store.database import Database
from leafid.store.tables import references


class ReferenceUpdate(NamedTuple):
    reference_id: int
    taxon: Taxon | None
    """The source's new label, which later imports compare with."""
    details: dict[str, Any]


def apply(database: Database, updates: Sequence[ReferenceUpdate], taxa: Mapping[int, Taxon]) -> None:
    """`taxa` are by species id. What one gives replaces what is stored; its synonyms are added."""
    with database.write() as connection:
        revision = revisions.bump(connection)
        for species_id, taxon in taxa.items():
            given = {column: value for column, value in species.columns(taxon).items() if value}
            del given["name"], given["key"]
            species.change(connection, species_id, revision, **given)
            species.add_names(connection, species_id, taxon.synonyms)
        id_of = cache(lambda taxon: species.ensure(connection, taxon, revision))
        for reference_id, label, details in updates:
            values = {**details, "revision": revision}
            if label:
                values |= {"species_id": id_of(label), "added_as": label.name.key, "label_in_full": True}
            chosen = (references.c.id == reference_id) & (references.c.state == State.ACTIVE)
            connection.execute(update(references).where(chosen).values(values))
