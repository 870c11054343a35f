"""Occurrence records, from the file to the answer."""

import json

import pytest

from leafid.service.intake.occurrences import read_records, store_records
from tests.harness import ADMIN, add, eventually, identify, leaf
from tests.photos import taken_at

BOSTON, LISBON = {"latitude": 42.3612, "longitude": -71.0571}, {"latitude": 38.72, "longitude": -9.14}
WEST, EAST, UNRECORDED = "Ovalis americana", "Ovalis europaea", "Ovalis ignota"
RECORDS = f"species,latitude,longitude\n{WEST},42.3612,-71.0571\n{EAST},38.72,-9.14\n"
PHOTO = leaf("Drawn oval", 50)


def load(store, text, **options):
    (store.folder / "records.csv").write_text(text)
    return store_records(store.settings(), read_records(store.folder / "records.csv"), **options)


def look_alikes(client):
    names = (WEST, EAST, UNRECORDED)
    return {name: add(client, name, leaf("Drawn oval", seed)).json() for seed, name in enumerate(names)}


def results(client, photo=PHOTO, **fields):
    return {
        one["species"]: one for one in identify(client, photo, **fields).raise_for_status().json()["results"]
    }


def records_at(client, position):
    return {name: one.get("location", {}).get("records") for name, one in results(client, **position).items()}


def test_a_running_server_takes_in_records_and_shows_their_effect_apart(store, client):
    look_alikes(client)
    before = results(client)
    assert results(client, **BOSTON) == before

    assert load(store, RECORDS).without_records == [UNRECORDED]
    eventually(lambda: client.get("/species").json()["uses_location"])

    assert results(client) == before
    located = results(client, **BOSTON)
    assert {name: one["visual_score"] for name, one in located.items()} == {
        name: one["score"] for name, one in before.items()
    }
    assert located[WEST]["location"] == {"records": "nearby", "weight": 10}
    assert located[EAST]["location"] == {"records": "elsewhere", "weight": 1}
    assert located[UNRECORDED]["location"] == {"records": "none", "weight": None}
    assert located[WEST]["score"] > before[WEST]["score"]
    assert located[UNRECORDED]["score"] == before[UNRECORDED]["score"]
    assert list(results(client, k=1, **BOSTON).values()) == list(located.values())[:1]


def test_the_request_wins_over_the_photo_and_no_coordinate_is_answered(sqlite_store, pool):
    load(sqlite_store, RECORDS)
    client = sqlite_store.client(pool)
    look_alikes(client)
    photo = taken_at(PHOTO, **BOSTON)
    for fields, source, near in (({}, "photo", WEST), (LISBON, "request", EAST)):
        response = identify(client, photo, **fields)
        assert response.json()["location"]["source"] == source
        assert results(client, photo, **fields)[near]["location"]["records"] == "nearby"
        assert "latitude" not in response.text


def test_records_add_up_follow_a_renaming_and_can_be_replaced(store, client):
    references = look_alikes(client)
    load(store, RECORDS)
    load(store, f"species,lat,lon\n{WEST},38.7,-9.1\n")
    path = f"/admin/species/{references[WEST]['species_id']}"
    client.patch(path, json={"name": "Ovalis nova"}, headers=ADMIN).raise_for_status()
    assert records_at(client, BOSTON)["Ovalis nova"] == records_at(client, LISBON)["Ovalis nova"] == "nearby"

    load(store, f"species,lat,lon\n{UNRECORDED},38.7,-9.1\n", replace=True)
    eventually(
        lambda: records_at(client, LISBON) == {"Ovalis nova": "none", EAST: "none", UNRECORDED: "nearby"}
    )


def test_the_commands(sqlite_store, pool, tmp_path):
    look_alikes(sqlite_store.client(pool))
    (tmp_path / "records.csv").write_text(RECORDS + f"{WEST},north,west\n")
    (tmp_path / "swapped.csv").write_text(f"species,lat,lon\n{WEST},151.2,-33.9\n")
    (tmp_path / "leaf.jpg").write_bytes(taken_at(PHOTO, **LISBON))

    done = sqlite_store.run("import-occurrences", tmp_path / "records.csv")
    assert done.returncode == 0
    assert "with records: 2 of 3" in done.stdout
    assert "line 4" in done.stderr
    refused = sqlite_store.run("import-occurrences", "--replace", tmp_path / "swapped.csv")
    assert refused.returncode == 1
    assert "swapped" in refused.stderr

    answer = json.loads(sqlite_store.run("identify", "--json", tmp_path / "leaf.jpg").stdout)
    weights = {one["species"]: one["location"]["weight"] for one in answer["results"]}
    assert weights == {WEST: 1, EAST: pytest.approx(10), UNRECORDED: None}
