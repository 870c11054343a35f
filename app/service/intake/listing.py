"""What a folder, zip or manifest says about its pictures."""

from dataclasses import dataclass, field

from app.core.names import Name
from app.core.types import Position
from app.service.intake.files import File, Problem


@dataclass(frozen=True, slots=True)
class Taxon:
    name: Name
    family: str | None = None
    common_names: tuple[str, ...] = ()
    gbif_key: int | None = None
    synonyms: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Labelled:
    file: File
    taxon: Taxon
    specimen: str | None = None
    side: str | None = None
    """`upper` or `lower`."""
    kind: str | None = None
    """`scan` or `photo`."""
    author: str | None = None
    licence: str | None = None
    position: Position | None = None


@dataclass
class Listing:
    pictures: list[Labelled] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """Files and rows that cannot be used."""
    notes: list[str] = field(default_factory=list)
    """How the source was understood, where a user might have expected something else."""
    bare_taxa: list[Taxon] = field(default_factory=list)
    """Species that an exported library knows but has no picture of."""
