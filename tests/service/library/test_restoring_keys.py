"""A restore takes the pictures back in time, and not the keys."""

import os
import subprocess

import pytest

from leafid.core.errors import EmptyLibraryError, InputError, SchemaError, StorageFullError
from leafid.core.roles import Role
from leafid.service.access import create_key, make_first_token, token_file
from leafid.service.library import backups
from leafid.store import backup, keys
from tests import postgres
from tests.harness import bearer, eventually, temporary_store


@pytest.fixture(autouse=True)
def postgres_programs(monkeypatch):
    monkeypatch.setenv("PATH", str(postgres.binaries()), prepend=os.pathsep)


def works(client, *secrets):
    return [client.get("/whoami", headers=bearer(secret)).status_code == 200 for secret in secrets]


def test_revoked_keys_stay_revoked_through_any_order_of_restores(store, pool, tmp_path):
    database, settings = store.open(), store.settings()
    early, kept = (create_key(database, name, Role.ADMIN) for name in ("early", "kept"))
    backups.back_up(settings, tmp_path / "first")
    late = create_key(database, "late", Role.ADMIN)
    backups.back_up(settings, tmp_path / "second")
    newest = create_key(database, "newest", Role.IDENTIFY)
    for name in ("early", "late"):
        keys.revoke(database, name)
    for name in ("first", "second"):
        restored = backups.restore(settings, tmp_path / name)
        assert restored.unchecked_keys == [] and restored.replaced.is_file()
    assert works(store.client(pool), early, late, kept, newest) == [False, False, True, True]


def test_on_a_new_machine_the_token_file_and_the_old_token_both_work(sqlite_store, pool, tmp_path):
    old_token = make_first_token(sqlite_store.open(), sqlite_store.settings(admin_token=None))
    create_key(sqlite_store.open(), "phone-app", Role.IDENTIFY)
    backups.back_up(sqlite_store.settings(), tmp_path / "backup")
    with temporary_store(tmp_path) as new:
        settings = new.settings(admin_token=None)
        make_first_token(new.open(), settings)
        printed = new.run("restore", tmp_path / "backup", admin_token=None).stdout
        assert "admin-token, phone-app" in printed and "leafid keys revoke" in printed
        assert make_first_token(new.open(), settings) is None

        client, tokens = (
            new.client(pool, admin_token=None),
            (old_token, token_file(settings).read_text().strip()),
        )
        assert works(client, *tokens) == [True, True]
        assert works(new.client(pool), *tokens) == [False, False]
        keys.revoke(new.open(), "admin-token")
        assert works(client, *tokens) == [False, False]
        make_first_token(new.open(), settings)
        assert not token_file(settings).exists()


@pytest.mark.parametrize("own_token", [True, False])
def test_after_a_ruin_the_token_file_stays_only_if_it_works(sqlite_store, tmp_path, own_token):
    settings = sqlite_store.settings(admin_token=None)
    make_first_token(database := sqlite_store.open(), settings)
    backups.back_up(settings, tmp_path / "backup")
    database.close()
    database.file.write_bytes(b"ruined" * 1000)
    if not own_token:
        token_file(settings).write_text("leafid_of_another_library\n")
    restored = backups.restore(settings, tmp_path / "backup")
    assert token_file(settings).exists() == own_token == (restored.removed_token is None)
    assert restored.unchecked_keys == ["admin-token"]


def test_a_running_server_revokes_again_after_a_plain_pg_restore(postgres_store, pool, tmp_path):
    client, database = postgres_store.client(pool), postgres_store.open()
    secret = create_key(database, "leaked", Role.ADMIN)
    backups.back_up(postgres_store.settings(), tmp_path / "dump")
    keys.revoke(database, "leaked")
    client.app.state.service.mirror.refresh()
    options = ["--clean", "--single-transaction", "--dbname", postgres_store.database_url]
    subprocess.run(["pg_restore", *options, tmp_path / "dump"], check=True)
    assert works(client, secret) == [False]
    later_server = postgres_store.client(pool)
    eventually(lambda: works(later_server, secret) == [False])


def test_postgres_takes_only_a_dump_that_this_release_can_open(postgres_store, tmp_path):
    settings = postgres_store.settings()
    with pytest.raises(EmptyLibraryError):
        backups.back_up(settings, tmp_path / "none")
    database = postgres_store.open()
    (tmp_path / "text").write_text("no dump")
    backup.dump(database.engine.url, tmp_path / "good")
    for name, change in (
        ("newer", "UPDATE alembic_version SET version_num = '9999'"),
        ("foreign", "DROP TABLE store_state"),
    ):
        with database.write() as connection:
            connection.exec_driver_sql(change)
        backup.dump(database.engine.url, tmp_path / name)
    for name, error, cause in (
        ("text", InputError, "no backup of a library on Postgres"),
        ("newer", SchemaError, "newer release"),
        ("foreign", InputError, "another program's database"),
        ("good", SchemaError, "used by another program"),
    ):
        with pytest.raises(error, match=cause):
            backups.restore(settings, tmp_path / name)


@pytest.mark.parametrize("failure", [KeyboardInterrupt, StorageFullError])
def test_a_backup_that_is_cut_short_leaves_no_file(sqlite_store, tmp_path, monkeypatch, failure):
    def half(source, target):
        target.write_bytes(source.read_bytes()[:1000])
        raise failure

    sqlite_store.open()
    monkeypatch.setattr(backup, "overwrite", half)
    with pytest.raises(failure):
        backups.back_up(sqlite_store.settings(), tmp_path / "backup")
    assert list(tmp_path.iterdir()) == []
