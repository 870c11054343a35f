import contextlib

import cv2
import numpy as np
import pytest

from leafid.core.errors import InputError, NoLeafError
from leafid.core.types import Box, Method
from leafid.demo.drawings import SPECIES, draw
from leafid.vision.decode.decoder import decode
from leafid.vision.pipeline import describe, leaf_mask
from leafid.vision.segment.anatomy import find_anatomy
from tests.vision.scenes import SCENES, iou, laid_on, paper, png

HISTOGRAMS = [Method.HISTOGRAMS]


@pytest.mark.parametrize("with_model", [False, True])
@pytest.mark.parametrize("scene", SCENES)
def test_the_leaf_is_found_in_every_setting(scene, with_model, embedder):
    rgb, truth = SCENES[scene]()
    assert iou(leaf_mask(png(rgb), embedder=embedder if with_model else None), truth) > 0.95
    assert describe(png(rgb), HISTOGRAMS).leaves == 1


@pytest.mark.parametrize("species", SPECIES)
def test_needles_and_compound_leaves_survive_like_the_rest(species):
    rgb, truth = laid_on(paper(), species, shadow=0.3)
    mask = leaf_mask(png(rgb))
    assert iou(mask, truth) > 0.95
    assert find_anatomy(rgb, mask).blade.sum() > 0.9 * mask.sum()


def test_the_papers_em_finds_a_leaf_on_white():
    rgb, truth = SCENES["white"]()
    assert iou(leaf_mask(png(rgb), paper_em=True), truth) > 0.95


def test_the_stalk_goes_and_the_tip_stays():
    mask = np.zeros((700, 300), np.uint8)
    cv2.ellipse(mask, (150, 320), (110, 170), 0, 0, 360, 1, -1)
    cv2.fillConvexPoly(mask, np.array([[150, 40], [110, 170], [190, 170]]), 1)
    blade = mask.copy()
    cv2.line(mask, (150, 480), (170, 680), 1, 7)
    result = find_anatomy(mask[..., None] * np.uint8([50, 120, 50]), mask).blade
    assert not result[505:].any()
    assert np.array_equal(result[:470], blade[:470])


def two_leaves():
    large, small = (draw(species, 1, size=(500, 500)).rgb for species in (SPECIES[1], SPECIES[3]))
    sheet = np.hstack(
        [large, cv2.warpAffine(small, np.array([[0.7, 0, 75], [0, 0.7, 75]]), (500, 500), borderMode=1)]
    )
    leafy = sheet[..., 1].astype(int) > sheet[..., 2] + 25
    return png(np.where(leafy[..., None], sheet, np.uint8(230)))


def test_of_two_leaves_the_main_one_is_used_and_a_crop_picks_the_other():
    whole = describe(two_leaves(), HISTOGRAMS, outline=True)
    assert whole.leaves == 2
    assert max(x for x, _ in whole.outline[0]) < 500
    cropped = describe(two_leaves(), HISTOGRAMS, outline=True, crop=Box(500, 0, 1000, 500))
    assert cropped.leaves == 1
    assert min(x for x, _ in cropped.outline[0]) > 500


@pytest.mark.parametrize("box", [(2000, 0, 3000, 500), (300, 300, 100, 100), (float("nan"), 0, 9, 9)])
def test_a_crop_that_holds_nothing_is_explained(box):
    with pytest.raises(InputError, match="1000×500"):
        describe(two_leaves(), HISTOGRAMS, crop=Box(*box))


def test_the_outline_lies_on_the_leaf_in_the_photos_own_pixels():
    rgb, truth = SCENES["small leaf"]()
    large = cv2.imencode(".jpg", cv2.resize(rgb, None, fx=5, fy=5, interpolation=cv2.INTER_CUBIC))[
        1
    ].tobytes()
    polygon = np.array(describe(large, HISTOGRAMS, outline=True).outline[0]) / 5 - 0.5
    drawn = cv2.fillPoly(np.zeros(truth.shape, np.uint8), [np.rint(polygon).astype(np.int32)], 1)
    assert iou(drawn, truth) > 0.9


def test_the_public_picture_shows_nothing_but_the_leaf():
    rgb, _ = laid_on((240, 95, 150))
    cutout = decode(describe(png(rgb), HISTOGRAMS, thumbnails=True).thumbnails.cutout).rgb.astype(int)
    assert np.mean(cutout[..., 0] > cutout[..., 1] + 80) < 0.002


@pytest.mark.parametrize("method", Method)
def test_a_blank_sheet_has_no_leaf(method, embedder):
    sheet = np.linspace(150, 235, 800)[:, None] + np.random.default_rng(0).normal(0, 3, (600, 800, 3))
    with pytest.raises(NoLeafError):
        describe(png(sheet.clip(0, 255).astype(np.uint8)), [method], embedder=embedder)


@pytest.mark.parametrize("seed", range(48))
def test_odd_pictures_give_a_descriptor_or_no_leaf(seed, embedder):
    random = np.random.default_rng(seed)
    shape = [(1, 1), (1, 3000), (2500, 2), (3, 7), (9, 900), (17, 17), (64, 64), (300, 400)][seed % 8]
    cells = [(1, 1), shape, (2, 3), (6, 6), (1, 40), (20, 20)][seed // 8]
    colours = random.integers(0, 256, (*cells, 3), np.uint8)
    rgb = cv2.resize(colours, shape[::-1], interpolation=cv2.INTER_NEAREST)
    for methods, paper_em in ((HISTOGRAMS, False), (HISTOGRAMS, True), (list(Method), False)):
        with contextlib.suppress(NoLeafError), np.errstate(invalid="raise", divide="raise"):
            found = describe(
                png(rgb), methods, embedder=embedder, paper_em=paper_em, outline=True, thumbnails=True
            )
            assert found.size == shape[::-1]
            assert all(np.isfinite(polygon).all() for polygon in found.outline)


@pytest.mark.parametrize(("source", "at_least"), [("uci", 0.94), ("on-plant", 0.85)])
def test_real_masks(source, at_least, test_data, embedder):
    overlaps = []
    for path in sorted((test_data / "data" / f"{source}-masks").glob("*/*"))[::10]:
        photo = test_data / "data" / source / path.parent.name / f"{path.stem}.jpg"
        overlaps.append(iou(leaf_mask(photo.read_bytes(), embedder=embedder), cv2.imread(str(path), 0) > 127))
    assert np.mean(overlaps) > at_least
