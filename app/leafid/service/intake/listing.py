"""What a folder, zip or manifest says about its pictures."""

from dataclasses import dataclass, field

from leafid.core.records import Details, Garden, Taxon
from leafid.service.intake.files import File, Rejection


@dataclass(frozen=True, slots=True)
class Labelled:
    file: File
    taxon: Taxon
    details: Details
    exif_position: bool = True
    """Whether the picture's own position may stand in for a missing one."""
    cutout_sha256: str = ""
    """Of the cut-out that a curator published. No other is published in its place."""


@dataclass
class Listing:
    pictures: list[Labelled] = field(default_factory=list)
    problems: list[Rejection] = field(default_factory=list)
    """Files and rows that cannot be used."""
    notes: list[str] = field(default_factory=list)
    """How the source was understood, where a user might have expected something else."""
    bare_taxa: list[Taxon] = field(default_factory=list)
    """Species that an exported library knows but has no picture of."""
    garden: Garden | None = None
    """The name and tagline of an exported library."""
    exported: bool = False
    """Whether a library wrote it, so that each label is the accepted name of a species."""
