"""Adding a listing to the library: look up by hash, describe what is new on every core, commit in batches.

Only whole batches are committed and a known hash is skipped, so an import can be killed and run again.
"""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from leafid.core.errors import LeafidError
from leafid.core.progress import Advance, no_advance
from leafid.core.records import Garden, NewReference, Species, Visibility
from leafid.core.settings import Settings
from leafid.core.types import Method
from leafid.service.intake.files import Rejection
from leafid.service.intake.filing import Filing, file_labels
from leafid.service.intake.listing import Labelled, Listing
from leafid.service.intake.loading import BATCH_BYTES, BATCH_PICTURES, Loaded, unseen
from leafid.service.intake.report import ImportReport
from leafid.service.intake.spelling import similar_names
from leafid.service.intake.updating import plan_update
from leafid.service.library.describing import describe_reference, new_reference, picture_hash
from leafid.service.library.projections import keep_projections
from leafid.service.workers.batch import run_batch
from leafid.service.workers.pool import EMBEDDER, Pool, open_pool
from leafid.store import adding, garden, species, updating
from leafid.store.schema import open_database
from leafid.vision.pipeline import Description

BATCH_SECONDS = 1.0
AHEAD_PER_WORKER = 32
"""Enough queued work to keep the workers busy during a commit."""
AHEAD_BYTES = 256 * 2**20


def import_listing(
    settings: Settings,
    listing: Listing,
    report: ImportReport,
    advance: Advance = no_advance,
    *,
    update: bool = False,
) -> None:
    """With `update`, the source may also change what the library has already."""
    with open_database(settings, write=True) as database:
        with database.read() as connection:
            known = species.list_species(connection)
            unnamed = garden.get(connection) == Garden()
        filing = start_report(report, listing, known, advance)
        pictures = filing.pictures
        if update:
            planned = plan_update(database, filing, known, report, advance)
            if planned.changes:
                updating.apply(database, planned.references, planned.species)
            report.changes, pictures = planned.changes, planned.new_pictures
        new = unseen(database, pictures, report, advance)
        if first := next(new, None):  # with nothing new, neither the model nor a worker is needed
            with open_pool(settings, jobs=len(pictures)) as pool:
                ahead = _read_ahead(pictures, pool.workers)
                described = _described(settings, pool, chain([first], new), ahead, report, advance)
                for batch in _batches(described):
                    placements = adding.add(database, [reference for _, reference in batch])
                    for (picture, _), placed in zip(batch, placements, strict=True):
                        report.record(picture, placed)
            if settings.method is Method.COMBINED:
                list(keep_projections(database))  # all batches, without a pause
        # A manifest may say more about a species than the import that brought its pictures did.
        if taxa := [*report.present, *filing.bare_taxa]:
            species.add_taxa(database, taxa)
        if listing.garden and unnamed:
            garden.put(database, listing.garden)
            report.notes.append("The page takes the exported library's name and tagline.")


def start_report(
    report: ImportReport, listing: Listing, known: Collection[Species], advance: Advance
) -> Filing:
    """Decide each label's species, and report what is known before any picture is read."""
    filing = file_labels(listing, known)
    report.notes += listing.notes
    report.notices += filing.notices
    report.problems += [*listing.problems, *filing.problems]
    report.similar_names = similar_names((taxon.name for taxon in filing.species.values()), known)
    advance(len(filing.problems))
    return filing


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
        reference = new_reference(data, sha256, description, picture.taxon, picture.details)
        published = reference.details.visibility is Visibility.PUBLISHED
        if published and picture_hash(reference.derived.cutout) != picture.cutout_sha256:
            reference = replace(reference, details=replace(reference.details, visibility=Visibility.AUTO))
            report.notes.append(f"{picture.file.name} is not published: no curator has seen its new cut-out.")
        yield picture, reference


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
