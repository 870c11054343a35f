"""The public picture shows plant pixels only, or is in doubt."""

import cv2
import numpy as np
import pytest

from benchmarks.accuracy.labels import ONE_LETTER, labelled_leaf, writing_shown
from leafid.core.types import Method
from leafid.demo.drawings import SPECIES, draw
from leafid.vision.decode.decoder import decode
from leafid.vision.pipeline import describe
from leafid.vision.segment.public import public_foliage
from tests.vision.scenes import png


def public(data, method=Method.HISTOGRAMS, embedder=None):
    thumbnails = describe(data, [method], embedder=embedder, thumbnails=True).thumbnails
    return decode(thumbnails.cutout).rgb, thumbnails.sure


@pytest.mark.parametrize("method", Method)
@pytest.mark.parametrize("name", ["sticker-on-the-blade", "tag-under-the-blade", "white-label-on-cloth"])
def test_a_label_that_touches_the_leaf_is_not_shown(test_data, embedder, name, method):
    rgb, _ = public((test_data / "cases" / "labels" / f"{name}.jpg").read_bytes(), method, embedder)
    red, green, blue = cv2.split(rgb.astype(np.int16))
    neither_leaf_nor_white = (green < np.maximum(red, blue) + 8) & (rgb.min(axis=2) < 190)
    assert np.count_nonzero(neither_leaf_nor_white) < 20
    assert np.mean(green > red + 30) > 0.3


@pytest.mark.parametrize("seed", range(24))
def test_no_writing_is_public_wherever_its_label_lies(seed):
    drawing = draw(SPECIES[seed % len(SPECIES)], seed, size=(900, 700))
    _, shown = writing_shown(*labelled_leaf(drawing.rgb, drawing.mask > 0, np.random.default_rng(seed)))
    assert shown < ONE_LETTER


@pytest.mark.parametrize("species", SPECIES)
def test_a_clean_leaf_is_beyond_doubt(species):
    assert public(png(draw(species, 0).rgb))[1]


def test_a_herbarium_sheet_shows_its_plant_alone(test_data):
    """Every second sheet, which the network has not learned from."""
    for path in sorted((test_data / "data" / "herbarium").glob("*.jpg"))[1::2]:
        rgb = decode(path.read_bytes()).rgb
        (truth,) = (test_data / "data" / "herbarium-masks").glob(f"{path.stem}.*")
        plant = cv2.dilate(cv2.imread(str(truth), 0), np.ones((25, 25), np.uint8)) > 127
        picture = public_foliage(rgb)
        shown = picture.plant.mask_at(plant.shape[::-1])
        assert not picture.sure or np.sum(shown & ~plant) < 0.02 * np.sum(shown), path.name


def test_foliage_outdoors_waits_for_a_curator(test_data):
    paths = sorted((test_data / "data" / "trees-outdoors" / "Salix viminalis").iterdir())
    assert not public_foliage(decode(paths[0].read_bytes()).rgb).sure
