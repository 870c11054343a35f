"""Merging one species into another, and undoing that. The merged row stays, with a record of what moved."""

from typing import NamedTuple, TypedDict

from sqlalchemy import Connection, bindparam, func, select, update

from leafid.core.errors import ConflictError, NotFoundError
from leafid.core.records import Name, Species, texts_of
from leafid.store import revisions, species, tables
from leafid.store.database import Database
from leafid.store.tables import names, references


class Moved(TypedDict):
    """What a merge gave to the species that stayed. Stored as JSON in `species.moved`."""

    names: list[str]
    """By key."""
    references: list[int]
    last_reference: int
    """The library's highest id at the time."""
    family: str | None
    common_names: list[str]
    texts: dict[str, str]
    """Those of `SPECIES_TEXTS` that the other species lacked."""


class MergedSpecies(NamedTuple):
    id: int
    name: str
    into: int


def list_merges(connection: Connection) -> list[MergedSpecies]:
    own = tables.species.c
    query = select(own.id, own.name, own.merged_into).where(own.merged_into.is_not(None)).order_by(own.id)
    return [MergedSpecies(*row) for row in connection.execute(query)]


def merge(database: Database, species_id: int, *, into: int) -> Species:
    """Move a species' references to another. Its names become synonyms of that one."""
    with database.write() as connection:
        revision = revisions.bump(connection)
        source, target = species.get(connection, species_id), species.get(connection, into)
        if source.id == target.id:
            raise ConflictError("A species cannot be merged into itself.")
        move = update(references).where(references.c.species_id == species_id).returning(references.c.id)
        moved = Moved(
            names=[source.key, *source.synonyms],
            references=list(connection.scalars(move.values(species_id=into, revision=revision))),
            last_reference=connection.scalar(select(func.max(references.c.id))) or 0,
            family=None if target.family else source.family,
            common_names=[name for name in source.common_names if name not in target.common_names],
            texts=species.lacking_among(connection, into, texts_of(source)),
        )
        connection.execute(update(names).where(names.c.species_id == species_id).values(species_id=into))
        species.change(connection, species_id, revision, merged_into=into, moved=moved)
        common_names = [*target.common_names, *moved["common_names"]]
        family = target.family or source.family
        species.change(connection, into, revision, family=family, common_names=common_names, **moved["texts"])
        return species.get(connection, into)


def undo(database: Database, species_id: int) -> Species:
    """Give a merged species back its names, its references and those filed through its names since.

    What a curator has changed in the meantime stays as it is.
    """
    with database.write() as connection:
        revision = revisions.bump(connection)
        row = connection.execute(select(tables.species).where(tables.species.c.id == species_id)).first()
        if row is None:
            raise NotFoundError(f"There is no species {species_id}.")
        if row.merged_into is None:
            raise ConflictError(f"{row.name} is not merged into another species.")
        if row.merged_into in {merged.id for merged in list_merges(connection)}:
            raise ConflictError(f"Species {row.merged_into} has been merged in its turn. Undo that first.")
        target, moved = species.get(connection, row.merged_into), row.moved
        keys = _return_names(connection, species_id, Name(row.name, None, row.key), target, moved)
        _return_references(connection, species_id, target.id, keys, moved, revision)
        species.change(connection, species_id, revision, merged_into=None, moved=None)
        family = None if target.family == moved["family"] else target.family
        common_names = [name for name in target.common_names if name not in moved["common_names"]]
        texts = {field: None for field, text in moved["texts"].items() if getattr(target, field) == text}
        species.change(connection, target.id, revision, family=family, common_names=common_names, **texts)
        return species.get(connection, species_id)


def _return_names(
    connection: Connection, species_id: int, name: Name, target: Species, moved: Moved
) -> set[str]:
    owner = species.ids_by_key(connection, [name.key]).get(name.key)
    if owner and name.key not in target.synonyms:
        raise ConflictError(f"{name.scientific} is now a name of species {owner}. Take it from there first.")
    keys = {name.key} | (target.synonyms.keys() & moved["names"])
    connection.execute(update(names).where(names.c.key.in_(keys)).values(species_id=species_id))
    species.add_names(connection, species_id, [name])  # it may have been removed from the synonyms
    return keys


def _return_references(
    connection: Connection, species_id: int, target_id: int, keys: set[str], moved: Moved, revision: int
) -> None:
    own = references.c
    move = update(references).where(own.species_id == target_id)
    move = move.values(species_id=species_id, revision=revision)
    connection.execute(move.where(own.id > moved["last_reference"], own.added_as.in_(keys)))
    if moved["references"]:
        each = [{"moved_id": reference_id} for reference_id in moved["references"]]
        connection.execute(move.where(own.id == bindparam("moved_id")), each)
