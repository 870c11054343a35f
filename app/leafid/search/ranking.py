"""What a search answers."""

from dataclasses import dataclass

from leafid.core.arrays import Floats, Ints
from leafid.core.types import Verdict

MATCH_SCORE = 0.78
UNKNOWN_PROBABILITY = 0.5


@dataclass(frozen=True)
class Ranking:
    """Species, the best first."""

    species_ids: Ints
    reference_ids: Ints
    """Each species' reference that is most like the query."""
    scores: Floats
    """The probability that the species is right."""
    similarities: dict[str, Floats]
    """Between the query and that reference, by descriptor."""
    unknown: float
    """The probability that the leaf is of no species in the library."""

    def __len__(self) -> int:
        return len(self.species_ids)

    @property
    def verdict(self) -> Verdict:
        if len(self) and self.scores[0] >= MATCH_SCORE:
            return Verdict.MATCH
        return Verdict.UNKNOWN if self.unknown >= UNKNOWN_PROBABILITY else Verdict.UNCERTAIN
