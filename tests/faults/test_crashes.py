"""`kill -9` at bad moments. With `pytest --full`, 20 times each."""

import itertools
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
from sqlalchemy import update

from leafid.core.descriptors import VERSIONS
from leafid.core.types import Method
from leafid.demo.drawings import SPECIES
from leafid.store import tables
from tests.faults.checks import count, whole_references
from tests.harness import add, copy_of, eventually, identify, is_running, leaf


def numbered_leaf(number):
    species = SPECIES[number % 3]
    return species, copy_of(leaf(species, 0), number)


def test_killing_the_server_loses_no_acknowledged_reference(store, full):
    chance, numbers, acknowledged = random.Random(1), itertools.count(), []

    def write(client):
        with suppress(httpx.TransportError):
            while True:
                acknowledged.append(add(client, *numbered_leaf(next(numbers))).raise_for_status().json())

    for _ in range(20 if full else 1):
        server = store.serve()
        workers, before = server.workers(), len(acknowledged)
        with ThreadPoolExecutor(4) as threads:
            writers = [threads.submit(write, server.client) for _ in range(4)]
            try:
                eventually(lambda before=before: len(acknowledged) > before)
                time.sleep(chance.uniform(0, 0.5))
            finally:
                server.process.kill()
        assert [writer.exception() for writer in writers] == [None] * 4
        eventually(lambda workers=workers: not any(map(is_running, workers)))
        stored = whole_references(store.open())
        assert all(stored[record["sha256"]].id == record["id"] for record in acknowledged)


def test_an_interrupted_redescription_goes_on_where_it_stopped(store, pool, full):
    client, database, own = store.client(pool), store.open(), tables.descriptors.c
    total = 300 if full else 40
    for number in range(total):
        add(client, *numbered_leaf(number)).raise_for_status()
    answer = identify(client, leaf(SPECIES[0], 5)).json()["results"]
    client.app.state.service.stop()
    with database.write() as connection:
        connection.execute(update(tables.descriptors).values(version="an older one"))

    def described():
        return count(
            database, tables.descriptors, own.version == VERSIONS[Method.HISTOGRAMS], own.data.is_not(None)
        )

    first = store.serve(wait=False)
    eventually(described, seconds=120)
    first.kill()
    done = described()
    assert done < total
    if not full:  # spare the wait for the dead server's lease
        with database.write() as connection:
            connection.execute(update(tables.descriptors).where(own.leased_until > 0).values(leased_until=0))

    second = store.client(pool)
    assert second.get("/readyz").json()["detail"].startswith(f"{total - done} references")
    assert identify(second, leaf(SPECIES[0], 5)).json()["code"] == "not_ready"
    eventually(lambda: second.get("/readyz").status_code == 200, seconds=120)
    assert len(whole_references(database)) == total
    again = identify(second, leaf(SPECIES[0], 5)).json()["results"]
    assert [(one["species"], one["score"]) for one in again] == [
        (one["species"], one["score"]) for one in answer
    ]
