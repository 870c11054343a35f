"""The scorer and the protocols, on made-up descriptors."""

import numpy as np
import pandas as pd
import pytest

from leafid.core.descriptors import SHAPE_BYTES
from leafid.search.histograms import HistogramIndex
from leafid.study.evaluate.copies import find_copies
from leafid.study.evaluate.fusions import FusionScorer
from leafid.study.evaluate.intersections import counts_of, intersections, root_matrix
from leafid.study.evaluate.protocols import protocols
from leafid.study.evaluate.scorer import MISS, LabelledQuery, Outcomes, calibration_error, score
from leafid.study.evaluate.textures import RINGS, RINGS_OF, Rings, TextureScorer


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


def histograms(frame, bins, random):
    """Square roots of counts: a few full bins and many nearly empty ones, alike within a species."""
    kinds = random.lognormal(0, 0.3, (frame["species_id"].max() + 1, bins)) / np.arange(1, bins + 1) ** 1.5
    counts = kinds[frame["species_id"]] * random.lognormal(0, 0.4, (len(frame), bins))
    roots = np.rint(255 * np.sqrt(counts / counts.sum(axis=1, keepdims=True))).astype(np.uint8)
    roots[-10:] = roots[:10]  # under other labels, so that species tie
    return roots


def as_descriptors(frame, parts):
    """None where describing failed, and empty for some foliage."""
    rows = [row.tobytes() if at % 17 else b"" for at, row in enumerate(np.hstack(parts))]
    return [row if fine else None for row, fine in zip(rows, frame["error"].isna(), strict=True)]


def served_ranks(protocol, descriptors, *, k, shape_weight):
    index, rows = HistogramIndex(), list(protocol.references)
    index.add(rows, list(protocol.pictures["species_id"][rows]), [descriptors[row] for row in rows])
    return list(score(index, protocol.ask(descriptors), k=k, shape_weight=shape_weight).rank)


@pytest.mark.parametrize(("seed", "k"), [(0, 12), (1, 3), (2, 3)])
def test_textures_rank_as_an_index_of_each_variant_does(seed, k):
    frame, random = pictures(seed), np.random.default_rng(seed)
    shape = np.ones((len(frame), SHAPE_BYTES), np.uint8)
    rings = {ring: histograms(frame, 30 + 70 * at, random) for at, ring in enumerate(RINGS)}
    if seed == 2:  # merged bins beyond 16 bits
        rings[RINGS[-1]] = random.integers(0, 200, (len(frame), 300), np.uint8)
    variants = {
        variant: as_descriptors(frame, [shape, *(rings[ring] for ring in own)])
        for variant, own in RINGS_OF.items()
    }
    for protocol in protocols(frame):
        ranks = TextureScorer(Rings.of(variants, len(frame)), protocol, k=k).ranks(protocol.queries)
        for column, descriptors in zip(ranks.T, variants.values(), strict=True):
            assert list(column) == served_ranks(protocol, descriptors, k=k, shape_weight=0)


@pytest.mark.parametrize(("seed", "k"), [(0, 12), (1, 3), (2, 3), (3, 12)])
def test_fusions_rank_as_the_index_does(seed, k):
    frame, random = pictures(seed), np.random.default_rng(seed)
    shapes = [histograms(frame, SHAPE_BYTES // 10, random) for _ in range(10)]
    descriptors = as_descriptors(frame, [*shapes, histograms(frame, 200, random)])
    weights = (0, 0.1, 0.5, 0.7, 1)
    for protocol in protocols(frame):
        scorer = FusionScorer(root_matrix(descriptors, len(frame)), protocol, weights, k=k)
        for column, weight in zip(scorer.ranks(protocol.queries).T, weights, strict=True):
            assert list(column) == served_ranks(protocol, descriptors, k=k, shape_weight=weight)


def test_foliage_alone_has_no_histograms_to_rank():
    frame = pictures(0)
    protocol, nothing = protocols(frame)[0], [b""] * len(frame)
    scorers = (
        TextureScorer(Rings.of(dict.fromkeys(RINGS, nothing), len(frame)), protocol, k=5),
        FusionScorer(root_matrix(nothing, len(frame)), protocol, [0.5], k=5),
    )
    assert all((scorer.ranks(protocol.queries) == MISS).all() for scorer in scorers)


@pytest.mark.parametrize("references", [0, 1, 2100])
def test_intersections_are_exact_for_any_counts(references):
    random = np.random.default_rng(references)
    asked, known = (counts_of(random.integers(0, 256, (n, 130), np.uint8)) for n in (3, references))
    shared = np.minimum(asked[:, :, None], known.T).astype(int)
    expected = np.stack([shared[:, :7].sum(axis=1), shared[:, 7:].sum(axis=1)], axis=1)
    assert np.array_equal(intersections(asked, known.T.copy(), np.array([0, 7, 130])), expected)


def test_every_planted_copy_is_found_among_many_pictures():
    random = np.random.default_rng(0)
    originals = np.kron(random.integers(10, 245, (2100, 8, 8)), np.ones((4, 4), int))
    turned = [np.rot90(each.T if at % 2 else each, at // 2) for at, each in enumerate(originals[::7])]
    copies = turned + random.integers(-4, 5, (len(turned), 32, 32))
    groups = find_copies(np.concatenate([originals, copies]).astype(np.uint8), np.zeros(2400, int))
    assert len(set(groups)) == 2100 and list(groups[2100:]) == list(groups[:2100:7])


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
