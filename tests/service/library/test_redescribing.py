import logging

from sqlalchemy import URL, update

from leafid.core.descriptors import VERSIONS
from leafid.core.types import Method
from leafid.service.library import backups
from leafid.store import descriptors, tables
from leafid.store.database import Database
from tests.faults.checks import count
from tests.harness import ADMIN, ADMIN_TOKEN, add, contribute, copy_of, eventually, fill, identify, leaf

OVAL, HEART = "Drawn oval", "Drawn heart"


def upgrade(client, database):
    """Stop the server, and leave the store as an older pipeline would have."""
    client.app.state.service.stop()
    with database.write() as connection:
        for table in (tables.descriptors, tables.contribution_pictures):
            connection.execute(update(table).values(version="an older one"))


def ready(client):
    return client.get("/readyz").status_code == 200


def test_a_reference_that_cannot_be_described_is_kept_and_holds_nothing_up(store, pool, client):
    database = store.open()
    broken, sound = fill(client, [OVAL, HEART], each=1)
    contribute(client, ADMIN_TOKEN, HEART, leaf(HEART, 3))
    upgrade(client, database)
    with database.write() as connection:
        connection.execute(
            update(tables.originals).where(tables.originals.c.sha256 == broken["sha256"]).values(data=b"?")
        )

    upgraded = store.client(pool)
    eventually(lambda: ready(upgraded))
    assert [one["reference"]["id"] for one in identify(upgraded, leaf(OVAL, 1)).json()["results"]] == [
        sound["id"]
    ]
    listed = upgraded.get("/admin/references", headers=ADMIN).json()["references"]
    assert "not a picture" in listed[0]["problem"] and listed[1]["problem"] is None
    assert count(database, tables.descriptors, tables.descriptors.c.version == "an older one") == 2
    (waiting,) = upgraded.get("/admin/contributions", headers=ADMIN).json()["contributions"]
    assert waiting["opinion"]["results"][0]["species"] == HEART
    assert ready(store.client(pool))  # at once: it is not tried again


def test_a_restored_library_is_not_served_until_it_is_described(sqlite_store, pool, tmp_path):
    first, database = sqlite_store.client(pool), sqlite_store.open()
    _, heart = fill(first, [OVAL, HEART], each=1)
    upgrade(first, database)
    backups.back_up(sqlite_store.settings(), backup := tmp_path / "older.sqlite3")
    server = sqlite_store.client(pool)
    eventually(lambda: ready(server))

    with Database(URL.create("sqlite", database=str(backup))) as older:  # as a slow second server would
        descriptors.lease(older, [heart["id"]], VERSIONS[Method.HISTOGRAMS], most=1, seconds=600)
    backups.restore(sqlite_store.settings(), backup)
    eventually(lambda: not ready(server), seconds=10)
    assert identify(server, leaf(HEART, 1)).json()["code"] == "not_ready"

    with database.write() as connection:
        held = tables.descriptors.c.leased_until.is_not(None)
        connection.execute(update(tables.descriptors).where(held).values(leased_until=0))
    eventually(lambda: ready(server))
    assert identify(server, leaf(HEART, 1)).json()["results"][0]["species"] == HEART


def test_servers_share_the_work(store, pool, client, caplog):
    caplog.set_level(logging.INFO, "leafid")
    for number in range(32):
        add(client, OVAL, copy_of(leaf(OVAL, 0), number))
    upgrade(client, store.open())
    servers = [store.client(pool) for _ in range(2)]
    eventually(lambda: all(map(ready, servers)))
    eventually(
        lambda: sum(line.args[0] for line in caplog.records if line.msg.startswith("Described")) == 32, 2
    )


def test_a_lease_is_exclusive_until_it_runs_out(store, client):
    ids, database = [record["id"] for record in fill(client, [OVAL], each=3)], store.open()
    assert descriptors.lease(database, ids, "next", most=1, seconds=-1) == ids[:1]
    assert descriptors.lease(database, ids, "next", most=2, seconds=60) == ids[:2]
    assert descriptors.lease(database, ids, "next", most=2, seconds=60) == ids[2:]
    assert descriptors.lease(database, ids, "next", most=2, seconds=60) == []


def test_a_histograms_library_gains_the_default_method_without_being_asked(sqlite_store, pool):
    plain = sqlite_store.client(pool)
    fill(plain, each=2)
    combined = sqlite_store.serve(method="combined").client
    for method in ("", "combined", "histograms"):
        answer = identify(combined, leaf(HEART, 7), method=method).json()
        assert (answer["method"], answer["results"][0]["species"]) == (method or "combined", HEART)

    add(plain, "Drawn star", leaf("Drawn star", 0))  # by a server without the model
    eventually(
        lambda: identify(combined, leaf("Drawn star", 1)).json()["results"][0]["species"] == "Drawn star"
    )
