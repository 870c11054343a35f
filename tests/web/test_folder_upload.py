"""Adding a tree of folders, in the browser."""

from playwright.sync_api import expect

from tests.harness import ADMIN, leaf
from tests.web.steps import choose, press, sign_in


def test_the_service_says_which_folders_name_the_species(visit, sqlite_store, tmp_path):
    trees = ["Picea abies/tree 1", "Picea abies/tree 2", "Cornus mas/tree 1"]
    for seed, folder in enumerate([*(f"latin/{one}" for one in trees), "plain/Kew/Oak", "plain/Oxford/Ash"]):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "1.jpg").write_bytes(leaf("Drawn oval", seed))
    server = sqlite_store.serve()
    page = visit(server.url)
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
    expect(page.get_by_text("Done: 5 pictures added").first).to_be_visible()

    known = server.client.get("/admin/species", headers=ADMIN).json()["species"]
    assert {one["name"]: one["references"] for one in known} == {
        "Ash": 1,
        "Cornus mas": 1,
        "Oak": 1,
        "Picea abies": 2,
    }
