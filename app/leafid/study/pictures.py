"""The labelled pictures that a study is made of: from folders, a zip or a manifest, or the stored library."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from leafid.core.errors import EmptyLibraryError, InputError
from leafid.core.records import Details, Name
from leafid.core.settings import Settings
from leafid.service.intake.sources import open_labelled
from leafid.study.report.page import count, some

LIBRARY = "the stored library"


@dataclass(frozen=True)
class StudyPicture:
    file: str
    read: Callable[[], bytes]
    species: Name
    family: str | None = None
    specimen: str | None = None
    side: str | None = None
    capture: str | None = None

    @classmethod
    def of(
        cls, file: str, read: Callable[[], bytes], species: Name, family: str | None, details: Details
    ) -> "StudyPicture":
        side, capture = (str(kind) if kind else None for kind in (details.side, details.capture))
        return cls(file, read, species, family, details.specimen_id, side, capture)


@dataclass(frozen=True)
class Source:
    name: str
    pictures: list[StudyPicture]
    notes: list[str] = field(default_factory=list)
    synonyms: dict[str, Name] = field(default_factory=dict)
    """The accepted name for the key of each former one."""


@contextmanager
def open_source(path: Path | None, settings: Settings) -> Iterator[Source]:
    """Without a path, the stored library. The pictures can be read until the block ends."""
    with _listed(path) if path else _stored(settings) as source:
        yield source


@contextmanager
def _listed(path: Path) -> Iterator[Source]:
    with open_labelled(path) as listing:
        name = path.resolve().name
        notes = list(listing.notes)
        problems = [f"{problem.where} ({problem.why.rstrip('.')})" for problem in listing.problems]
        if not listing.pictures:
            raise InputError(f"{path} has no labelled picture that can be used: {some(problems, 3)}.")
        if problems:
            notes.append(
                f"{count(len(problems), 'entry', 'entries')} of {name} left out: {some(problems, 2)}."
            )
        pictures = [
            StudyPicture.of(each.file.name, each.file.read, each.taxon.name, each.taxon.family, each.details)
            for each in listing.pictures
        ]
        yield Source(name, pictures, notes)


@contextmanager
def _stored(settings: Settings) -> Iterator[Source]:
    # SQLAlchemy is slow to import, and a study of files does without it.
    from leafid.store import references, species
    from leafid.store.schema import open_database

    with open_database(settings, write=False) as database, database.read() as connection:
        taxa = {each.id: each for each in species.list_species(connection)}
        names = {each.id: Name(each.name, each.authorship, each.key) for each in taxa.values()}
        pictures = [
            StudyPicture.of(
                f"{each.details.filename or 'reference'} #{each.id}",
                partial(references.original, connection, each.id),
                names[each.species_id],
                taxa[each.species_id].family,
                each.details,
            )
            for each in references.stream(connection)
        ]
        if not pictures:
            raise EmptyLibraryError(
                "The library is empty. Run `leafid import`, or give a folder of pictures."
            )
        synonyms = {key: names[each.id] for each in taxa.values() for key in each.synonyms}
        yield Source(LIBRARY, pictures, synonyms=synonyms)
