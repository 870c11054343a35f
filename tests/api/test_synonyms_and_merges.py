from tests.harness import ADMIN, add, copy_of, eventually, identify, leaf

OVAL, HEART = leaf("Drawn oval", 0), leaf("Drawn heart", 0)


def edit(client, species_id, **changes):
    return client.patch(f"/admin/species/{species_id}", json=changes, headers=ADMIN)


def merge(client, species_id, into):
    return client.post(f"/admin/species/{species_id}/merge", json={"into": into}, headers=ADMIN)


def unmerge(client, species_id):
    return client.post(f"/admin/species/{species_id}/unmerge", headers=ADMIN)


def relabel(client, reference, species):
    return client.patch(f"/admin/references/{reference['id']}", json={"species": species}, headers=ADMIN)


def listed(client):
    return {one["name"]: one for one in client.get("/admin/species", headers=ADMIN).json()["species"]}


def test_an_old_name_can_be_set_free_after_a_renaming(client):
    lenta = add(client, "Betula nigra", OVAL).json()["species_id"]
    assert edit(client, lenta, name="Betula lenta").json()["synonyms"] == ["Betula nigra"]
    real = add(client, "Betula nigra", HEART).json()
    assert real["notices"] == ["'Betula nigra' is filed under Betula lenta, as a synonym of it."]
    refused = relabel(client, real, "Betula nigra")
    assert refused.status_code == 409 and f"synonyms of species {lenta}" in refused.json()["detail"]

    assert edit(client, lenta, synonyms=["Betula carpinifolia Ehrh."]).json()["synonyms"] == [
        "Betula carpinifolia"
    ]
    assert relabel(client, real, "Betula nigra").json()["species"] == "Betula nigra"
    assert add(client, "Betula nigra", OVAL).json()["species"] == "Betula lenta"
    assert edit(client, lenta, synonyms=["betula_nigra"], family="Betulaceae").status_code == 409
    assert listed(client)["Betula lenta"]["family"] is None
    assert edit(client, lenta, name="Betula lutea", synonyms=None).json()["synonyms"] == []


def test_undoing_a_merge_restores_both_species_on_every_server(store, pool):
    client, other = store.client(pool), store.client(pool)
    fields = {"family": "Betulaceae", "common_names": "river birch; birch", "gbif_key": "4R5YN"}
    nigra = add(client, "Betula nigra L.", OVAL, **fields).json()["species_id"]
    lenta = add(client, "Betula lenta", HEART, common_names="birch", gbif_key="5331").json()["species_id"]
    edit(client, nigra, synonyms=["Betula rubra"]).raise_for_status()
    before = listed(client)
    assert [one["gbif_key"] for one in before.values()] == [5331, "4R5YN"]

    assert merge(client, nigra, lenta).json()["common_names"] == ["birch", "river birch"]
    eventually(lambda: list(listed(other)) == ["Betula lenta"])
    merges = client.get("/admin/species/merges", headers=ADMIN).json()["merges"]
    assert merges == [{"id": nigra, "name": "Betula nigra", "into": lenta}]

    assert unmerge(client, nigra).json() == before["Betula nigra"]
    assert listed(client) == before
    eventually(lambda: listed(other) == before)
    assert identify(other, leaf("Drawn oval", 1)).json()["results"][0]["species"] == "Betula nigra"
    assert (unmerge(client, nigra).status_code, unmerge(client, 99).status_code) == (409, 404)


def test_undoing_a_merge_keeps_what_curators_did_before_and_since(client):
    labels = ["Betula nigra"] * 3 + ["Betula lenta"]
    stays, corrected_before, corrected_since, own = (
        add(client, label, copy_of(OVAL, at), family="Fagaceae" * (at == 0)).json()
        for at, label in enumerate(labels)
    )
    nigra, lenta = stays["species_id"], own["species_id"]
    relabel(client, corrected_before, "Betula lenta")
    merge(client, nigra, lenta)
    relabel(client, corrected_since, "Betula utilis")
    through_synonym, direct = (
        add(client, "Betula nigra", OVAL).json(),
        add(client, "Betula lenta", HEART).json(),
    )
    edit(client, lenta, family="Betulaceae", synonyms=[])

    unmerge(client, nigra).raise_for_status()
    references = client.get("/admin/references", headers=ADMIN).json()["references"]
    assert {one["id"]: one["species"] for one in references} == {
        **dict.fromkeys((stays["id"], through_synonym["id"]), "Betula nigra"),
        **dict.fromkeys((corrected_before["id"], own["id"], direct["id"]), "Betula lenta"),
        corrected_since["id"]: "Betula utilis",
    }
    assert listed(client)["Betula lenta"]["family"] == "Betulaceae"
    assert add(client, "Betula nigra", copy_of(HEART, 1)).json()["species_id"] == nigra


def test_an_undoing_that_cannot_be_exact_says_what_is_in_its_way(sqlite_store, pool):
    client = sqlite_store.client(pool)
    first, second, third = (
        add(client, f"Salix {epithet}", copy_of(OVAL, epithet)).json()["species_id"]
        for epithet in ("alba", "fragilis", "caprea")
    )
    merge(client, first, second)
    merge(client, second, third)
    assert f"Species {second} has been merged" in unmerge(client, first).json()["detail"]
    assert unmerge(client, second).json()["synonyms"] == ["Salix alba"]
    edit(client, second, name="Salix alba")
    assert f"now a name of species {second}" in unmerge(client, first).json()["detail"]
    edit(client, second, name="Salix fragilis")
    assert unmerge(client, first).json()["references"] == 1


def test_a_common_name_leads_to_its_species_until_a_second_has_it(sqlite_store, pool):
    client = sqlite_store.client(pool)
    add(client, "Acer pseudoplatanus", OVAL, common_names="sycamore")
    filed = add(client, "Sycamore", copy_of(OVAL, 1)).json()
    assert filed["species"] == "Acer pseudoplatanus" and "common name" in filed["notices"][0]

    plane = add(client, "Platanus occidentalis", HEART, common_names="sycamore").json()
    for asked in (add(client, "Sycamore", copy_of(OVAL, 2)), relabel(client, plane, "sycamore")):
        assert asked.status_code == 409
        assert "Acer pseudoplatanus or Platanus occidentalis" in asked.json()["detail"]
    assert [one["references"] for one in listed(client).values()] == [2, 1]


def test_gbif_keys_keep_their_kind_in_every_answer(sqlite_store, pool):
    client = sqlite_store.client(pool)
    oak = add(client, "Quercus robur", OVAL, gbif_key="4R5YN").json()["species_id"]
    add(client, "Tilia cordata", HEART, gbif_key="3152047")
    assert [one["gbif_key"] for one in identify(client, OVAL).json()["results"]] == ["4R5YN", 3152047]
    assert [one["gbifId"] for one in client.get("/v2/species").json()] == ["4R5YN", 3152047]
    assert edit(client, oak, gbif_key="2878688").json()["gbif_key"] == 2878688
    assert [edit(client, oak, gbif_key=bad).status_code for bad in ("oak", 0, -1, 1.5)] == [422] * 4
