import io
import math

import cv2
import numpy as np
import pytest
from PIL import Image
from pytest import approx

from benchmarks.accuracy.scenes import (
    ellipse,
    measured,
    only_leaf,
    paint,
    placed,
    rectangle,
    saved,
    scan,
    stalk,
)
from leafid.core.errors import InputError, NoLeafError
from leafid.core.measuring import MeasureOptions, Page, RulerUnit
from leafid.service.measure.pages import measure_file
from leafid.traits import overlay

DPI = 100


def a4(*shapes):
    return scan(shapes, dpi=DPI, size=(210, 297))


def oval(length, x, y, degrees=0):
    return placed(ellipse(length, length / 2), x, y, degrees)


def lengths(picture, mask=None):
    return [leaf.traits["length_mm"] for leaf in measured(saved(picture), mask, dpi=DPI).leaves]


def test_leaves_are_numbered_in_reading_order_and_rulers_and_labels_are_left_out():
    picture = a4(oval(50, 50, 52), oval(80, 145, 45), oval(70, 55, 140, 60), oval(60, 150, 135))
    paint(picture, [placed(rectangle(150, 20), 105, 270)], DPI / 25.4, (215, 190, 120))
    paint(picture, [placed(rectangle(0.5, 7), 35 + 2 * i, 264) for i in range(70)], DPI / 25.4, (0, 0, 0))
    paint(picture, [placed(rectangle(50, 25), 160, 210)], DPI / 25.4, (240, 220, 90))
    cv2.putText(picture, "Quercus 17", (60, 860), cv2.FONT_HERSHEY_SIMPLEX, 1.3, (20, 20, 20), 2)
    assert lengths(picture) == approx([50, 80, 70, 60], rel=0.01)


def test_small_leaves_beside_a_large_one_get_their_rows():
    assert lengths(a4(oval(150, 105, 70), oval(25, 60, 180), oval(14, 150, 180))) == approx(
        [150, 25, 14], rel=0.03
    )


def test_a_leaf_close_to_another_is_not_joined_to_it():
    assert lengths(a4(oval(120, 105, 100), oval(50, 105, 146))) == approx([120, 50], rel=0.01)


def test_a_sheet_of_many_small_leaves():
    picture = a4(*(oval(18, 16 + 22 * i, 16 + 24 * j, 40) for i in range(9) for j in range(9)))
    assert lengths(picture) == approx([18] * 81, rel=0.03)


@pytest.mark.parametrize(
    "pair",
    [
        pytest.param([oval(120, 105, 60), oval(100, 105, 114)], id="side by side"),
        pytest.param([oval(120, 105, 60), oval(100, 125, 105, 20)], id="overlapping"),
        pytest.param([oval(100, 90, 70), oval(100, 130, 90)], id="overlapping far"),
        pytest.param([oval(90, 60, 60), oval(90, 140, 64, 10)], id="tips overlap"),
        pytest.param(
            [
                placed(s, x, 80, t)
                for x, t in ((95, 100), (112, 80))
                for s in (ellipse(60, 36), stalk((30, 0), 30))
            ],
            id="two stalks",
        ),
    ],
)
def test_leaves_that_touch_are_flagged_and_others_are_not(pair):
    picture = a4(*pair, oval(90, 105, 230))
    *touching, alone = measured(saved(picture)).leaves
    assert {leaf.flags for leaf in touching} == {("touching",)}
    assert alone.flags == ()


def test_a_leaf_that_the_frame_cuts_off_is_flagged():
    leaves = measured(saved(a4(oval(120, 105, 100), oval(100, 20, 200)))).leaves
    assert [leaf.flags for leaf in leaves] == [(), ("cut_off",)]


def test_a_leaf_on_a_mixed_backdrop_is_flagged():
    patches = np.random.default_rng(0).integers(0, 256, (60, 80, 1), np.uint8).repeat(3, axis=2)
    picture = paint(cv2.resize(patches, (640, 480)), [oval(200, 320, 240)], 1, (90, 160, 30))
    assert all("unclear_edge" in leaf.flags for leaf in measured(saved(picture)).leaves)


def test_a_pale_stalk_belongs_to_the_leaf_and_a_shadow_does_not():
    picture = scan([], dpi=150)
    paint(picture, [oval(60, 46.5, 51.5)], 150 / 25.4, (185, 185, 183))
    paint(picture, [placed(stalk((30, 0), 30, width=2), 45, 50)], 150 / 25.4, (185, 175, 155))
    traits = only_leaf(saved(paint(picture, [oval(60, 45, 50)], 150 / 25.4)), dpi=150).traits
    assert traits["area_mm2"] == approx(450 * math.pi, rel=0.01)
    assert traits["petiole_length_mm"] == approx(30, abs=2)


@pytest.mark.parametrize("pattern", ["Cercis canadensis/*", "Carya glabra/*", "Acer palmatum/*"])
def test_a_hairline_stalk_stays_with_its_leaf(test_data, pattern):
    paths = sorted((test_data / "data" / "leafsnap-lab").glob(pattern))[::6]
    assert [len(measured(path.read_bytes()).leaves) for path in paths] == [1] * len(paths) != []


def test_pinholes_in_a_large_scan_are_found():
    holes = [placed(ellipse(0.5, 0.5), 80 + 6 * i, 60 + i) for i in range(8)]
    picture = paint(scan([oval(90, 105, 65)], dpi=400, size=(210, 130)), holes, 400 / 25.4, (250, 250, 247))
    assert only_leaf(saved(picture, "BMP"), dpi=400).traits["hole_area_mm2"] == approx(math.pi / 2, rel=0.1)


def test_a_leaf_of_few_pixels_is_flagged():
    assert only_leaf(saved(scan([oval(15, 30, 20)], dpi=DPI, size=(60, 40)))).flags == ("low_resolution",)


@pytest.mark.parametrize("style", ["white on black", "black on white", "0 and 1", "half size", "JPEG"])
def test_a_users_mask_replaces_the_automatic_one(style):
    mask = paint(
        np.zeros((1169, 827, 3), np.uint8), [oval(70, 60, 60), oval(90, 110, 200)], DPI / 25.4, (255,) * 3
    )
    mask[5:7, 5:7] = 255
    file = {
        "white on black": lambda: saved(mask),
        "black on white": lambda: saved(255 - mask),
        "0 and 1": lambda: saved((mask[..., 0] > 127).astype(np.uint8)),
        "half size": lambda: saved(cv2.resize(mask, (414, 585), interpolation=cv2.INTER_AREA)),
        "JPEG": lambda: saved(mask, "JPEG"),
    }[style]()
    leaves = measured(saved(a4(oval(120, 105, 100))), file, dpi=DPI).leaves
    assert [leaf.traits["length_mm"] for leaf in leaves] == approx([70, 90], rel=0.01)
    assert {leaf.flags for leaf in leaves} == {("user_mask",)}


@pytest.mark.parametrize(
    ("mask", "error", "words"),
    [
        (b"text", InputError, "mask cannot be used"),
        (saved(np.zeros((827, 1169), np.uint8)), InputError, "1169×827"),
        (saved(np.zeros((1169, 827), np.uint8)), NoLeafError, "mask shows no leaf"),
    ],
    ids=["not a picture", "turned", "empty"],
)
def test_a_bad_mask_is_named_as_the_cause(mask, error, words):
    with pytest.raises(error, match=words):
        measured(saved(a4(oval(120, 105, 100))), mask)


def test_the_overlay_draws_outline_axes_and_petiole_where_they_are():
    picture = scan([placed(shape, 45, 50) for shape in (ellipse(60, 36), stalk((30, 0), 30, bend=0.01))])
    drawn = np.asarray(Image.open(io.BytesIO(measured(saved(picture), overlay=True).overlay))).astype(int)
    assert drawn.shape == picture.shape
    for colour, place in (
        (overlay.OUTLINE, (45 + 30 * 0.6, 50 + 18 * 0.8)),
        (overlay.LENGTH, (30, 50)),
        (overlay.WIDTH, (45, 40)),
        (overlay.PETIOLE, (90, 50)),
    ):
        x, y = (round(mm * 200 / 25.4) for mm in place)
        assert np.abs(drawn[y - 8 : y + 9, x - 12 : x + 13] - colour).max(axis=2).min() < 60, colour


def odd_picture(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.choice([1, 2, 3, 7, 40, 150, 400, 2500 if seed % 2 else 9], 2)
    height = min(height, 200_000 // width)
    picture = np.full((height, width, 3), rng.integers(0, 256, 3), np.uint8)
    if seed % 5 == 0:
        picture = rng.integers(0, 256, picture.shape, np.uint8)
    for _ in range(rng.integers(0, 6)):
        points = (rng.uniform(-0.1, 1.1, (rng.integers(2, 7), 2)) * (width, height)).astype(np.int32)
        colour = rng.integers(0, 256, 3).tolist()
        if rng.random() < 0.5:
            cv2.fillPoly(picture, [points], colour)
        else:
            cv2.polylines(picture, [points], False, colour, int(rng.integers(1, 4)))
    return saved(picture, "BMP")


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(60))
def test_odd_pictures_give_finite_traits_or_a_reason(seed):
    data = odd_picture(seed)
    scale = ({"dpi": 300}, {"dpi": 300}, {"ruler": RulerUnit.MM}, {"dots_mm": 100})[seed % 4]
    options = MeasureOptions(**scale, outlines=True, paper=seed % 7 == 0, overlay=True, keep_mask=True)
    (page,) = measure_file(data, options, lambda _: data if seed % 3 == 0 else None)
    assert isinstance(page, Page | InputError)
    for leaf in page.leaves if isinstance(page, Page) else []:
        assert all(value is None or math.isfinite(value) for value in leaf.traits.values())
        assert leaf.traits["area"] > 0
