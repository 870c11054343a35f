"""The same work through HTTP, the commands and Python, on one core: the mean time for a picture."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

import leafid
from benchmarks.speed.harness.bench import Bench
from benchmarks.speed.harness.processes import form, on_cores, run_command, serving
from benchmarks.speed.harness.table import Row, ms
from benchmarks.speed.latency import ANSWERED
from leafid.core.errors import NoLeafError

PHOTOS = 16
FIRST = 2
"""Pictures that do not count, since a command starts its workers for them."""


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
            return 1000 * run_command(bench.library, bench.one_core, verb, *paths, *out)

        for size, photos in (("1280 px", bench.small), ("12 MP", bench.large)):
            paths = bench.written(size, photos[:PHOTOS])
            for verb, call in calls.items():
                one, two, whole = (by_command(verb, paths[:end]) for end in (1, FIRST, None))
                cells = [] if verb == "segment" else [f"HTTP {ms(mean_ms(partial(by_http, verb), paths))}"]
                cells += [
                    f"Python {ms(mean_ms(call, paths))}",
                    f"command {ms((whole - two) / (len(paths) - FIRST))}, and {one / 1000:.1f} s for one",
                ]
                yield Row(f"`{verb}`, {size}", "; ".join(cells))


def mean_ms(work: Callable[[Path], object], paths: list[Path]) -> float:
    times = []
    for path in paths:
        with suppress(NoLeafError):
            work(path)
        times.append(time.perf_counter())
    return 1000 * (times[-1] - times[FIRST - 1]) / (len(paths) - FIRST)
