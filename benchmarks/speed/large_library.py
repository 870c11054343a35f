"""A server on 100,000 references: its start, its memory, adding to it, and listing it."""

import hashlib
import json
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from statistics import mean, median

from benchmarks.speed.harness.bench import Bench
from benchmarks.speed.harness.processes import Server, form, serving
from benchmarks.speed.harness.synthetic import Flora, as_descriptors, real_descriptors
from benchmarks.speed.harness.table import Row, ms
from benchmarks.speed.latency import ANSWERED, identify
from leafid.core.descriptors import VERSIONS
from leafid.core.records import Taxon
from leafid.core.settings import Settings
from leafid.core.types import Method
from leafid.names.scientific import parse_name
from leafid.store import adding
from leafid.store.schema import open_database

FEW, MANY = 1000, 100_000
PER_SPECIES = 20
SAME_COST = 1.15
STALL = 3
"""A query has stalled if it takes this many times the median of the queries on an idle server."""


def large_server(bench: Bench) -> Iterator[Row]:
    few, many = bench.settings("few"), bench.settings("many", bench.database_url)
    fill(bench, few, FEW)
    disk = fill(bench, many, MANY)
    case = f"{MANY:,} references in {'Postgres' if bench.database_url else 'SQLite'}"
    with serving(few, bench.two_cores) as small, serving(many, bench.two_cores) as large:
        yield Row(
            f"{case}: server ready",
            f"{large.ready_s:.1f} s ({small.ready_s:.1f} s on {FEW:,})",
            "10 s",
            large.ready_s <= 10,
        )
        clients = small.client(), large.client()
        turns = [
            [client.ask("/admin/references", body, accept=(201, 422)).ms for client in clients]
            for body in additions(bench, "one at a time")
        ]
        at_few, at_many = map(median, zip(*turns, strict=True))
        yield Row(
            f"{case}: adding one",
            f"{ms(at_many)} against {ms(at_few)} on {FEW:,}",
            "the same",
            at_many <= SAME_COST * at_few,
        )
        yield queries_while_adding(bench, large, case)

        for photo in bench.large[:8]:
            identify(clients[0], photo)
            identify(clients[1], photo)
        server, *workers = memory = large.memory()
        yield Row(
            f"{case}: peak memory",
            f"{sum(memory) / 1e9:.2f} GB: {server / 1e6:.0f} MB and {len(workers)} workers "
            f"of {mean(workers) / 1e6:.0f} MB",
            "1.5 GB",
            sum(memory) <= 1.5e9,
        )
        thumbnails = mean(len(one.derived.cutout) + len(one.derived.frame) for one in bench.real)
        yield Row(
            f"{case}: for each",
            f"{(server - small.memory()[0]) / (MANY - FEW) / 1e3:.1f} KB of memory; on disk "
            f"{disk / MANY / 1e3:.1f} KB, {thumbnails / 1e3:.0f} KB of thumbnails and the original",
        )
        for what, path in (
            (f"all {MANY // PER_SPECIES:,} species", "/species"),
            ("species by a word", "/species?q=species+123"),
            ("a page of references", f"/admin/references?after={MANY // 2}"),
            ("a species' references", "/species/1/references"),
        ):
            yield Row(f"{case}: listing {what}", ms(median(clients[1].ask(path).ms for _ in range(7))))
        added = json.loads(clients[1].ask(f"/admin/references?after={MANY}").body)["references"]
        times = [clients[1].ask(f"/references/{one['id']}/picture").ms for one in added]
        yield Row(f"{case}: a thumbnail", ms(median(times)))
    with open_database(many, write=True) as database:
        times = []
        for reference in bench.real[:100]:
            start = time.perf_counter()
            adding.add(database, [reference])
            times.append(1000 * (time.perf_counter() - start))
    yield Row(f"{case}: the transaction that stores one", ms(median(times)))


def fill(bench: Bench, settings: Settings, count: int) -> int:
    """Synthetic references without pictures, which a server does not read. Returns the database's bytes."""
    species, model = count // PER_SPECIES, bench.real[0]
    taxa = [Taxon(parse_name(f"Synthetic species{number}")) for number in range(species)]
    floras = [Flora(*real_descriptors(bench.real, method), species).references(count) for method in Method]
    with open_database(settings, write=True) as database:
        for batches in zip(*floras, strict=True):
            ids, owners, _ = batches[0]
            columns = zip(*(as_descriptors(rows) for _, _, rows in batches), strict=True)
            described = (dict(zip(map(VERSIONS.get, Method), row, strict=True)) for row in columns)
            batch = [
                replace(
                    model,
                    original=b"",
                    sha256=hashlib.sha256(number).hexdigest(),
                    taxon=taxa[owner],
                    derived=replace(model.derived, descriptors=descriptors, cutout=b"", frame=b""),
                )
                for number, owner, descriptors in zip(ids, owners, described, strict=True)
            ]
            adding.add(database, batch)
        with database.read() as connection:
            query = (
                "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
                if database.file
                else "SELECT pg_database_size(current_database())"
            )
            return connection.exec_driver_sql(query).scalar_one()


def additions(bench: Bench, mark: str) -> list[bytes]:
    """Forms with files that the library does not hold yet, every other one of a new species."""
    return [
        form(photo + mark.encode(), species=f"Added {mark} {number // 2}")
        for number, photo in enumerate(bench.small)
    ]


def queries_while_adding(bench: Bench, server: Server, case: str) -> Row:
    """One client adds without a pause while another asks, so each has a worker."""
    client, done = server.client(), threading.Event()
    query = form(bench.small[0])
    idle = median(client.ask("/identify", query, accept=ANSWERED).ms for _ in range(9))

    def keep_adding() -> None:
        curator = server.client()
        try:
            for body in additions(bench, "first") + additions(bench, "second"):
                curator.ask("/admin/references", body, accept=(201, 422))
        finally:
            done.set()

    with ThreadPoolExecutor(1) as thread:
        adder, times = thread.submit(keep_adding), []
        while not done.is_set():
            times.append(client.ask("/identify", query, accept=ANSWERED).ms)
        adder.result()
    return Row(
        f"{case}: queries meanwhile",
        f"{ms(median(times))}, slowest {ms(max(times))}, against {ms(idle)} when idle",
        "no stall",
        max(times) <= STALL * idle,
    )
