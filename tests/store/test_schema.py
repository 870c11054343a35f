import hashlib
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import text

from leafid.core.errors import InputError, SchemaError
from leafid.core.records import Taxon
from leafid.core.types import Method
from leafid.names.scientific import parse_name
from leafid.service.library import backups
from leafid.service.library.mirror import Mirror
from leafid.store import species, tables
from leafid.store.database import connect
from leafid.store.schema import migrations_folder, open_database
from tests.harness import ADMIN, bearer, eventually, identify, leaf

# What the first release wrote. Never change these to suit a later schema.
FIRST_SCHEMA_ROWS = (
    "UPDATE store_state SET revision = 1",
    "INSERT INTO revisions VALUES (1, 'a1')",
    "INSERT INTO species (name, key, authorship, family, common_names, gbif_key, revision)"
    " VALUES ('Acer rubrum', 'acer rubrum', 'L.', 'Sapindaceae', '[\"red maple\"]', 3189883, 1)",
    "INSERT INTO species_names VALUES ('acer rubrum', 'Acer rubrum', 1)",
    "INSERT INTO species_names VALUES ('rufacer rubrum', 'Rufacer rubrum', 1)",
    "INSERT INTO originals VALUES (:sha256, :picture)",
    "INSERT INTO thumbnails VALUES (:sha256, :picture, :picture)",
    "INSERT INTO leaf_references (sha256, species_id, added_as, state, specimen_id, side,"
    " latitude, longitude, width, height, created_at, revision)"
    " VALUES (:sha256, 1, 'acer rubrum', 'active', 'K-1', 'upper', 1.5, 2.5, 640, 480, 1e9, 1)",
    "INSERT INTO descriptors (reference_id, version, data) VALUES (1, 'histograms-0', :picture)",
    "INSERT INTO api_keys (name, role, sha256, created_at) VALUES ('curator', 'admin', :key, 1e9)",
    "INSERT INTO api_keys (name, role, sha256, created_at, revoked_at)"
    " VALUES ('former', 'admin', :revoked_key, 1e9, 1e9)",
)
SECOND_SCHEMA_ROWS = (
    "INSERT INTO species (name, key, common_names, merged_into, moved, revision)"
    " VALUES ('Acer barbatum', 'acer barbatum', '[]', 1, :moved, 1)",
    "INSERT INTO species_names VALUES ('acer barbatum', 'Acer barbatum', 1)",
    "INSERT INTO contributions (contributor, sha256, species, state, details, created_at)"
    " VALUES ('curator', 'abc', 'Salix alba', 'pending', :details, 1e9)",
)
MOVED = {
    "names": ["acer barbatum"],
    "references": [],
    "last_reference": 1,
    "family": None,
    "common_names": [],
}
DETAILS = {
    **dict.fromkeys(("filename", "specimen_id", "side", "capture", "licence", "latitude", "longitude")),
    "author": "Collector 1",
    "visibility": "auto",
}
WAYS = pytest.mark.parametrize("way", ["in place", "restored over a later one"])


def write_old_store(store, rows_by_schema, way, tmp_path):
    picture = leaf("Drawn star", 0)
    values = {
        "picture": picture,
        "sha256": hashlib.sha256(picture).hexdigest(),
        "key": hashlib.sha256(b"old").hexdigest(),
        "revoked_key": hashlib.sha256(b"revoked").hexdigest(),
        "moved": json.dumps(MOVED),
        "details": json.dumps(DETAILS),
    }
    store.settings().data_dir.mkdir()
    with connect(store.settings()) as database, database.write() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(migrations_folder()))
        for schema, rows in rows_by_schema.items():
            command.upgrade(config, schema)
            for statement in rows:
                connection.execute(text(statement), values)
    if way != "in place":
        backups.back_up(store.settings(), tmp_path / "backup")
        species.add_taxa(store.open(), [Taxon(parse_name("Salix alba"))])
        backups.restore(store.settings(), tmp_path / "backup")


@WAYS
def test_a_store_of_the_first_schema_opens(store, pool, way, tmp_path):
    write_old_store(store, {"0001": FIRST_SCHEMA_ROWS}, way, tmp_path)
    client, picture = store.client(pool), leaf("Drawn star", 0)
    eventually(lambda: client.get("/readyz").status_code == 200)
    assert identify(client, leaf("Drawn star", 1)).json()["results"][0]["common_names"] == ["red maple"]
    assert client.get("/species/1").json()["synonyms"] == ["Rufacer rubrum"]
    record = client.get("/admin/references/1", headers=bearer("old")).json()
    assert (record["specimen_id"], record["side"], record["latitude"]) == ("K-1", "upper", 1.5)
    assert client.get("/admin/references/1", headers=bearer("revoked")).status_code == 401
    assert client.get(record["original_url"], headers=ADMIN).content == picture
    assert client.get(record["url"]).content != picture
    assert client.get("/admin/species", headers=ADMIN).json()["species"][-1]["name"] == "Acer rubrum"


@WAYS
def test_a_store_of_the_second_schema_opens(store, pool, way, tmp_path):
    write_old_store(store, {"0001": FIRST_SCHEMA_ROWS, "0002": SECOND_SCHEMA_ROWS}, way, tmp_path)
    client = store.client(pool)
    (waiting,) = client.get("/contributions", headers=bearer("old")).json()["contributions"]
    assert (waiting["species"], waiting["author"], waiting["note"]) == ("Salix alba", "Collector 1", None)
    assert client.post("/admin/species/2/unmerge", headers=ADMIN).json()["name"] == "Acer barbatum"
    assert client.get("/admin/usage", headers=ADMIN).json()["days"] == []
    assert client.get("/garden").json() == {"name": None, "tagline": None}


def test_the_migrations_make_the_tables_that_the_queries_expect(store):
    with store.open().read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def later_migrations(folder, body):
    shutil.copytree(migrations_folder(), folder)
    head = max(folder.glob("versions/*.py")).name[:4]
    script = (
        f"from alembic import op\nrevision, down_revision = '9000', '{head}'\ndef upgrade():\n    {body}\n"
    )
    (folder / "versions" / "9000_later.py").write_text(script)
    return folder


def test_only_a_writing_command_migrates_and_it_keeps_a_snapshot(sqlite_store, tmp_path):
    species.add_taxa(sqlite_store.open(), [Taxon(parse_name("Acer rubrum"))])
    settings = sqlite_store.settings()
    later = later_migrations(tmp_path / "migrations", "op.execute(\"UPDATE species SET family = 'New'\")")
    with pytest.raises(SchemaError, match="older release"):
        open_database(settings, write=False, migrations=later)
    with open_database(settings, write=True, migrations=later) as database, database.read() as connection:
        assert species.get(connection, 1).family == "New"
    (snapshot,) = settings.data_dir.glob("library-schema-*")
    with closing(sqlite3.connect(snapshot)) as connection:
        assert connection.execute("SELECT name, family FROM species").fetchall() == [("Acer rubrum", None)]


def test_a_failed_migration_changes_nothing(store, tmp_path):
    database = store.open()
    later = later_migrations(tmp_path / "migrations", "op.drop_table('occurrences'); 1 / 0")
    with pytest.raises(ZeroDivisionError):
        open_database(store.settings(), write=True, migrations=later)
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_processes_can_create_the_schema_at_the_same_instant(store):
    script = (
        "import alembic.command, leafid.store.schema as s, leafid.core.settings as c;"
        "print(flush=True); input(); s.open_database(c.load_settings(), write=True)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    racers = [
        subprocess.Popen([sys.executable, "-c", script], env=store.environment(), **pipes) for _ in range(3)
    ]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        racer.stdin.write(b"\n")
    for racer in racers:
        racer.communicate()
    assert [racer.returncode for racer in racers] == [0, 0, 0]


def test_a_restore_is_noticed_even_after_the_counter_has_caught_up(sqlite_store, tmp_path):
    database, settings = sqlite_store.open(), sqlite_store.settings()
    mirror = Mirror(database, [Method.HISTOGRAMS])
    backups.back_up(settings, tmp_path / "backup")
    species.add_taxa(database, [Taxon(parse_name("Acer rubrum"))])
    mirror.refresh()
    backups.restore(settings, tmp_path / "backup")
    for name in ("Salix alba", "Ulmus minor"):
        species.add_taxa(database, [Taxon(parse_name(name))])
    mirror.refresh()
    assert [one.name for one in mirror.contents.species.values()] == ["Salix alba", "Ulmus minor"]


def test_restoring_refuses_a_bad_backup_and_replaces_a_ruined_library(sqlite_store, tmp_path):
    settings = sqlite_store.settings()
    with open_database(settings, write=True) as database:
        species.add_taxa(database, [Taxon(parse_name("Acer rubrum"))])
    backups.back_up(settings, tmp_path / "good")
    for content in (b"", b"text", (tmp_path / "good").read_bytes()[:20000]):
        (tmp_path / "bad").write_bytes(content)
        with pytest.raises(InputError, match="Nothing was changed"):
            backups.restore(settings, tmp_path / "bad")

    database.file.write_bytes(b"ruined" * 1000)
    assert backups.restore(settings, tmp_path / "good").replaced.read_bytes() == b"ruined" * 1000
    with sqlite_store.open().read() as connection:
        assert species.get(connection, 1).name == "Acer rubrum"
