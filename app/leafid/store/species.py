"""Species, and the names that lead to them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import ColumnElement, Connection, insert, select, update

from leafid.core.errors import ConflictError, NotFoundError
from leafid.core.records import Name, Species, Taxon, parse_gbif_key
from leafid.names.resolving import Resolution, Via, resolve_labels
from leafid.store import revisions
from leafid.store.database import Database, upsert
from leafid.store.tables import names, references, species

MOST_LOOKED_UP = 1000
"""For more names than this, reading every species is quicker."""


def list_species(connection: Connection) -> list[Species]:
    """Every species, also those without a reference."""
    return _read(connection, species.c.merged_into.is_(None))


def changed_since(connection: Connection, revision: int) -> list[Species]:
    return _read(connection, species.c.revision > revision)


def get(connection: Connection, species_id: int) -> Species:
    found = _read(connection, (species.c.id == species_id) & species.c.merged_into.is_(None))
    if not found:
        raise NotFoundError(f"There is no species {species_id}.")
    return found[0]


def ids_by_key(connection: Connection, keys: Collection[str]) -> dict[str, int]:
    rows = connection.execute(select(names.c.key, names.c.species_id).where(names.c.key.in_(keys)))
    return {row.key: row.species_id for row in rows}


def resolve(
    connection: Connection, taxa: Collection[Taxon], *, literal: bool = False
) -> dict[Taxon, Resolution]:
    """Which species each label means, and how it leads there. Writes nothing.

    Store each resolution's `taxon`, which `ensure` files under the species that is given here.
    """
    keys = {name.key for taxon in taxa for name in (taxon.name, *taxon.synonyms)}
    if len(keys) <= MOST_LOOKED_UP:
        ids = ids_by_key(connection, keys)
        if literal or all(taxon.name.key in ids for taxon in taxa):
            named = _read(connection, species.c.id.in_(set(ids.values()))) if ids else []
            return resolve_labels(taxa, named, literal=literal)
    return resolve_labels(taxa, list_species(connection), literal=literal)


def add_taxa(database: Database, taxa: Iterable[Taxon]) -> None:
    with database.write() as connection:
        revision = revisions.bump(connection)
        for taxon in taxa:
            ensure(connection, taxon, revision)


def ensure(connection: Connection, taxon: Taxon, revision: int) -> int:
    """Find the species by its name or a synonym, or create it. What it lacks is filled in, and no more."""
    found = resolve(connection, [taxon], literal=True)[taxon]
    values, synonyms = _columns(taxon), found.taxon.synonyms
    if found.species_id is None:
        created = insert(species).values(**values, revision=revision).returning(species.c.id)
        species_id: int = connection.execute(created).scalar_one()
        _add_names(connection, species_id, (taxon.name, *synonyms))
        return species_id
    if found.via is Via.SYNONYM:  # a synonym has an author and a GBIF key of its own
        values.update(authorship=None, gbif_key=None)
    row = connection.execute(select(species).where(species.c.id == found.species_id)).one()
    lacking = {column: value for column, value in values.items() if value and not getattr(row, column)}
    if lacking or synonyms:
        _add_names(connection, row.id, synonyms)
        connection.execute(update(species).where(species.c.id == row.id).values(**lacking, revision=revision))
    return found.species_id


def edit(database: Database, species_id: int, changes: dict[str, Any]) -> Species:
    """Change fields of `Taxon`, or `authorship`. The name before a renaming stays as a synonym."""
    with database.write() as connection:
        revision = revisions.bump(connection)
        old = get(connection, species_id)
        fields = {"family": old.family, "common_names": old.common_names, "gbif_key": old.gbif_key, **changes}
        name = fields.pop("name", None) or Name(old.name, old.authorship, old.key)
        kept = old.authorship if name.key == old.key else None
        name = Name(name.scientific, fields.pop("authorship", name.authorship or kept), name.key)
        owner = ids_by_key(connection, [name.key]).get(name.key, species_id)
        if owner != species_id:
            raise ConflictError(
                f"{name.scientific} is a name of species {owner}. To join the two, merge this one into it."
            )
        _add_names(connection, species_id, [name])
        connection.execute(update(names).where(names.c.key == name.key).values(name=name.scientific))
        values = _columns(Taxon(name, **fields))
        connection.execute(
            update(species).where(species.c.id == species_id).values(**values, revision=revision)
        )
        return get(connection, species_id)


def merge(database: Database, species_id: int, *, into: int) -> Species:
    """Move a species' references to another. Its names become synonyms of that one."""
    with database.write() as connection:
        revision = revisions.bump(connection)
        source, target = get(connection, species_id), get(connection, into)
        if source.id == target.id:
            raise ConflictError("A species cannot be merged into itself.")
        moved = update(references).where(references.c.species_id == species_id)
        connection.execute(moved.values(species_id=into, revision=revision))
        connection.execute(update(names).where(names.c.species_id == species_id).values(species_id=into))
        stamped = update(species).values(revision=revision)
        connection.execute(stamped.where(species.c.id == species_id).values(merged_into=into))
        connection.execute(
            stamped.where(species.c.id == into).values(
                family=target.family or source.family,
                common_names=list(dict.fromkeys(target.common_names + source.common_names)),
            )
        )
        return get(connection, into)


def _columns(taxon: Taxon) -> dict[str, Any]:
    return {
        "name": taxon.name.scientific,
        "key": taxon.name.key,
        "authorship": taxon.name.authorship or None,
        "family": taxon.family or None,
        "common_names": list(taxon.common_names),
        "gbif_key": str(taxon.gbif_key) if taxon.gbif_key else None,
    }


def _add_names(connection: Connection, species_id: int, added: Iterable[Name]) -> None:
    rows = [{"key": name.key, "name": name.scientific, "species_id": species_id} for name in added]
    if rows:
        connection.execute(upsert(connection, names).on_conflict_do_nothing(), rows)


def _read(connection: Connection, condition: ColumnElement[bool]) -> list[Species]:
    synonyms: defaultdict[int, dict[str, str]] = defaultdict(dict)
    former = select(names).join(species).where(condition, names.c.key != species.c.key).order_by(names.c.key)
    for row in connection.execute(former):
        synonyms[row.species_id][row.key] = row.name
    return [
        Species(
            id=row.id,
            name=row.name,
            key=row.key,
            authorship=row.authorship,
            family=row.family,
            common_names=tuple(row.common_names),
            gbif_key=parse_gbif_key(row.gbif_key) if row.gbif_key else None,
            synonyms=synonyms[row.id],
            merged_into=row.merged_into,
        )
        for row in connection.execute(select(species).where(condition).order_by(species.c.id))
    ]
