"""Browsing species, and curating them, in the browser."""

import pytest
from playwright.sync_api import expect

from leafid.demo.drawings import SPECIES
from tests.harness import ADMIN, add, copy_of, leaf
from tests.web.steps import (
    HEART,
    OVAL,
    STAR,
    admin_get,
    confirm,
    counts,
    expect_loaded,
    go,
    manage,
    press,
    toast,
)


def title(page):
    return page.get_by_role("heading", level=1)


def open_species(visit, server, name, screen="desktop"):
    page = manage(visit, server, screen)
    go(page, "Names")
    page.get_by_role("link", name=name).click()
    expect(title(page)).to_have_text(name)
    return page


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


def test_the_search_and_the_place_in_the_list_outlast_back_and_reload(visit, demo_server):
    page = visit(f"{demo_server.url}/#/species", "phone")
    page.get_by_role("searchbox").fill("drawn ?&")
    page.reload()
    expect(page.get_by_role("searchbox")).to_have_value("drawn ?&")
    page.get_by_role("searchbox").fill("drawn")
    last = page.locator("a.tile").last
    last.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    assert place > 200
    last.click()
    expect(title(page)).to_have_text(STAR)

    for step in (page.go_back, page.reload):
        step()
        expect(page.get_by_role("searchbox")).to_have_value("drawn")
        assert page.evaluate("scrollY") == pytest.approx(place, abs=2)
    last.click()
    page.get_by_role("link", name="All species").click()
    expect(page.get_by_role("searchbox")).to_have_value("drawn")


def test_further_pages_of_pictures_outlast_a_reload(visit, server):
    for number in range(47):
        add(server.client, OVAL, copy_of(leaf(OVAL, 0, size=(240, 180)), number)).raise_for_status()
    page = visit(f"{server.url}/#/species/1")
    expect(page.locator(".tile")).to_have_count(48)
    press(page, "Show more")
    expect(page.locator(".tile")).to_have_count(49)
    page.reload()
    expect(page.locator(".tile")).to_have_count(49)


def test_a_species_whose_last_picture_was_relabelled_still_has_a_page(visit, server):
    server.client.delete("/admin/references/2", headers=ADMIN)
    page = open_species(visit, server, OVAL)
    press(page, "Relabel")
    page.get_by_label("Species").fill(HEART)
    confirm(page, "Save")
    expect(page.get_by_text("It has no pictures")).to_be_visible()
    page.reload()
    expect(title(page)).to_have_text(OVAL)
    expect(page.get_by_text("0 leaves")).to_be_visible()

    visitor = visit(page.url)
    expect(title(visitor)).to_have_text("This species is not listed")
    visitor.get_by_role("link", name="All species").click()
    expect(visitor.locator(".tile .latin")).to_have_text([HEART, STAR])


def test_back_closes_a_dialog(visit, server):
    page = open_species(visit, server, OVAL, "phone")
    for opener in ("Relabel", "Enlarge", "Merge"):
        press(page, opener)
        expect(page.get_by_role("dialog")).to_be_visible()
        page.go_back()
        expect(title(page)).to_have_text("Manage")
        expect(page.get_by_role("dialog")).to_have_count(0)
        page.go_forward()
        expect(title(page)).to_have_text(OVAL)


def test_what_a_curator_writes_of_a_species_is_shown_to_visitors_and_can_be_undone(visit, server):
    page = open_species(visit, server, OVAL, "phone")
    before = admin_get(server, "species/1")
    press(page, "Edit")
    typed = {
        "Description": "A small tree.\nIt flowers in May.",
        "Where it grows": "Bed 4",
        "Link": "https://garden.example/oval",
        "Common names": "egg leaf\n\novalbaum",
        "Family": "Rosaceae",
        "Synonyms": HEART,
    }
    for label, text in typed.items():
        page.get_by_label(label).fill(text)
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("merge this one into it")
    page.get_by_label("Synonyms").fill("Drawn ovate\nDrawn egg")
    confirm(page, "Save")

    visitor = visit(page.url, "phone")
    for text in (
        "It flowers in May.",
        "Where it grows: Bed 4",
        "egg leaf, ovalbaum",
        "Rosaceae",
        "Drawn egg, Drawn ovate",
    ):
        expect(visitor.get_by_role("main")).to_contain_text(text)
    expect(visitor.get_by_role("link", name="Read more")).to_have_attribute("href", typed["Link"])
    press(visitor, "Enlarge")
    enlarged = visitor.get_by_role("dialog").get_by_role("img")
    expect_loaded(enlarged)
    assert enlarged.bounding_box()["width"] > 250

    press(page, "Undo")
    expect(page.get_by_role("main")).not_to_contain_text("Bed 4")
    assert admin_get(server, "species/1") == before


def test_a_renaming_is_confirmed_and_undone(visit, server):
    server.client.patch("/admin/species/1", json={"authorship": "Mill."}, headers=ADMIN)
    page = open_species(visit, server, STAR)
    page.goto(f"{server.url}/#/species/1")
    expect(title(page)).to_have_text(f"{OVAL} Mill.")
    before = admin_get(server, "species/1")
    press(page, "Rename")
    page.get_by_label("Name", exact=True).fill("Acer rubrum L.")
    confirm(page, "Rename")
    expect(title(page)).to_have_text("Acer rubrum L.")
    expect(page.get_by_text(f"Also known as {OVAL}")).to_be_visible()
    expect(page.locator(".tile .latin")).to_have_text(["Acer rubrum"] * 2)
    press(page, "Undo")
    expect(title(page)).to_have_text(f"{OVAL} Mill.")
    assert admin_get(server, "species/1") == before


def test_a_merge_is_confirmed_and_undone_at_once_or_later(visit, server):
    page = open_species(visit, server, OVAL)
    for later in (False, True):
        press(page, "Merge")
        expect(page.get_by_role("dialog")).to_contain_text("gets 2 pictures")
        page.get_by_label("The species that stays").select_option(label=HEART)
        confirm(page, "Merge")
        expect(title(page)).to_have_text(HEART)
        expect(page.locator(".tile")).to_have_count(4)
        if later:
            go(page, "Manage")
            go(page, "Names")
            expect(page.get_by_role("list", name="Merges")).to_contain_text(f"{OVAL} was merged into {HEART}")
        press(page.get_by_role("main") if later else toast(page), "Undo")
        expect(title(page)).to_have_text(OVAL)
        assert counts(server) == {OVAL: 2, HEART: 2, STAR: 2}
