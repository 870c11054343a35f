"""What is purged or rejected is in none of SQLite's files, while the server still runs."""

import random

from leafid.store import database as database_module
from leafid.store import revisions
from tests.harness import ADMIN, ADMIN_TOKEN, add, contribute, eventually, leaf

OVAL = "Drawn oval"
PIECE_BYTES = 32


def on_disk(store):
    return b"".join(
        file.read_bytes() for file in (store.folder / "data").iterdir() if file.suffix != ".sqlite3-shm"
    )


def send(client, name, seed):
    """The record's path, and pieces of all that is stored for it."""
    picture, fields = leaf(OVAL, seed), {"specimen_id": f"secret site {seed};"}
    if name == "references":
        record = add(client, OVAL, picture, **fields).json()
    else:
        record = contribute(client, ADMIN_TOKEN, OVAL, picture, **fields).json()
    path, pieces = f"/admin/{name}/{record['id']}", [fields["specimen_id"].encode()]
    for kind in ("original", "cutout", "frame"):
        data = client.get(f"{path}/{kind}", headers=ADMIN).content
        runs = (data[at : at + PIECE_BYTES] for at in range(1000, len(data), 500))
        pieces += [
            run for run in runs if len(set(run)) > PIECE_BYTES * 0.8
        ]  # blank paper is in every picture
    return path, pieces


def erase(client, path):
    if "references" in path:
        client.delete(path, headers=ADMIN)
    client.post(f"{path}/{'purge' if 'references' in path else 'reject'}", headers=ADMIN).raise_for_status()


def test_nothing_is_left_whatever_the_order(sqlite_store, pool):
    client, chance = sqlite_store.client(pool), random.Random(3)
    sent = [send(client, ("references", "contributions")[seed % 2], seed) for seed in range(8)]
    for path, pieces in chance.sample(sent, len(sent)):
        before = on_disk(sqlite_store)
        assert sum(piece in before for piece in pieces) > len(pieces) / 2
        erase(client, path)
        after = on_disk(sqlite_store)
        assert [piece for piece in pieces if piece in after] == []


def test_erasing_is_finished_once_a_long_reader_has_left(sqlite_store, pool, monkeypatch):
    monkeypatch.setattr(database_module, "ERASE_WAIT_SECONDS", 0.05)
    client = sqlite_store.client(pool)
    path, (text, *_) = send(client, "references", 0)
    with sqlite_store.open().read() as export:
        revisions.current(export)
        erase(client, path)
        assert text in on_disk(sqlite_store)
        assert add(client, OVAL, leaf(OVAL, 1)).status_code == 201
    eventually(lambda: text not in on_disk(sqlite_store))
