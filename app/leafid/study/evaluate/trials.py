"""Score every algorithm under every protocol, from descriptions that were made once."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import NoReturn, TypeVar

import numpy as np

from leafid.core.arrays import Ints
from leafid.core.descriptors import DEFAULT_SHAPE_WEIGHT, SERVED_VARIANT, TEXTURE_VARIANTS
from leafid.core.errors import InputError
from leafid.core.progress import Advance, Progress, no_progress
from leafid.core.types import Method
from leafid.search.confidence import WEIGHED
from leafid.search.index import new_index
from leafid.study.evaluate.corpus import Corpus
from leafid.study.evaluate.fusions import FusionScorer
from leafid.study.evaluate.intersections import root_matrix
from leafid.study.evaluate.protocols import LEAVE_ONE_OUT, Protocol, among_references, protocols
from leafid.study.evaluate.scorer import LabelledQuery, Outcomes, score
from leafid.study.evaluate.textures import RINGS, Rings, TextureScorer

KS = tuple(range(1, 11))
WEIGHTS = tuple(tenths / 10 for tenths in range(11))
"""Of HCoS in the fusion: 0 is texture alone."""
HCOS = "HCoS"
THINNINGS = (1, 2, 5, 10, 20)
"""References a species, for the learning curve."""
THINNED_QUERIES = 2000
LIKELY = 0.5
"""A score that makes a species likelier than not."""
RECONSIDERED = 500
"""So many disputed references, at most, are asked about again."""
BATCH = 32
"""Queries that a thread takes at a time."""

T = TypeVar("T")
Item = TypeVar("Item")


@dataclass(frozen=True)
class Trial:
    protocol: Protocol
    served: Outcomes
    """What the server would answer to every query, with or without a reference of its species."""
    ranks: dict[str, Ints]
    """By algorithm, for the scored queries. Beyond the last of `KS`, a rank may be `MISS`."""


@dataclass(frozen=True)
class Study:
    corpus: Corpus
    method: Method
    texture: str
    """The variant that is fused with HCoS."""
    trials: list[Trial]
    """The main one first."""
    check: tuple[Protocol, Outcomes]
    """Each reference identified by the others, but for those that seem mislabelled themselves."""
    thinned: dict[int, Outcomes]

    @property
    def main(self) -> Trial:
        return self.trials[0]


def fusion_name(weight: float, texture: str) -> str:
    return {0.0: texture, 1.0: HCOS}.get(weight, f"{weight:g} HCoS + {1 - weight:.1g} texture")


def run_trials(
    corpus: Corpus, method: Method, texture: str, *, workers: int, progress: Progress = no_progress
) -> Study:
    planned = protocols(corpus.pictures)
    main, check = planned[0], among_references(corpus.pictures)
    if not main.known.any():
        _nothing_to_score(main)
    distinct = [
        protocol
        for number, protocol in enumerate(planned)
        if not any(protocol.same_sides(earlier) for earlier in planned[:number])
    ]
    largest = int(corpus.pictures["species_id"][main.references].value_counts().max())
    sample = main.sampled(THINNED_QUERIES)
    thinnings = {most: sample.thinned(most) for most in THINNINGS if most < largest}
    checked = any(check.same_sides(protocol) for protocol in planned)
    # Where scans and photos cover every picture, the algorithms are not compared on their mixture too.
    covered = len(distinct) == 4 and main.name == LEAVE_ONE_OUT and corpus.pictures["capture"].notna().all()
    compared = distinct[1:] if covered else distinct
    # The textures take a pass over the queries, and so do the fusions, which also rank for a second method.
    fused = distinct if len(corpus.methods) > 1 else compared
    passes = [*distinct, *fused, *compared, *thinnings.values(), *([] if checked else [check])]

    with (
        ThreadPoolExecutor(workers) as threads,
        progress(sum(len(each.queries) for each in passes), "ranking") as advance,
    ):
        runner = _Runner(corpus, threads, advance)
        textures: list[dict[str, Ints] | None] = [None] * (len(distinct) - len(compared))
        textures += runner.textures(compared)
        done = [
            runner.trial(protocol, method, texture, alone)
            for protocol, alone in zip(distinct, textures, strict=True)
        ]

        def trial_of(protocol: Protocol) -> Trial:
            return replace(
                next(each for each in done if each.protocol.same_sides(protocol)), protocol=protocol
            )

        predictions = trial_of(check).served if checked else runner.served(check, method)
        predictions = runner.reconsidered(check, method, predictions)
        thinned = {most: runner.served(each, method)[each.known] for most, each in thinnings.items()}
    thinned[largest] = done[0].served[np.isin(main.queries, sample.queries)]
    return Study(corpus, method, texture, [trial_of(each) for each in planned], (check, predictions), thinned)


@dataclass(frozen=True)
class _Runner:
    """Holds one index at a time. Its scans release the GIL, so threads share it."""

    corpus: Corpus
    threads: Executor
    advance: Advance

    def trial(self, protocol: Protocol, method: Method, texture: str, alone: dict[str, Ints] | None) -> Trial:
        """The methods' ranks. Given the textures' own ranks, those of every fusion with `texture` too."""
        served = self.served(protocol, method)
        fused = self._fusions(protocol, texture) if alone else {}
        ranks = {str(each): served.rank[protocol.known] for each in self.corpus.methods}
        if method is not Method.HISTOGRAMS:
            as_served = (
                fused if fused and texture == SERVED_VARIANT else self._fusions(protocol, Method.HISTOGRAMS)
            )
            ranks[Method.HISTOGRAMS] = as_served[DEFAULT_SHAPE_WEIGHT]
        if alone:
            ranks |= {fusion_name(weight, texture): fused[weight] for weight in WEIGHTS[::-1]} | alone
        return Trial(protocol, served, ranks)

    def textures(self, compared: Sequence[Protocol]) -> list[dict[str, Ints]]:
        """For each protocol, the scored queries' ranks by each texture alone."""
        rings = Rings.of({ring: self.corpus.stream(ring) for ring in RINGS}, len(self.corpus.pictures))
        columns = (self._ranks(TextureScorer(rings, each, k=KS[-1]), each) for each in compared)
        return [dict(zip(TEXTURE_VARIANTS, own, strict=True)) for own in columns]

    def served(self, protocol: Protocol, method: Method) -> Outcomes:
        descriptors = self.corpus.descriptors(method)
        return Outcomes.joined(
            self.batches(self._scorer(protocol, method, descriptors), protocol.ask(descriptors))
        )

    def reconsidered(self, protocol: Protocol, method: Method, first: Outcomes) -> Outcomes:
        """Ask again about the most disputed references, without those disputed under another label.

        One wrong label also makes the sound pictures nearest to it look wrong.
        """
        disputed = np.flatnonzero(protocol.known & (first.species >= 0) & (first.rank > 1))
        disputed = disputed[np.argsort(-first.score[disputed], kind="stable")[:RECONSIDERED]]
        descriptors = self.corpus.descriptors(method)
        asked = protocol.ask(descriptors)
        doubted = [at for at in disputed if first.score[at] >= LIKELY]
        again = []
        for query in (asked[at] for at in disputed):
            rivals = [int(protocol.queries[at]) for at in doubted if asked[at].species != query.species]
            again.append(query._replace(exclude=[*query.exclude, *rivals]))
        order = np.arange(len(first))
        order[disputed] = len(first) + np.arange(len(disputed))
        return Outcomes.joined([first, self._scorer(protocol, method, descriptors)(again)])[order]

    def _scorer(
        self, protocol: Protocol, method: Method, descriptors: Sequence[bytes | None]
    ) -> Callable[[Sequence[LabelledQuery]], Outcomes]:
        index, rows = new_index(method), protocol.references.tolist()
        species = protocol.pictures["species_id"][rows].tolist()
        index.add(rows, species, [descriptors[row] or b"" for row in rows])
        return partial(score, index, k=WEIGHED)

    def _fusions(self, protocol: Protocol, texture: str) -> dict[float, Ints]:
        """The scored queries' ranks by the weight of HCoS, with the server's default among the weights."""
        roots = root_matrix(self.corpus.stream(texture), len(self.corpus.pictures))
        weights = sorted({*WEIGHTS, DEFAULT_SHAPE_WEIGHT})
        scorer = FusionScorer(roots, protocol, weights, k=KS[-1])
        return dict(zip(weights, self._ranks(scorer, protocol), strict=True))

    def _ranks(self, scorer: FusionScorer | TextureScorer, protocol: Protocol) -> Ints:
        """Algorithms × scored queries."""
        ranks: Ints = np.concatenate(self.batches(scorer.ranks, protocol.queries.tolist()))
        return ranks[protocol.known].T

    def batches(self, job: Callable[[Sequence[Item]], T], items: Sequence[Item]) -> list[T]:
        batches = [items[start : start + BATCH] for start in range(0, len(items), BATCH)]
        results = []
        for batch, result in zip(batches, self.threads.map(job, batches), strict=True):
            results.append(result)
            self.advance(len(batch))
        return results


def _nothing_to_score(protocol: Protocol) -> NoReturn:
    pictures = protocol.pictures
    if not len(protocol.references):
        first = pictures[~pictures["is_query"]].iloc[0]
        raise InputError(f"None of the references could be described. {first['file']}: {first['error']}")
    if pictures["is_query"].any():
        raise InputError(
            "No query can be scored: each is of a species without references, or is a copy or the same "
            "specimen as all of them. Check that both sets spell their species alike."
        )
    raise InputError(
        "No picture can be scored: a species needs two that are neither copies nor of one specimen. "
        "Add pictures, or give --queries."
    )
