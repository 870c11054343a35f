import resource
import subprocess

import pytest
from sqlalchemy import text

from leafid.core.roles import Role
from leafid.service.access import create_key
from leafid.store import tables
from leafid.store.database import connect
from tests import postgres
from tests.faults.checks import whole_references
from tests.harness import ADMIN, add, bearer, eventually, fill, identify, leaf, temporary_store

OVAL, HEART, STAR = "Drawn oval", "Drawn heart", "Drawn star"
needs_binaries = pytest.mark.skipif(not postgres.binaries(), reason="Postgres' programs are not installed")


def species(client):
    return [one["name"] for one in client.get("/species", headers=ADMIN).json()["species"]]


def dump(store):
    with connect(store.settings()) as database:
        if database.file:
            return database.file.read_bytes()
        with database.read() as connection:
            return [connection.execute(table.select()).all() for table in tables.metadata.sorted_tables]


@needs_binaries
def test_identification_outlives_postgres_and_the_server_catches_up(tmp_path, pool):
    with postgres.Cluster() as cluster, temporary_store(tmp_path, cluster.url) as store:
        server = store.serve(require_key=True)
        client, key = server.client, bearer(create_key(store.open(), "app", Role.IDENTIFY))
        fill(client, [OVAL, HEART], each=1)
        cluster.stop()

        answer = client.post("/identify", content=leaf(HEART, 1), headers=key)
        assert answer.json()["results"][0]["species"] == HEART
        assert client.post("/identify", content=leaf(HEART, 1), headers=bearer("wrong")).status_code == 401
        refused = add(client, STAR, leaf(STAR, 0))
        assert (refused.status_code, refused.json()["code"]) == (503, "store_unavailable")
        assert "127.0.0.1" not in refused.text and "Retry-After" in refused.headers
        assert client.get("/readyz").status_code == 200
        eventually(lambda: server.metric("leafid_index_lag_seconds") > 0.5)

        cluster.start()
        add(store.client(pool), STAR, leaf(STAR, 0)).raise_for_status()
        eventually(lambda: STAR in species(client), seconds=2)
        assert add(client, STAR, leaf(STAR, 1)).status_code == 201


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_full_disk_under_sqlite_is_a_clear_error(sqlite_store):
    """The limit on a file's size stands in for the disk's."""
    server, limit = sqlite_store.serve(), resource.RLIMIT_FSIZE
    fill(server.client, [OVAL], each=1)
    resource.prlimit(server.process.pid, limit, (10**6, resource.RLIM_INFINITY))
    refused = add(server.client, HEART, leaf(HEART, 0) + bytes(5 * 10**6))
    assert (refused.status_code, refused.json()["code"]) == (507, "storage_full")
    assert identify(server.client, leaf(OVAL, 1)).status_code == 200
    assert len(whole_references(sqlite_store.open())) == 1
    resource.prlimit(server.process.pid, limit, (resource.RLIM_INFINITY,) * 2)
    assert add(server.client, HEART, leaf(HEART, 0)).status_code == 201


def test_a_full_disk_under_postgres_is_a_clear_error(postgres_store, pool):
    """A trigger raises what Postgres raises then, at the last step of the write."""
    client, database = postgres_store.client(pool), postgres_store.open()
    fill(client, [OVAL], each=1)
    with database.write() as connection:
        connection.exec_driver_sql(
            "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';"
            "CREATE TRIGGER no_room BEFORE INSERT ON descriptors EXECUTE FUNCTION no_room()"
        )
    assert add(client, HEART, leaf(HEART, 0)).json()["code"] == "storage_full"
    assert len(whole_references(database)) == 1


def test_two_servers_can_start_on_an_empty_database_at_once(store):
    servers = [store.serve(wait=False, admin_token=None) for _ in range(2)]
    for server in servers:
        server.wait_until_ready()
    token = (store.folder / "data" / "admin-token").read_text().strip()
    for server in servers:
        assert server.client.get("/admin/species", headers=bearer(token)).status_code == 200


def test_a_database_from_a_newer_release_is_refused_untouched(store, pool):
    fill(store.client(pool), [OVAL], each=1)
    with store.open().write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    store.stack.close()
    before = dump(store)
    result = store.run("serve", "--port", "0")
    assert result.returncode == 1 and "newer release" in result.stderr and "Traceback" not in result.stderr
    assert dump(store) == before


def test_a_running_server_follows_a_restored_backup(store, pool, client, tmp_path):
    backup = tmp_path / "backup"
    fill(client, [OVAL, HEART], each=1)
    answer = identify(client, leaf(HEART, 1)).json()["results"]
    if store.database_url:
        tools = postgres.binaries() or pytest.skip("pg_dump is not installed")
        subprocess.run(
            [tools / "pg_dump", "--format=custom", "--file", backup, store.database_url], check=True
        )
    else:
        assert store.run("backup", backup).returncode == 0
    fill(client, [STAR], each=1)

    if store.database_url:
        options = ["--clean", "--if-exists", "--single-transaction", "--no-owner"]
        subprocess.run([tools / "pg_restore", *options, "--dbname", store.database_url, backup], check=True)
    else:
        assert store.run("restore", backup).returncode == 0
    eventually(lambda: species(client) == [HEART, OVAL], seconds=2)
    assert identify(client, leaf(HEART, 1)).json()["results"] == answer
    assert add(client, STAR, leaf(STAR, 0)).status_code == 201
    assert len(whole_references(store.open())) == 3
