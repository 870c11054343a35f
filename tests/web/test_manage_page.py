"""Filling and curating a library, in the browser."""

import io

from PIL import Image
from playwright.sync_api import expect

from leafid.demo.drawings import draw, write_library
from tests.harness import ADMIN, add, fill, leaf
from tests.photos import taken_at
from tests.web.steps import (
    HEART,
    OVAL,
    STAR,
    admin_get,
    choose,
    confirm,
    contribute,
    counts,
    expect_loaded,
    go,
    identify,
    manage,
    new_key,
    press,
    ranking,
    sign_in,
    toast,
    upload,
)

AWKWARD = ["<script>alert(1)</script>", "<img src=x onerror=alert(1)>", "=1+1", "../x"]


def test_from_an_empty_library_to_a_ranking_changed_by_a_contribution(visit, empty_server, tmp_path):
    server, key = empty_server, new_key(empty_server, "contribute")["key"]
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
    expect(curator.get_by_text("Done: 4 pictures added, 1 not usable, 1 left out").first).to_be_visible()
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
    expect(queue).to_contain_text(["New to the library", "leafid's own guess", "Another species first"])
    expect_loaded(queue.locator("img.frame").first)
    press(queue.nth(0), "Correct")
    curator.get_by_label("Species").fill(STAR)
    confirm(curator, "Accept")
    press(queue.nth(1), "Accept")
    press(queue.nth(2), "Reject")
    confirm(curator, "Reject")
    expect(queue.get_by_role("status")).to_have_text(
        [f"Accepted as {STAR}.", f"Accepted as {OVAL}.", "Rejected."]
    )
    expect(curator.get_by_text("Nothing is waiting")).to_be_visible()

    press(visitor, "New leaf")
    identify(visitor, leaf(STAR, 51))
    expect(ranking(visitor).first).to_have_text(STAR)
    assert counts(server) == {HEART: 2, OVAL: 3, STAR: 1}


def test_curating_a_closed_library_whose_names_look_like_code(visit, reset_to):
    server = reset_to("empty", "closed")
    for seed, name in enumerate(AWKWARD):
        add(
            server.client, name, leaf(OVAL, seed), author=name, family=name, common_names=name
        ).raise_for_status()
        texts = {"description": name, "where_it_grows": name}
        server.client.patch(f"/admin/species/{seed + 1}", json=texts, headers=ADMIN).raise_for_status()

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


def test_a_pictures_details_and_credit_are_changed_and_that_is_undone(visit, server):
    page = manage(visit, server, "phone")
    go(page, "Pictures")
    press(page, "Details")
    typed = {
        "Credit": "Survey team",
        "Licence": "CC BY 4.0",
        "Accession": "K-7",
        "Note": "Shade leaf",
        "Latitude": "51.5",
    }
    for label, text in typed.items():
        page.get_by_role("dialog").get_by_label(label).fill(text)
    page.get_by_label("Side").select_option("lower")
    press(page, "Save")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("both latitude and longitude")
    page.get_by_label("Longitude").fill("-0.3")
    with page.expect_download() as download:
        press(page, "Download the original")
    assert download.value.path().read_bytes() == leaf(OVAL, 0)
    confirm(page, "Save")

    expect(page.locator(".tile").first).to_contain_text("No. 1 · K-7")
    record = admin_get(server, "references/1")
    assert (record["side"], record["longitude"], record["note"]) == ("lower", -0.3, "Shade leaf")
    assert server.client.get("/species/1").json()["picture"]["credit"] == "Survey team, CC BY 4.0"
    press(page, "Undo")
    expect(page.locator(".tile").first).not_to_contain_text("K-7")
    assert admin_get(server, "references/1")["author"] is None


def test_pictures_are_found_by_species_accession_and_number(visit, server):
    server.client.patch("/admin/references/3", json={"specimen_id": "K-5"}, headers=ADMIN)
    page = manage(visit, server)
    go(page, "Pictures")
    for label, text, numbers in (
        ("Species", "star", [5, 6]),
        ("Accession", "K-5", [3]),
        ("Number", "5", [5]),
    ):
        page.get_by_label(label).fill(text)
        press(page, "Search")
        expect(page.locator(".tile")).to_contain_text([f"No. {number}" for number in numbers])
        expect(page.locator(".tile")).to_have_count(len(numbers))
        page.get_by_label(label).clear()
    page.reload()
    expect(page.get_by_label("Number")).to_have_value("5")
    expect(page.locator(".tile")).to_have_count(1)


def test_deleted_pictures_are_purged_one_by_one_or_all_at_once(visit, server):
    page = manage(visit, server)
    go(page, "Pictures")
    for at in range(3):
        page.locator(".tile").nth(at).get_by_role("button", name="Delete").dblclick()
        expect(page.get_by_text(f"{5 - at} pictures")).to_be_visible()
    go(page, "Deleted")
    press(page.locator(".tile"), "Purge")
    confirm(page, "Cancel")
    press(page.locator(".tile"), "Purge")
    confirm(page, "Purge")
    expect(page.locator(".tile")).to_have_count(2)
    assert admin_get(server, "references/1")["code"] == "not_found"
    press(page, "Purge all")
    expect(page.get_by_role("dialog")).to_contain_text("Purge 2 deleted pictures?")
    confirm(page, "Purge")
    expect(page.locator(".tile")).to_have_count(0)
    assert [admin_get(server, f"references?state={state}")["total"] for state in ("deleted", "active")] == [
        0,
        3,
    ]


def test_the_gardens_name_and_line_head_the_page(visit, server):
    curator = manage(visit, server)
    go(curator, "Garden")
    curator.get_by_label("The garden's name").fill("Hill <b>Garden</b>")
    curator.get_by_label("A line of its own").fill("Ask at the gate")
    press(curator, "Save")
    expect(toast(curator)).to_have_text("Saved.")
    visitor = visit(server.url, "phone")
    expect(visitor.get_by_role("banner")).to_contain_text("Ask at the gate")
    expect(visitor).to_have_title("What leaf is this? · Hill <b>Garden</b>")
    assert server.client.get("/app.webmanifest").json()["name"] == "Hill <b>Garden</b>"


def test_usage_shows_each_days_verdicts_refusals_and_species(visit, server):
    visitor = visit(server.url)
    verdict = identify(visitor, leaf(STAR, 0)).json()["verdict"]
    press(visitor, "New leaf")
    identify(visitor, b"no picture")

    page = manage(visit, server, "phone")
    go(page, "Usage")
    cells = page.get_by_role("table", name="By day").get_by_role("cell")
    expect(cells).to_have_text(
        [*(str(int(verdict == each)) for each in ("match", "uncertain", "unknown")), "1"]
    )
    page.get_by_role("table").get_by_role("link").click()
    expect(page.get_by_role("heading", name="The last 30 days")).to_have_count(0)
    expect(page.get_by_role("region", name="Refusals")).to_contain_text("Not a readable picture1")
    listed = "Most often named" if verdict == "match" else "Most often unsure"
    expect(page.get_by_role("region", name=listed)).to_contain_text(f"{STAR}1")
