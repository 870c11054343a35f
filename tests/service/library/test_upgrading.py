"""A library of the first release gains the foliage view, and describing again loses nothing."""

import shutil
import time
from pathlib import Path

import pytest
from sqlalchemy import update

import leafid
from leafid.core.descriptors import VERSIONS
from leafid.core.errors import OutOfMemoryError
from leafid.core.types import Method
from leafid.service.library import redescribe
from leafid.service.library.mirror import Mirror
from leafid.service.workers.pool import Pool
from leafid.store import descriptors, references, tables
from tests.faults.checks import count
from tests.harness import add, eventually, fill, identify, leaf

RELEASED = Path(__file__).parents[2] / "store" / "released" / "backup-0001.sqlite3"
OVAL = "Drawn oval"


def forget(database, method):
    with database.write() as connection:
        own = tables.descriptors.c.version == VERSIONS[method]
        connection.execute(update(tables.descriptors).where(own).values(version="an older one"))


def test_picked_leaves_are_answered_while_foliage_waits(sqlite_store, test_data):
    (sqlite_store.folder / "data").mkdir()
    shutil.copy(RELEASED, sqlite_store.folder / "data" / "library.sqlite3")
    database, version = sqlite_store.open(), VERSIONS[Method.COMBINED]
    assert descriptors.lease(database, [1], version, most=1, seconds=600)  # as a slow second server would
    foliage = next((test_data / "data" / "trees-outdoors" / "Salix viminalis").iterdir()).read_bytes()

    server = sqlite_store.serve(method="combined")
    eventually(lambda: server.client.get("/readyz").json()["upgrading"] == 1)
    assert "Preparing 3 references" in server.log()
    assert identify(server.client, leaf("Drawn star", 7)).json()["results"][0]["species"] == "Acer rubrum"
    waiting = identify(server.client, foliage)
    assert (waiting.status_code, waiting.json()["code"]) == (503, "not_ready")

    with database.write() as connection:
        held = tables.descriptors.c.leased_until.is_not(None)
        connection.execute(update(tables.descriptors).where(held).values(leased_until=0))
    eventually(lambda: server.client.get("/readyz").json()["upgrading"] == 0)
    assert len(identify(server.client, foliage).json()["results"]) == 2


def test_python_prepares_the_library_once_foliage_is_asked_about(sqlite_store, test_data):
    (folder := sqlite_store.folder / "data").mkdir()
    shutil.copy(RELEASED, folder / "library.sqlite3")
    database, is_new = sqlite_store.open(), tables.descriptors.c.version == VERSIONS[Method.COMBINED]
    foliage = next((test_data / "data" / "trees-outdoors" / "Salix viminalis").iterdir())
    with leafid.Library(folder, method="combined") as library:
        assert library.identify(leaf("Drawn star", 7)).results[0].species == "Acer rubrum"
        assert count(database, tables.descriptors, is_new) == 0
        assert len(library.identify(foliage).results) == 2


@pytest.mark.parametrize("method", ["histograms", "combined"])
def test_describing_without_the_model_keeps_the_thumbnails(sqlite_store, test_data, method):
    server, database = sqlite_store.serve(method="combined"), sqlite_store.open()
    for path in sorted((test_data / "data" / "on-plant").glob("*/*"))[::50]:
        add(server.client, path.parent.name, path.read_bytes()).raise_for_status()
    server.kill()

    def cutouts():
        with database.read() as connection:
            return [references.picture(connection, one.id, "cutout") for one in references.stream(connection)]

    before = cutouts()
    forget(database, Method.HISTOGRAMS)
    server = sqlite_store.serve(method=method)
    assert cutouts() == before
    assert method == "histograms" or server.metric("leafid_failed_references") == 0


def test_a_passing_failure_is_tried_again(store, client, monkeypatch):
    fill(client, [OVAL], each=1)
    client.app.state.service.stop()
    forget(database := store.open(), Method.HISTOGRAMS)
    mirror = Mirror(database, [Method.HISTOGRAMS])
    mirror.refresh()

    def no_memory(*arguments, **options):
        raise OutOfMemoryError("There is not enough memory.")

    with Pool(0) as pool:
        with monkeypatch.context() as patch:
            patch.setattr(redescribe, "describe_reference", no_memory)
            redescribe.describe_all(mirror, pool)
        assert mirror.contents.failed[Method.HISTOGRAMS] == {1} and not redescribe.describe_batch(
            mirror, pool
        )
        later = time.time() + max(redescribe.RETRY_SECONDS)
        monkeypatch.setattr(time, "time", lambda: later)
        assert redescribe.describe_batch(mirror, pool) == 1
    assert (
        len(mirror.contents.indexes[Method.HISTOGRAMS]) == 1 and not mirror.contents.failed[Method.HISTOGRAMS]
    )
