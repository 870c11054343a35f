"""Who may see a picture, GBIF keys with letters, merges that can be undone, and the keys of a new parser."""

import logging
from collections import defaultdict
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op

from leafid.core.errors import InputError
from leafid.core.records import Name
from leafid.names.genera import HYBRID
from leafid.names.scientific import occurrence_keys, parse_name

revision = "0002"
down_revision = "0001"

log = logging.getLogger("leafid.migrations")

species = sa.table(
    "species",
    *map(sa.column, ("id", "name", "key", "authorship", "family", "gbif_key", "merged_into")),
    sa.column("common_names", sa.JSON),
    sa.column("moved", sa.JSON),
)
names = sa.table("species_names", *map(sa.column, ("key", "name", "species_id")))
references = sa.table("leaf_references", *map(sa.column, ("id", "species_id", "added_as")))
occurrences = sa.table("occurrences", *map(sa.column, ("name_key", "cells", "revision")))


def upgrade() -> None:
    _visibility()
    _gbif_keys_as_text()
    op.add_column("species", sa.Column("moved", sa.JSON))
    label_in_full = sa.Column("label_in_full", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("leaf_references", label_in_full)
    connection = op.get_bind()
    authors = {row.key: row.authorship for row in connection.execute(sa.select(species))}
    stored = connection.execute(sa.select(names))
    parsed = {row.key: _parsed(row.name, row.key, authors.get(row.key)) for row in stored}
    keys, twins = _rekey_names(connection, parsed)
    _record_earlier_merges(connection, keys)
    _rekey_species(connection, parsed, keys)
    _rekey_references(connection, parsed)
    _rekey_occurrences(connection, parsed)
    for species_id, into in twins:
        _merge(connection, species_id, into)


def _visibility() -> None:
    op.add_column("leaf_references", sa.Column("visibility", sa.Text, nullable=False, server_default="auto"))
    # So that a server of the first release, if one is still running, can neither show nor replace a cut-out.
    op.execute("ALTER TABLE thumbnails RENAME COLUMN cutout TO public_cutout")
    op.add_column("thumbnails", sa.Column("sure", sa.Boolean))
    op.create_index("ix_thumbnails_sure", "thumbnails", ["sha256", "sure"])
    contributions = sa.table("contributions", sa.column("id"), sa.column("details", sa.JSON))
    connection = op.get_bind()
    for row in connection.execute(sa.select(contributions)).all():
        changed = sa.update(contributions).where(contributions.c.id == row.id)
        connection.execute(changed.values(details={**row.details, "visibility": "auto"}))


def _gbif_keys_as_text() -> None:
    """By way of a new column: SQLite can change a type only by copying the table, which others refer to."""
    op.execute("ALTER TABLE species RENAME COLUMN gbif_key TO gbif_number")
    op.add_column("species", sa.Column("gbif_key", sa.Text))
    op.execute("UPDATE species SET gbif_key = CAST(gbif_number AS TEXT)")
    op.execute("ALTER TABLE species DROP COLUMN gbif_number")


def _parsed(text: str, old_key: str, authorship: str | None = None) -> Name:
    try:
        return parse_name(text, authorship)
    except InputError:  # `var` became `var.`, and took it past the longest name that is read
        return Name(text, authorship, old_key)


def _rekey_names(
    connection: sa.Connection, parsed: dict[str, Name]
) -> tuple[dict[str, str], list[tuple[int, int]]]:
    """Returns the new keys by the old, and the pairs of species that turn out to have one name.

    Of names that now share a key, an accepted one gets it. The others stay, under keys that no label has.
    """
    accepted = set(connection.scalars(sa.select(species.c.key).where(species.c.merged_into.is_(None))))
    rows = connection.execute(sa.select(names)).all()
    rows = sorted(
        rows,
        key=lambda row: (
            row.key not in accepted,
            HYBRID not in row.name,
            row.key != parsed[row.key].key,
            row.species_id,
        ),
    )
    holders: dict[str, sa.Row[Any]] = {}
    keys, twins = {}, []
    for row in rows:
        holder = holders.setdefault(parsed[row.key].key, row)
        keys[row.key] = parsed[row.key].key if holder is row else f"{row.key} AS FIRST READ"
        if holder is not row and row.key in accepted:
            twins.append((row.species_id, holder.species_id))
        elif holder.species_id != row.species_id:
            message = "'%s' is a spelling of '%s', and now leads to species %d instead of species %d."
            log.warning(message, row.name, holder.name, holder.species_id, row.species_id)
    if changed := [row for row in rows if keys[row.key] != row.key]:
        old_keys = [{"old": row.key} for row in changed]
        connection.execute(sa.delete(names).where(names.c.key == sa.bindparam("old")), old_keys)
        connection.execute(sa.insert(names), [{**row._asdict(), "key": keys[row.key]} for row in changed])
    return keys, twins


def _record_earlier_merges(connection: sa.Connection, keys: dict[str, str]) -> None:
    """They left no record. The references that came under a merged species' name are taken for its own."""
    merged = {row.id: row for row in connection.execute(sa.select(species)) if row.merged_into}
    old_keys = defaultdict(list)
    for row in merged.values():
        through = row.id
        while through in merged:
            old_keys[through].append(row.key)
            through = merged[through].merged_into
    for species_id, own in old_keys.items():
        moved = _moved(connection, [keys[key] for key in own], references.c.added_as.in_(own))
        _change(connection, species_id, moved=moved)


def _rekey_species(connection: sa.Connection, parsed: dict[str, Name], keys: dict[str, str]) -> None:
    for row in connection.execute(sa.select(species)).all():
        name, key = parsed[row.key], keys[row.key]
        if key != name.key:
            _change(connection, row.id, key=key)
        elif key != row.key:
            _change(connection, row.id, key=key, name=name.scientific, authorship=name.authorship)
            connection.execute(sa.update(names).where(names.c.key == key).values(name=name.scientific))


def _rekey_references(connection: sa.Connection, parsed: dict[str, Name]) -> None:
    keys = {old_key: name.key for old_key, name in parsed.items() if name.key != old_key}
    rows = connection.execute(sa.select(references.c.id, references.c.added_as))
    if changed := [{"row": row.id, "new": keys[row.added_as]} for row in rows if row.added_as in keys]:
        each = sa.update(references).where(references.c.id == sa.bindparam("row"))
        connection.execute(each.values(added_as=sa.bindparam("new")), changed)


def _rekey_occurrences(connection: sa.Connection, parsed: dict[str, Name]) -> None:
    """Each name's cells go to every key that an import of the same records would now give them to."""
    own = occurrences.c
    for old_key in connection.scalars(sa.select(own.name_key)).all():
        keys = occurrence_keys(parsed.get(old_key) or _parsed(old_key, old_key))
        if keys == {old_key}:
            continue
        touched = own.name_key.in_(keys | {old_key})
        rows = {row.name_key: row for row in connection.execute(sa.select(occurrences).where(touched))}
        old = rows[old_key]
        connection.execute(sa.delete(occurrences).where(touched))
        for key in keys:
            cells = np.unique(np.frombuffer(old.cells + rows.get(key, old).cells, "<i4")).tobytes()
            connection.execute(
                sa.insert(occurrences).values(name_key=key, cells=cells, revision=old.revision)
            )


def _merge(connection: sa.Connection, species_id: int, into: int) -> None:
    """As `store.merges.merge`, written for this schema. Both are one name, so author and key carry over."""
    source = connection.execute(sa.select(species).where(species.c.id == species_id)).one()
    target = connection.execute(sa.select(species).where(species.c.id == into)).one()
    own_keys = connection.scalars(sa.select(names.c.key).where(names.c.species_id == species_id))
    moved = _moved(connection, list(own_keys), references.c.species_id == species_id)
    moved["family"] = None if target.family else source.family
    moved["common_names"] = [name for name in source.common_names if name not in target.common_names]
    for table in (references, names):
        connection.execute(sa.update(table).where(table.c.species_id == species_id).values(species_id=into))
    _change(connection, species_id, merged_into=into, moved=moved)
    _change(
        connection,
        into,
        authorship=target.authorship or _parsed(source.name, source.key, source.authorship).authorship,
        family=target.family or source.family,
        common_names=target.common_names + moved["common_names"],
        gbif_key=target.gbif_key or source.gbif_key,
    )
    message = "'%s' and '%s' are one name, and were merged. POST /admin/species/%d/unmerge undoes that."
    log.warning(message, source.name, target.name, species_id)


def _moved(connection: sa.Connection, keys: list[str], chosen: sa.ColumnElement[bool]) -> dict[str, Any]:
    return {
        "names": keys,
        "references": list(connection.scalars(sa.select(references.c.id).where(chosen))),
        "last_reference": connection.scalar(sa.select(sa.func.max(references.c.id))) or 0,
        "family": None,
        "common_names": [],
    }


def _change(connection: sa.Connection, species_id: int, **columns: Any) -> None:
    connection.execute(sa.update(species).where(species.c.id == species_id).values(**columns))
