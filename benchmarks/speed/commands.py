"""The commands, and the work that goes over a whole library."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack
from statistics import median

from sqlalchemy import delete

from benchmarks.speed import importing
from benchmarks.speed.harness.bench import Bench
from benchmarks.speed.harness.processes import LEAFID, environment, on_cores, serving
from benchmarks.speed.harness.table import Row
from leafid.core.progress import no_progress
from leafid.service.intake.exporter import export_library
from leafid.service.intake.sources import open_labelled
from leafid.store import adding, tables
from leafid.store.schema import open_database

RUNS = 5
IMPORTED = 160
IMPORT_REFERENCES = 50_000


def starts(bench: Bench) -> Iterator[Row]:
    (photo := bench.scratch / "photo.jpg").write_bytes(bench.large[0])
    for case, arguments, target in (
        ("`leafid --help`", ["--help"], 0.3),
        ("`leafid identify`, one 12 MP photo", ["identify", photo], 2),
    ):
        times, variables = [], environment(bench.library)
        for _ in range(1 + RUNS):
            start = time.perf_counter()
            with on_cores(bench.two_cores):
                subprocess.run([*LEAFID, *arguments], env=variables, stdout=subprocess.DEVNULL, check=True)
            times.append(time.perf_counter() - start)
        seconds = median(times[1:])
        yield Row(case, f"{seconds:.2f} s", f"{target} s", seconds <= target)


def imports(bench: Bench) -> Iterator[Row]:
    settings = bench.settings("imported")
    with ExitStack() as stack, on_cores(bench.two_cores):
        listed = [
            one for folder in bench.folders for one in stack.enter_context(open_labelled(folder)).pictures
        ]
        step = max(2, len(listed) // IMPORTED)
        for offset, references in enumerate((0, IMPORT_REFERENCES)):
            if references:
                importing.fill(settings, min(listed, key=lambda picture: picture.file.size), references)
            rate, pipeline, _ = importing.rates(settings, listed[offset::step][:IMPORTED])
            yield Row(
                f"`leafid import` on two cores, onto {references:,} references",
                f"{rate / pipeline:.0%}: {rate:.1f} against {pipeline:.1f} pictures/s",
                "85% of the pipeline's rate",
                rate >= 0.85 * pipeline,
            )


def upkeep(bench: Bench) -> Iterator[Row]:
    settings, target = bench.settings("upgraded"), bench.scratch / "export.zip"
    with open_database(settings, write=True) as database:
        adding.add(database, bench.real)
        with database.write() as connection:
            connection.execute(delete(tables.descriptors))
    with serving(settings, bench.two_cores) as server:
        rate = len(bench.real) / (server.ready_s - server.listening_s)
    yield Row("Describing a library anew, two workers", f"{rate:.0f} references/s")

    start = time.perf_counter()
    count, _ = export_library(settings, target, replace=False, progress=no_progress)
    seconds = time.perf_counter() - start
    yield Row(
        "Export", f"{count / seconds:,.0f} references/s, {target.stat().st_size / 1e6 / seconds:.0f} MB/s"
    )
