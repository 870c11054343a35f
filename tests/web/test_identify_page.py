"""Identifying and browsing, in the browser."""

import csv
import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from leafid.demo.drawings import SPECIES, draw
from tests.harness import leaf
from tests.web.steps import choose, expect_loaded, go, identify, press, ranking, sign_in, upload

STAR, OVAL = "Drawn star", "Drawn oval"


def saved(rgb, format="JPEG", **options):
    stream = io.BytesIO()
    Image.fromarray(rgb).save(stream, format, **options)
    return stream.getvalue()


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
    with page.expect_response(lambda r: r.url.endswith("/identify") and len(r.json()["photos"]) == 4):
        press(page, "Remove photo 2")
    expect(ranking(page).first).to_have_text(OVAL)
    press(page, "New leaf")
    expect(page.get_by_role("button", name="Take a photo")).to_be_visible()


def test_a_dropped_file_that_the_browser_cannot_show_is_identified(visit, demo_server):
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
    expect(page.get_by_role("img", name="The outline that was found")).to_be_visible()


def test_a_box_picks_one_of_two_leaves_by_mouse_or_keyboard(visit, demo_server):
    page = visit(demo_server.url)
    identify(page, saved(np.hstack([draw(name, 50, backdrop=(240, 240, 240)).rgb for name in (STAR, OVAL)])))
    press(page, "Crop")
    box = page.get_by_role("application").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] + 20, box["y"] + box["height"] + 20)
    with page.expect_response("**/identify"):
        page.mouse.up()
    expect(ranking(page).first).to_have_text(OVAL)

    press(page, "Crop")
    for key in ["ArrowLeft"] * 5 + ["ArrowUp"] * 5 + ["Shift+ArrowDown"] * 10 + ["Enter"]:
        page.keyboard.press(key)
    expect(ranking(page).first).to_have_text(STAR)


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


def test_measurements_come_from_the_original_with_its_scale(visit, demo_server):
    drawing = draw(OVAL, 50, size=(1600, 1200))
    page = visit(demo_server.url)
    identify(page, saved(drawing.rgb, "PNG", dpi=(600, 600), compress_level=1))
    press(page, "Measure")
    area, unit = page.locator("dt:text-is('Area') + dd").inner_text().split()
    assert unit == "mm²"
    assert float(area.replace(",", "")) == pytest.approx(drawing.blade.sum() * (25.4 / 600) ** 2, rel=0.03)


def test_species_are_searched_and_opened_by_keyboard(visit, demo_server):
    page = visit(f"{demo_server.url}/#/species")
    expect(page.locator(".tile")).to_have_count(len(SPECIES))
    page.get_by_role("searchbox").fill("STÄR drawn")
    expect(page.get_by_text(f"1 of {len(SPECIES)} species")).to_be_visible()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name=STAR)).to_be_focused()
    expect(page.get_by_alt_text(f"A leaf of {STAR}")).to_have_count(3)
    expect(page.get_by_role("button", name="Delete")).to_have_count(0)


def test_the_position_of_real_photos_is_read_before_shrinking(visit, demo_server, test_data):
    with (test_data / "formats/files.csv").open(encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream) if row["file"].endswith((".jpg", ".heic"))]
    page = visit(demo_server.url)
    page.route(
        "**/photo/*",
        lambda route: route.fulfill(path=test_data / "formats" / route.request.url.split("/")[-1]),
    )
    read = """async name => {
        const { positionOf } = await import("./static/js/exif.js");
        return positionOf(await (await fetch(`photo/${name}`)).blob());
    }"""
    assert sum(bool(row["latitude"]) for row in rows) >= 2
    for row in rows:
        expected = float(row["latitude"] or 0) and {
            name: float(row[name]) for name in ("latitude", "longitude")
        }
        assert page.evaluate(read, row["file"]) == (pytest.approx(expected, abs=1e-3) if expected else None)


@pytest.mark.parametrize(("screen", "scheme"), [("phone", "dark"), ("desktop", "light")])
def test_every_view_is_accessible_and_fits_the_screen(visit, demo_server, node_modules, screen, scheme):
    page = visit(demo_server.url, screen, color_scheme=scheme)
    page.evaluate((node_modules / "axe-core/axe.min.js").read_text(encoding="utf-8"))

    def check(ready):
        expect(page.locator(ready).first).to_be_visible()
        violations = page.evaluate("axe.run({preload: false})")["violations"]
        assert {one["id"]: [node["html"] for node in one["nodes"]] for one in violations} == {}
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]

    check(".dropzone")
    press(page, "Try a library leaf")
    check(".ranking")
    go(page, "Species")
    check(".tiles")
    go(page, "Manage")
    check("[name=key]")
    sign_in(page)
    check(".adding")
    go(page, "Pictures")
    press(page, "Relabel")
    check("dialog")


def test_the_api_explorer_loads_from_this_host_alone(visit, demo_server):
    page = visit(f"{demo_server.url}/docs")
    page.locator("[data-path='/identify']").click()
    expect(page.get_by_role("button", name="Try it out")).to_be_visible()
