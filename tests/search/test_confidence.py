"""The shipped weights at work. These guard against breakage; docs/accuracy.md has the held-out figures."""

import contextlib

import numpy as np
import pytest

from leafid.core.errors import NoLeafError
from leafid.core.types import Method, Verdict
from leafid.demo.drawings import SPECIES, leaf_jpeg
from leafid.search.index import new_index
from leafid.vision.model.embedder import Embedder
from leafid.vision.model.weights import prepare_model
from leafid.vision.pipeline import describe
from tests.vision.scenes import SCENES, png


@pytest.fixture(scope="module")
def descriptor():
    embedder = Embedder(prepare_model())
    return lambda data, method=Method.COMBINED: describe(data, [method], embedder=embedder).descriptors[
        method
    ]


def index_of(descriptors, species, method=Method.COMBINED):
    index = new_index(method)
    index.add(range(len(species)), species, descriptors)
    return index


@pytest.mark.parametrize("method", Method)
def test_a_library_of_one_species_does_not_call_everything_a_match(method, descriptor):
    index = index_of([descriptor(leaf_jpeg(SPECIES[3], seed), method) for seed in range(3)], [0] * 3, method)
    verdicts = [index.search([descriptor(leaf_jpeg(name, 9), method)], k=1).verdict for name in SPECIES]
    assert verdicts.pop(3) == Verdict.MATCH
    assert Verdict.MATCH not in verdicts
    assert verdicts.count(Verdict.UNKNOWN) >= 5


def test_two_hundred_references_do_not_crowd_out_two(descriptor):
    many = np.array([np.frombuffer(descriptor(leaf_jpeg(SPECIES[0], seed)), np.uint8) for seed in range(10)])
    many = np.tile(many, (20, 1)) + np.random.default_rng(0).normal(0, 4, (200, many.shape[1]))
    few = [descriptor(leaf_jpeg(SPECIES[2], seed)) for seed in range(2)]
    index = index_of([*map(bytes, many.clip(0, 255).astype(np.uint8)), *few], [0] * 200 + [2] * 2)
    for species in (0, 2):
        queries = [descriptor(leaf_jpeg(SPECIES[species], seed)) for seed in range(20, 24)]
        assert [index.search([query], k=1).species_ids[0] for query in queries] == [species] * 4


def test_a_leaf_is_named_in_every_setting(descriptor):
    index = index_of([descriptor(leaf_jpeg(name, 0)) for name in SPECIES], range(len(SPECIES)))
    named = {
        name: index.search([descriptor(png(scene()[0]))], k=1).species_ids[0]
        for name, scene in SCENES.items()
    }
    assert named == dict.fromkeys(SCENES, 0)


def test_scans_name_phone_photos_and_bark_is_no_match(descriptor, test_data):
    data = test_data / "data"
    names = sorted(folder.name for folder in (data / "leafsnap-small-lab").iterdir())[::7]

    def described(source, count):
        return [
            descriptor(path.read_bytes())
            for name in names
            for path in sorted((data / source / name).iterdir())[:count]
        ]

    index = index_of(described("leafsnap-small-lab", 5), np.repeat(range(len(names)), 5).tolist())
    photos = described("leafsnap-small-field", 3)
    named = [index.search(photos[3 * each : 3 * each + 3], k=1).species_ids[0] for each in range(len(names))]
    assert np.mean(named == np.arange(len(names))) >= 0.6
    for path in sorted((data / "not-a-leaf").glob("*/*"))[::8]:
        with contextlib.suppress(NoLeafError):
            assert index.search([descriptor(path.read_bytes())], k=1).verdict != Verdict.MATCH
