"""Species, and the names that lead to them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from leafid.core.errors import ConflictError, NotFoundError
from leafid.core.records import SPECIES_TEXTS, Name, Species, Taxon, parse_gbif_key, texts_of
from leafid.names.resolving import Resolution, Via, resolve_labels
from leafid.store import revisions
from leafid.store.database import Database, upsert
from leafid.store.tables import names, species

MOST_LOOKED_UP = 1000
"""For more names than this, reading every species is quicker."""

CLEARED = ""
"""A text that a curator has removed. One that was never given is NULL."""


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


def ensure_each(connection: Connection, taxa: Collection[Taxon], revision: int) -> dict[Taxon, int]:
    """As `ensure`, in order. Known names that bring nothing to fill in take one query together."""
    bare = {taxon for taxon in taxa if not taxon.synonyms and not _offered(taxon)}
    known = ids_by_key(connection, {taxon.name.key for taxon in bare}) if bare else {}
    return {
        taxon: (taxon in bare and known.get(taxon.name.key)) or ensure(connection, taxon, revision)
        for taxon in dict.fromkeys(taxa)
    }


def ensure(connection: Connection, taxon: Taxon, revision: int) -> int:
    """Find the species by its name or a synonym, or create it. What it lacks is filled in, and no more."""
    found = resolve(connection, [taxon], literal=True)[taxon]
    synonyms = found.taxon.synonyms
    if found.species_id is None:
        created = insert(species).values(**columns(taxon), revision=revision).returning(species.c.id)
        species_id: int = connection.execute(created).scalar_one()
        add_names(connection, species_id, (taxon.name, *synonyms))
        return species_id
    values = _offered(taxon)
    if found.via is Via.SYNONYM:  # a synonym has an author and a GBIF key of its own
        values.update(authorship=None, gbif_key=None)
    lacking = lacking_among(connection, found.species_id, values)
    if lacking or synonyms:
        add_names(connection, found.species_id, synonyms)
        change(connection, found.species_id, revision, **lacking)
    return found.species_id


def edit(database: Database, species_id: int, changes: dict[str, Any]) -> Species:
    """Change fields of `Taxon`, or `authorship`.

    `synonyms` takes the place of all present ones. Without it, the name before a renaming becomes one.
    """
    with database.write() as connection:
        revision = revisions.bump(connection)
        old = get(connection, species_id)
        fields: dict[str, Any] = {
            "family": old.family,
            "common_names": old.common_names,
            "gbif_key": old.gbif_key,
            **texts_of(old),
            **changes,
        }
        name = fields.pop("name", None) or Name(old.name, old.authorship, old.key)
        kept = old.authorship if name.key == old.key else None
        name = Name(name.scientific, fields.pop("authorship", name.authorship or kept), name.key)
        taxon = Taxon(name, **fields)
        # An upgrade may have left a synonym under a key that its spelling no longer gives.
        stored = {synonym: key for key, synonym in old.synonyms.items()}
        wanted = [name, *(one._replace(key=stored.get(one.scientific, one.key)) for one in taxon.synonyms)]
        _check_free(connection, species_id, wanted)
        replaced = names.c.species_id == species_id if "synonyms" in changes else names.c.key == name.key
        connection.execute(delete(names).where(replaced))
        add_names(connection, species_id, wanted)
        values = columns(taxon)
        for field in SPECIES_TEXTS:
            if values[field] or getattr(old, field):
                values[field] = values[field] or CLEARED
            else:  # it stays as it is, whether cleared or never given
                del values[field]
        change(connection, species_id, revision, **values)
        return get(connection, species_id)


def lacking_among(connection: Connection, species_id: int, values: dict[str, Any]) -> dict[str, Any]:
    """Those that fill an empty column. A text that a curator took away may name a rare plant's place."""
    if not (given := {column: value for column, value in values.items() if value}):
        return {}
    row = connection.execute(select(species).where(species.c.id == species_id)).one()
    cleared = {field for field in SPECIES_TEXTS if getattr(row, field) == CLEARED}
    return {column: given[column] for column in given if not getattr(row, column) and column not in cleared}


def change(connection: Connection, species_id: int, revision: int, **values: Any) -> None:
    """Set columns, with the stamp by which servers notice it."""
    connection.execute(update(species).where(species.c.id == species_id).values(**values, revision=revision))


def add_names(connection: Connection, species_id: int, added: Iterable[Name]) -> None:
    rows = [{"key": name.key, "name": name.scientific, "species_id": species_id} for name in added]
    if rows:
        connection.execute(upsert(connection, names).on_conflict_do_nothing(), rows)


def _offered(taxon: Taxon) -> dict[str, Any]:
    """The columns that it could fill in for a known species."""
    return {
        column: value for column, value in columns(taxon).items() if value and column not in ("name", "key")
    }


def _check_free(connection: Connection, species_id: int, wanted: Sequence[Name]) -> None:
    owners = ids_by_key(connection, [name.key for name in wanted])
    for name in wanted:
        if (owner := owners.get(name.key, species_id)) != species_id:
            raise ConflictError(
                f"{name.scientific} is a name of species {owner}, {get(connection, owner).name}. To join the "
                "two, merge this one into it. If it is a wrong synonym there, remove it first."
            )


def columns(taxon: Taxon) -> dict[str, Any]:
    return {
        "name": taxon.name.scientific,
        "key": taxon.name.key,
        "authorship": taxon.name.authorship or None,
        "family": taxon.family or None,
        "common_names": list(taxon.common_names),
        "gbif_key": str(taxon.gbif_key) if taxon.gbif_key else None,
        **texts_of(taxon),
    }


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
            description=row.description or None,
            link=row.link or None,
            where_it_grows=row.where_it_grows or None,
        )
        for row in connection.execute(select(species).where(condition).order_by(species.c.id))
    ]
