"""Score every algorithm under every protocol, from descriptions that were made once."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import NoReturn, TypeVar

import numpy as np

from leafid.core.arrays import Ints
from leafid.core.descriptors import TEXTURE_VARIANTS
from leafid.core.errors import InputError
from leafid.core.progress import Advance, Progress, no_progress
from leafid.core.types import Method
from leafid.search.confidence import WEIGHED
from leafid.search.histograms import HistogramIndex
from leafid.search.index import Index, new_index
from leafid.study.evaluate.corpus import Corpus
from leafid.study.evaluate.protocols import LEAVE_ONE_OUT, Protocol, among_references, protocols
from leafid.study.evaluate.scorer import LabelledQuery, Outcomes, score, sweep
from leafid.study.evaluate.textures import RINGS, TextureScorer, ring_matrix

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
BATCH = 128
TEXTURE_BATCH = 32
"""So many queries' histograms stay in the processor's cache while the references pass."""

T = TypeVar("T")
Item = TypeVar("Item")
AnyIndex = TypeVar("AnyIndex", bound=Index)


@dataclass(frozen=True)
class Trial:
    protocol: Protocol
    served: Outcomes
    """What the server would answer to every query, with or without a reference of its species."""
    ranks: dict[str, Ints]
    """By algorithm, for the scored queries."""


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
    # Where the paper's three protocols cover every picture, its algorithms skip the mixture.
    covered = len(distinct) == 4 and main.name == LEAVE_ONE_OUT and corpus.pictures["capture"].notna().all()
    compared = distinct[1:] if covered else distinct
    textures = TextureScorer({ring: ring_matrix(corpus.descriptors(ring)) for ring in RINGS}, compared)
    runs = [*distinct * len(corpus.methods), *compared, *thinnings.values(), *([] if checked else [check])]
    searches = len(textures.rows) + sum(len(each.queries) for each in runs)

    with (
        ThreadPoolExecutor(workers) as threads,
        progress(searches, "ranking") as advance,
    ):
        runner = _Runner(corpus, threads, advance)
        alone = np.concatenate(runner.batches(textures.ranks, textures.rows, size=TEXTURE_BATCH))
        done = [runner.trial(protocol, method) for protocol in distinct]
        for number, trial in enumerate(done[-len(compared) :]):
            own = alone[np.isin(textures.rows, trial.protocol.scored.index), number]
            trial.ranks.update(runner.fusions(trial.protocol, texture))
            trial.ranks.update(zip(TEXTURE_VARIANTS, own.T, strict=True))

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

    def trial(self, protocol: Protocol, method: Method) -> Trial:
        served = {each: self.served(protocol, each) for each in self.corpus.methods}
        ranks = {str(each): outcomes.rank[protocol.known] for each, outcomes in served.items()}
        return Trial(protocol, served[method], ranks)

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
        return partial(score, _filled(new_index(method), protocol, descriptors), k=WEIGHED)

    def fusions(self, protocol: Protocol, texture: str) -> dict[str, Ints]:
        """The scored queries' ranks by each weight, from HCoS alone to the texture alone."""
        descriptors = self.corpus.descriptors(texture)
        index = _filled(HistogramIndex(), protocol, descriptors)

        def ranks(batch: Sequence[LabelledQuery]) -> Ints:
            return np.array([outcomes.rank for outcomes in sweep(index, batch, WEIGHTS, k=KS[-1])])

        fused = np.hstack(self.batches(ranks, protocol.ask(descriptors)))[:, protocol.known]
        return {
            fusion_name(weight, texture): rank
            for weight, rank in zip(WEIGHTS[::-1], fused[::-1], strict=True)
        }

    def batches(
        self, job: Callable[[Sequence[Item]], T], items: Sequence[Item], size: int = BATCH
    ) -> list[T]:
        batches = [items[start : start + size] for start in range(0, len(items), size)]
        results = []
        for batch, result in zip(batches, self.threads.map(job, batches), strict=True):
            results.append(result)
            self.advance(len(batch))
        return results


def _filled(index: AnyIndex, protocol: Protocol, descriptors: Sequence[bytes | None]) -> AnyIndex:
    rows = protocol.references.tolist()
    index.add(rows, protocol.pictures["species_id"][rows].tolist(), [descriptors[row] or b"" for row in rows])
    return index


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
