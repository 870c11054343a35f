"""Reading a source's pictures in batches, and finding out which the library has had."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from leafid.core.errors import InputError
from leafid.core.progress import Advance
from leafid.service.intake.files import Rejection
from leafid.service.intake.listing import Labelled
from leafid.service.intake.report import ImportReport
from leafid.service.library.describing import picture_hash
from leafid.store import adding
from leafid.store.adding import Placement
from leafid.store.database import Database

BATCH_PICTURES = 128
BATCH_BYTES = 32 * 2**20


class Loaded(NamedTuple):
    picture: Labelled
    data: bytes
    sha256: str


def unseen(
    database: Database | None, pictures: Sequence[Labelled], report: ImportReport, advance: Advance
) -> Iterator[Loaded]:
    """The pictures that the library has never had. The others, and unreadable files, go to the report."""
    for loaded, placed in looked_up(database, pictures, report, advance):
        if placed:
            report.record(loaded.picture, placed)
            advance(1)
        else:
            yield loaded


def looked_up(
    database: Database | None, pictures: Sequence[Labelled], report: ImportReport, advance: Advance
) -> Iterator[tuple[Loaded, Placement | None]]:
    """Each picture with its place in the library. Unreadable files go to the report."""
    for batch in _loaded(pictures, report, advance):
        known: Sequence[Placement | None] = [None] * len(batch)
        if database:
            with database.read() as connection:
                known = adding.seen_before(
                    connection, [(one.sha256, one.picture.taxon.name) for one in batch]
                )
        yield from zip(batch, known, strict=True)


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
