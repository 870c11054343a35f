"""The labelled pictures that a study is made of: from folders, a zip or a manifest, or the stored library."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from leafid.core.errors import EmptyLibraryError, InputError
from leafid.core.records import Details, Name, Species, Taxon
from leafid.core.settings import Settings
from leafid.service.intake.files import Rejection
from leafid.service.intake.filing import file_labels
from leafid.service.intake.listing import Listing
from leafid.service.intake.sources import open_labelled
from leafid.service.intake.tree import LEVEL_OPTION
from leafid.study.report.wording import count, some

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
    species: list[Species] = field(default_factory=list)
    """What the labels of another source may lead to."""
    left_out: list[Rejection] = field(default_factory=list)
    """Entries that are no labelled picture, with the reason."""


@contextmanager
def open_source(
    path: Path | None,
    settings: Settings,
    *,
    known: Collection[Species] = (),
    species_level: int | None = None,
    level_option: str = LEVEL_OPTION,
) -> Iterator[Source]:
    """Without a path, the stored library. The pictures can be read until the block ends.

    Labels find their species as in an import to a library that has the `known` ones.
    """
    if path is None:
        with _stored(settings) as source:
            yield source
    else:
        with open_labelled(path, species_level=species_level, level_option=level_option) as listing:
            yield _listed(path, listing, known)


def _listed(path: Path, listing: Listing, known: Collection[Species]) -> Source:
    name, filing = path.resolve().name, file_labels(listing, known)
    notes = [*listing.notes, *filing.notices]
    left_out = [*listing.problems, *filing.problems]
    problems = [f"{where} ({why.rstrip('.')})" for where, why in left_out]
    if not filing.pictures:
        raise InputError(f"{path} has no labelled picture that can be used: {some(problems, 3)}.")
    if problems:
        notes.append(f"{count(len(problems), 'entry', 'entries')} of {name} left out: {some(problems, 2)}.")
    pictures = []
    for each in filing.pictures:
        taxon = filing.species_of(each)
        pictures.append(
            StudyPicture.of(each.file.name, each.file.read, taxon.name, taxon.family, each.details)
        )
    taxa = dict.fromkeys(filing.species.values())
    species = [_species(number, taxon) for number, taxon in enumerate(taxa, 1)]
    return Source(name, pictures, notes, species, left_out)


def _species(number: int, taxon: Taxon) -> Species:
    return Species(
        id=number,
        name=taxon.name.scientific,
        key=taxon.name.key,
        authorship=taxon.name.authorship,
        family=taxon.family,
        common_names=taxon.common_names,
        gbif_key=taxon.gbif_key,
        synonyms={synonym.key: synonym.scientific for synonym in taxon.synonyms},
        merged_into=None,
    )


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
        yield Source(LIBRARY, pictures, species=list(taxa.values()))
