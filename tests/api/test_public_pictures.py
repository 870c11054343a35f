"""The public sees a cut-out only if it is beyond doubt, or a curator has published it."""

import itertools
import re

from sqlalchemy import update

from leafid.store import revisions, tables
from tests.harness import ADMIN, ADMIN_TOKEN, add, contribute, fill, identify, leaf

OVAL, HEART = "Drawn oval", "Drawn heart"


def set_sure(database, record, sure):
    with database.write() as connection:
        for table, values in (
            (tables.references, {"revision": revisions.bump(connection)}),
            (tables.thumbnails, {"sure": sure}),
        ):
            connection.execute(update(table).where(table.c.sha256 == record["sha256"]).values(values))


def choose(client, record, visibility):
    return client.patch(f"/admin/references/{record['id']}", json={"visibility": visibility}, headers=ADMIN)


def linked(client, species_id):
    """The references whose pictures some public answer links to."""
    answers = [
        client.get("/species"),
        client.get(f"/species/{species_id}"),
        client.get(f"/species/{species_id}/references"),
        identify(client, leaf(OVAL, 0)),
        client.post(
            "/v2/identify/all?include-related-images=true&no-reject=true", files={"images": leaf(OVAL, 0)}
        ),
    ]
    text = "".join(answer.raise_for_status().text for answer in answers)
    return set(map(int, re.findall(r"/references/(\d+)/picture", text)))


def test_the_curators_choice_wins_and_otherwise_doubt_withholds(store, client):
    database, (record,) = store.open(), fill(client, [OVAL], each=1)
    assert (record["visibility"], record["picture"]) == ("auto", "public")
    for sure, visibility in itertools.product((False, True), ("auto", "published", "hidden")):
        set_sure(database, record, sure)
        state = {"auto": "public" if sure else "doubtful", "published": "public", "hidden": "hidden"}[
            visibility
        ]
        assert choose(client, record, visibility).json()["picture"] == state
        assert client.get(record["url"]).status_code == (200 if state == "public" else 404)
        assert linked(client, record["species_id"]) == ({record["id"]} if state == "public" else set())
        assert client.get(record["cutout_url"], headers=ADMIN).status_code == 200
        for asked in ("public", "doubtful", "hidden"):
            listed = client.get("/admin/references", params={"picture": asked}, headers=ADMIN).json()
            assert listed["total"] == len(listed["references"]) == (asked == state)
    assert [choose(client, record, bad).status_code for bad in (None, "public")] == [422, 422]


def test_another_leaf_stands_in_for_a_hidden_one_on_every_server(store, pool, client):
    other = store.client(pool)
    nearest, second = (
        add(client, OVAL, leaf(OVAL, seed), author=f"Author {seed}").json() for seed in range(2)
    )
    choose(client, nearest, "hidden")
    assert other.get(nearest["url"]).status_code == 404
    other.app.state.service.mirror.refresh()
    assert linked(other, nearest["species_id"]) == {second["id"]}
    shown = identify(other, leaf(OVAL, 0)).json()["results"][0]["reference"]
    assert shown == {"id": nearest["id"], "url": second["url"], "credit": "Author 1"}

    client.patch(f"/admin/references/{second['id']}", json={"species": HEART}, headers=ADMIN)
    results = {one["species"]: one["reference"] for one in identify(client, leaf(OVAL, 0)).json()["results"]}
    assert results[OVAL] == {"id": nearest["id"], "url": None, "credit": None}
    assert results[HEART]["url"] == second["url"]
    species = client.get(f"/species/{nearest['species_id']}").json()
    assert (species["references"], species["picture"]) == (1, None)


def test_only_a_curator_undoes_hiding(sqlite_store, pool):
    client = sqlite_store.client(pool)
    (record,) = fill(client, [OVAL], each=1)
    path = f"/admin/references/{record['id']}"
    choose(client, record, "hidden")
    assert client.patch(path, json={"author": "B"}, headers=ADMIN).json()["picture"] == "hidden"
    client.delete(path, headers=ADMIN)
    assert add(client, OVAL, leaf(OVAL, 0)).json()["picture"] == "hidden"
    client.delete(path, headers=ADMIN)
    contribute(client, ADMIN_TOKEN, OVAL, leaf(OVAL, 0), visibility="published").raise_for_status()
    client.post("/admin/contributions/1/accept", headers=ADMIN).raise_for_status()
    assert client.get(record["url"]).status_code == 404
