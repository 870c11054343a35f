"""Putting species in order, and what a search answers."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from leafid.core.arrays import Floats, Ints
from leafid.core.types import Verdict
from leafid.search.rows import GONE, Slots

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
    match_score: float
    """The top score from which the verdict is `match`."""
    searched_ids: Ints
    """Every species that the search could have named, in no order."""

    def __len__(self) -> int:
        return len(self.species_ids)

    @property
    def verdict(self) -> Verdict:
        if len(self) and self.scores[0] >= self.match_score:
            return Verdict.MATCH
        return Verdict.UNKNOWN if self.unknown >= UNKNOWN_PROBABILITY else Verdict.UNCERTAIN


@njit(cache=True, nogil=True)
def best_per_species(similarities: Floats, slots: Slots, species: int) -> tuple[Floats, Ints, Ints]:
    """Each species' highest similarity, the place where it stands (GONE if none), and its number of rows."""
    best = np.full(species, -np.inf, np.float32)
    places = np.full(species, GONE, np.int64)
    counts = np.zeros(species, np.int64)
    for place in range(len(slots)):
        slot = slots[place]
        if slot != GONE:
            counts[slot] += 1
            if similarities[place] > best[slot]:
                best[slot], places[slot] = similarities[place], place
    return best, places, counts


def best_first(strengths: Floats) -> Ints:
    """The places of (..., species) strengths, from the highest. Of equals, the earlier comes first."""
    return np.argsort(-strengths, kind="stable")


def leaders(strengths: Floats, count: int) -> Ints:
    """The first `count` places of `best_first`, without those whose strength is -inf."""
    least = np.finfo(np.float32).min
    if len(strengths) > count:
        least = max(least, np.partition(strengths, -count)[-count])
    places = np.flatnonzero(strengths >= least)
    return places[best_first(strengths[places])[:count]]
