import base64
import io

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from benchmarks.accuracy.scenes import ellipse, paint, placed, saved, scan
from leafid.service.measure.pages import MAX_UPLOAD_PAGES, measure_file, rows
from leafid.traits.catalogue import TRAIT_COLUMNS

LEAVES = scan([placed(ellipse(50, 25), 35, 30), placed(ellipse(40, 25), 95, 30)], dpi=150, size=(130, 60))
BLANK = np.full_like(LEAVES, 250)


@pytest.fixture
def http(demo_server):
    return demo_server.client


def tiff(*pages):
    return saved(pages[0], "TIFF", save_all=True, append_images=[Image.fromarray(page) for page in pages[1:]])


def test_the_answer_holds_the_numbers_of_the_csv(http):
    data = saved(LEAVES, dpi=(150, 150))
    answer = http.post("/measure", files={"image": data}).json()
    assert answer["pages"] == [{"page": 1, "error": None, "left_out": 0, "overlay": None}]
    assert [leaf["traits"]["length_mm"] for leaf in answer["leaves"]] == approx([50, 40], rel=0.01)
    for leaf, row in zip(answer["leaves"], rows("", measure_file(data)), strict=True):
        assert leaf["traits"] == {name: row[name] for name in TRAIT_COLUMNS}
        assert (leaf["leaf"], leaf["unit"], leaf["scale_source"]) == (row["leaf"], "mm", "resolution_tag")


def test_a_raw_body_takes_its_options_from_the_query(http):
    answer = http.post("/measure?px_per_mm=10&overlay=true", content=saved(LEAVES)).json()
    assert answer["leaves"][0]["mm_per_px"] == 0.1
    overlay = base64.b64decode(answer["pages"][0]["overlay"].removeprefix("data:image/jpeg;base64,"))
    assert Image.open(io.BytesIO(overlay)).format == "JPEG"


def test_a_mask_is_used(http):
    mask = paint(np.zeros_like(LEAVES), [placed(ellipse(200, 100), 200, 170)], 1, (255,) * 3)
    (leaf,) = http.post("/measure", files={"image": saved(LEAVES), "mask": saved(mask)}).json()["leaves"]
    assert (leaf["flags"], leaf["unit"], leaf["traits"]["length_mm"]) == (["user_mask"], "px", None)
    assert leaf["traits"]["length"] == approx(200, rel=0.01)


def test_a_crop_picks_a_leaf_and_keeps_its_place(http):
    fields = {"crop": "400,0,9999,354", "dpi": "150"}
    (leaf,) = http.post("/measure", files={"image": saved(LEAVES)}, data=fields).json()["leaves"]
    assert (leaf["traits"]["length_mm"], leaf["traits"]["centre_x_mm"]) == approx((40, 95), rel=0.01)


def test_a_page_without_a_leaf_does_not_spoil_the_others(http):
    answer = http.post("/measure", files={"image": tiff(BLANK, LEAVES)}).json()
    assert [page["error"] and page["error"]["code"] for page in answer["pages"]] == ["no_leaf", None]
    assert [leaf["page"] for leaf in answer["leaves"]] == [2, 2]


@pytest.mark.parametrize(
    ("data", "fields", "status", "code"),
    [
        pytest.param(saved(BLANK), {}, 422, "no_leaf", id="blank"),
        pytest.param(b"%PDF-1.4", {}, 422, "unreadable_image", id="no picture"),
        pytest.param(saved(LEAVES), {"dpi": "nan"}, 422, "invalid_input", id="dpi"),
        pytest.param(saved(LEAVES), {"crop": "5000,0,6000,90"}, 422, "invalid_input", id="crop beside it"),
        pytest.param(saved(LEAVES), {"dpi": "300", "px_per_mm": "5"}, 422, "invalid_input", id="two scales"),
        pytest.param(tiff(*[BLANK[:9, :9]] * (MAX_UPLOAD_PAGES + 1)), {}, 413, "too_large", id="many pages"),
    ],
)
def test_refusals_are_problem_documents(http, data, fields, status, code):
    response = http.post("/measure", files={"image": data}, data=fields)
    assert (response.status_code, response.json()["code"]) == (status, code)


def test_the_schema_gives_each_traits_unit_and_formula(http):
    traits = http.get("/openapi.json").json()["components"]["schemas"]["Traits"]["properties"]
    assert list(traits) == list(TRAIT_COLUMNS)
    assert (traits["area_mm2"]["x-unit"], traits["aspect_ratio"]["description"]) == (
        "mm²",
        "width / length [ratio]",
    )


def test_the_marker_sheet_is_a_pdf(http):
    assert http.get("/measure/marker-sheet?size=letter").content.startswith(b"%PDF")
    assert http.get("/measure/marker-sheet?size=b5").status_code == 422


def test_two_points_give_the_scale_and_outlines_come_on_request(http):
    form = {"scale_points": "0, 0, 300, 0", "scale_mm": 50.8, "outlines": True}
    leaf = http.post("/measure", files={"image": saved(LEAVES)}, data=form).json()["leaves"][0]
    assert (leaf["scale_source"], leaf["traits"]["length_mm"]) == ("points", approx(50, rel=0.01))
    assert np.ptp(leaf["outline"], axis=0) == approx((25, 50), rel=0.02)
    for bad in ({"scale_points": "1,2,3", "scale_mm": 5}, {"scale_mm": 5}, {"ruler": "feet"}):
        assert http.post("/measure", files={"image": saved(LEAVES)}, data=bad).status_code in (400, 422)
