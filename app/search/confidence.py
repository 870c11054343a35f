"""From similarities to chances: that each species is right, and that none is."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from app.core.arrays import Floats, Ints
from app.core.types import Method
from app.search.ranking import Ranking

LEADERS = 8
"""The species whose strengths are weighed."""


@dataclass(frozen=True)
class Evidence:
    """The leading species of a search, the strongest first, before calibration."""

    species_ids: Ints
    reference_ids: Ints
    strengths: Floats
    counts: Ints
    """References of each species."""
    similarities: dict[str, Floats]
    species: int
    """In the library."""
    photos: int
    doubt: float = 0.0
    """The chance that the picture shows no leaf."""


@dataclass(frozen=True)
class Calibration:
    def rank(self, evidence: Evidence, k: int) -> Ranking:
        odds = np.exp(12 * (evidence.strengths - evidence.strengths[:1]))
        scores = (odds / max(odds.sum(), 1)).astype(np.float32)
        similarities = {name: values[:k] for name, values in evidence.similarities.items()}
        return Ranking(evidence.species_ids[:k], evidence.reference_ids[:k], scores[:k], similarities, 0.0)


@cache
def shipped_calibration(method: Method) -> Calibration:
    return Calibration()
