"""Overload and long use. With `pytest --full`: a minute at ten times the capacity, and 20,000 requests."""

import asyncio
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.harness import fill, identify, leaf

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads memory from /proc")
OVAL = "Drawn oval"


@pytest.fixture(scope="module")
def server(module_store):
    server = module_store.serve()
    fill(server.client)
    return server


def megabytes(server):
    pages = [
        int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        for pid in (server.process.pid, *server.workers())
    ]
    return sum(pages) * 4096 / 10**6


async def offer(port, photo, *, rate, seconds):
    """Send at a fixed rate, whatever comes back. Each request's status line and headers, and its duration."""

    async def one():
        started = time.monotonic()
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(
            b"POST /identify HTTP/1.1\r\nHost: test\r\nContent-Length: %d\r\n\r\n" % len(photo) + photo
        )
        head = await reader.readuntil(b"\r\n\r\n")
        writer.close()
        return head, time.monotonic() - started

    start, requests = time.monotonic(), []
    for number in range(int(rate * seconds)):
        await asyncio.sleep(start + number / rate - time.monotonic())
        requests.append(asyncio.create_task(one()))
    return await asyncio.gather(*requests)


def test_ten_times_the_load_gets_quick_refusals_and_steady_goodput(server, full):
    photo = leaf(OVAL, 5, size=(2000, 1500))
    started = time.monotonic()
    with ThreadPoolExecutor(3) as threads:
        assert all(one.is_success for one in threads.map(lambda _: identify(server.client, photo), range(30)))
    capacity, memory = 30 / (time.monotonic() - started), []

    for _ in range(6 if full else 2):
        started = time.monotonic()
        answers = asyncio.run(offer(server.port, photo, rate=10 * capacity, seconds=10 if full else 1))
        statuses = Counter(int(head.split()[1]) for head, _ in answers)
        goodput = statuses[200] / (time.monotonic() - started)
        served, refused = (
            statistics.median(took for head, took in answers if b" %d " % status in head[:13])
            for status in (200, 503)
        )
        memory.append(megabytes(server))
        print(
            f"capacity {capacity:.0f}/s, goodput {goodput:.0f}/s, {dict(statuses)},",
            f"a 503 in {1000 * refused:.1f} ms, {memory[-1]:.0f} MB",
        )
        assert set(statuses) == {200, 503}
        assert all(b"retry-after" in head for head, _ in answers if b" 503 " in head[:13])
        assert refused < served / 2 and goodput > capacity / 5
    assert memory[-1] < memory[0] + 50
    assert server.metric("leafid_queue_depth") == 0 and identify(server.client, photo).is_success


def test_memory_stays_flat(server, full):
    requests = 20_000 if full else 200
    photos = [leaf(OVAL, seed, size=(320 + 16 * seed, 240)) for seed in range(9)] + [bytes(10**6)]

    def send(count):
        with ThreadPoolExecutor(2) as threads:
            answers = threads.map(
                lambda at: identify(server.client, photos[at % 10]).status_code, range(count)
            )
            assert Counter(answers) == {200: 0.9 * count, 422: 0.1 * count}
        return megabytes(server)

    memory = [send(requests // 4) for _ in range(4)]
    print(f"MB after each quarter of {requests} requests:", *map(round, memory))
    assert memory[-1] < memory[0] + 15
