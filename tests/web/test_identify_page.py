"""Identifying, in the browser."""

import csv

import numpy as np
import pytest
from PIL import Image
from pillow_heif import register_heif_opener
from playwright.sync_api import expect

from leafid.demo.drawings import draw
from tests.harness import leaf
from tests.web.steps import (
    OVAL,
    STAR,
    choose,
    confirm,
    crop_to_half,
    expect_loaded,
    go,
    identify,
    press,
    ranking,
    saved,
    side_by_side,
    spot,
    swipe,
    upload,
)


@pytest.mark.parametrize("screen", ["phone", "desktop"])
def test_a_large_turned_photo_is_shrunk_and_outlined_where_the_leaf_is(visit, demo_server, screen):
    drawing = draw(STAR, 50, size=(1600, 1200))
    exif = Image.Exif()
    exif[0x0112] = 6  # as a phone held upright saves it
    page = visit(demo_server.url, screen)

    (photo,) = identify(page, saved(drawing.rgb, exif=exif)).json()["photos"]

    assert (photo["width"], photo["height"]) == (960, 1280)
    expect(ranking(page).first).to_have_text(STAR)
    expect(ranking(page)).to_have_count(5)
    expect(page.get_by_text("Identified in")).to_be_visible()
    expect_loaded(page.locator(".candidate img").first)
    frame, outline = (
        page.get_by_alt_text("Your photo").bounding_box(),
        page.locator(".outline").bounding_box(),
    )
    rows, columns = np.nonzero(np.rot90(drawing.mask, -1))
    for axis, size, pixels, side in (("x", "width", columns, 1200), ("y", "height", rows, 1600)):
        centre = (outline[axis] + outline[size] / 2 - frame[axis]) / frame[size]
        assert centre == pytest.approx((pixels.min() + pixels.max()) / 2 / side, abs=0.02)


def test_photos_are_added_and_removed_up_to_five(visit, demo_server):
    page = visit(demo_server.url, "phone")
    identify(page, leaf(OVAL, 50))
    choose(page, "Add a photo", [upload(leaf(OVAL, seed)) for seed in range(51, 56)])
    expect(page.get_by_text("Only 5 photos")).to_be_visible()
    expect(page.get_by_role("button", name="Show photo")).to_have_count(5)
    expect(page.locator(".ranking")).to_be_visible()
    with page.expect_response("**/identify") as response:
        press(page, "Remove photo 2")
    assert len(response.value.json()["photos"]) == 4
    expect(ranking(page).first).to_have_text(OVAL)
    press(page, "New leaf")
    expect(page.get_by_role("button", name="Take a photo")).to_be_visible()


def test_a_dropped_file_that_the_browser_cannot_decode_is_shown_and_identified(visit, demo_server):
    page = visit(demo_server.url)
    drop = page.evaluate_handle(
        """bytes => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], "scan.tif"));
            return transfer;
        }""",
        list(saved(draw(STAR, 50).rgb, "TIFF", compression="jpeg")),
    )
    page.locator(".dropzone").dispatch_event("drop", {"dataTransfer": drop})
    expect(ranking(page).first).to_have_text(STAR)
    expect_loaded(page.get_by_alt_text("Your photo"))
    expect(page.get_by_role("img", name="The outline that was found")).to_be_visible()


@pytest.mark.parametrize("format", ["JPEG", "TIFF", "HEIF"])
def test_each_photo_keeps_its_own_crop(visit, demo_server, format):
    register_heif_opener()
    page = visit(demo_server.url)
    identify(page, saved(side_by_side(STAR, OVAL)[1], format))
    crop_to_half(page, 1)
    expect(ranking(page).first).to_have_text(OVAL)

    choose(page, "Add a photo", [upload(saved(side_by_side(OVAL, STAR)[1], format))])
    expect(page.get_by_text("Photo 2 shows several leaves")).to_be_visible()
    expect(page.get_by_text("Photo 1 shows several leaves")).to_have_count(0)
    press(page, "Pick another")
    with page.expect_response("**/identify") as response:
        for key in ["ArrowLeft"] * 5 + ["ArrowUp"] * 5 + ["Shift+ArrowDown"] * 10 + ["Enter"]:
            page.keyboard.press(key)
    rightmost = [max(x for x, _ in photo["outline"][0]) for photo in response.value.json()["photos"]]
    assert rightmost[0] > 640 > rightmost[1]
    expect(ranking(page).first).to_have_text(OVAL)
    press(page, "Show photo 1")
    press(page, "Crop")
    confirm(page, "Use the whole photo")
    expect(page.get_by_text("Photo 1 shows several leaves")).to_be_visible()


def test_the_offered_box_is_moved_resized_and_confirmed_by_touch_and_escape_leaves(visit, demo_server):
    page = visit(demo_server.url, "phone")
    identify(page, saved(side_by_side(STAR, OVAL)[1]))
    press(page, "Crop")
    page.keyboard.press("Escape")
    expect(page.get_by_role("application")).to_have_count(0)
    expect(page.locator(".cropped")).to_have_count(0)

    for way, species in ((0, STAR), (1, OVAL)):
        press(page, "Crop")
        picker, box = page.get_by_role("application"), page.locator(".box")
        swipe(page, spot(box, 0.5, 0.5), spot(picker, way, 0))
        swipe(page, spot(box, 1 - way, 0.98), spot(picker, 0.5, 1))
        with page.expect_response("**/identify"):
            page.get_by_role("button", name="Use this box").tap()
        expect(ranking(page).first).to_have_text(species)
        assert page.locator(".cropped").bounding_box()["width"] == pytest.approx(164, abs=5)


def test_an_answer_and_its_photos_outlast_back_and_reload(visit, demo_server):
    page = visit(demo_server.url, "phone")
    identify(page, leaf(OVAL, 50), saved(side_by_side(STAR, OVAL)[1]))
    crop_to_half(page, 1)
    page.route("**/identify", lambda route: route.abort())

    def expect_the_answer():
        expect(ranking(page).first).to_have_text(OVAL)
        expect(page.get_by_role("button", name="Show photo")).to_have_count(2)
        expect(page.locator(".cropped")).to_be_visible()
        expect_loaded(page.get_by_alt_text("Your photo"))

    page.go_back()
    page.get_by_role("link", name="Back to your last leaf").click()
    expect_the_answer()
    page.reload()
    expect_the_answer()
    ranking(page).first.click()
    expect(page.get_by_role("heading", name=OVAL)).to_be_visible()
    page.reload()
    page.go_back()
    expect_the_answer()
    go(page, "Species")
    go(page, "Identify")
    expect_the_answer()


def answer_with(page, scores, **fields):
    """The service's own answer, with numbers that no picture could be relied on to give."""

    def change(route):
        answer = route.fetch(post_data=leaf(OVAL, 50), headers={}).json() | fields
        for result, score in zip(answer["results"], scores, strict=True):
            result["score"] = score
        route.fulfill(json=answer)

    page.route("**/identify", change, times=1)
    identify(page, leaf(OVAL, 50))
    expect(page.get_by_text("Never eat a plant on its word").first).to_be_visible()


def test_a_species_is_not_offered_where_none_of_them_is_likelier(visit, demo_server):
    page = visit(demo_server.url, "phone")
    answer_with(page, [0.14, 0.13, 0.12, 0.11, 0.1], verdict="uncertain", unknown=0.4, genus=None)
    expect(page.locator(".verdict h2")).to_have_text("It may be none of these")
    expect(page.locator(".candidate").first).to_contain_text("None of these40%")

    press(page, "New leaf")
    answer_with(page, [0.6, 0.2, 0.05, 0, 0], verdict="uncertain", unknown=0.15, genus=None)
    expect(page.locator(".verdict h2")).to_have_text(f"Perhaps {OVAL}")
    expect(page.locator(".candidate").nth(2)).to_contain_text("None of these15%")


def test_an_answer_without_a_species_says_what_to_do_next(visit, demo_server):
    page = visit(demo_server.url, "phone")
    answer_with(page, [0.1, 0, 0, 0, 0], verdict="unknown", unknown=0.9, genus=None)
    expect(page.locator(".verdict h2")).to_have_text("Probably not in this library")
    expect(page.get_by_role("link", name="Browse the species")).to_be_visible()
    choose(page, "Add another leaf", [upload(leaf(OVAL, 51))])
    expect(page.get_by_role("button", name="Show photo")).to_have_count(2)
    expect(page.locator(".ranking")).to_be_visible()

    press(page, "New leaf")
    genus = {"name": "Drawn", "score": 0.9}
    answer_with(page, [0.4, 0.3, 0.2, 0, 0], verdict="uncertain", unknown=0.1, genus=genus)
    expect(page.locator(".verdict h2")).to_have_text("Probably a species of Drawn")
    page.get_by_role("link", name="See all Drawn").click()
    expect(page.get_by_role("searchbox")).to_have_value("Drawn")


@pytest.mark.parametrize("screen", ["phone", "desktop"])
def test_the_leaf_is_compared_with_large_pictures_on_one_screen(visit, demo_server, screen):
    page = visit(demo_server.url, screen)
    identify(page, leaf(STAR, 50))
    expect(page.get_by_text("Never eat a plant on its word").first).to_be_visible()
    press(page, f"Compare with {STAR}")
    references = page.get_by_role("dialog").get_by_alt_text(f"A leaf of {STAR}")
    expect(references).to_have_count(3)
    expect_loaded(references.first)
    for picture in (page.get_by_role("img", name="Your leaf"), references.first):
        expect(picture).to_be_in_viewport(ratio=0.99)
        assert picture.bounding_box()["width"] > 250


def test_failures_say_what_to_do(visit, demo_server):
    page = visit(demo_server.url, "phone")
    identify(page, saved(np.full((480, 640, 3), 235, np.uint8)))
    expect(page.get_by_role("heading", name="No leaf found")).to_be_visible()
    expect(page.get_by_text("Lay it flat on plain paper")).to_be_visible()

    page.route("**/identify", lambda route: route.abort(), times=1)
    choose(page, "Add a photo", [upload(leaf(STAR, 50))])
    expect(page.locator(".verdict")).to_contain_text("cannot be reached")
    press(page, "Try again")
    expect(ranking(page).first).to_have_text(STAR)
    expect(page.get_by_text("Photo 1 was not used")).to_be_visible()


def test_the_position_of_real_photos_is_read_before_shrinking(visit, demo_server, test_data):
    with (test_data / "formats/files.csv").open(encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream) if row["file"].endswith((".jpg", ".heic"))]
    page = visit(demo_server.url)
    page.route(
        "**/photo/*",
        lambda route: route.fulfill(path=test_data / "formats" / route.request.url.split("/")[-1]),
    )
    read = """async name => {
        const { positionOf } = await import("./static/js/identify/exif.js");
        return positionOf(await (await fetch(`photo/${name}`)).blob());
    }"""
    assert sum(bool(row["latitude"]) for row in rows) >= 2
    for row in rows:
        expected = float(row["latitude"] or 0) and {
            name: float(row[name]) for name in ("latitude", "longitude")
        }
        assert page.evaluate(read, row["file"]) == (pytest.approx(expected, abs=1e-3) if expected else None)


def test_the_api_explorer_loads_from_this_host_alone(visit, demo_server):
    page = visit(f"{demo_server.url}/docs")
    page.locator("[data-path='/identify']").click()
    expect(page.get_by_role("button", name="Try it out")).to_be_visible()
