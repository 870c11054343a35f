"""Many clients at once, on one worker and on two."""

import itertools
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.speed.harness.bench import Bench
from benchmarks.speed.harness.processes import Server, form, on_cores, serving
from benchmarks.speed.harness.table import Row, ms
from benchmarks.speed.latency import ANSWERED

CLIENTS = 16
SECONDS = 3
ROUNDS = 2
PROBE_SECONDS = 0.01


def two_workers(bench: Bench) -> Iterator[Row]:
    """One worker's clients have the other core. Two workers share their cores with the clients."""
    with serving(bench.library, bench.one_core) as one, serving(bench.library, bench.two_cores) as two:
        for size, photos in (("1280 px", bench.small), ("12 MP", bench.large)):
            bodies = [form(photo) for photo in photos]
            singles, doubles, probes = [], [], []
            for _ in range(ROUNDS):
                with on_cores(bench.client_core):
                    singles.append(under_load(one, bodies)[0])
                rate, health = under_load(two, bodies)
                doubles.append(rate)
                probes += health
            single, double, p99 = np.mean(singles), np.mean(doubles), np.quantile(probes, 0.99)
            yield Row(
                f"Two workers, {CLIENTS} clients, {size}",
                f"{double / single:.2f}×: {double:.1f} against {single:.1f} photos/s; "
                f"`/healthz` p99 {ms(p99)}",
            )


def under_load(server: Server, bodies: list[bytes]) -> tuple[float, list[float]]:
    """Photos a second over whole passes through `bodies`, and the times of `/healthz` meanwhile."""
    start = time.perf_counter()
    numbers, last = itertools.count(), float("inf")

    def keep_asking() -> int:
        nonlocal last
        client, done = server.client(), 0
        while (number := next(numbers)) < last:
            if time.perf_counter() > start + SECONDS:
                last = min(last, (number // len(bodies) + 1) * len(bodies))
            client.ask("/identify", bodies[number % len(bodies)], accept=ANSWERED)
            done += 1
        return done

    with ThreadPoolExecutor(CLIENTS) as threads:
        clients = [threads.submit(keep_asking) for _ in range(CLIENTS)]
        probe, health = server.client(), []
        while not all(client.done() for client in clients):
            health.append(probe.ask("/healthz").ms)
            time.sleep(PROBE_SECONDS)
        return sum(client.result() for client in clients) / (time.perf_counter() - start), health
