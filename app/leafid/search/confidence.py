"""From similarities to probabilities: that each species is right, and that none is.

A small network weighs the leading species' similarities against the size of the library. It was fitted to
simulated libraries of many sizes, on species and sources that the projection had not seen.
"""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from leafid.core.arrays import Floats, Ints, shipped_weights
from leafid.search.ranking import Ranking

LEADERS = 5
"""The species whose strengths decide how sure the answer is."""
WEIGHED = 30
"""The species that get a score above 0."""
FAR_BEHIND = 0.8
"""How far the place of a missing rival counts as behind the leader."""


class Basis(StrEnum):
    """What a search compared. Each has a calibration of its own."""

    HISTOGRAMS = "histograms"
    CUTOUTS = "cutouts"
    PICTURES = "pictures"


MATCH_SCORES = {Basis.HISTOGRAMS: 0.84, Basis.CUTOUTS: 0.84, Basis.PICTURES: 0.62}
"""On a camera that is new to it, the cut-outs' top scores run a little high. Those of pictures run low."""


@dataclass(frozen=True)
class Evidence:
    """The leading species of a search, the strongest first, before calibration."""

    basis: Basis
    species_ids: Ints
    reference_ids: Ints
    strengths: Floats
    details: Floats
    """Species × the method's own measures."""
    counts: Ints
    """References of each species."""
    similarities: dict[str, Floats]
    searched_ids: Ints
    """Every species that the search could have named."""
    photos: int
    agreement: float
    """Among the photos, up to 1."""

    @property
    def species(self) -> int:
        return len(self.searched_ids)

    def inputs(self) -> Floats:
        """The calibration's inputs, as one unitless vector whose length depends on the basis alone."""
        leads = np.full(LEADERS - 1, FAR_BEHIND, np.float32)
        rivals = self.strengths[1:LEADERS]
        leads[: len(rivals)] = np.minimum(self.strengths[0] - rivals, FAR_BEHIND)
        # Beyond the sizes that it was fitted on, the network is not trusted to extrapolate.
        sizes = np.log(np.minimum([self.counts[0], self.species, self.photos], [60, 100, 5]))
        overall = [self.strengths[0], self.agreement, self.species == 1, np.sqrt(leads[0])]
        details = [self.details[0]]
        if self.basis is not Basis.PICTURES:  # which has too few species to learn from more
            details.append(self.details[:LEADERS].mean(axis=0))
        return np.concatenate([overall, leads, sizes, *details], dtype=np.float32)


@dataclass(frozen=True)
class Calibration:
    hidden: Floats
    """Inputs and a constant × hidden units."""
    output: Floats
    """Hidden units and a constant × (the leader is right, another species is, none is)."""
    sharpness: Floats
    """How quickly the probability of the other species falls with their strength."""

    def probabilities(self, inputs: Floats) -> Floats:
        """For (..., inputs), the (..., 3) probabilities: the leader is right, another species is, none is."""
        logits = np.tanh(inputs @ self.hidden[:-1] + self.hidden[-1]) @ self.output[:-1] + self.output[-1]
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True), np.float32)

    def rank(self, evidence: Evidence, k: int) -> Ranking:
        """The first `k` species, with their strengths turned into probabilities."""
        scores, unknown = np.zeros(len(evidence.strengths), np.float32), 1.0
        if len(scores):
            scores[0], other, unknown = self.probabilities(evidence.inputs())
            odds = np.exp(self.sharpness * (evidence.strengths[1:] - evidence.strengths[1:2]))
            # Shared among a fixed number of rivals, so that a score does not depend on k.
            scores[1:] = np.minimum(other * odds / max(odds[: WEIGHED - 1].sum(), 1), scores[0])
            scores[WEIGHED:] = 0
        similarities = {name: values[:k] for name, values in evidence.similarities.items()}
        return Ranking(
            evidence.species_ids[:k],
            evidence.reference_ids[:k],
            scores[:k],
            similarities,
            float(unknown),
            MATCH_SCORES[evidence.basis],
            evidence.searched_ids,
        )


def shipped_calibrations() -> dict[Basis, Calibration]:
    """As `python -m training` fitted them."""
    weights = shipped_weights("leafid.search")
    parts = ("hidden", "output", "sharpness")
    return {basis: Calibration(*(weights[f"{basis}_{part}"] for part in parts)) for basis in Basis}
