"""Sheets with known answers: the shared cases, and random ones."""

import csv
import math
import re

import numpy as np
import pytest
from pytest import approx

from benchmarks.accuracy.scenes import measured, saved
from benchmarks.accuracy.sheets import random_sheet

AREAS = re.compile(r"rows: \d+; area\S* (?:\(px\) )?([\d ]+) \(within (\d+)%\)")
DRAWN = {
    "dropped_outer_grass_leaves",
    "dropped_outer_cedar_needles",
    "dropped_narrow_leaves_in_a_grid",
    "dropped_strip_across_the_frame",
    "dropped_leaves_near_the_sheets_edge",
    "dropped_purple_and_greyish_leaves",
    "dropped_young_leaves_beside_a_large_one",
    "dropped_under_a_shadow",
    "joined_cut_segments",
    "joined_calibration_squares",
    "joined_halves_of_a_cut_leaf",
    "joined_leaves_one_millimetre_apart",
    "joined_by_a_stalk_that_points_at_a_neighbour",
    "joined_to_the_scanners_dark_edge",
    "pale_variegated_margin",
    "pale_straw_lesions",
    "pale_grey_lesions",
    "pale_gloss_as_a_hole",
    "stray_copper_coin",
    "stray_card_on_a_table",
    "axis_of_a_bent_grass_leaf",
    "axis_of_a_lobed_leaf_without_stalk",
    "false_touching_on_a_notched_leaf",
}
COUNTS = {
    "pliman-flax_leaves": 15,
    "pliman-objects_300dpi": 4,
    "pliman-shadow": 1,
    "pliman-potato_leaves": 3,
    "leafarea-A300-1": 1,
    "plantcv-WheatRust_RGB_image": 2,
    "easyleafarea-DistortionSheet": 24,
    "leafmachine2-LM_Validate_LowRes_1": 6,
    "leafmachine2-LM_Validate_LowRes_2": 5,
    "leafmachine2-LM_Validate_LowRes_3": 8,
    "leafmachine2-LM_Validate_LowRes_6": 7,
    "leafmachine2-LM_Validate_LowRes_10": 8,
}


@pytest.fixture(scope="module")
def case(test_data):
    """A case's page, its expected result as text, and its rows' areas."""
    folder = test_data / "cases" / "measuring"
    with (folder / "expected.csv").open(encoding="utf-8") as file:
        rows = {row["file"].rpartition(".")[0]: row for row in csv.DictReader(file)}

    def run(name, **options):
        dpi = float(rows[name]["options"].removeprefix("--dpi") or 0) or None
        page = measured((folder / rows[name]["file"]).read_bytes(), dpi=dpi, **options)
        areas = sorted(leaf.traits["area_mm2" if dpi else "area"] for leaf in page.leaves)
        return page, rows[name]["expected"], areas

    return run


def expected_areas(text):
    areas, percent = AREAS.match(text).groups()
    return approx(sorted(map(float, areas.split())), rel=int(percent) / 100)


@pytest.mark.parametrize("name", sorted(DRAWN))
def test_each_leaf_has_its_row_and_its_area(case, name):
    page, expected, areas = case(name)
    assert areas == expected_areas(expected)
    if "hole_area_mm2 0" in expected:
        assert page.leaves[0].traits["hole_area"] == 0
    if "no flag" in expected:
        assert page.leaves[0].flags == ()
    if "both cut_off" in expected:
        assert all("cut_off" in leaf.flags for leaf in page.leaves)


@pytest.mark.parametrize(
    "name", ["overlapping_by_half", "stray_mulch_without_a_flag", "stray_dark_lid_under_the_leaf"]
)
def test_a_wrong_row_has_a_flag(case, name):
    page, expected, areas = case(name)
    assert areas == expected_areas(expected) or all(leaf.flags for leaf in page.leaves)


@pytest.mark.parametrize(("name", "count"), COUNTS.items())
def test_the_leaves_of_real_sheets_are_counted(case, name, count):
    assert len(case(name)[0].leaves) == count


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "joined_to_the_scanners_dark_edge",
            {"blade_length": approx(270, rel=0.02), "petiole_length": approx(15, abs=4)},
        ),
        ("pale_variegated_margin", {"blade_length": approx(169, rel=0.02), "petiole_length": None}),
        ("pale_straw_lesions", {"blade_length": approx(169, rel=0.02)}),
        ("pale_grey_lesions", {"blade_length": approx(169, rel=0.02)}),
        (
            "axis_of_a_bent_grass_leaf",
            {"blade_length": approx(251, rel=0.02), "blade_width": approx(10.2, rel=0.05)},
        ),
        (
            "axis_of_a_lobed_leaf_without_stalk",
            {
                "blade_length": approx(116, abs=11.5),
                "blade_width": approx(146, rel=0.03),
                "petiole_length": None,
            },
        ),
    ],
)
def test_lengths_follow_the_midrib(case, name, expected):
    (leaf,) = case(name)[0].leaves
    assert {trait: leaf.traits[f"{trait}_mm"] for trait in expected} == expected


def test_published_areas(case):
    assert case("pliman-objects_300dpi")[2] == approx([707, 800, 2500, 10000], rel=0.01)
    page, _, areas = case("leafarea-A300-1")
    assert (areas, page.leaves[0].flags) == (approx([15806.5], rel=0.02), ())


def test_gloss_and_shadow_make_no_holes(case):
    assert case("pliman-shadow")[0].leaves[0].traits["hole_area"] == 0


def test_other_objects_are_counted_and_can_be_measured(case):
    assert case("stray_copper_coin")[0].left_out == 1
    page, _, areas = case("easyleafarea-DistortionSheet", all_objects=True)
    (red,) = (leaf for leaf in page.leaves if "not_a_leaf" in leaf.flags)
    assert (len(areas), page.left_out) == (25, 0)
    assert red.traits["area"] == approx(np.median(areas), rel=0.02)


def test_a_tag_that_no_scanner_wrote(case):
    (by_app,), (resaved,) = (
        case(name)[0].leaves for name in ("scale_from_a_phone_scanner_app", "scale_of_a_resaved_photo")
    )
    assert (by_app.flags, by_app.traits["area_mm2"]) == (("tag_ignored",), None)
    assert resaved.flags == ("tag_unconfirmed",) and resaved.traits["area_mm2"]


@pytest.mark.parametrize("seed", range(12))
def test_every_leaf_of_a_random_sheet_is_found_within_three_percent(seed):
    rgb, leaves = random_sheet(seed)
    found = measured(saved(rgb, "JPEG")).leaves
    rows = [leaf.traits for leaf in found]
    assert sum("doubtful" not in row.flags for row in found) <= len(leaves) <= len(rows)
    for centre, area in leaves:
        row = min(rows, key=lambda row: math.dist(centre, (row["centre_x"], row["centre_y"])))
        assert row["area"] == approx(area, rel=0.03)
