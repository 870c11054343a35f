"""What an import did, or would do."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from leafid.core.records import Taxon
from leafid.service.intake.files import Rejection
from leafid.service.intake.listing import Labelled
from leafid.store.adding import Outcome, Placement

_SKIPS = {
    Outcome.EXISTING: "already in the library",
    Outcome.RELABELLED: "relabelled by a curator, and left so",
    Outcome.SHORTENED: "filed under a shorter name by an older release, and left so; --update moves them",
    Outcome.DELETED: "deleted by a curator, and left so",
}


class Change(NamedTuple):
    subject: str
    """A picture's file, or a species."""
    field: str
    before: str
    after: str


@dataclass
class ImportReport:
    """Filled as the import goes, so that it is true after an interruption too."""

    added: Counter[str] = field(default_factory=Counter)
    """By species."""
    skipped: Counter[str] = field(default_factory=Counter)
    """By reason."""
    changes: list[Change] = field(default_factory=list)
    """What an update changed."""
    problems: list[Rejection] = field(default_factory=list)
    several_leaves: list[str] = field(default_factory=list)
    similar_names: list[tuple[str, str]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    """Labels that were taken for one species, or filed through a synonym or a common name."""
    notes: list[str] = field(default_factory=list)
    """How the source was understood."""
    present: dict[Taxon, None] = field(default_factory=dict, repr=False)
    """The labels of pictures that were already there."""

    @property
    def failed(self) -> bool:
        """Nothing could be used."""
        return bool(self.problems) and not (self.added or self.skipped or self.changes)

    def record(self, picture: Labelled, placed: Placement) -> None:
        if placed.outcome is Outcome.ADDED:
            self.added[placed.species] += 1
        elif placed.outcome is Outcome.CONFLICT:
            which = f" (reference {placed.reference_id})" if placed.reference_id else ""
            why = f"It is labelled {picture.taxon.name.scientific}, but the same picture is filed under"
            remedy = "If the source has it under this name alone, --update moves it."
            self.problems.append(Rejection(picture.file.name, f"{why} {placed.species}{which}. {remedy}"))
        else:
            self.skipped[_SKIPS[placed.outcome]] += 1
        if placed.outcome is Outcome.EXISTING:
            self.present[picture.taxon] = None
