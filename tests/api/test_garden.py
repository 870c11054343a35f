"""What visitors read: the garden's name, the texts of species, and lists that are cheap to load again."""

import pytest

from tests.harness import ADMIN, fill, leaf, temporary_store

OVAL, HEART = "Drawn oval", "Drawn heart"
TEXTS = {
    "description": '=A tree, with "quotes".\n\nIts second paragraph; ünd more.',
    "link": "https://garden.example/oval?a=1&b=2",
    "where_it_grows": "Bed 4, by the pond",
}
GARDEN = {"name": "Hill Garden", "tagline": "-Open daily; 9, to 5"}


def edit(client, species_id, **changes):
    return client.patch(f"/admin/species/{species_id}", json=changes, headers=ADMIN)


def texts(client, species_id):
    found = client.get(f"/admin/species/{species_id}", headers=ADMIN).json()
    return {field: found[field] for field in TEXTS}


def test_texts_outlast_renaming_merging_and_its_undoing(client):
    fill(client, [OVAL, HEART], each=1)
    edit(client, 1, **TEXTS).raise_for_status()
    edit(client, 1, name="Acer rubrum").raise_for_status()
    edit(client, 2, where_it_grows="The gate").raise_for_status()
    assert TEXTS.items() <= client.get("/species/1").json().items()

    client.post("/admin/species/1/merge", json={"into": 2}, headers=ADMIN).raise_for_status()
    assert texts(client, 2) == TEXTS | {"where_it_grows": "The gate"}
    edit(client, 2, link="https://garden.example/heart")
    client.post("/admin/species/1/unmerge", headers=ADMIN).raise_for_status()
    assert texts(client, 1) == TEXTS
    assert list(texts(client, 2).values()) == [None, "https://garden.example/heart", "The gate"]


def test_a_cleared_place_stays_cleared_after_an_import_an_edit_and_a_merge(sqlite_store, pool, tmp_path):
    (tmp_path / "a.jpg").write_bytes(leaf(OVAL, 0))
    (tmp_path / "b.jpg").write_bytes(leaf(HEART, 0))
    manifest = tmp_path / "manifest.csv"
    manifest.write_text(f"file,species,where_it_grows\na.jpg,{OVAL},The cliff\nb.jpg,{HEART},The cliff")
    sqlite_store.run("import", manifest)
    client = sqlite_store.client(pool)
    edit(client, 1, where_it_grows=None).raise_for_status()
    edit(client, 1, family="Rosaceae").raise_for_status()
    sqlite_store.run("import", manifest)
    assert texts(client, 1)["where_it_grows"] is None
    client.post("/admin/species/2/merge", json={"into": 1}, headers=ADMIN).raise_for_status()
    assert texts(client, 1)["where_it_grows"] is None


@pytest.mark.parametrize(
    "change",
    [
        {"link": "javascript:alert(1)"},
        {"link": "garden.example"},
        {"description": "x" * 5001},
        {"description": "\0"},
    ],
    ids=["script", "no scheme", "too long", "no text"],
)
def test_a_bad_text_changes_nothing(sqlite_store, pool, change):
    client = sqlite_store.client(pool)
    fill(client, [OVAL], each=1)
    edit(client, 1, **TEXTS)
    assert edit(client, 1, **change).status_code == 422
    assert texts(client, 1) == TEXTS


@pytest.mark.parametrize("way", ["export", "backup"])
def test_texts_notes_and_the_gardens_name_move_to_another_library(sqlite_store, pool, tmp_path, way):
    client = sqlite_store.client(pool)
    fill(client, [OVAL, HEART], each=1)
    for species_id in (1, 2):
        edit(client, species_id, **TEXTS)
    client.delete("/admin/references/2", headers=ADMIN)
    client.patch("/admin/references/1", json={"note": "From a sucker"}, headers=ADMIN)
    assert client.put("/admin/garden", json=GARDEN, headers=ADMIN).json() == GARDEN

    assert sqlite_store.run(way, tmp_path / "copy.zip").returncode == 0
    with temporary_store(tmp_path) as other:
        assert other.run("import" if way == "export" else "restore", tmp_path / "copy.zip").returncode == 0
        copy = other.client(pool)
        assert texts(copy, 1) == texts(copy, 2) == TEXTS
        assert copy.get("/admin/references/1", headers=ADMIN).json()["note"] == "From a sucker"
        assert copy.get("/garden").json() == GARDEN


def test_a_manifest_publishes_only_the_columns_that_are_named_for_it(sqlite_store, pool, tmp_path):
    (tmp_path / "1.jpg").write_bytes(leaf(OVAL, 0))
    manifest = tmp_path / "manifest.csv"
    manifest.write_text(f"file,species,description,Where it grows\n1.jpg,{OVAL},Behind the church,Bed 4\n")
    result = sqlite_store.run("import", manifest)
    assert "call it 'species_description'" in result.stdout + result.stderr
    client = sqlite_store.client(pool)
    assert list(texts(client, 1).values()) == [None, None, "Bed 4"]

    header = "file,species,Species description,species_link,where_it_grows"
    manifest.write_text(f"{header}\n1.jpg,{OVAL},A tree,https://garden.example,Bed 5\n")
    assert sqlite_store.run("import", "--update", manifest).returncode == 0
    assert list(texts(client, 1).values()) == ["A tree", "https://garden.example", "Bed 5"]


def test_public_lists_are_compressed_and_not_sent_again_until_they_change(sqlite_store, pool):
    client = sqlite_store.client(pool)
    fill(client, each=1)
    for path in ("/species", "/species/1", "/species/1/references", "/garden", "/traits", "/v2/species"):
        first = client.get(path)
        assert first.headers.get_list("cache-control") == ["private, no-cache"]
        again = client.get(path, headers={"If-None-Match": first.headers["etag"]})
        assert (again.status_code, again.content) == (304, b"")
    listed = client.get("/species")
    assert listed.headers["content-encoding"] == "gzip"
    edit(client, 1, **TEXTS)
    assert client.get("/species", headers={"If-None-Match": listed.headers["etag"]}).status_code == 200

    for private in (
        client.get("/admin/species", headers=ADMIN),
        sqlite_store.client(pool, require_key=True).get("/species", headers=ADMIN),
    ):
        assert private.headers.get_list("cache-control") == ["no-store"]
