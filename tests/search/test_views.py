"""Made-up descriptors, in which a species has one direction and a view another."""

import numpy as np
import pytest

from leafid.core.descriptors import PICTURE_BYTES, PICTURE_STEPS, Combined
from leafid.core.types import Method
from leafid.search.index import new_index
from leafid.search.projection import unit
from tests.search.test_index import SPECIES, made_up, same

DIRECTIONS = unit(np.random.default_rng(0).normal(size=(SPECIES + 2, PICTURE_BYTES)))


def described(species, seed, *, foliage, picture=True):
    noise = unit(np.random.default_rng([species, seed]).normal(size=PICTURE_BYTES))
    vector = unit(DIRECTIONS[species] + 0.6 * DIRECTIONS[SPECIES + foliage] + 0.6 * noise)
    cutout = b"" if foliage else made_up(Method.COMBINED, species + 1, seed)[0][species]
    token = bytes(np.rint(128 + PICTURE_STEPS * vector).astype(np.uint8))
    return Combined(cutout, token if foliage or picture else b"", clear=not foliage).pack()


@pytest.mark.parametrize("seed", range(6))
def test_any_mix_of_views_finds_each_species_after_any_history(seed):
    random = np.random.default_rng(seed)
    index, living = new_index(Method.COMBINED), {}
    for step in range(150):
        reference, species = int(random.integers(40)), int(random.integers(SPECIES))
        living[reference] = species, described(species, step, foliage=bool(random.random() < seed / 5))
        index.add([reference], [species], [living[reference][1]])
        index.remove([gone := int(random.integers(80))])
        living.pop(gone, None)
    fresh = new_index(Method.COMBINED)
    fresh.add(list(living), *zip(*living.values(), strict=True))
    present = {species for species, _ in living.values()}
    assert len(index) == len(living) and index.needs_pictures == fresh.needs_pictures
    for species in present:
        for views in ([True], [False], [True, False]):
            photos = [described(species, 999, foliage=each, picture=index.needs_pictures) for each in views]
            ranking = index.search(photos, k=99)
            assert ranking.species_ids[0] == species and set(ranking.species_ids) == present
            assert np.isfinite(ranking.scores).all() and ranking.scores.sum() + ranking.unknown <= 1.0001
            same(index.search(photos, k=1), fresh.search(photos, k=1))


def test_pictures_are_needed_only_while_a_species_has_foliage_alone():
    index = new_index(Method.COMBINED)
    index.add([1, 2], [0, 1], [described(0, 0, foliage=False), described(1, 0, foliage=True)])
    assert index.needs_pictures
    index.add([3], [1], [described(1, 1, foliage=False)])
    assert not index.needs_pictures


def test_a_stray_cutout_does_not_hold_back_a_species_of_foliage():
    index = new_index(Method.COMBINED)
    others = list(range(1, SPECIES))
    index.add(others, others, [described(each, 0, foliage=False) for each in others])
    index.add([100, 101, 102], [0, 0, 0], [described(0, seed, foliage=True) for seed in range(3)])
    query = Combined.unpack(described(0, 9, foliage=False))
    photos = [Combined(query.cutout, query.picture, clear=False).pack()]
    before = index.evidence([Combined.unpack(photos[0])], 1)
    index.add([103], [0], [described(1, 5, foliage=False)])
    after = index.evidence([Combined.unpack(photos[0])], 1)
    assert before.species_ids[0] == after.species_ids[0] == 0
    assert after.strengths[0] > 0.9 * before.strengths[0]
