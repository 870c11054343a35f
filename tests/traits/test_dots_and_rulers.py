"""Scales from what already lies in the picture."""

import io

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from benchmarks.accuracy.ecology import against_leafbyte
from benchmarks.accuracy.rulers import KINDS, beside_a_leaf, drawn_errors, with_ruler
from benchmarks.accuracy.scenes import (
    GREEN,
    WHITE,
    area,
    ellipse,
    measured,
    only_leaf,
    paint,
    photographed,
    placed,
    saved,
    scan,
)
from leafid.core.errors import InputError
from leafid.core.measuring import MeasureOptions, RulerUnit
from leafid.traits.scale.ruler import read_rulers
from leafid.vision.decode.decoder import decode

MM = RulerUnit.MM
LEAF = ellipse(80, 44)
CORNERS = [(20, 40), (190, 40), (190, 210), (20, 210)]


def dotted(corners=CORNERS, *, backdrop=WHITE, ink=(20, 20, 20)):
    sheet = scan([placed(LEAF, 100, 120, 30)], dpi=127, size=(210, 260), backdrop=backdrop)
    return paint(sheet, [placed(ellipse(5, 5), *corner) for corner in corners], 5, ink)


@pytest.mark.parametrize(("tilt", "roll"), [(0, 0), (15, 8), (30, -20), (20, 50)])
def test_four_dots_give_the_scale_and_take_out_the_perspective(tilt, roll):
    page = measured(saved(photographed(dotted(), tilt=tilt, roll=roll, fill=0.55), "JPEG"), dots_mm=170)
    leaf = max(page.leaves, key=lambda leaf: leaf.traits["area"])
    assert (page.scale_source, leaf.flags) == ("dots", ())
    assert leaf.traits["area_mm2"] == approx(area(LEAF), rel=0.01)
    assert (leaf.traits["length_mm"], leaf.traits["width_mm"]) == approx((80, 44), rel=0.01)


def test_white_dots_on_black_count_too_and_no_dot_is_an_object():
    page = measured(saved(dotted(backdrop=(15, 15, 15), ink=(245, 245, 245))), dots_mm=170)
    assert [leaf.traits["length_mm"] for leaf in page.leaves] == approx([80], rel=0.01)
    assert page.left_out == 0


@pytest.mark.parametrize(
    "sheet",
    [
        pytest.param(lambda: dotted(CORNERS[:3]), id="three dots"),
        pytest.param(lambda: dotted([(20, 40), (190, 40), (190, 160), (20, 160)]), id="a rectangle"),
        pytest.param(lambda: dotted([*CORNERS, (20, 218)]), id="two squares"),
        pytest.param(lambda: dotted(ink=GREEN), id="leaf disks"),
    ],
)
def test_dots_in_doubt_give_no_scale_and_a_tag_does_not_stand_in(sheet):
    page = measured(saved(sheet(), dpi=(127, 127)), dots_mm=170)
    assert page.unit == "px" and all("no_dots" in leaf.flags for leaf in page.leaves)


def test_areas_and_holes_agree_with_leafbyte(test_data):
    blade, with_stalk, holes = against_leafbyte(test_data / "data" / "eaten").T
    for errors in (blade, with_stalk):
        assert np.median(errors) < 0.02 and errors.max() < 0.05
    assert holes.max() < 2


@pytest.mark.parametrize("kind", KINDS)
def test_a_random_ruler_is_read_rightly_or_not_at_all(kind):
    errors = drawn_errors(kind, range(20, 26))
    assert len(errors) >= 4 and np.abs(errors).max() < 0.005


def ruled(*rulers, px_per_mm=6):
    rgb = beside_a_leaf(px_per_mm)
    for number, (kind, settings) in enumerate(rulers):
        with_ruler(rgb, px_per_mm, kind, (75, 70 + 40 * number, 1), **settings)
    return saved(rgb)


@pytest.mark.parametrize("unit", RulerUnit)
def test_of_two_scales_the_one_in_the_named_unit_is_read_and_shown(unit):
    page = measured(ruled(("mm", {}), ("sixteenths", {})), ruler=unit, overlay=True)
    (leaf,) = page.leaves
    assert (page.scale_source, leaf.flags) == ("ruler", ())
    assert leaf.traits["length_mm"] == approx(50, rel=0.005)
    drawn = np.asarray(Image.open(io.BytesIO(page.overlay))).astype(int)
    rows = np.nonzero(  # violet
        (drawn[..., 2] > drawn[..., 1] + 40) & (drawn[..., 0] > drawn[..., 1] + 30)
    )[0]
    assert np.median(rows) * 150 / len(drawn) == approx(63 if unit is MM else 103, abs=3)


@pytest.mark.parametrize(
    ("rulers", "flag"),
    [
        ([], "no_ruler"),
        ([("sixteenths", {})], "no_ruler"),
        ([("mm", {"stretch": lambda mm: mm * (0.92 + mm / 1200)})], "ruler_irregular"),
        ([("mm", {}), ("mm", {"stretch": lambda mm: 0.94 * mm})], "rulers_disagree"),
    ],
)
def test_without_one_regular_ruler_there_is_no_scale_and_a_flag_says_why(rulers, flag):
    leaf = only_leaf(ruled(*rulers), ruler=MM)
    assert (leaf.flags, leaf.traits["area_mm2"]) == ((flag,), None)


def test_a_slightly_uneven_ruler_gives_a_flagged_scale():
    leaf = only_leaf(ruled(("mm", {"stretch": lambda mm: mm * (0.965 + mm / 2900)})), ruler=MM)
    assert leaf.flags == ("ruler_uneven",) and leaf.traits["length_mm"] == approx(50, rel=0.01)


@pytest.mark.parametrize(
    ("pattern", "px_per_mm"),
    [  # model-labelled, from the ticks of whole centimetres
        ("cases/measuring/leafmachine2-LM_Validate_LowRes_1.jpg", 3.463),
        ("data/herbarium/103272.jpg", 2.27),
        ("data/herbarium/L__0059912.jpg", 2.545),
        ("data/leafsnap-lab/*/pi0046-03-2.jpg", 2.8),
    ],
)
def test_real_rulers(test_data, pattern, px_per_mm):
    reading = read_rulers(decode(next(test_data.glob(pattern)).read_bytes()).rgb, MM)
    assert (1 / reading.mm_per_px, reading.flag) == (approx(px_per_mm, rel=0.01), None)


def test_cloth_and_leaves_are_no_rulers(test_data):
    paths = sorted((test_data / "data" / "herbs-on-cloth").glob("*/*"))[1::12]
    assert {read_rulers(decode(path.read_bytes()).rgb, MM).flag for path in paths} == {"no_ruler"}


def test_two_points_give_a_scale_that_a_crop_keeps():
    picture = saved(scan([placed(ellipse(60, 30), 65, 50)], dpi=127))
    page = measured(picture, scale_points=(10, 20, 310, 420), scale_mm=100, crop=(100, 100, 600, 400))
    assert (page.scale_source, page.mm_per_px) == ("points", 0.2)
    assert page.leaves[0].traits["length_mm"] == approx(60, rel=0.005)
    with pytest.raises(InputError, match="650×500"):
        measured(picture, scale_points=(10, 20, 700, 20), scale_mm=100)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"dpi": 300, "ruler": MM}, "scale once"),
        ({"dots_mm": 170, "px_per_mm": 3}, "scale once"),
        ({"dots_mm": 0}, "between the dots"),
        ({"scale_mm": 10}, "together"),
        ({"scale_points": (1, 1, 3, 3), "scale_mm": 10}, "10 pixels apart"),
        ({"scale_points": (1, 1, np.nan, 3), "scale_mm": 10}, "x1,y1,x2,y2"),
    ],
)
def test_bad_scales_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        MeasureOptions(**options)
