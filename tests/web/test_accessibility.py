"""Every view and dialog passes axe-core and fits the screen."""

import pytest
from playwright.sync_api import expect

from tests.harness import ADMIN, ADMIN_TOKEN, contribute, leaf
from tests.web.steps import (
    HEART,
    OVAL,
    STAR,
    choose,
    go,
    identify,
    manage,
    new_key,
    press,
    saved,
    side_by_side,
    upload,
)

SCREENS = pytest.mark.parametrize(("screen", "scheme"), [("phone", "dark"), ("desktop", "light")])
TEXTS = {
    "description": "A small tree of river banks, with leaves that turn yellow late in the year.",
    "link": "https://garden.example/oval",
    "where_it_grows": "Bed 4, by the pond",
    "common_names": ["egg leaf"],
    "family": "Drawnaceae",
}
GARDEN = {"name": "Hillside Botanic Garden", "tagline": "Take fallen leaves only. Ask at the gate for help."}


@pytest.fixture
def checker(server, node_modules):
    """`checker(page)` gives a function that waits for an element, checks the page, and closes any dialog."""
    server.client.patch("/admin/species/1", json=TEXTS, headers=ADMIN)
    server.client.put("/admin/garden", json=GARDEN, headers=ADMIN)

    def checker(page):
        page.evaluate((node_modules / "axe-core/axe.min.js").read_text(encoding="utf-8"))

        def check(ready):
            expect(page.locator(ready).first).to_be_visible()
            violations = page.evaluate("axe.run({preload: false}).then(({ violations }) => violations)")
            assert {one["id"]: [node["html"] for node in one["nodes"]] for one in violations} == {}
            assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
            assert page.locator("dialog").evaluate_all(
                "all => all.every(one => one.scrollWidth <= one.clientWidth)"
            )
            page.keyboard.press("Escape")

        return check

    return checker


@SCREENS
def test_a_visitors_and_a_volunteers_views(visit, server, checker, screen, scheme):
    invitation = new_key(server, "contribute")
    for seed, (decision, body) in enumerate((("accept", {}), ("reject", {"reason": "Blurred"})), 1):
        contribute(server.client, invitation["key"], STAR, leaf(STAR, 50 + seed))
        server.client.post(f"/admin/contributions/{seed}/{decision}", json=body, headers=ADMIN)
    page = visit(invitation["url"], screen, color_scheme=scheme)
    check = checker(page)
    check("text=You are invited")
    press(page, "Accept the invitation")
    check(".dropzone")
    identify(page, saved(side_by_side("Drawn fan", "Drawn lobed")[1]))
    check(".ranking")
    for opener in ("Compare with", "Crop", "Contribute"):
        press(page, opener)
        check("dialog")
    press(page, "Measure")
    page.locator("summary", has_text="traits").first.click()
    page.locator("summary", has_text="Colour").first.click()
    check(".group[open] .ledger")
    press(page, "Set the scale")
    check("dialog")
    go(page, "Species")
    check(".tiles")
    page.get_by_role("link", name=OVAL).click()
    check(".prose")

    go(page, "Identify")
    press(page, "New leaf")
    page.context.set_offline(True)
    choose(page, "Choose photos", [upload(leaf(OVAL, 50))])
    check(".verdict.kept")
    page.context.set_offline(False)
    check(".ranking")
    go(page, "My photos")
    check("text=Blurred")
    go(page, "Manage")
    check("[name=key]")


@SCREENS
def test_a_curators_views(visit, server, checker, screen, scheme):
    contribute(server.client, ADMIN_TOKEN, STAR, leaf(STAR, 50), author="Survey team", note="By the gate")
    contribute(server.client, ADMIN_TOKEN, "", leaf(HEART, 50))
    server.client.post("/identify", content=leaf(STAR, 0))
    server.client.post("/admin/species/3/merge", json={"into": 2}, headers=ADMIN)
    server.client.delete("/admin/references/2", headers=ADMIN)
    page = manage(visit, server, screen, color_scheme=scheme)
    check = checker(page)
    page.get_by_label("Species").fill(OVAL)
    choose(page, "Choose pictures", [upload(data) for data in (leaf(OVAL, 1), leaf(OVAL, 2), b"no picture")])
    check("text=Not usable: 1")
    go(page, "Review")
    press(page, "Enlarge")
    check("dialog")
    press(page, "Accept")
    check(".outcome")
    go(page, "Pictures")
    check(".tiles")
    press(page, "Details")
    check("dialog")
    for tab, ready in (("Deleted", ".deleted"), ("Usage", "table"), ("Garden", "form"), ("Keys", "form")):
        go(page, tab)
        check(ready)
    page.get_by_label("Who or what").fill(f"guide-{screen}")
    press(page, "Make a key")
    check(".qr")
    go(page, "Names")
    check(".entries")
    page.get_by_role("link", name=HEART).first.click()
    check(".back")
    for opener in ("Edit", "Rename", "Merge"):
        press(page, opener)
        check("dialog")
