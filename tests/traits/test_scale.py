import io

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image
from pytest import approx

from benchmarks.accuracy.scenes import (
    area,
    ellipse,
    measured,
    on_sheet,
    paint,
    photographed,
    placed,
    rectangle,
    saved,
    scan,
)
from leafid.core.errors import InputError
from leafid.core.measuring import MeasureOptions, PaperSize
from leafid.core.types import Box
from leafid.traits.scale import tags

Tag = ExifTags.Base
SHAPE = ellipse(60, 30)
SCAN = scan([placed(SHAPE, 40, 30, 20)], dpi=300, size=(80, 60))


def exif(details=None, **main):
    block = Image.Exif()
    block.update({Tag[name]: value for name, value in main.items()})
    if details:
        block.get_ifd(ExifTags.IFD.Exif).update(details)
    return block


@pytest.mark.parametrize(
    ("file_format", "extra"),
    [
        ("JPEG", {}),
        ("PNG", {}),
        ("TIFF", {}),
        ("BMP", {}),
        ("JPEG", {"exif": exif(Make="Canon", Model="CanoScan LiDE 400", Software="Adobe Photoshop 25.0")}),
        ("JPEG", {"exif": exif(Make="EPSON", Model="Perfection V600", Orientation=6)}),
        ("JPEG", {"exif": exif(Software="VueScan 9 x64")}),
    ],
)
def test_a_scanners_tag_gives_millimetres(file_format, extra):
    page = measured(saved(SCAN, file_format, dpi=(300, 300), **extra))
    assert (page.unit, page.scale_source, page.mm_per_px) == ("mm", "resolution_tag", approx(25.4 / 300))
    assert page.leaves[0].flags == (() if extra else ("tag_unconfirmed",))
    assert page.leaves[0].traits["area_mm2"] == approx(area(SHAPE), rel=0.01)
    assert page.leaves[0].traits["area"] == approx(area(SHAPE) * (300 / 25.4) ** 2, rel=0.01)


@pytest.mark.parametrize(
    ("settings", "flags"),
    [
        pytest.param({}, (), id="no tag"),
        pytest.param({"dpi": (72, 72)}, (), id="72"),
        pytest.param({"dpi": (96, 96)}, (), id="96"),
        pytest.param({"dpi": (144, 144)}, ("tag_ignored",), id="screenshot"),
        pytest.param({"dpi": (300, 300), "exif": exif({Tag.FNumber: 1.8})}, ("tag_ignored",), id="exposure"),
        pytest.param(
            {"dpi": (300, 300), "exif": exif(Make="Canon", Model="EOS R6")}, ("tag_ignored",), id="camera"
        ),
        pytest.param({"dpi": (300, 300), "exif": exif(Software="GIMP 2.10")}, ("tag_ignored",), id="editor"),
        *(
            pytest.param({"dpi": (200, 200), "exif": exif(**names)}, ("tag_ignored",), id=str(names))
            for names in (
                *(
                    {"Software": app}
                    for app in ("CamScanner", "Adobe Scan for iOS", "Microsoft Lens", "Genius Scan")
                ),
                {"Make": "CamScanner"},
                {"Make": "HP", "Software": "HP Smart"},
            )
        ),
        pytest.param({"dpi": (300, 300), "comment": "Created with GIMP"}, ("tag_ignored",), id="comment"),
    ],
)
def test_other_tags_are_no_scale(settings, flags):
    page = measured(saved(SCAN, "JPEG", **settings))
    assert (page.unit, page.scale_source, page.mm_per_px) == ("px", "none", None)
    assert page.leaves[0].flags == flags
    assert page.leaves[0].traits["area_mm2"] is None


def test_of_real_files_only_the_scanners_is_believed(test_data):
    paths = [path for path in (test_data / "formats").iterdir() if path.suffix != ".csv"]
    found = {path.name: tags.resolution(path.read_bytes(), 0) for path in paths}
    assert {name: tag.dpi for name, tag in found.items() if tag and tag.origin is not tags.Origin.OTHER} == {
        "scanner_bilevel_g4.tif": (200, 200)
    }


@pytest.mark.parametrize("orientation", [1, 6])
def test_pixels_that_are_not_square_are_made_so(orientation):
    squeezed = cv2.resize(SCAN, None, fx=1, fy=0.5, interpolation=cv2.INTER_AREA)
    traits = (
        measured(saved(squeezed, "JPEG", dpi=(300, 150), exif=exif(Orientation=orientation))).leaves[0].traits
    )
    assert (traits["length_mm"], traits["width_mm"]) == approx((60, 30), rel=0.01)


def test_a_tag_in_centimetres_is_converted():
    assert measured(saved(SCAN, "TIFF", resolution=100, resolution_unit=3)).mm_per_px == approx(0.1)


def test_a_picture_too_large_to_keep_whole_is_reported_in_its_own_pixels():
    picture = paint(np.full((600, 9000, 3), 250, np.uint8), [placed(ellipse(2000, 400), 4000, 300)], 1)
    traits = measured(saved(picture, "BMP"), px_per_mm=10).leaves[0].traits
    assert (traits["length"], traits["length_mm"], traits["centre_x"]) == approx((2000, 200, 4000), rel=0.005)


@pytest.mark.parametrize(("size", "roll"), [(PaperSize.A4, 0), (PaperSize.LETTER, 172), (PaperSize.A3, 12)])
def test_the_marker_sheet_at_a_tilt_gives_sizes_within_two_percent(size, roll):
    shapes = [placed(SHAPE, 55, 70, 30), placed(SHAPE, 150, 200, 100)]
    photo = photographed(on_sheet(shapes, size), tilt=20, roll=roll, fill=0.66)
    page = measured(saved(photo, "JPEG", dpi=(300, 300)))
    assert page.scale_source == "marker_sheet"
    assert [leaf.flags for leaf in page.leaves] == [(), ()]
    for leaf in page.leaves:
        assert (leaf.traits["area_mm2"], leaf.traits["length_mm"]) == approx((area(SHAPE), 60), rel=0.02)


def test_the_option_wins_over_sheet_and_tag_and_markers_are_not_leaves():
    page = measured(saved(on_sheet([placed(SHAPE, 90, 120)]), dpi=(300, 300)), px_per_mm=10)
    assert page.scale_source == "option"
    assert [leaf.traits["length_mm"] for leaf in page.leaves] == [approx(30, rel=0.01)]


def test_a_sheet_printed_too_small_is_corrected_by_its_bar():
    page = measured(saved(on_sheet([placed(SHAPE, 90, 120)])), bar_mm=94)
    assert page.leaves[0].traits["length_mm"] == approx(60 * 0.94, rel=0.01)


def test_hidden_markers_are_tolerated_while_both_rows_show():
    page = paint(on_sheet([placed(SHAPE, 90, 120)]), [placed(rectangle(150, 28), 76, 15)], 5, (255,) * 3)
    assert measured(saved(photographed(page), "JPEG")).leaves[0].traits["length_mm"] == approx(60, rel=0.02)


@pytest.mark.parametrize("fault", ["one row", "bent"])
def test_an_unusable_sheet_gives_pixels_and_a_flag(fault):
    page = on_sheet([placed(SHAPE, 90, 120)])
    if fault == "bent":
        y, x = np.indices(page.shape[:2], np.float32)
        page = cv2.remap(page, x, y - 22 * np.sin(x / 335), cv2.INTER_LINEAR, borderValue=(255,) * 3)
    found = measured(saved(page if fault == "bent" else page[:1000]))
    assert found.unit == "px"
    assert all("markers_unusable" in leaf.flags for leaf in found.leaves)


def test_a_leaf_over_the_sheets_frame_is_cut_off():
    leaves = measured(saved(on_sheet([placed(SHAPE, 46, 55, 90)]))).leaves
    assert [leaf.flags for leaf in leaves] == [("cut_off",)]


def test_a_saved_mask_of_a_tilted_photo_lies_on_the_photo_and_can_be_given_back():
    photo = saved(photographed(on_sheet([placed(SHAPE, 90, 120)])), "JPEG")
    first = measured(photo, keep_mask=True)
    assert Image.open(io.BytesIO(first.mask)).size == (1500, 2000)
    assert measured(photo, first.mask).leaves[0].traits["area_mm2"] == approx(area(SHAPE), rel=0.01)


@pytest.mark.parametrize(
    "options",
    [
        {"dpi": 0},
        {"dpi": float("nan")},
        {"px_per_mm": -1},
        {"bar_mm": float("inf")},
        {"dpi": 1, "px_per_mm": 1},
    ],
)
def test_a_senseless_scale_is_refused(options):
    with pytest.raises(InputError):
        MeasureOptions(**options)


def test_a_crop_keeps_the_scale_of_markers_outside_it():
    shapes = [placed(SHAPE, 55, 70, 30), placed(ellipse(40, 30), 150, 200, 100)]
    data = saved(photographed(on_sheet(shapes), tilt=10), "JPEG")
    _, lower = measured(data).leaves
    (alone,) = measured(data, crop=Box(0, 1000, 1500, 2000)).leaves
    for name in ("area_mm2", "centre_x_mm", "centre_y_mm"):
        assert alone.traits[name] == approx(lower.traits[name], rel=0.005)
    with pytest.raises(InputError, match="outside the marker sheet"):
        measured(data, crop=Box(0, 0, 50, 50))
