"""What was eaten, what is discoloured, teeth, lobes and the outline."""

import cv2
import numpy as np
import pytest
from pytest import approx

from benchmarks.accuracy import ecology
from benchmarks.accuracy.scenes import (
    TURN,
    WHITE,
    area,
    ellipse,
    only_leaf,
    paint,
    placed,
    saved,
    scan,
    stalk,
)
from benchmarks.accuracy.segmenting import unseen_pictures
from leafid.demo import drawings
from training.material import first_of_each

DPI = 200
BLADE = ellipse(80, 46)


def traits_of(blade=BLADE, *marks, degrees=0):
    """`marks` are shapes on the blade, each with its colour."""
    picture = scan([placed(each, 55, 50, degrees) for each in (blade, stalk((38, 0), 20))], dpi=DPI)
    for shape, colour in marks:
        paint(picture, [placed(shape, 55, 50, degrees)], DPI / 25.4, colour)
    return only_leaf(saved(picture), dpi=DPI).traits


def test_an_intact_leaf_has_no_damage_no_teeth_and_one_lobe():
    traits = traits_of()
    nothing = ("hole_count", "hole_percent", "estimated_margin_loss", "discoloured_area", "tooth_count")
    assert [traits[name] for name in nothing] == [0] * 5
    assert (traits["tooth_height"], traits["lobe_count"]) == (None, 1)
    assert traits["petiole_area_mm2"] == approx(1.4 * 18, rel=0.15)


def test_holes_bites_and_lesions_are_told_apart():
    holes = [placed(ellipse(9, 9), -15, 0), np.array([(5, 3), (17, 3), (9, 13)])]
    lesions = [
        (placed(ellipse(10, 8), 20, -8), (130, 84, 44)),
        (placed(ellipse(8, 8), -25, 8), (205, 190, 70)),
    ]
    bite = placed(ellipse(22, 22), -3, -23)
    traits = traits_of(BLADE, *((shape, WHITE) for shape in (*holes, bite)), *lesions, degrees=20)
    assert traits["hole_count"] == 2
    assert traits["hole_area_mm2"] == approx(sum(map(area, holes)), rel=0.02)
    assert traits["hole_percent"] == approx(100 * traits["hole_area"] / traits["area"])
    assert traits["discoloured_area_mm2"] == approx(sum(area(shape) for shape, _ in lesions), rel=0.06)
    assert traits["estimated_margin_loss_percent"] == approx(
        100 - 100 * traits["area_mm2"] / area(BLADE), abs=1
    )
    assert (traits["lobe_count"], traits["tooth_count"]) == (1, 0)


def test_shade_is_no_discolouring_and_a_grey_picture_has_none_to_measure():
    assert traits_of(BLADE, (placed(ellipse(30, 20), -10, 0), (32, 66, 25)))["discoloured_area"] == 0
    grey = cv2.cvtColor(scan([placed(BLADE, 55, 50)]), cv2.COLOR_RGB2GRAY)
    assert only_leaf(saved(grey)).traits["discoloured_area"] is None


@pytest.fixture(scope="module")
def intact(test_data):
    unseen = (each for each in unseen_pictures(test_data / "data") if each.source in ecology.ON_WHITE)
    return first_of_each(unseen, 2)


def test_bites_from_real_leaves_are_estimated_and_intact_ones_have_none(intact):
    assert np.median(np.abs(ecology.bite_errors([each.path for each in intact], seed=1))) < 3
    losses = [
        ecology.largest(each.path.read_bytes()).traits["estimated_margin_loss_percent"] for each in intact
    ]
    assert np.mean([loss is not None and loss < 1 for loss in losses]) >= 0.9


@pytest.mark.parametrize("seed", range(8))
def test_drawn_teeth_are_counted_within_five_percent(seed):
    random = np.random.default_rng(seed)
    count, height = int(random.integers(24, 70)), random.uniform(0.7, 1.6)
    travelled = np.cumsum(np.hypot(*np.gradient(BLADE, axis=0).T))
    phase = (count * travelled / travelled[-1]) % 1
    rise = np.minimum(phase / 0.75, (1 - phase) / 0.25) if seed % 2 else np.sin(np.pi * phase)
    normals = np.column_stack([np.cos(TURN) / 40, np.sin(TURN) / 23])
    blade = BLADE + normals / np.hypot(*normals.T)[:, None] * height * rise[:, None]
    traits = only_leaf(saved(scan([placed(blade, 65, 50, random.uniform(0, 360))])), dpi=DPI).traits
    assert traits["tooth_count"] == approx(count, rel=0.05)
    assert traits["tooth_height_mm"] == approx(height, rel=0.3)
    assert traits["lobe_count"] == 1


def test_teeth_are_empty_where_the_pixels_are_too_few():
    traits = only_leaf(saved(scan([placed(BLADE, 55, 50)], dpi=60))).traits
    assert (traits["tooth_count"], traits["lobe_count"]) == (None, 1)


@pytest.mark.parametrize(
    ("folder", "toothed", "lobes"),
    [
        ("flavia-scans/Nerium oleander", False, 1),
        ("flavia-scans/Cercis chinensis", False, 1),
        ("flavia-scans/Acer palmatum", True, 7),
        ("herbs-on-white/Psidium guajava", False, 1),
        ("swedish/Populus tremula", True, 1),
        ("leafsnap-field/Ulmus pumila", True, 1),
    ],
)
def test_margins_of_real_species(test_data, folder, toothed, lobes):
    paths = sorted((test_data / "data" / folder).iterdir())[:5]
    found = [ecology.largest(path.read_bytes()).traits for path in paths]
    teeth = np.median([each["tooth_count"] for each in found if each["tooth_count"] is not None])
    assert teeth > 15 if toothed else teeth == 0
    assert np.median([each["lobe_count"] for each in found]) == lobes


def test_a_drawn_out_tip_makes_no_lobes():
    assert traits_of(BLADE, (np.array([(-36, -4.0), (-54, 0), (-36, 4)]), (58, 118, 44)))["lobe_count"] == 1


@pytest.mark.parametrize("species", ["Drawn oval", "Drawn heart", "Drawn star"])
def test_coefficients_ignore_turning_and_scaling_and_restore_the_outline(species):
    data = saved(drawings.draw(species, 2, size=(1000, 1000)).rgb)
    leaf = only_leaf(data, outlines=True)
    turned = ecology.largest(ecology.turned(data, 115, 0.7))
    assert ecology.coefficients(turned) == approx(ecology.coefficients(leaf), abs=0.04)
    assert ecology.restoring_error(leaf) < 0.01


def test_the_outline_starts_at_the_base_and_runs_anticlockwise_in_millimetres():
    egg = BLADE * np.column_stack([np.ones(len(TURN)), 1 + 0.25 * np.cos(TURN)])
    picture = scan([placed(each, 55, 50, 200) for each in (egg, stalk((40, 0), 12))], size=(110, 100))
    outline = np.array(only_leaf(saved(picture), dpi=DPI, outlines=True).outline)
    assert outline.shape == (200, 2) and tuple(outline[0]) == (0, 0)
    assert outline[100] == approx((0, 80), abs=2)
    assert outline[np.argmax(outline[:, 0]), 1] < 40 and np.argmax(outline[:, 0]) < 100
