"""The one scorer: where an index ranks the true species of each query.

It asks the server's own index, so a reported score is the server's score. It needs NumPy alone.
"""

import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leafid.core.arrays import Floats, Ints

if TYPE_CHECKING:
    from leafid.search.index import Index
    from leafid.search.ranking import Ranking

MISS = 2**31
"""The rank of a species that is not in the answer, or of a query that got no answer."""
SCORE_BINS = 10


class LabelledQuery(NamedTuple):
    descriptors: Sequence[bytes]
    """One to five photos of a plant. Empty where describing failed, which counts as a miss."""
    species: int
    exclude: Collection[int] = ()
    """References treated as absent: for leave-one-out, the query itself, its copies and its specimen."""


@dataclass(frozen=True)
class Outcomes:
    """One entry per query, in the queries' order. Without an answer, ids are -1 and scores 0."""

    rank: Ints
    """Of the true species, from 1; `MISS` beyond the first k."""
    species: Ints
    """The species ranked first, with its best reference and its score."""
    reference: Ints
    score: Floats
    true_score: Floats
    """The score of the true species; 0 beyond the first k."""
    unknown: Floats
    verdict: NDArray[np.str_]
    """A `Verdict`, or "" without an answer."""
    search_ms: Floats
    """Processor time of the search."""

    @classmethod
    def unanswered(cls, count: int) -> "Outcomes":
        """For `count` queries, all of them misses until they are recorded."""
        return cls(
            rank=np.full(count, MISS, np.int64),
            species=np.full(count, -1, np.int64),
            reference=np.full(count, -1, np.int64),
            score=np.zeros(count, np.float32),
            true_score=np.zeros(count, np.float32),
            unknown=np.ones(count, np.float32),
            verdict=np.full(count, "", "U12"),
            search_ms=np.full(count, np.nan, np.float32),
        )

    @classmethod
    def joined(cls, parts: Iterable["Outcomes"]) -> "Outcomes":
        """Several folds or batches as one."""
        columns = zip(*(vars(part).values() for part in (cls.unanswered(0), *parts)), strict=True)
        return cls(*(np.concatenate(column) for column in columns))

    def __len__(self) -> int:
        return len(self.rank)

    def __getitem__(self, rows: Ints | NDArray[np.bool_] | slice) -> "Outcomes":
        return Outcomes(*(column[rows] for column in vars(self).values()))

    def accuracy(self, k: int = 1) -> float:
        """The share of queries whose species is among the first k."""
        return float(np.mean(self.rank <= k))

    def record(self, row: int, ranking: "Ranking", species: int, search_ms: float = np.nan) -> None:
        """Enter the answer to a query whose true species is `species`."""
        if not len(ranking):
            return
        ranked = ranking.species_ids.tolist()
        if species in ranked:
            place = ranked.index(species)
            self.rank[row] = place + 1
            self.true_score[row] = ranking.scores[place]
        self.species[row] = ranked[0]
        self.reference[row] = ranking.reference_ids[0]
        self.score[row] = ranking.scores[0]
        self.unknown[row] = ranking.unknown
        self.verdict[row] = ranking.verdict
        self.search_ms[row] = search_ms


def score(
    index: "Index", queries: Sequence[LabelledQuery], *, k: int = 10, shape_weight: float | None = None
) -> Outcomes:
    """Put each query to the index, as `POST /identify` does."""
    outcomes = Outcomes.unanswered(len(queries))
    for row, query in enumerate(queries):
        if query.descriptors:
            start = time.thread_time()
            ranking = index.search(query.descriptors, k=k, shape_weight=shape_weight, exclude=query.exclude)
            outcomes.record(row, ranking, query.species, 1000 * (time.thread_time() - start))
    return outcomes


def calibration_error(outcomes: Outcomes) -> float:
    """Expected calibration error of the top score over the answered queries, from 0 to 1.

    It is the mean gap between score and accuracy in bins of equal width (Naeini, Cooper and Hauskrecht 2015).
    """
    answered = outcomes[outcomes.species >= 0]
    gaps = np.bincount(score_bins(answered.score), answered.score - (answered.rank == 1))
    return float(np.abs(gaps).sum() / len(answered))


def score_bins(scores: Floats) -> Ints:
    """The bin of each score, among SCORE_BINS of equal width from 0 to 1."""
    return np.minimum((scores * SCORE_BINS).astype(np.int64), SCORE_BINS - 1)
