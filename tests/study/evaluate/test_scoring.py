"""The scorer and the protocols, on made-up descriptors."""

import numpy as np
import pandas as pd
import pytest

from leafid.core.descriptors import SHAPE_BYTES
from leafid.search.histograms import HistogramIndex
from leafid.study.evaluate.copies import find_copies
from leafid.study.evaluate.protocols import protocols
from leafid.study.evaluate.scorer import MISS, LabelledQuery, Outcomes, calibration_error, score, sweep
from leafid.study.evaluate.textures import RINGS, RINGS_OF, TextureScorer, ring_matrix


def descriptor(level):
    return bytes([level, 100 - level] * (SHAPE_BYTES // 2 + 10))


def pictures(seed, count=60):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "species_id": random.integers(0, 12, count),
            "group": random.integers(0, 45, count),
            "sha256": np.arange(count),
            "capture": random.choice(["scan", "photo"], count),
            "is_query": random.random(count) < 0.4 * (seed % 2),
            "error": np.where(random.random(count) < 0.1, "no leaf", None),
        }
    )


def test_ranks_exclusions_and_failures():
    index = HistogramIndex()
    index.add([1, 2, 3, 4], [10, 20, 30, 10], [descriptor(level) for level in (10, 20, 40, 90)])
    asked = [descriptor(11)]
    queries = [
        LabelledQuery(asked, 10),
        LabelledQuery(asked, 20),
        LabelledQuery(asked, 10, [1]),
        LabelledQuery(asked, 99),
        LabelledQuery([], 10),
    ]
    outcomes = score(index, queries)
    assert list(outcomes.rank) == [1, 2, 3, MISS, MISS]
    assert list(outcomes.reference) == [1, 1, 2, 1, -1]
    assert (outcomes.accuracy(), outcomes.accuracy(3)) == (0.2, 0.6)
    assert list(score(index, queries, k=2).rank) == [1, 2, MISS, MISS, MISS]
    assert list(sweep(index, queries, [0.2, 0.9])[1].score) == list(
        score(index, queries, shape_weight=0.9).score
    )
    assert list(Outcomes.joined([outcomes[:2], outcomes[2:]]).verdict) == list(outcomes.verdict)


def test_calibration_error_is_worked_by_hand():
    # Three answers at 0.9 of which two are right, and one at 0.2 that is right: (0.7 + 0.8) / 4.
    outcomes = Outcomes.unanswered(5)
    outcomes.species[:4], outcomes.score[:4], outcomes.rank[:4] = 0, [0.9, 0.9, 0.9, 0.2], [1, 1, 2, 1]
    assert calibration_error(outcomes) == pytest.approx(0.375)


@pytest.mark.parametrize("seed", range(6))
def test_no_group_stands_on_both_sides(seed):
    frame = pictures(seed)
    whole = protocols(frame)
    for protocol in (*whole, whole[0].thinned(2)):
        asked = protocol.ask([b"x"] * len(frame))
        for row, query, known in zip(protocol.queries, asked, protocol.known, strict=True):
            visible = frame.loc[sorted(set(protocol.references) - set(query.exclude))]
            assert frame["group"][row] not in set(visible["group"])
            assert visible["error"].isna().all()
            assert known == (frame["species_id"][row] in set(visible["species_id"]))


@pytest.mark.parametrize("seed", range(2))
def test_shared_scans_rank_as_an_index_of_each_variant_does(seed):
    frame, random = pictures(seed), np.random.default_rng(seed)
    bins = {
        ring: random.integers(0, 200, (len(frame), 30 + 7 * at), np.uint8) for at, ring in enumerate(RINGS)
    }

    def descriptors(variant):
        rows = np.hstack(
            [np.ones((len(frame), SHAPE_BYTES), np.uint8), *(bins[r] for r in RINGS_OF[variant])]
        )
        return [
            row.tobytes() if fine else None for row, fine in zip(rows, frame["error"].isna(), strict=True)
        ]

    planned = protocols(frame)
    scorer = TextureScorer({ring: ring_matrix(descriptors(ring)) for ring in RINGS}, planned)
    ranks = scorer.ranks(scorer.rows)
    for number, protocol in enumerate(planned):
        for column, variant in enumerate(RINGS_OF):
            own, index, rows = descriptors(variant), HistogramIndex(), list(protocol.references)
            index.add(rows, list(frame["species_id"][rows]), [own[row] for row in rows])
            expected = score(index, protocol.ask(own), k=12, shape_weight=0).rank[protocol.known]
            assert list(ranks[np.isin(scorer.rows, protocol.scored.index), number, column]) == list(expected)


def test_copies_are_found_however_they_lie_but_a_moved_edge_is_another_leaf():
    random = np.random.default_rng(0)
    one = np.full((32, 32), 240, np.uint8)
    one[4:20, 9:15] = random.integers(20, 80, (16, 6))
    other = one.copy()
    other[20, 10] = 150
    turned = [np.rot90(side, turns) for side in (one, one.T) for turns in range(4)]
    noisy = [(each + random.integers(-4, 5, each.shape)).astype(np.uint8) for each in turned]
    groups = find_copies(np.array([other, one, one, *noisy]), np.zeros(11, int))
    assert len(set(groups[1:])) == 1 and groups[0] != groups[1]
