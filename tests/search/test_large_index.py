"""An index that is too large to compare every reference answers as if it did."""

import threading

import numpy as np
import pytest

from leafid.core.descriptors import PICTURE_BYTES, PICTURE_STEPS, Combined
from leafid.core.types import Method
from leafid.search import vectors
from leafid.search.index import new_index
from leafid.search.projection import STORED, shipped_projection, unit
from tests.search.test_index import made_up, same
from tests.search.test_views import described

SPECIES, GENERA, REFERENCES, SHORTLIST = 400, 20, 3200, 1200
HABITS = 12
"""The directions in which references stray most from their species."""


class Flora:
    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        self.projection = shipped_projection()
        width = len(self.projection.mean) + PICTURE_BYTES
        genera = random.standard_normal((GENERA, width), np.float32)[np.arange(SPECIES) % GENERA]
        self.centres = genera + 0.6 * random.standard_normal((SPECIES, width), np.float32)
        self.habits = 0.15 * random.standard_normal((HABITS, width), np.float32)

    def plants(self, species, *, foliage=0.0, clear=True):
        rows = (
            self.centres[species]
            + self.random.standard_normal((len(species), HABITS), np.float32) @ self.habits
        )
        rows += self.random.random(rows.shape, np.float32) - 0.5
        cutouts = (self.projection.mean + 8 * rows[:, PICTURE_BYTES:]).clip(0, 255).astype(np.uint8)
        pictures = np.rint(128 + PICTURE_STEPS * unit(rows[:, :PICTURE_BYTES])).astype(np.uint8)
        return [
            Combined(b"" if self.random.random() < foliage else bytes(cutout), bytes(picture), clear).pack()
            for cutout, picture in zip(cutouts, pictures, strict=True)
        ]

    def queries(self):
        species = self.random.integers(SPECIES, size=4)
        leaves, foliage = self.plants(species), self.plants(species, foliage=1)
        alone = [[each] for each in (*leaves, *foliage, *self.plants(species, clear=False))]
        return [*alone, *zip(leaves, foliage, strict=True)]


@pytest.fixture(autouse=True)
def short_shortlist(monkeypatch):
    monkeypatch.setattr(vectors, "EXACT_ROWS", SHORTLIST)
    monkeypatch.setattr(vectors, "SHORTLIST_ROWS", SHORTLIST)
    monkeypatch.setattr(vectors, "SKETCHED_SPECIES", SPECIES * 3 // 4)


@pytest.mark.parametrize(("seed", "foliage"), [(0, 0), (1, 0.1), (2, 0.5)])
def test_the_shortlist_gives_the_answers_of_the_whole_search(seed, foliage):
    flora, index = Flora(seed), new_index(Method.COMBINED)
    for step in range(8):  # which adds, replaces and removes, and makes the index outgrow its room
        ids = flora.random.permutation(REFERENCES)[: REFERENCES // 4]
        species = flora.random.integers(SPECIES, size=len(ids))
        index.add(ids.tolist(), species.tolist(), flora.plants(species, foliage=foliage))
        index.remove(range(step, REFERENCES, 97))
    limits = [{}, {"exclude": range(0, REFERENCES, 9)}, {"among": range(40, SPECIES)}, {"among": [3, 4]}]
    asked = [(photos, limit) for photos in flora.queries() for limit in limits]
    found = [index.search(photos, k=5, **limit) for photos, limit in asked]
    index.compare_all_up_to(REFERENCES)
    for (photos, limit), ranking in zip(asked, found, strict=True):
        whole = index.search(photos, k=5, **limit)
        assert ranking.reference_ids.tolist() == whole.reference_ids.tolist()
        assert ranking.scores == pytest.approx(whole.scores, abs=0.002)
        assert set(ranking.searched_ids) == set(whole.searched_ids)


def test_copies_of_one_picture_are_found():
    index, (descriptor,) = new_index(Method.COMBINED), Flora(0).plants([0])
    with index.loading(SHORTLIST):
        index.add(range(2 * SHORTLIST), [7] * 2 * SHORTLIST, [descriptor] * 2 * SHORTLIST)
    assert index.search([descriptor], k=5).species_ids.tolist() == [7]


def test_searches_go_on_while_a_large_index_grows():
    flora, index = Flora(3), new_index(Method.COMBINED)
    index.compare_all_up_to(40)
    index.add(range(50), range(50), flora.plants(np.arange(50)))
    later = flora.plants(np.arange(50, SPECIES))

    def write():
        for number, descriptor in enumerate(later, 50):
            index.add([number], [number], [descriptor])
            index.remove([number - 45] if number % 2 else [])

    photos = [flora.plants([1]), flora.plants([1], foliage=1), flora.plants([1], clear=False)]
    (writer := threading.Thread(target=write)).start()
    answers = {int(index.search(each, k=3).species_ids[0]) for each in photos * 60}
    writer.join()
    assert answers == {1}


def test_short_descriptors_give_the_same_index():
    projection = shipped_projection()
    descriptors = [
        described(each % 6, each, foliage=each % 3 == 0, picture=each % 4 > 0) for each in range(30)
    ]
    shortened = projection.shortened(descriptors)
    assert max(map(len, shortened)) == projection.matrix.shape[1] * STORED.itemsize + PICTURE_BYTES + 1
    whole, short = new_index(Method.COMBINED), new_index(Method.COMBINED)
    whole.add(range(30), [each % 6 for each in range(30)], descriptors)
    short.add(range(30), [each % 6 for each in range(30)], shortened)
    for query in (*made_up(Method.COMBINED, 2, seed=8)[0], described(3, 99, foliage=True)):
        same(whole.search([query], k=6), short.search([query], k=6))
