"""What a source says differently from the library, for `import --update`. An empty cell changes nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from leafid.core.progress import Advance
from leafid.core.records import Details, Reference, Species, Taxon, Visibility, texts_of
from leafid.service.intake.filing import Filing
from leafid.service.intake.listing import Labelled
from leafid.service.intake.loading import looked_up
from leafid.service.intake.report import Change, ImportReport
from leafid.store import references
from leafid.store.adding import Outcome, Placement
from leafid.store.database import Database
from leafid.store.updating import ReferenceUpdate

_UPDATED_DETAILS = ("specimen_id", "side", "capture", "author", "licence", "latitude", "longitude", "note")


@dataclass
class Update:
    references: list[ReferenceUpdate] = field(default_factory=list)
    species: dict[int, Taxon] = field(default_factory=dict)
    """By id, as each will be."""
    changes: list[Change] = field(default_factory=list)
    new_pictures: list[Labelled] = field(default_factory=list)


def plan_update(
    database: Database, filing: Filing, known: Collection[Species], report: ImportReport, advance: Advance
) -> Update:
    """Writes nothing. Pictures that are in the library and stay as they are go to the report."""
    update = Update()
    by_reference: defaultdict[int, list[tuple[Labelled, Placement]]] = defaultdict(list)
    for loaded, placed in looked_up(database, filing.pictures, report, advance):
        if placed:
            by_reference[placed.reference_id].append((loaded.picture, placed))
            advance(1)
        else:
            update.new_pictures.append(loaded.picture)
    with database.read() as connection:
        for reference in references.stream(connection):
            if rows := by_reference.get(reference.id):
                # Of a picture that the source itself has under two names, neither is a re-determination.
                agreed = len({filing.species_of(picture).name.key for picture, _ in rows}) == 1
                if agreed and _update_reference(update, reference, *rows[0], filing):
                    del by_reference[reference.id]
    for picture, placed in chain.from_iterable(by_reference.values()):
        report.record(picture, placed)
    for stored in known:
        if given := _described(filing, stored):
            _update_species(update, stored, given)
    return update


def _update_reference(
    update: Update, reference: Reference, picture: Labelled, placed: Placement, filing: Filing
) -> bool:
    """Whether anything changes. A curator's relabelling stands while the source keeps its first label."""
    moves = placed.outcome in (Outcome.CONFLICT, Outcome.SHORTENED)
    details = _changed_details(reference.details, picture.details)
    before = {"species": reference.species, **vars(reference.details)}
    after = {"species": filing.species_of(picture).name.scientific} | details if moves else details
    if after:
        update.references.append(ReferenceUpdate(reference.id, picture.taxon if moves else None, details))
        update.changes += _changes(picture.file.name, before, after)
    return bool(after)


def _changed_details(stored: Details, given: Details) -> dict[str, Any]:
    """A spreadsheet can hide a picture, but not show one: a curator may have hidden it since."""
    values = {name: getattr(given, name) for name in _UPDATED_DETAILS}
    if given.visibility is Visibility.HIDDEN:
        values["visibility"] = given.visibility
    return {name: value for name, value in values.items() if value not in (None, getattr(stored, name))}


def _described(filing: Filing, stored: Species) -> Taxon | None:
    return next(
        (filing.species[key] for key in (stored.key, *stored.synonyms) if key in filing.species), None
    )


def _update_species(update: Update, stored: Species, given: Taxon) -> None:
    added = [name.scientific for name in given.synonyms if name.key not in (stored.key, *stored.synonyms)]
    before = {**vars(stored), "synonyms": tuple(stored.synonyms.values())}
    values = {
        "authorship": given.name.authorship,
        "family": given.family,
        "common_names": given.common_names,
        "gbif_key": given.gbif_key,
        "synonyms": (*stored.synonyms.values(), *added),
        **texts_of(given),
    }
    after = {name: value for name, value in values.items() if value and value != before[name]}
    if after:
        update.species[stored.id] = given
        update.changes += _changes(stored.name, before, after)


def _changes(subject: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[Change]:
    return (Change(subject, name, _shown(before[name]), _shown(value)) for name, value in after.items())


def _shown(value: object) -> str:
    return " | ".join(value) if isinstance(value, tuple) else "" if value is None else str(value)
