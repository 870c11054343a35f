"""The grid and the prior."""

import numpy as np
import pytest

from leafid.core.types import Position, Verdict
from leafid.search.location import MAX_WEIGHT, REACH_KM, Ranges, cells_of
from leafid.search.ranking import Ranking

BOSTON = Position(42.36, -71.06)
LISBON = Position(38.72, -9.14)
SYDNEY = Position(-33.87, 151.21)
KM_PER_DEGREE = 111.19


def ranges(places):
    return Ranges({species: cells_of(*np.array(points).T) for species, points in places.items()})


def ranking(scores, unknown=0.0):
    ids = np.arange(1, len(scores) + 1)
    similarities = {"shape": np.float32(ids / 100)}
    return Ranking(ids, ids * 10, np.float32(scores), similarities, unknown, 0.78, searched_ids=ids)


def weight(recorded_at, position):
    return ranges({1: [recorded_at]}).weights(np.array([1]), position)[0]


def random_positions(rng, count):
    return np.degrees(np.arcsin(rng.uniform(-1, 1, count))), rng.uniform(-180, 180, count)


def kilometres(latitudes, longitudes, position):
    a, b, gap = np.radians(latitudes), np.radians(position[0]), np.radians(longitudes - position[1])
    return (
        2 * 6371 * np.arcsin(np.sqrt(np.sin((a - b) / 2) ** 2 + np.cos(a) * np.cos(b) * np.sin(gap / 2) ** 2))
    )


@pytest.mark.parametrize("latitude", [-90, -89.74, -66.1, -0.1, 0, 23.4, 60, 85.249, 89.749, 90])
def test_cells_are_at_least_25_km_wide(latitude):
    longitudes = np.linspace(-180, 180, 200_000, endpoint=False)
    _, samples = np.unique(cells_of(np.full_like(longitudes, latitude), longitudes), return_counts=True)
    around = 360 * KM_PER_DEGREE * np.cos(np.radians(latitude))
    assert len(samples) == 1 or samples.min() / len(longitudes) * around >= 25


def test_cells_are_at_least_25_km_tall():
    latitudes = np.linspace(-90, 90, 200_000)
    _, samples = np.unique(cells_of(latitudes, np.zeros_like(latitudes)), return_counts=True)
    assert samples.min() / len(latitudes) * 180 * KM_PER_DEGREE >= 25


def test_answers_do_not_tell_where_in_its_cell_a_plant_grows():
    one, other = Position(42.26, -71.20), Position(42.49, -71.10)
    assert cells_of(*one) == cells_of(*other)
    probes = np.random.default_rng(0).normal(BOSTON, 1, (50, 2))
    weights = [[weight(record, Position(*probe)) for probe in probes] for record in (one, other)]
    assert weights[0] == weights[1]
    assert len(set(weights[0])) > 10


@pytest.mark.parametrize(
    ("recorded_at", "position"),
    [
        pytest.param((-16.8, 179.95), (-16.8, -179.95), id="across the date line"),
        pytest.param((10, 180), (10, -180), id="on the date line"),
        pytest.param((89.9, 0), (89.9, 180), id="across the north pole"),
        pytest.param((-90, 12), (-89.7, -150), id="at the south pole"),
        pytest.param((90, 180), (90, -77), id="at the north pole"),
    ],
)
def test_neighbours_are_near_wherever_they_are(recorded_at, position):
    assert weight(recorded_at, Position(*position)) > 0.8 * MAX_WEIGHT


def test_weights_follow_the_true_distance_to_the_nearest_record():
    rng = np.random.default_rng(1)
    records = {species: random_positions(rng, 2000) for species in range(1, 9)}
    known = Ranges({species: cells_of(*points) for species, points in records.items()})
    positions = [*zip(*random_positions(rng, 60), strict=True), (90, 0), (-88, 180), (0, -180)]
    slack = 45  # km: both ends move to the centre of a cell
    for position in positions:
        km = np.array([kilometres(*points, position).min() for points in records.values()])
        low, high = (MAX_WEIGHT ** np.exp(-((d / 150) ** 2)) for d in (km + slack, np.maximum(km - slack, 0)))
        weights = known.weights(np.arange(1, 9), Position(*position))
        assert np.all((low - 1e-3 <= weights) & (weights <= high + 1e-3))
        assert np.all(weights[km > REACH_KM + slack] == 1)


def test_the_species_recorded_nearby_passes_its_look_alike():
    located = ranges({1: [LISBON], 2: [BOSTON]}).apply(ranking([0.5, 0.4, 0.1]), BOSTON, k=2)
    assert located.ranking.species_ids.tolist() == [2, 1]
    assert located.ranking.reference_ids.tolist() == [20, 10]
    assert located.ranking.similarities["shape"] == pytest.approx([0.02, 0.01])
    assert located.ranking.scores == pytest.approx([0.8, 0.1])
    assert located.visual_scores == pytest.approx([0.4, 0.5])
    assert located.weights == pytest.approx([MAX_WEIGHT, 1])


def test_a_lone_recorded_species_is_raised():
    located = ranges({2: [BOSTON]}).apply(ranking([0.41, 0.39], 0.2), BOSTON, k=2)
    assert located.ranking.species_ids.tolist() == [2, 1]


@pytest.mark.parametrize("known", [{}, {1: [BOSTON], 2: [LISBON]}], ids=["no records", "far from all"])
def test_nothing_changes_without_a_record_nearby(known):
    visual = ranking([0.85, 0.05, 0.02], 0.08)
    located = ranges(known).apply(visual, SYDNEY, k=3)
    assert located.ranking.scores == pytest.approx(visual.scores)
    assert located.verdict is Verdict.MATCH


def test_a_region_where_everything_grows_adds_no_confidence():
    visual = ranking([0.5, *[0.1 / 49] * 49], 0.4)
    located = ranges({species: [BOSTON] for species in range(1, 51)}).apply(visual, BOSTON, k=1)
    assert located.ranking.scores[0] == pytest.approx(0.5, abs=0.01)


def test_a_position_casts_doubt_on_a_match_but_makes_none():
    known = ranges({1: [LISBON], 2: [BOSTON]})
    raised = known.apply(ranking([0.55, 0.45]), LISBON, k=1)
    assert raised.ranking.scores[0] > 0.9
    assert raised.verdict is Verdict.UNCERTAIN
    assert known.apply(ranking([0.85, 0.15]), BOSTON, k=1).verdict is Verdict.UNCERTAIN
    assert known.apply(ranking([0.999, 0.001]), BOSTON, k=1).verdict is Verdict.MATCH


@pytest.mark.parametrize("seed", range(100))
def test_promises_hold_for_any_ranking(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(1, 12))
    *scores, unknown = rng.dirichlet(np.full(count + 1, 0.3))
    visual = ranking(sorted(scores, reverse=True), unknown)
    places = {s: rng.normal(BOSTON, 3, (2, 2)) for s in range(1, count + 3) if rng.random() < 0.7}

    located = ranges(places).apply(visual, BOSTON, k=count + 5)

    after = located.ranking
    assert sorted(after.species_ids) == sorted(visual.species_ids)
    assert np.all(np.diff(after.scores) <= 0)
    assert after.scores.sum() + after.unknown == pytest.approx(1, abs=1e-5)
    assert np.all(after.scores >= located.visual_scores / MAX_WEIGHT * 0.999)
    unrecorded = ~np.isin(after.species_ids, list(places))
    assert np.array_equal(np.isnan(located.weights), unrecorded)
    assert np.array_equal(after.scores[unrecorded], located.visual_scores[unrecorded])
    if located.verdict is Verdict.MATCH:
        assert visual.verdict is Verdict.MATCH
        assert after.species_ids[0] == visual.species_ids[0]
