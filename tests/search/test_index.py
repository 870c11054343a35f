import threading

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from leafid.core.arrays import shipped_weights
from leafid.core.descriptors import CUTOUT_PARTS, SHAPE_BYTES
from leafid.core.types import Method, Position, Verdict
from leafid.search.confidence import WEIGHED
from leafid.search.index import new_index
from leafid.search.location import Ranges, cells_of

SPECIES = 12
REPLACEMENTS = 400


def made_up(method, count, seed=0, species=SPECIES):
    """Descriptors scattered around a centre for each species, and their species."""
    mean = shipped_weights("leafid.search")["mean"]
    mean = mean if method is Method.COMBINED else mean[CUTOUT_PARTS["shape"].start :]
    centres = mean + np.random.default_rng(99).normal(0, 9, (species, len(mean)))
    labels = np.arange(count) % species
    values = centres[labels] + np.random.default_rng(seed).normal(0, 6, (count, len(mean)))
    return [row.tobytes() for row in values.clip(0, 255).astype(np.uint8)], labels.tolist()


def filled(method, count=60, species=SPECIES):
    descriptors, labels = made_up(method, count, species=species)
    index = new_index(method)
    index.add(range(count), labels, descriptors)
    return index, descriptors, labels


def same(one, other):
    assert one.reference_ids.tolist() == other.reference_ids.tolist()
    np.testing.assert_allclose(one.scores, other.scores, atol=1e-4)


@pytest.mark.parametrize(("weight", "part"), [(1, np.s_[:SHAPE_BYTES]), (0, np.s_[SHAPE_BYTES:])])
def test_neighbours_by_intersection_are_scikit_learns(weight, part):
    index, descriptors, labels = filled(Method.HISTOGRAMS)
    query = made_up(Method.HISTOGRAMS, 1, seed=5)[0][0]
    bins = np.array([np.frombuffer(each, np.uint8)[part] for each in [query, *descriptors]], float) ** 2
    exact = NearestNeighbors(algorithm="brute", metric=lambda x, y: x.sum() - np.minimum(x, y).sum())
    neighbours = exact.fit(bins[1:]).kneighbors(bins[:1], len(descriptors), return_distance=False)[0]
    first_of_each = {}
    for reference in neighbours:
        first_of_each.setdefault(labels[reference], reference)
    assert index.search([query], k=99, shape_weight=weight).reference_ids.tolist() == list(
        first_of_each.values()
    )


@pytest.mark.parametrize("method", Method)
class TestEitherMethod:
    def test_scores_are_ordered_chances_that_do_not_depend_on_k(self, method):
        index, *_ = filled(method, 120, species=40)
        queries = made_up(method, 1, seed=3, species=40)[0]
        everything = index.search(queries, k=1000)
        assert len(everything) == 40
        assert everything.species_ids[0] == 0
        assert (np.diff(everything.scores) <= 0).all()
        assert 0 < everything.scores.sum() + everything.unknown <= 1.0001
        np.testing.assert_allclose(index.search(queries, k=2).scores, everything.scores[:2])

    @pytest.mark.parametrize("seed", range(5))
    def test_a_position_needs_only_the_species_that_have_a_score(self, method, seed):
        random, here = np.random.default_rng(seed), Position(42, -71)
        index, *_ = filled(method, 160, species=80)
        index.remove(range(70, 160))
        places = {each: random.normal(here, 3, (4, 2)).T for each in range(90) if random.random() < 0.8}
        ranges = Ranges({each: cells_of(*points) for each, points in places.items()})
        strangers = made_up(method, 90, seed=seed, species=90)[0][80:]  # whose scores are spread widely
        among = range(10, 85) if seed % 2 else None
        for query in strangers:
            few, every = (
                ranges.apply(index.search([query], k=k, among=among), here, k=8) for k in (WEIGHED, 99)
            )
            same(few.ranking, every.ranking)
            assert (few.verdict, few.ranking.unknown) == (every.verdict, pytest.approx(every.ranking.unknown))
        whole = index.search(strangers[:1], k=99, among=among)
        assert sorted(whole.searched_ids) == sorted(whole.species_ids)

    def test_an_empty_index_knows_nothing(self, method):
        index, descriptors, _ = filled(method)
        index.remove(range(100))
        for each in (index, new_index(method)):
            ranking = each.search(descriptors[:2], k=5)
            assert (len(each), len(ranking), ranking.verdict) == (0, 0, Verdict.UNKNOWN)

    @pytest.mark.parametrize("seed", range(4))
    def test_any_history_of_changes_answers_like_a_fresh_index(self, method, seed):
        random = np.random.default_rng(seed)
        descriptors, _ = made_up(method, 50)
        index, living = new_index(method), {}
        for _ in range(60):
            ids = random.permutation(50)[: random.integers(1, 6)].tolist()
            if random.random() < 0.35:
                index.remove(ids)
                living = {key: value for key, value in living.items() if key not in ids}
            else:
                living |= {each: int(random.integers(SPECIES)) for each in ids}
                index.add(ids, [living[each] for each in ids], [descriptors[each] for each in ids])
        hidden = set(list(living)[::3]) | {777}
        fresh, kept = new_index(method), [each for each in living if each not in hidden]
        fresh.add(kept, [living[each] for each in kept], [descriptors[each] for each in kept])
        queries = made_up(method, 1, seed=7)[0]
        assert len(index) == len(living)
        same(index.search(queries, k=5, exclude=hidden), fresh.search(queries, k=5))

    def test_searches_go_on_while_the_index_grows(self, method):
        index, *_ = filled(method, SPECIES)
        descriptors, labels = made_up(method, 400, seed=2)

        def write():
            for number, (descriptor, label) in enumerate(zip(descriptors, labels, strict=True), 100):
                index.add([number], [label if label < 3 else number], [descriptor])
                index.remove([number - 20] if number > 120 else [])

        (writer := threading.Thread(target=write)).start()
        answers = {int(index.search(descriptors[:1], k=3).species_ids[0]) for _ in range(200)}
        writer.join()
        assert answers == {0}

    def test_a_reference_is_found_while_it_is_replaced(self, method):
        index, descriptors, _ = filled(method, SPECIES)

        def write():
            for _ in range(REPLACEMENTS):
                index.add([0], [0], descriptors[:1])

        def best():
            return int(index.search(descriptors[:1], k=1).species_ids[0])

        answers = {best()}
        with threadpool_limits(1):  # as in a server
            (writer := threading.Thread(target=write)).start()
            while writer.is_alive():
                answers.add(best())
        assert answers == {0}
