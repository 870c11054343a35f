"""Adding a tree of folders, in the browser."""

from playwright.sync_api import expect

from leafid.demo.drawings import write_library
from tests.harness import eventually, leaf
from tests.web.steps import (
    HEART,
    OVAL,
    STAR,
    choose,
    confirm,
    counts,
    go,
    hang,
    manage,
    press,
    sign_in,
    spot,
    upload,
)


def test_the_service_says_which_folders_name_the_species(visit, empty_server, tmp_path):
    trees = ["Picea abies/tree 1", "Picea abies/tree 2", "Cornus mas/tree 1"]
    for seed, folder in enumerate([*(f"latin/{one}" for one in trees), "plain/Kew/Oak", "plain/Oxford/Ash"]):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "1.jpg").write_bytes(leaf("Drawn oval", seed))
    page = visit(empty_server.url)
    page.get_by_role("link", name="Add pictures").click()
    sign_in(page)
    dialog = page.get_by_role("dialog")

    choose(page, "Choose a folder", tmp_path / "latin")
    expect(dialog.get_by_role("term")).to_have_text(["Cornus mas", "Picea abies"])
    press(page, "Add them")
    expect(page.get_by_text("Done: 3 pictures added").first).to_be_visible()

    choose(page, "Choose a folder", tmp_path / "plain")
    press(page, "Add them")
    expect(dialog).to_contain_text("It is in doubt")
    dialog.get_by_label("Folders that name the species").select_option(label="Oak, Ash")
    press(page, "Add them")
    expect(page.get_by_text("Done: 2 pictures added").first).to_be_visible()

    assert counts(empty_server) == {"Ash": 1, "Cornus mas": 1, "Oak": 1, "Picea abies": 2}


def add_folder(page, folder):
    choose(page, "Choose a folder", folder)
    confirm(page, "Add them")


def tally(page):
    return page.locator("main .card p", has_text=" added")


def test_adding_a_folder_again_leaves_what_a_curator_decided(visit, empty_server, tmp_path):
    write_library(tmp_path, per_species=3, species=[OVAL])
    page = manage(visit, empty_server)
    page.get_by_label("Species").fill(OVAL)
    add_folder(page, tmp_path)
    expect(tally(page)).to_have_text("Done: 3 pictures added")
    go(page, "Pictures")
    press(page.locator(".tile").nth(0), "Delete")
    press(page.locator(".tile").nth(1), "Relabel")
    page.get_by_role("dialog").get_by_label("Species").fill(HEART)
    confirm(page, "Save")

    go(page, "Add")
    assert sorted(page.locator(".tile .latin").all_inner_texts()) == [HEART, OVAL]
    add_folder(page, tmp_path)
    expect(tally(page)).to_have_text(
        "Done: 0 pictures added, 1 already there, 1 relabelled before, 1 deleted before"
    )
    assert counts(empty_server) == {HEART: 1, OVAL: 1}
    press(page, "Add it again")
    expect(tally(page)).to_have_text("Done: 1 picture added, 1 already there, 1 relabelled before")
    assert counts(empty_server) == {HEART: 1, OVAL: 2}


def test_every_file_of_a_dropped_folder_is_accounted_for_by_its_path(visit, empty_server, tmp_path):
    folder = tmp_path / "leaves"
    write_library(folder, per_species=1, species=[OVAL, HEART])
    for name in (f"{OVAL}/005.jpg", f"{HEART}/notes.pdf", f"{HEART}/._1.jpg", "manifest.csv", "loose.jpg"):
        (folder / name).write_text("no picture")
    page = manage(visit, empty_server)
    session, (x, y) = page.context.new_cdp_session(page), spot(page.locator(".dropzone"), 0.5, 0.5)
    for kind in ("dragEnter", "dragOver", "drop"):
        data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
        session.send("Input.dispatchDragEvent", {"type": kind, "x": x, "y": y, "data": data})
    expect(page.get_by_role("dialog")).to_contain_text("leaves/manifest.csv is not read here")
    confirm(page, "Add them")

    expect(tally(page)).to_have_text("Done: 2 pictures added, 1 not usable, 4 left out")
    expect(page.get_by_role("list", name="Not usable")).to_contain_text(
        f"leaves/{OVAL}/005.jpg: The file is not"
    )
    expect(page.get_by_role("list", name="Left out")).to_contain_text(f"leaves/{HEART}/notes.pdf")

    page.get_by_label("Species").fill(STAR)
    choose(page, "Choose pictures", [upload(leaf(STAR, 0))])
    expect(tally(page)).to_have_text("Done: 1 picture added")
    expect(page.locator(".tile .latin")).to_have_text([STAR])


def test_a_short_cut_of_the_network_costs_no_picture(visit, empty_server, tmp_path):
    write_library(tmp_path, per_species=2, species=[OVAL, HEART])
    page = manage(visit, empty_server)
    page.route("**/admin/references", lambda route: route.abort(), times=3)
    add_folder(page, tmp_path)
    expect(tally(page)).to_have_text("Done: 4 pictures added")


def test_stop_and_a_long_cut_say_what_is_left_and_it_can_be_sent(visit, empty_server, tmp_path):
    write_library(tmp_path, per_species=3, species=[OVAL, HEART])
    page = manage(visit, empty_server)
    held = hang(page, "**/admin/references", times=3)
    add_folder(page, tmp_path)
    eventually(lambda: tally(page).is_visible() and len(held) == 3)
    press(page, "Stop")
    for route in held:
        route.continue_()
    expect(tally(page)).to_have_text("Stopped: 3 pictures added, 3 not sent")
    expect(page.get_by_role("list", name="Not sent").get_by_role("listitem")).to_contain_text(
        [tmp_path.name] * 3
    )

    page.clock.install()
    page.route("**/admin/references", lambda route: route.abort())
    press(page, "Send the rest")
    eventually(lambda: page.clock.fast_forward(8000) or "Stopped" in tally(page).inner_text())
    expect(page.get_by_role("list", name="Not sent")).to_contain_text("cannot be reached")
    page.unroute("**/admin/references")
    press(page, "Send the rest")
    expect(tally(page)).to_have_text("Done: 6 pictures added")
