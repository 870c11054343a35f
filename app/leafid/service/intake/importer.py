"""Adding a listing to the library: look up by hash, describe what is new on every core, commit in batches.

Only whole batches are committed and a known hash is skipped, so an import can be killed and run again.
"""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import NamedTuple

from leafid.core.errors import InputError, LeafidError
from leafid.core.progress import Advance, no_advance
from leafid.core.records import NewReference, Taxon
from leafid.core.settings import Settings
from leafid.service.intake.files import Rejection
from leafid.service.intake.listing import Labelled, Listing
from leafid.service.intake.spelling import similar_names
from leafid.service.library.describing import describe_reference, new_reference, picture_hash
from leafid.service.workers.batch import run_batch
from leafid.service.workers.pool import EMBEDDER, Pool, open_pool
from leafid.store import adding, species
from leafid.store.adding import Outcome, Placement
from leafid.store.database import Database
from leafid.store.schema import open_database
from leafid.vision.pipeline import Description

BATCH_PICTURES = 128
BATCH_BYTES = 32 * 2**20
BATCH_SECONDS = 1.0
AHEAD_PER_WORKER = 32
"""Enough queued work to keep the workers busy during a commit."""
AHEAD_BYTES = 256 * 2**20


_SKIPS = {
    Outcome.EXISTING: "already in the library",
    Outcome.RELABELLED: "relabelled by a curator, and left so",
    Outcome.DELETED: "deleted by a curator, and left so",
}


class Loaded(NamedTuple):
    picture: Labelled
    data: bytes
    sha256: str


@dataclass
class ImportReport:
    """Filled as the import goes, so that it is true after an interruption too."""

    added: Counter[str] = field(default_factory=Counter)
    """By species."""
    skipped: Counter[str] = field(default_factory=Counter)
    """By reason."""
    problems: list[Rejection] = field(default_factory=list)
    several_leaves: list[str] = field(default_factory=list)
    similar_names: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """How the source was understood."""
    present: dict[Taxon, None] = field(default_factory=dict, repr=False)
    """The labels of pictures that were already there."""

    @classmethod
    def starting_from(cls, listing: Listing) -> "ImportReport":
        return cls(problems=list(listing.problems), notes=list(listing.notes))

    @property
    def failed(self) -> bool:
        """Nothing could be used."""
        return bool(self.problems) and not (self.added or self.skipped)

    def record(self, picture: Labelled, placed: Placement) -> None:
        if placed.outcome is Outcome.ADDED:
            self.added[placed.species] += 1
        elif placed.outcome is Outcome.CONFLICT:
            which = f" (reference {placed.reference_id})" if placed.reference_id else ""
            why = f"It is labelled {picture.taxon.name.scientific}, but the same picture is filed under"
            self.problems.append(Rejection(picture.file.name, f"{why} {placed.species}{which}."))
        else:
            self.skipped[_SKIPS[placed.outcome]] += 1
        if placed.outcome is Outcome.EXISTING:
            self.present[picture.taxon] = None


def import_listing(
    settings: Settings, listing: Listing, report: ImportReport, advance: Advance = no_advance
) -> None:
    with open_database(settings, write=True) as database:
        with database.read() as connection:
            report.similar_names = similar_names(listing, species.list_species(connection))
        new = unseen(database, listing.pictures, report, advance)
        if first := next(new, None):  # with nothing new, neither the model nor a worker is needed
            with open_pool(settings, jobs=len(listing.pictures)) as pool:
                ahead = _read_ahead(listing.pictures, pool.workers)
                described = _described(settings, pool, chain([first], new), ahead, report, advance)
                for batch in _batches(described):
                    placements = adding.add(database, [reference for _, reference in batch])
                    for (picture, _), placed in zip(batch, placements, strict=True):
                        report.record(picture, placed)
        # A manifest may say more about a species than the import that brought its pictures did.
        if taxa := [*report.present, *listing.bare_taxa]:
            species.add_taxa(database, taxa)


def unseen(
    database: Database | None, pictures: Sequence[Labelled], report: ImportReport, advance: Advance
) -> Iterator[Loaded]:
    """The pictures that the library has never had. The others, and unreadable files, go to the report."""
    for batch in _loaded(pictures, report, advance):
        known: Sequence[Placement | None] = [None] * len(batch)
        if database:
            with database.read() as connection:
                known = adding.seen_before(
                    connection, [(one.sha256, one.picture.taxon.name) for one in batch]
                )
        for loaded, placed in zip(batch, known, strict=True):
            if placed:
                report.record(loaded.picture, placed)
                advance(1)
            else:
                yield loaded


def _loaded(pictures: Sequence[Labelled], report: ImportReport, advance: Advance) -> Iterator[list[Loaded]]:
    batch: list[Loaded] = []
    size = 0
    for picture in pictures:
        try:
            data = picture.file.read()
        except InputError as error:
            report.problems.append(Rejection(picture.file.name, str(error)))
            advance(1)
            continue
        batch.append(Loaded(picture, data, picture_hash(data)))
        size += len(data)
        if len(batch) == BATCH_PICTURES or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _read_ahead(pictures: Sequence[Labelled], workers: int) -> int:
    largest = max(picture.file.size for picture in pictures)
    return max(workers + 1, min(AHEAD_PER_WORKER * workers, AHEAD_BYTES // max(1, largest)))


def _described(
    settings: Settings, pool: Pool, new: Iterable[Loaded], ahead: int, report: ImportReport, advance: Advance
) -> Iterator[tuple[Labelled, NewReference]]:
    def job_for(one: Loaded) -> partial[Description]:
        return partial(describe_reference, one.data, settings.methods, embedder=EMBEDDER)

    for (picture, data, sha256), description in run_batch(pool, new, job_for, advance, ahead=ahead):
        if isinstance(description, LeafidError):
            report.problems.append(Rejection(picture.file.name, str(description)))
            continue
        if description.leaves > 1:
            report.several_leaves.append(picture.file.name)
        if not picture.exif_position:
            description = replace(description, position=None)
        yield picture, new_reference(data, sha256, description, picture.taxon, picture.details)


def _batches(
    described: Iterable[tuple[Labelled, NewReference]],
) -> Iterator[list[tuple[Labelled, NewReference]]]:
    batch: list[tuple[Labelled, NewReference]] = []
    size, due = 0, time.monotonic() + BATCH_SECONDS
    for picture, reference in described:
        batch.append((picture, reference))
        size += len(reference.original)
        if len(batch) == BATCH_PICTURES or size >= BATCH_BYTES or time.monotonic() >= due:
            yield batch
            batch, size, due = [], 0, time.monotonic() + BATCH_SECONDS
    if batch:
        yield batch
