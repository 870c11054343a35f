"""The same work through HTTP, the commands and Python, on one core."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

import cv2
from threadpoolctl import threadpool_limits

import leafid
from benchmarks.speed.harness.bench import Bench
from benchmarks.speed.harness.processes import form, on_cores, run_command, serving
from benchmarks.speed.harness.table import Row, ms
from benchmarks.speed.latency import ANSWERED
from leafid.core.errors import NoLeafError

PHOTOS = 16


def interfaces(bench: Bench) -> Iterator[Row]:
    cv2.setNumThreads(1)
    outputs = (bench.scratch / f"output {number}" for number in count())
    with (
        serving(bench.library, bench.one_core) as server,
        on_cores(bench.one_core),
        threadpool_limits(1),
        leafid.Library(bench.library.data_dir) as library,
    ):
        client = server.client()
        calls = {"identify": library.identify, "measure": leafid.measure, "segment": leafid.segment}

        def by_http(verb: str, path: Path) -> None:
            client.ask(f"/{verb}", form(path.read_bytes()), accept=ANSWERED)

        def by_command(verb: str, paths: list[Path]) -> float:
            out = [] if verb == "identify" else ["--out", next(outputs)]
            return run_command(bench.library, bench.one_core, verb, *paths, *out)

        for size, photos in (("1280 px", bench.small), ("12 MP", bench.large)):
            paths = bench.written(size, photos[:PHOTOS])
            for verb, call in calls.items():
                one, whole = by_command(verb, paths[:1]), by_command(verb, paths)
                cells = [] if verb == "segment" else [f"HTTP {ms(median_ms(partial(by_http, verb), paths))}"]
                cells += [
                    f"Python {ms(median_ms(call, paths))}",
                    f"command {one:.1f} s for one and {whole:.1f} s for {len(paths)}",
                ]
                yield Row(f"`{verb}`, {size}", "; ".join(cells))


def median_ms(work: Callable[[Path], object], paths: list[Path]) -> float:
    times = []
    for path in paths:
        start = time.perf_counter()
        with suppress(NoLeafError):
            work(path)
        times.append(1000 * (time.perf_counter() - start))
    return median(times)
