"""The cut-outs of an older release are withheld, and made again from the originals."""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from sqlalchemy import update

from leafid.core.errors import OutOfMemoryError
from leafid.core.types import Method
from leafid.service.library import redescribe
from leafid.service.library.describing import describe_reference
from leafid.service.library.mirror import Mirror
from leafid.service.workers.pool import Pool
from leafid.store import descriptors, tables
from tests.faults.checks import count
from tests.harness import ADMIN, eventually, fill, identify, leaf

RELEASED = Path(__file__).parents[2] / "store" / "released" / "backup-0001.sqlite3"
OVAL, OLD = "Drawn oval", b"a cut-out with its label"


def outdate(client, database):
    client.app.state.service.stop()
    with database.write() as connection:
        connection.execute(update(tables.thumbnails).values(cutout=OLD, sure=None))


def records(client):
    return client.get("/admin/references", headers=ADMIN).json()["references"]


def states(client):
    return [one["picture"] for one in records(client)]


def test_the_released_library_and_its_pending_contribution_get_new_pictures(sqlite_store, pool):
    (sqlite_store.folder / "data").mkdir()
    file = shutil.copy(RELEASED, sqlite_store.folder / "data" / "library.sqlite3")
    with closing(sqlite3.connect(file)) as connection, connection:
        for table in ("thumbnails", "contribution_pictures"):
            connection.execute(f"UPDATE {table} SET cutout = ?", [OLD])
    client = sqlite_store.client(pool)
    assert client.get("/references/1/picture").content != OLD
    client.post("/admin/references/4/restore", headers=ADMIN).raise_for_status()
    assert client.get("/references/4/picture").content != OLD
    client.post("/admin/contributions/1/accept", headers=ADMIN).raise_for_status()
    eventually(lambda: states(client) == ["public"] * 5)
    for one in records(client):
        original = client.get(one["original_url"], headers=ADMIN).content
        made = describe_reference(original, [Method.HISTOGRAMS], embedder=None).thumbnails
        assert client.get(one["url"]).content == made.cutout


def test_pictures_are_made_again_although_no_descriptor_is_missing(store, pool, client):
    database = store.open()
    plain, held, broken, published = fill(client, [OVAL], each=4)
    new = client.get(plain["url"]).content
    client.patch(f"/admin/references/{published['id']}", json={"visibility": "published"}, headers=ADMIN)
    outdate(client, database)
    descriptors.lease(database, [held["id"]], descriptors.PUBLIC_PICTURE, most=1, seconds=600)
    with database.write() as connection:
        ruined = update(tables.originals).where(tables.originals.c.sha256 == broken["sha256"])
        connection.execute(ruined.values(data=b"?"))

    upgraded = store.client(pool)
    assert upgraded.get("/readyz").status_code == 200
    eventually(lambda: states(upgraded) == ["public", "outdated", "doubtful", "public"])
    assert [upgraded.get(one["url"]).status_code for one in (held, broken)] == [404, 404]
    assert [upgraded.get(one["url"]).content for one in (plain, published)] == [new, OLD]
    assert records(upgraded)[2]["problem"] is None
    assert identify(upgraded, leaf(OVAL, 2)).json()["results"][0]["reference"]["id"] == broken["id"]

    with database.write() as connection:
        leased = tables.descriptors.c.leased_until.is_not(None)
        connection.execute(update(tables.descriptors).where(leased).values(leased_until=0))
    eventually(lambda: upgraded.get(held["url"]).status_code == 200)
    assert count(database, tables.descriptors) == 4


def test_one_pass_brings_descriptors_and_pictures_but_keeps_a_published_one(sqlite_store, pool):
    client, database = sqlite_store.client(pool), sqlite_store.open()
    plain, published = fill(client, [OVAL], each=2)
    new = client.get(plain["url"]).content
    client.patch(f"/admin/references/{published['id']}", json={"visibility": "published"}, headers=ADMIN)
    outdate(client, database)
    with database.write() as connection:
        connection.execute(update(tables.descriptors).values(version="an older one"))
    mirror = Mirror(database, [Method.HISTOGRAMS])
    mirror.refresh()
    assert [redescribe.describe_batch(mirror, pool) for _ in range(2)] == [2, 0]
    upgraded = sqlite_store.client(pool)
    assert [upgraded.get(one["url"]).content for one in (plain, published)] == [new, OLD]


def test_a_picture_is_tried_again_after_a_passing_failure(sqlite_store, pool, monkeypatch):
    client, database = sqlite_store.client(pool), sqlite_store.open()
    fill(client, [OVAL], each=1)
    outdate(client, database)
    mirror = Mirror(database, [Method.HISTOGRAMS])
    mirror.refresh()

    def no_memory(*arguments, **options):
        raise OutOfMemoryError("There is not enough memory.")

    with Pool(0) as in_process:
        with monkeypatch.context() as patch:
            patch.setattr(redescribe, "describe_reference", no_memory)
            assert [redescribe.describe_batch(mirror, in_process) for _ in range(2)] == [1, 0]
        assert mirror.contents.outdated_pictures == {1}
        later = time.time() + max(redescribe.RETRY_SECONDS)
        monkeypatch.setattr(time, "time", lambda: later)
        assert redescribe.describe_batch(mirror, in_process) == 1
    assert mirror.contents.pictured_reference(1) == 1
