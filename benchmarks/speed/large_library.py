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
from benchmarks.speed.harness.synthetic import Flora, RealLeaves, as_bytes, as_descriptors, both_views
from benchmarks.speed.harness.table import Row, ms
from benchmarks.speed.latency import ANSWERED, identify
from leafid.core.descriptors import VERSIONS
from leafid.core.records import Taxon
from leafid.core.settings import Settings
from leafid.core.types import Method
from leafid.names.scientific import parse_name
from leafid.service.library.projections import keep_projections
from leafid.store import adding
from leafid.store.schema import open_database

FEW, MANY = 1000, 100_000
PER_SPECIES = 20
STARTS = 3


def large_server(bench: Bench) -> Iterator[Row]:
    few, many = bench.settings("few"), bench.settings("many", bench.database_url)
    fill(bench, few, FEW)
    fill(bench, many, MANY)
    case = f"{MANY:,} references in {'Postgres' if bench.database_url else 'SQLite'}"
    yield from starts(bench, few, many, case)
    with serving(few, bench.two_cores) as small, serving(many, bench.two_cores) as large:
        clients = small.client(), large.client()
        turns = [
            [client.ask("/admin/references", body, accept=(201, 422)).ms for client in clients]
            for body in additions(bench, "one at a time")
        ]
        at_few, at_many = map(median, zip(*turns, strict=True))
        yield Row(f"{case}: adding one", f"{ms(at_many)} against {ms(at_few)} on {FEW:,}")
        yield queries_while_adding(bench, large, case)

        for photo in bench.large[:8]:
            identify(clients[0], photo)
            identify(clients[1], photo)
        server, *workers = memory = large.memory()
        yield Row(
            f"{case}: peak memory",
            f"{sum(memory) / 1e9:.2f} GB: {server / 1e6:.0f} MB and {len(workers)} workers "
            f"of {mean(workers) / 1e6:.0f} MB",
        )
        thumbnails = mean(len(one.derived.cutout) + len(one.derived.frame) for one in bench.real)
        yield Row(
            f"{case}: for each",
            f"{(server - small.memory()[0]) / (MANY - FEW) / 1e3:.1f} KB of memory; on disk "
            f"{disk_bytes(many) / MANY / 1e3:.1f} KB, {thumbnails / 1e3:.0f} KB of thumbnails "
            "and the original",
        )
        for what, path in (
            (f"all {MANY // PER_SPECIES:,} species", "/species"),
            ("species by a word", "/species?q=species+123"),
            ("a page of references", f"/admin/references?after={MANY // 2}"),
            ("references by a word", "/admin/references?q=species123"),
            ("a species' references", "/species/1/references"),
        ):
            yield Row(f"{case}: listing {what}", ms(median(clients[1].ask(path).ms for _ in range(7))))
        added = json.loads(clients[1].ask(f"/admin/references?after={MANY}").body)["references"]
        pictures = (clients[1].ask(f"/references/{one['id']}/picture", accept=(200, 404)) for one in added)
        times = [reply.ms for reply in pictures if reply.status == 200]  # one in doubt is withheld
        yield Row(f"{case}: a thumbnail", ms(median(times)))
    with open_database(many, write=True) as database:
        times = []
        for reference in bench.real[:100]:
            start = time.perf_counter()
            adding.add(database, [reference])
            times.append(1000 * (time.perf_counter() - start))
    yield Row(f"{case}: the transaction that stores one", ms(median(times)))


def starts(bench: Bench, few: Settings, many: Settings, case: str) -> Iterator[Row]:
    """Without stored projections, as after an upgrade; then with them, as an import leaves a library."""

    def ready_s(settings: Settings) -> float:
        with serving(settings, bench.two_cores) as server:
            return server.ready_s

    ready_s(few)  # which may have to compile
    unprojected = ready_s(many)
    for settings in (few, many):
        with open_database(settings, write=True) as database:
            list(keep_projections(database))
    at_few, at_many = map(median, zip(*((ready_s(few), ready_s(many)) for _ in range(STARTS)), strict=True))
    yield Row(
        f"{case}: server ready", f"{at_many / at_few:.2f}×: {at_many:.1f} s against {at_few:.1f} s on {FEW:,}"
    )
    yield Row(
        f"{case}: the first start with new weights", f"{unprojected / at_few:.2f}×: {unprojected:.1f} s"
    )


def fill(bench: Bench, settings: Settings, count: int) -> None:
    """Synthetic references with both views and both methods, and without the files that no start reads."""
    species, model, leaves = count // PER_SPECIES, bench.real[0], RealLeaves(bench.real)
    taxa = [Taxon(parse_name(f"Synthetic species{number}")) for number in range(species)]
    cutouts, pictures, histograms = (
        Flora(rows, leaves.labels, species, count)
        for rows in (leaves.cutouts, leaves.pictures, leaves.histograms)
    )
    with open_database(settings, write=True) as database:
        for ids in cutouts.batches():
            columns = {
                VERSIONS[Method.COMBINED]: both_views(
                    as_bytes(cutouts.references(ids)), pictures.references(ids)
                ),
                VERSIONS[Method.HISTOGRAMS]: as_descriptors(histograms.references(ids)),
            }
            described = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
            batch = [
                replace(
                    model,
                    original=b"",
                    sha256=hashlib.sha256(number).hexdigest(),
                    taxon=taxa[cutouts.owners[number]],
                    derived=replace(model.derived, descriptors=descriptors, cutout=b"", frame=b""),
                )
                for number, descriptors in zip(ids, described, strict=True)
            ]
            adding.add(database, batch)


def disk_bytes(settings: Settings) -> int:
    with open_database(settings, write=False) as database, database.read() as connection:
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
    )
