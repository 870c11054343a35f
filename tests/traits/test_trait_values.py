import math
from pathlib import Path

import cv2
import numpy as np
import pytest
from pytest import approx
from skimage.feature import graycomatrix, graycoprops

from benchmarks.accuracy.published import differences
from benchmarks.accuracy.scenes import (
    GREEN,
    WHITE,
    area,
    ellipse,
    lopsided,
    only_leaf,
    paint,
    perimeter,
    placed,
    rectangle,
    saved,
    scan,
    stalk,
    toothed,
)
from leafid.demo import drawings
from leafid.traits import manual
from leafid.traits.catalogue import AXIS_TRAITS, PAPER_TRAITS, TRAIT_COLUMNS, TRAITS


def traits_of(*shapes, degrees=0, dpi=200, at=(60, 50), **options):
    picture = scan([placed(shape, *at, degrees) for shape in shapes], dpi=dpi)
    return only_leaf(saved(picture, dpi=(dpi, dpi)), **options).traits


def test_the_table_names_every_column_and_the_docs_follow_it():
    assert len(PAPER_TRAITS) == 52
    assert traits_of(ellipse(60, 30)).keys() == TRAIT_COLUMNS.keys()
    assert (Path(__file__).parents[2] / "docs" / "traits.md").read_text(encoding="utf-8") == manual.page()
    definitions = manual.definitions()
    assert all(trait.formula in definitions and trait.paper_column in definitions for trait in PAPER_TRAITS)


def test_an_ellipse_has_its_textbook_values():
    traits, around = traits_of(ellipse(80, 40), degrees=30), perimeter(ellipse(80, 40))
    expected = {
        "area_mm2": 800 * math.pi,
        "perimeter_mm": around,
        "length_mm": 80,
        "width_mm": 40,
        "diameter_mm": 80,
        "blade_length_mm": 80,
        "blade_width_mm": 40,
        "equivalent_diameter_mm": math.sqrt(3200),
        "centre_x_mm": 60,
        "centre_y_mm": 50,
        "eccentricity": math.sqrt(0.75),
        "aspect_ratio": 0.5,
        "circularity": 3200 * math.pi**2 / around**2,
        "compactness": around**2 / (800 * math.pi),
        "rectangularity": math.pi / 4,
        "narrow_factor": 2,
        "perimeter_ratio_diameter": around / 80,
        "perimeter_ratio_width": around / 40,
        "perimeter_ratio_length_width": around / 120,
        "perimeter_convexity": 1,
        "area_ratio_convexity": 1,
        "max_points": 2,
        "min_points": 2,
        "hole_area": 0,
    }
    assert {name: traits[name] for name in expected} == approx(expected, rel=0.01)
    assert traits["contour_correlation"] > 0.4
    assert traits["petiole_length"] is None


@pytest.mark.parametrize(
    ("shape", "dpi"),
    [(rectangle(70, 30), 150), (ellipse(20, 10), 150), (ellipse(80, 5), 200), (toothed(80, 40), 300)],
    ids=["rectangle", "small", "narrow", "toothed"],
)
@pytest.mark.parametrize("degrees", [0, 22])
def test_sizes_are_within_one_percent(shape, dpi, degrees):
    traits = traits_of(shape, degrees=degrees, dpi=dpi)
    assert traits["area_mm2"] == approx(area(shape), rel=0.01)
    assert traits["length_mm"] == approx(max(cv2.minAreaRect(shape.astype(np.float32))[1]), rel=0.01)
    assert traits["perimeter_mm"] == approx(perimeter(shape), rel=0.01)


def test_the_default_keeps_teeth_that_the_paper_blurs_away():
    shape = toothed(80, 40, teeth=90, depth=0.015)
    assert traits_of(shape, dpi=400)["perimeter_mm"] == approx(perimeter(shape), rel=0.02)
    blurred = traits_of(shape, dpi=400, paper=True)
    assert blurred["perimeter_mm"] < 0.8 * perimeter(shape)
    assert blurred["area_mm2"] == approx(area(shape), rel=0.02)


@pytest.mark.parametrize(
    ("mirror", "change"),
    [(1, {"degrees": 37}), (1, {"degrees": 200}), (-1, {}), (1, {"at": (72, 41)}), (1, {"dpi": 130})],
    ids=["turned", "upside down", "mirrored", "moved", "coarser"],
)
def test_traits_do_not_depend_on_how_the_leaf_was_scanned(mirror, change):
    before, after = traits_of(lopsided(66)), traits_of(lopsided(66) * (1, mirror), **change)
    for trait in TRAITS:
        if (
            trait.group not in ("texture", "fourier")
            and not trait.unstable
            and trait.name not in AXIS_TRAITS  # this shape has no midrib
            and not {"rotation", "position"} & set(trait.depends_on)
        ):
            name, slack = (
                trait.metric_name or trait.name,
                0.04 if trait.group in ("scagnostics", "colour") else 0.003,
            )
            assert (after[name] or 0) == approx(before[name] or 0, rel=0.012, abs=slack), name


def test_texture_colour_and_axes_of_a_veined_leaf_hold_when_it_is_turned_and_halved():
    rgb = drawings.draw("Drawn oval", 1, size=(1400, 1400)).rgb
    turn = cv2.getRotationMatrix2D((700, 700), 40, 1)
    turned = cv2.warpAffine(rgb, turn, (1400, 1400), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    before, after = (only_leaf(saved(p, "BMP")).traits for p in (rgb, cv2.resize(turned, (700, 700))))
    for trait in TRAITS:
        if trait.group in ("texture", "colour"):
            assert after[trait.name] == approx(before[trait.name], rel=0.08), trait.name
    for name in ("blade_length", "blade_width"):
        assert 2 * after[name] == approx(before[name], rel=0.012), name


@pytest.mark.parametrize("length", [8, 35])
def test_the_petiole_is_measured_along_its_curve_and_is_no_part_of_the_blade(length):
    traits = traits_of(ellipse(56, 34), stalk((28, 0), length, bend=0.9), degrees=10, at=(45, 35))
    assert traits["petiole_length_mm"] == approx(length, abs=0.8)
    assert traits["blade_length_mm"] == approx(56, rel=0.01)
    assert traits["area_mm2"] == approx(area(ellipse(56, 34)), rel=0.01)


def test_blade_length_follows_the_petiole_when_the_blade_is_wider_than_long():
    traits = traits_of(ellipse(40, 60), stalk((20, 0), 25))
    assert (traits["blade_length_mm"], traits["blade_width_mm"]) == approx((40, 60), rel=0.02)


def test_a_drawn_out_tip_is_not_a_petiole():
    traits = traits_of(ellipse(56, 34), np.array([(25, -3.0), (46, 0), (25, 3)]))
    assert traits["petiole_length"] is None
    assert traits["blade_length_mm"] == approx(74, rel=0.02)


@pytest.mark.parametrize("backdrop", [WHITE, (235, 90, 150), (12, 12, 14)], ids=["white", "pink", "black"])
def test_holes_count_in_one_area_and_neither_they_nor_the_backdrop_colour_the_leaf(backdrop):
    picture = scan([placed(ellipse(80, 50), 60, 50)], backdrop=backdrop)
    paint(picture, [placed(ellipse(12, 8), 50, 45), placed(ellipse(5, 5), 75, 55)], 200 / 25.4, backdrop)
    traits, holes = only_leaf(saved(picture), dpi=200).traits, math.pi * (24 + 6.25)
    assert traits["area_mm2"] == approx(1000 * math.pi, rel=0.005)
    assert traits["hole_area_mm2"] == approx(holes, rel=0.02)
    assert traits["area_without_holes_mm2"] == approx(1000 * math.pi - holes, rel=0.005)
    assert [traits[f"mean_{channel}"] for channel in ("red", "green", "blue")] == approx(GREEN, abs=0.1)
    assert traits["std_green"] < 0.1
    assert traits["texture_contrast"] < 0.1


def test_texture_agrees_with_scikit_image():
    grain = cv2.GaussianBlur(np.random.default_rng(0).normal(90, 40, (240, 300)), (0, 0), 1.5).astype(
        np.uint8
    )
    mask = np.zeros_like(grain)
    mask[45:196, 50:251] = 255
    traits = only_leaf(saved(grain), saved(mask)).traits
    matrix = graycomatrix(
        cv2.GaussianBlur(grain, (7, 7), 0.6)[47:194, 52:249],
        [1],
        np.arange(4) * np.pi / 4,
        symmetric=True,
        normed=True,
    )
    assert traits["texture_contrast"] == approx(graycoprops(matrix, "contrast").mean(), rel=0.03)
    assert traits["texture_correlation"] == approx(graycoprops(matrix, "correlation").mean(), rel=0.01)
    assert traits["texture_inverse_difference_moment"] == approx(
        graycoprops(matrix, "homogeneity").mean(), rel=0.03
    )
    assert traits["texture_entropy"] == approx(graycoprops(matrix, "entropy").mean() / math.log(2), rel=0.01)


def test_the_leaflets_of_a_compound_leaf_are_one_leaf():
    drawing = drawings.draw("Drawn compound", 3, size=(1200, 900))
    leaf = only_leaf(saved(drawing.rgb))
    assert leaf.flags == ()
    assert leaf.traits["area_without_holes"] == approx(drawing.blade.sum(), rel=0.03)
    assert leaf.traits["petiole_length"] > 80


def test_paper_preprocessing_reproduces_the_published_rows(test_data):
    found = differences((test_data / "data"), paper=True)
    assert len(found["area"]) == 28
    for name, limit in {
        "area": 0.02,
        "length": 0.02,
        "width": 0.02,
        "diameter": 0.02,
        "perimeter": 0.05,
    }.items():
        assert np.median(abs(found[name])) < limit, name
