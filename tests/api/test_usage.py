"""Counts of identifications."""

from collections import Counter
from datetime import date, timedelta

from fastapi.testclient import TestClient
from sqlalchemy import select

from leafid.api.factory import create_app
from leafid.store import tables, usage
from tests.harness import ADMIN, fill, identify, leaf

OVAL, HEART = "Drawn oval", "Drawn heart"


def counted(client, **query):
    return client.get("/admin/usage", params=query, headers=ADMIN).json()


def test_verdicts_and_refusals_are_counted_once_by_every_server_and_outlast_it(store, pool):
    client = store.client(pool)
    assert identify(client, leaf(OVAL, 0)).status_code == 409
    fill(client, [OVAL, HEART])
    verdicts = Counter(identify(client, leaf(OVAL, seed)).json()["verdict"] for seed in (0, 0, 1))
    with TestClient(create_app(store.settings(), pool=pool)) as other:
        other.post("/v2/identify/all", files={"images": leaf(OVAL, 0)})
        verdicts[identify(other, leaf(OVAL, 0), latitude=47.1, longitude=11.9).json()["verdict"]] += 2
        assert identify(other, b"no picture").status_code == 422
        assert identify(other, leaf(OVAL, 0), k=0).status_code == 422

    found = counted(client)
    (today,) = found["days"]
    assert today == found["total"] | {"day": date.today().isoformat()}
    assert +Counter(today["verdicts"]) == verdicts
    assert today["refusals"] == {"empty_library": 1, "unreadable_image": 1, "invalid_input": 1}
    assert {one["species"] for one in today["named"] + today["unsure"]} == {OVAL}
    with store.open().read() as connection:
        assert list(connection.execute(select(tables.usage_counts)).keys()) == [
            *usage.Ending._fields,
            "requests",
        ]


def test_days_are_apart_and_species_follow_a_merge_and_its_undoing(store, client):
    fill(client, [OVAL, HEART], each=1)
    days = [date.today() - timedelta(back) for back in (1, 2, 40)]
    endings = [(days[0], "match", 1), (days[1], "match", 2), (days[1], "uncertain", 1), (days[2], "match", 1)]
    usage.add(store.open(), Counter({usage.Ending(*one): 2 + at for at, one in enumerate(endings)}))

    def named(**query):
        return [(one["species"], one["requests"]) for one in counted(client, **query)["total"]["named"]]

    assert [day["verdicts"]["uncertain"] for day in counted(client)["days"]] == [0, 4]
    assert named() == [(HEART, 3), (OVAL, 2)]
    assert named(days=60) == [(OVAL, 7), (HEART, 3)]
    client.post("/admin/species/1/merge", json={"into": 2}, headers=ADMIN)
    assert named() == [(HEART, 5)]
    client.post("/admin/species/1/unmerge", headers=ADMIN)
    assert named() == [(HEART, 3), (OVAL, 2)]
