"""Measuring, in the browser."""

import pytest
from playwright.sync_api import expect

from leafid.demo.drawings import draw
from leafid.traits.catalogue import TRAITS
from tests.harness import leaf
from tests.web.steps import (
    OVAL,
    STAR,
    confirm,
    crop_to_half,
    expect_loaded,
    identify,
    join,
    press,
    saved,
    side_by_side,
    spot,
)


def area(page):
    """The one that is on show, and its unit."""
    number, unit = page.locator(".figures dt:text-is('Area') + dd").inner_text().split()
    return float(number.replace(",", "")), unit


def test_measurements_come_from_the_original_with_its_scale_and_read_plainly(visit, demo_server):
    drawing = draw(OVAL, 50, size=(1600, 1200))
    page = visit(demo_server.url)
    identify(page, saved(drawing.rgb, "PNG", dpi=(600, 600), compress_level=1))
    with page.expect_response("**/measure") as response:
        press(page, "Measure")
    assert area(page) == (pytest.approx(drawing.blade.sum() * (25.4 / 600) ** 2, rel=0.03), "mm²")

    (measured,) = response.value.json()["leaves"]
    found = [trait for trait in TRAITS if measured["traits"][trait.name] is not None]
    page.get_by_text(f"All {len(found)} traits").click()
    rows = page.locator("details .ledger div")
    expect(rows).to_have_count(len(found))
    expect(rows.filter(has_text="Equivalent diameter").locator("dd")).to_contain_text(" mm")
    assert not any(
        "_" in title
        for title in rows.locator("dt").evaluate_all("all => all.map(one => one.firstChild.data)")
    )


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_the_numbers_are_those_of_the_leaf_on_display(visit, demo_server, format):
    drawings, both = side_by_side(STAR, OVAL, size=(960, 720))
    page = visit(demo_server.url)
    identify(page, leaf(OVAL, 51), saved(both, format))
    for half, drawing in enumerate(drawings):
        crop_to_half(page, half)
        expect(page.get_by_role("heading", name="Measurements")).to_have_count(0)
        press(page, "Measure")
        assert area(page) == (pytest.approx(drawing.blade.sum(), rel=0.04), "px²")
        expect_loaded(page.get_by_alt_text("The outline that was measured"))

    press(page, "Show photo 1")
    expect(page.get_by_role("heading", name="Measurements")).to_have_count(0)
    press(page, "Measure")
    assert area(page)[0] == pytest.approx(draw(OVAL, 51).blade.sum(), rel=0.04)


@pytest.mark.parametrize("screen", ["phone", "desktop"])
def test_two_points_and_their_distance_give_millimetres(visit, demo_server, screen):
    drawing = draw(OVAL, 50, size=(1600, 1200))
    page = visit(demo_server.url, screen)
    identify(page, saved(drawing.rgb))
    press(page, "Measure")
    press(page, "Set the scale")
    page.get_by_label("Their distance in millimetres").fill("120")
    press(page.get_by_role("dialog"), "Measure")
    expect(page.get_by_role("alert")).to_have_text("Mark both points on the photo first.")

    picker, point = page.locator(".picker"), page.touchscreen.tap if screen == "phone" else page.mouse.click
    for x in (0.1, 0.8):
        point(*spot(picker, x, 0.9))
    page.get_by_role("application", name="Point 2").focus()
    for _ in range(5):
        page.keyboard.press("Shift+ArrowRight")
    confirm(page, "Measure")
    expect(page.get_by_text("The scale comes from your two points")).to_be_visible()
    assert area(page) == (pytest.approx(drawing.blade.sum() * (120 / (0.8 * 1600)) ** 2, rel=0.04), "mm²")
    press(page, "Remove the scale")
    assert area(page) == (pytest.approx(drawing.blade.sum(), rel=0.03), "px²")


def test_the_marker_sheet_of_a_closed_library_comes_with_the_key(visit, closed_server):
    page, _ = join(visit, closed_server, "identify")
    identify(page, leaf(OVAL, 50))
    press(page, "Measure")
    with page.expect_download() as download:
        press(page, "Get the marker sheet")
    assert download.value.path().read_bytes().startswith(b"%PDF")
