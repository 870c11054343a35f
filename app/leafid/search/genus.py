"""Naming the genus where the species is in doubt."""

from collections import defaultdict
from collections.abc import Sequence

from leafid.search.ranking import Ranking

GENUS_SCORE = 0.7


def likely_genus(ranking: Ranking, genera: Sequence[str | None]) -> tuple[str, float] | None:
    """The genus whose species together are likely enough, with that probability.

    `genera` runs in step with the leaders of the ranking. None stands for a name that is in no known genus.
    """
    scores: defaultdict[str, float] = defaultdict(float)
    for genus, score in zip(genera, ranking.scores.tolist(), strict=False):
        if genus:
            scores[genus] += score
    return next(((genus, score) for genus, score in scores.items() if score >= GENUS_SCORE), None)
