"""Databases as people really have them."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import inspect, select

from leafid.core.errors import SchemaError, SetupError
from leafid.store import public_pictures
from leafid.store.database import connect
from leafid.store.schema import open_database
from tests import postgres
from tests.harness import ADMIN, add, fill, identify, leaf, temporary_store

OVAL, HEART = "Drawn oval", "Drawn heart"


@pytest.mark.skipif(not postgres.PGBOUNCER, reason="PgBouncer is not installed")
def test_every_request_is_answered_behind_pgbouncer(postgres_store, pool, tmp_path):
    with (
        postgres.behind_pgbouncer(postgres_store.database_url) as url,
        temporary_store(tmp_path, url) as store,
    ):
        client = store.client(pool)
        fill(client, [OVAL, HEART], each=1)

        def ask(number):
            changed = client.patch("/admin/references/1", json={"author": str(number)}, headers=ADMIN)
            listed = client.get("/admin/references?q=oval", headers=ADMIN)
            return changed.status_code, listed.status_code, client.get("/references/2/picture").status_code

        with ThreadPoolExecutor(6) as threads:
            assert set(threads.map(ask, range(40))) == {(200, 200, 200)}
        assert identify(store.client(pool), leaf(HEART, 1)).json()["results"][0]["species"] == HEART


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_cannot_hold_every_name_is_refused(postgres_server, tmp_path, encoding):
    options = f"ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0"
    with postgres.new_database(postgres_server, options) as url, temporary_store(tmp_path, url) as store:
        for write in (True, False):
            with pytest.raises(SetupError, match=f"encoding {encoding}.*createdb --encoding=UTF8"):
                open_database(store.settings(), write=write)


def test_the_clients_own_encoding_does_not_matter(postgres_store, pool, monkeypatch):
    monkeypatch.setenv("PGCLIENTENCODING", "SQL_ASCII")
    assert add(postgres_store.client(pool), OVAL, leaf(OVAL, 0), author="牧野").json()["author"] == "牧野"


@pytest.mark.parametrize("versions", [["ae1027a6acf"], ["0001"], ["9999"], [], ["a1", "b2"]], ids=str)
def test_another_programs_database_is_named_as_that_and_left_alone(store, versions):
    store.settings().data_dir.mkdir()
    with connect(store.settings()) as database:
        with database.write() as connection:
            connection.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL)")
            for version in versions:
                connection.exec_driver_sql(f"INSERT INTO alembic_version VALUES ('{version}')")
        for write in (True, False):
            with pytest.raises(SchemaError, match="another program"):
                open_database(store.settings(), write=write)
        with database.read() as connection:
            assert inspect(connection).get_table_names() == ["alembic_version"]


def test_sqlite_asks_macos_for_a_real_flush(sqlite_store):
    with sqlite_store.open().read() as connection:
        assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1


def test_sqlite_knows_which_pictures_are_public_without_reading_them(sqlite_store):
    database = sqlite_store.open()
    query = select(public_pictures.STATE).compile(database.engine)
    with database.read() as connection:
        parameters = tuple(query.params[name] for name in query.positiontup)
        plan = connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {query}", parameters).all()
    assert any("thumbnails USING COVERING INDEX" in step.detail for step in plan)
