"""Filling and curating a library, in the browser."""

import io

from PIL import Image
from playwright.sync_api import expect

from leafid.demo.drawings import draw, write_library
from tests.harness import ADMIN, add, fill, leaf
from tests.photos import taken_at
from tests.web.steps import choose, expect_loaded, go, identify, press, ranking, sign_in, upload

STAR, OVAL, HEART = "Drawn star", "Drawn oval", "Drawn heart"
AWKWARD = ["<script>alert(1)</script>", "<img src=x onerror=alert(1)>", "=1+1", "../x"]


def contribute(page, species, key=None):
    press(page, "Contribute")
    page.get_by_label("Species").fill(species)
    if key:
        page.get_by_label("Contributor key").fill(key)
    press(page, "Send for review")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_from_an_empty_library_to_a_ranking_changed_by_a_contribution(visit, sqlite_store, tmp_path):
    server = sqlite_store.serve()
    key = sqlite_store.run("keys", "create", "visitor", "--role", "contribute").stdout.strip()
    write_library(tmp_path, per_species=2, species=[OVAL, HEART])
    (tmp_path / OVAL / "notes.txt").write_text("litter")
    (tmp_path / OVAL / "broken.jpg").write_text("no picture")

    curator = visit(server.url)
    expect(curator.get_by_role("heading", name="The library is empty")).to_be_visible()
    curator.get_by_role("link", name="Add pictures").click()
    for wrong, why in (("wröng", "not known"), (key, "has the role")):
        sign_in(curator, wrong)
        expect(curator.get_by_role("alert")).to_contain_text(why)
    sign_in(curator)
    choose(curator, "Choose pictures", [upload(leaf(OVAL, 0))])
    expect(curator.get_by_role("alert")).to_contain_text("Name the species first")
    choose(curator, "Choose a folder", tmp_path)
    expect(curator.get_by_role("dialog").get_by_role("term")).to_have_text([HEART, OVAL])
    press(curator, "Add them")
    expect(curator.get_by_text("Done: 4 pictures added, 1 not usable").first).to_be_visible()
    expect(curator.get_by_text("broken.jpg")).to_be_visible()
    expect_loaded(curator.locator("img.frame").first)

    visitor = visit(server.url, "phone")
    identify(visitor, leaf(STAR, 50))
    expect(ranking(visitor)).to_have_count(2)
    contribute(visitor, "Drawn strar", key)
    for name in (OVAL, HEART):
        press(visitor, "New leaf")
        identify(visitor, leaf(name, 50))
        contribute(visitor, OVAL)

    go(curator, "Review")
    queue = curator.locator(".contribution")
    expect(queue).to_contain_text(["New to the library", "Same species first", "Another species first"])
    expect_loaded(queue.locator("img.frame").first)
    press(curator, "Correct")
    curator.get_by_label("Species").fill(STAR)
    curator.keyboard.press("Enter")
    expect(queue).to_have_count(2)
    press(curator, "Accept")
    expect(queue).to_have_count(1)
    press(curator, "Reject")
    press(curator.get_by_role("dialog"), "Reject")
    expect(curator.get_by_text("Nothing is waiting")).to_be_visible()

    press(visitor, "New leaf")
    identify(visitor, leaf(STAR, 51))
    expect(ranking(visitor).first).to_have_text(STAR)
    counts = {one["name"]: one["references"] for one in server.client.get("/species").json()["species"]}
    assert counts == {HEART: 2, OVAL: 3, STAR: 1}


def test_curating_a_closed_library_whose_names_look_like_code(visit, sqlite_store):
    server = sqlite_store.serve(require_key=True)
    for seed, name in enumerate(AWKWARD):
        add(
            server.client, name, leaf(OVAL, seed), author=name, family=name, common_names=name
        ).raise_for_status()

    def listed():
        return sorted(one["name"] for one in server.client.get("/species", headers=ADMIN).json()["species"])

    page = visit(server.url)
    expect(page.get_by_role("heading", name="This library is private")).to_be_visible()
    sign_in(page)
    identify(page, leaf(OVAL, 50))
    assert sorted(ranking(page).all_inner_texts()) == listed() == sorted(AWKWARD)
    expect_loaded(page.locator(".candidate img").first)
    ranking(page).filter(has_text="<script>").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(AWKWARD[0])
    assert page.locator("main script, main [onerror]").count() == 0

    press(page, "Relabel")
    page.get_by_label("Species").fill(OVAL)
    press(page, "Save")
    expect(page.locator(".tile .latin")).to_have_text(OVAL)
    assert OVAL in listed()
    for undo in ("Undo", "Restore"):
        press(page, "Delete")
        expect(page.locator(".deleted")).to_be_visible()
        assert OVAL not in listed()
        if undo == "Restore":
            go(page, "Manage")
            go(page, "Deleted")
        press(page, undo)
        expect(page.locator(".tile:not(.deleted)")).to_be_visible()
        assert OVAL in listed()

    press(page, "Sign out")
    expect(page.get_by_label("Admin token")).to_be_visible()
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0


def test_the_position_of_a_shrunk_photo_or_of_the_device_counts(visit, sqlite_store, tmp_path):
    (tmp_path / "records.csv").write_text(f"species,lat,lon\n{OVAL},-33.9,-70.6\n{HEART},52.5,13.4\n")
    assert sqlite_store.run("import-occurrences", tmp_path / "records.csv").returncode == 0
    server = sqlite_store.serve()
    fill(server.client, [OVAL, HEART], each=1)
    photo = io.BytesIO()
    Image.fromarray(draw(OVAL, 50, size=(1600, 1200)).rgb).save(photo, "JPEG")
    page = visit(
        server.url, "phone", geolocation={"latitude": 52.5, "longitude": 13.4}, permissions=["geolocation"]
    )

    identify(page, taken_at(photo.getvalue(), -33.9, -70.6))
    expect(page.locator(".candidate", has=page.locator(".chip.good"))).to_contain_text(OVAL)
    press(page, "Use my location")
    expect(page.locator(".candidate", has=page.locator(".chip.good"))).to_contain_text(HEART)
