import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import ADMIN, add, eventually, fill, identify, leaf

OVAL, HEART, LANCE = "Drawn oval", "Drawn heart", "Drawn lance"


def names(client, **query):
    return {one["name"]: one["references"] for one in client.get("/species", params=query).json()["species"]}


def best(client, picture):
    return identify(client, picture).json()["results"][0]


def admin(client, method, path, json=None):
    return client.request(method, f"/admin{path}", json=json, headers=ADMIN)


def test_a_reference_keeps_its_details_and_counts_at_once(client):
    details = {"specimen_id": "K-1", "side": "lower", "capture": "scan", "author": "Åsa", "licence": "CC0"}
    details |= {"latitude": 9.93, "longitude": -84.08}
    taxonomy = {"family": "Sapindaceae", "common_names": "red maple; érable rouge", "gbif_key": 3189883}
    response = add(client, "Acer rubrum L.", leaf(OVAL, 0), **details, **taxonomy)
    assert response.status_code == 201
    record = client.get(response.headers["location"], headers=ADMIN).json()
    assert record == response.json() and record.items() >= details.items()
    assert record["sha256"] == hashlib.sha256(leaf(OVAL, 0)).hexdigest()
    assert client.get(record["original_url"], headers=ADMIN).content == leaf(OVAL, 0)

    result = best(client, leaf(OVAL, 1))
    assert (result["species"], result["authorship"], result["family"]) == ("Acer rubrum", "L.", "Sapindaceae")
    assert result["common_names"] == ["red maple", "érable rouge"]
    assert result["reference"] == {"id": record["id"], "url": record["url"], "credit": "Åsa, CC0"}
    assert names(client, q="ÉRABLE sapind") == {"Acer rubrum": 1} and names(client, q="oak") == {}


def test_spellings_of_one_name_are_one_species(client):
    spellings = (
        "acer_rubrum",
        "ACER  RUBRUM",
        "Acer rubrum L.",
        "Acer rubrum var. trilobum",
        "Acer x freemanii",
    )
    for seed, spelling in enumerate(spellings):
        add(client, spelling, leaf(OVAL, seed)).raise_for_status()
    assert names(client) == {"Acer rubrum": 3, "Acer rubrum var. trilobum": 1, "Acer × freemanii": 1}


def test_retries_return_the_record_and_a_second_species_is_refused(client):
    with ThreadPoolExecutor(4) as threads:
        responses = list(threads.map(lambda _: add(client, OVAL, leaf(OVAL, 0)), range(4)))
    assert sorted(response.status_code for response in responses) == [200, 200, 200, 201]
    assert len({response.json()["id"] for response in responses}) == 1
    other = add(client, HEART, leaf(OVAL, 0))
    assert other.status_code == 409 and OVAL in other.json()["detail"]
    assert [one["name"] for one in admin(client, "GET", "/species").json()["species"]] == [OVAL]


def test_relabelling_moves_a_reference_and_survives_a_late_retry(client):
    first, _ = fill(client, [OVAL, HEART], each=1)
    changed = admin(client, "PATCH", f"/references/{first['id']}", {"species": LANCE, "author": "B"}).json()
    assert (changed["species"], changed["author"]) == (LANCE, "B")
    assert best(client, leaf(OVAL, 1))["species"] == LANCE
    assert add(client, OVAL, leaf(OVAL, 0)).json()["species"] == LANCE
    assert names(client) == {HEART: 1, LANCE: 1}
    assert admin(client, "PATCH", f"/references/{first['id']}", {"latitude": 3}).status_code == 422


def test_deleting_can_be_undone_until_the_purge(client):
    first, _ = fill(client, [OVAL, HEART], each=1)
    path = f"/references/{first['id']}"
    assert admin(client, "POST", f"{path}/purge").status_code == 409
    assert admin(client, "DELETE", path).json()["state"] == "deleted"
    assert best(client, leaf(OVAL, 1))["species"] == HEART and names(client) == {HEART: 1}
    assert client.get(first["url"]).status_code == 404
    assert admin(client, "GET", "/references?state=deleted").json()["total"] == 1

    admin(client, "POST", f"{path}/restore").raise_for_status()
    assert best(client, leaf(OVAL, 1))["species"] == OVAL

    admin(client, "DELETE", path)
    assert admin(client, "POST", "/purge").json() == {"purged": 1}
    for method, gone in (("GET", ""), ("GET", "/original"), ("GET", "/frame"), ("POST", "/restore")):
        assert admin(client, method, path + gone).status_code == 404

    assert add(client, LANCE, leaf(OVAL, 0)).status_code == 201
    assert best(client, leaf(OVAL, 1))["species"] == LANCE
    assert admin(client, "GET", f"{path}/original").content == leaf(OVAL, 0)


def test_pages_cover_every_reference_once(client):
    records = fill(client, [OVAL, HEART], each=3)
    seen, after = [], 0
    while after is not None:
        page = admin(client, "GET", f"/references?limit=2&after={after}").json()
        seen, after = seen + page["references"], page["next"]
        assert page["total"] == 6 and page["references"]
    assert seen == records
    public = client.get(f"/species/{records[3]['species_id']}/references").json()
    assert [one["id"] for one in public["references"]] == [record["id"] for record in records[3:]]


def test_old_names_stay_as_synonyms_after_renaming_and_merging(client):
    oval, heart = (record["species_id"] for record in fill(client, [OVAL, HEART], each=1))
    renamed = admin(
        client, "PATCH", f"/species/{oval}", {"name": "Ulmus minor Mill.", "family": "Ulmaceae"}
    ).json()
    assert (renamed["name"], renamed["authorship"], renamed["synonyms"]) == ("Ulmus minor", "Mill.", [OVAL])
    assert add(client, OVAL, leaf(OVAL, 1)).json()["species"] == "Ulmus minor"
    assert admin(client, "PATCH", f"/species/{heart}", {"name": OVAL}).status_code == 409
    assert admin(client, "POST", f"/species/{heart}/merge", {"into": heart}).status_code == 409

    merged = admin(client, "POST", f"/species/{oval}/merge", {"into": heart}).json()
    assert (merged["references"], merged["family"]) == (3, "Ulmaceae")
    assert merged["synonyms"] == [OVAL, "Ulmus minor"]
    assert [result["species"] for result in identify(client, leaf(OVAL, 2)).json()["results"]] == [HEART]
    assert add(client, OVAL, leaf(OVAL, 0)).status_code == 200
    assert client.get(f"/species/{oval}").status_code == 404


@pytest.mark.parametrize("fields", [{"author": "a\0b"}, {"side": "left"}, {"gbif_key": 10**30}], ids=str)
def test_a_bad_field_adds_nothing(postgres_store, pool, fields):
    client = postgres_store.client(pool)
    assert add(client, OVAL, leaf(OVAL, 0), **fields).status_code == 422
    assert admin(client, "GET", "/species").json()["species"] == []


def test_servers_on_one_store_agree_within_two_seconds(store, pool):
    servers = [store.client(pool) for _ in range(3)]
    uploads = [(name, seed) for name in (OVAL, HEART, LANCE) for seed in range(4)]
    with ThreadPoolExecutor(6) as threads:
        sent = threads.map(lambda at: add(servers[at % 3], uploads[at][0], leaf(*uploads[at])), range(12))
        records = [response.raise_for_status().json() for response in sent]
    admin(servers[0], "DELETE", f"/references/{records[0]['id']}")
    admin(servers[1], "PATCH", f"/species/{records[-1]['species_id']}", {"name": "Salix alba"})
    eventually(
        lambda: all(names(server) == {OVAL: 3, HEART: 4, "Salix alba": 4} for server in servers), seconds=2
    )
    first, *others = (identify(server, leaf(LANCE, 9)).json()["results"] for server in servers)
    assert others == [first, first]


def test_without_revive_an_upload_leaves_a_curators_decisions(client):
    fill(client, ["Drawn oval"], each=4)
    client.patch("/admin/references/1", json={"species": "Drawn heart"}, headers=ADMIN)
    for reference_id in (2, 3):
        client.delete(f"/admin/references/{reference_id}", headers=ADMIN)
    client.post("/admin/references/3/purge", headers=ADMIN)

    again = [add(client, "Drawn oval", leaf("Drawn oval", seed), revive=False).json() for seed in range(4)]
    assert [one.get("code") or one["relabelled"] for one in again] == [True, "deleted", "deleted", False]
    listed = client.get("/admin/references?ids=1,2,3", headers=ADMIN).json()["references"]
    assert [(one["id"], one["species"]) for one in listed] == [(1, "Drawn heart")]
