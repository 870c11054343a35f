import cv2
import numpy as np
import pytest
from skimage.feature import local_binary_pattern

from leafid.core.descriptors import (
    CUTOUT_BYTES,
    CUTOUT_PARTS,
    HISTOGRAM_BYTES,
    PICTURE_BYTES,
    SERVED_VARIANT,
    SHAPE_BYTES,
    TEXTURE_VARIANTS,
    Combined,
)
from leafid.core.types import Method
from leafid.demo.drawings import SPECIES, draw, leaf_jpeg
from leafid.search.index import new_index
from leafid.vision.describe.curvature import BINS, RADII, hcos
from leafid.vision.describe.texture import Ring, compact, patterns
from leafid.vision.pipeline import describe
from tests.vision.scenes import png


@pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern`")
@pytest.mark.parametrize("ring", [Ring(1, 8), Ring(2, 16), Ring(3, 16)])
def test_lbp_and_lbpv_match_scikit_image(ring):
    grey = cv2.GaussianBlur(
        np.random.default_rng(0).uniform(0, 255, (70, 90)).astype(np.float32), (0, 0), 0.8
    )
    mask = cv2.circle(np.zeros(grey.shape, np.uint8), (45, 35), 28, 1, -1)
    codes, variances = (
        local_binary_pattern(grey, ring.points, ring.radius, kind)[mask > 0] for kind in ("ror", "var")
    )
    places = np.unique(codes, return_inverse=True)[1]

    found = patterns(grey, mask, ring)
    assert len(found.counts) == {8: 36, 16: 4116}[ring.points]
    np.testing.assert_array_equal(found.counts[found.counts > 0], np.bincount(places))
    np.testing.assert_allclose(found.variances[found.counts > 0], np.bincount(places, variances), rtol=1e-3)
    assert compact(found.variances, ring.points).sum() == pytest.approx(variances.sum(), rel=1e-3)


def test_hcos_of_a_circle_follows_the_geometry():
    big = 178  # an area of 100,000 px
    histograms = hcos(cv2.circle(np.zeros((400, 400), np.uint8), (200, 200), big, 1, -1))
    assert histograms.shape == (2, 25, 21)
    np.testing.assert_allclose(histograms.sum(axis=-1), 1, atol=1e-4)
    half_angle = np.arccos(RADII / (2 * big))
    segment = np.pi - 2 * half_angle
    lens = sum(r**2 * (a - np.sin(2 * a) / 2) for r, a in ((RADII, half_angle), (big, segment)))
    area, arc = histograms @ np.linspace(0, 1, BINS)
    np.testing.assert_allclose(area[5:], (lens / (np.pi * RADII**2))[5:], atol=0.035)
    np.testing.assert_allclose(arc[5:], half_angle[5:] / np.pi, atol=0.025)


def test_descriptors_have_their_stated_layout(embedder):
    found = describe(leaf_jpeg(SPECIES[0], 0), list(Method), embedder=embedder, variants=True)
    histograms, combined = found.descriptors[Method.HISTOGRAMS], found.descriptors[Method.COMBINED]
    assert tuple(found.variants) == TEXTURE_VARIANTS
    assert found.variants[SERVED_VARIANT] == histograms
    combined, picture, _ = Combined.unpack(combined)
    assert (len(combined), len(picture), len(histograms)) == (CUTOUT_BYTES, PICTURE_BYTES, HISTOGRAM_BYTES)
    assert combined[CUTOUT_PARTS["shape"]] == histograms[:SHAPE_BYTES]
    assert combined[CUTOUT_PARTS["texture"]] == histograms[SHAPE_BYTES:]


@pytest.mark.parametrize("method", Method)
def test_a_turned_mirrored_or_halved_leaf_keeps_its_species(method, embedder):
    def descriptor(data):
        return describe(data, [method], embedder=embedder).descriptors[method]

    index = new_index(method)
    index.add(range(len(SPECIES)), range(len(SPECIES)), [descriptor(leaf_jpeg(name, 1)) for name in SPECIES])
    random = np.random.default_rng(0)
    for number, species in enumerate(SPECIES):
        rgb = draw(species, 2, angle=random.uniform(0, 360)).rgb
        for changed in (
            rgb,
            rgb[:, ::-1],
            cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
        ):
            assert index.search([descriptor(png(changed))], k=1).species_ids[0] == number
