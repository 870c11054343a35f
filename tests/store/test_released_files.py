"""`released/` holds the first release's backups on SQLite and Postgres, and its export, of drawn leaves."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.harness import ADMIN, eventually, identify, leaf

RELEASED = Path(__file__).parent / "released"
MAPLE = {
    "name": "Acer rubrum",
    "authorship": "L.",
    "common_names": ["red maple", "érable rouge"],
    "gbif_key": 3189883,
}
FIRST = {"specimen_id": "K-1", "side": "upper", "capture": "scan", "author": "Collector 1", "latitude": 51.5}


def check_library(client):
    eventually(lambda: client.get("/readyz").status_code == 200)
    species = {one["name"]: one for one in client.get("/admin/species", headers=ADMIN).json()["species"]}
    assert MAPLE.items() <= species["Acer rubrum"].items()
    assert species["Tilia cordata"]["synonyms"] == ["Tilia europaea"]
    assert {name: one["references"] for name, one in species.items()} == {
        "Acer rubrum": 2,
        "Tilia cordata": 1,
        "Salix alba": 0,
    }
    first = client.get("/admin/references/1", headers=ADMIN).json()
    assert FIRST.items() <= first.items()
    assert client.get(first["original_url"], headers=ADMIN).content.startswith(b"\xff\xd8")
    eventually(lambda: client.get(first["url"]).status_code == 200)
    assert identify(client, leaf("Drawn heart", 7)).json()["results"][0]["species"] == "Tilia cordata"


@pytest.mark.parametrize("way", ["in place", "restored"])
def test_a_released_store_opens_whole(sqlite_store, pool, tmp_path, way):
    copy = Path(shutil.copy(RELEASED / "backup-0001.sqlite3", tmp_path))
    if way == "restored":
        assert sqlite_store.run("restore", copy).returncode == 0
        client = sqlite_store.client(pool)
    else:
        (sqlite_store.folder / "data").mkdir()
        copy.rename(sqlite_store.folder / "data" / "library.sqlite3")
        client = sqlite_store.serve(method="combined").client
    check_store(sqlite_store, client)


@pytest.mark.parametrize("way", ["in place", "restored"])
def test_a_released_postgres_store_opens_whole(postgres_store, pool, way):
    dump, url = RELEASED / "backup-0001.dump", postgres_store.database_url
    if way == "restored":
        assert postgres_store.run("restore", dump).returncode == 0
    else:
        subprocess.run(["pg_restore", "--no-owner", "--dbname", url, dump], check=True)
    check_store(postgres_store, postgres_store.client(pool))


def check_store(store, client):
    """Also what an export leaves out."""
    check_library(client)
    assert client.get("/references/4/picture").status_code == 404
    assert client.get("/species").json()["uses_location"]
    assert client.post("/admin/references/4/restore", headers=ADMIN).json()["species"] == "Salix alba"
    (waiting,) = client.get("/admin/contributions", headers=ADMIN).json()["contributions"]
    assert (waiting["contributor"], waiting["opinion"]["results"][0]["species"]) == (
        "field-team",
        "Tilia cordata",
    )
    assert "field-team" in store.run("keys", "list").stdout


def test_a_released_export_imports_whole(store, pool):
    assert store.run("import", RELEASED / "export-0001.zip").returncode == 0
    check_library(store.client(pool))
