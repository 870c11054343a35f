import os
import signal
from functools import partial

import pytest

from leafid.core.errors import SetupError
from leafid.core.measuring import MeasureOptions
from leafid.core.types import Box, Method
from leafid.service.library.describing import describe_reference
from leafid.service.measure.pages import measure_file
from leafid.service.workers.batch import run_batch
from leafid.service.workers.cpus import usable_cpus
from leafid.service.workers.pool import EMBEDDER, Pool
from tests.harness import leaf
from tests.service.workers.jobs import act, compiled, modules


def acting(what):
    return partial(act, what)


def test_a_dead_or_stuck_worker_costs_only_its_own_job():
    jobs = ["a", "die", "b", "hang", "refuse", "c"]
    with Pool(2, timeout=3) as pool:
        results = [getattr(result, "code", result) for _, result in run_batch(pool, jobs, acting)]
    assert results == ["a", "worker_failed", "b", "worker_failed", "no_leaf", "c"]


def test_a_servers_worker_has_nothing_left_to_compile(test_data):
    sets = ("uci", "swedish", "leafsnap-small-lab", "herbarium", "on-plant")
    paths = [sorted((test_data / "data" / name).rglob("*.jpg"))[0] for name in sets]
    paths += [test_data / "formats" / name for name in ("alpha.png", "grey_16bit.png", "cmyk.jpg")]
    ways = (
        MeasureOptions(),
        MeasureOptions(paper=True, overlay=True),
        MeasureOptions(crop=Box(9, 9, 99, 99)),
    )
    with Pool(1, measuring=True) as pool:
        ready = pool.submit(compiled).result()
        assert "leafid.traits.page" in pool.submit(modules).result()
        for data in (path.read_bytes() for path in paths):
            pool.submit(describe_reference, data, [Method.HISTOGRAMS], embedder=EMBEDDER).exception()
            for options in ways:
                pool.submit(measure_file, data, options).result()
        assert pool.submit(compiled).result() == ready


def test_a_worker_that_dies_while_idle_costs_no_job(pool):
    os.kill(pool.submit(os.getpid).result(), signal.SIGKILL)
    assert pool.submit(act, "a").result() == "a"


def test_a_batch_keeps_the_order_and_reads_only_a_little_ahead(pool):
    numbers = iter(range(1000))
    results = run_batch(pool, numbers, acting)
    assert [next(results) for _ in range(10)] == [(number, number) for number in range(10)]
    assert next(numbers) < 20


def test_a_bug_in_a_job_shows_its_traceback(pool):
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        pool.submit(divmod, 1, 0).result()


def test_a_bug_in_one_job_does_not_end_a_batch(pool):
    results = dict(run_batch(pool, [0, 2], lambda divisor: partial(divmod, 5, divisor)))
    assert "ZeroDivisionError" in str(results[0]) and results[2] == (2, 1)


def test_workers_load_nothing_of_the_server():
    with Pool(1) as pool:
        pool.submit(
            describe_reference, leaf("Drawn oval", 0), [Method.HISTOGRAMS], embedder=EMBEDDER
        ).result()
        assert not pool.submit(modules).result() & {
            "sqlalchemy",
            "fastapi",
            "pydantic",
            "leafid.search",
            "leafid.demo",
        }


def test_workers_that_cannot_start_fail_the_jobs(monkeypatch):
    monkeypatch.setattr("sys.executable", "false")
    with Pool(1) as pool, pytest.raises(SetupError, match="cannot start"):
        list(run_batch(pool, "ab", acting))


@pytest.mark.parametrize(
    ("files", "limited"),
    [
        ({"sys/fs/cgroup/cpu.max": "50000 100000"}, True),
        ({"sys/fs/cgroup/cpu.max": "max 100000"}, False),
        ({"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/cpu.max": "100000 100000"}, True),
        (
            {"sys/fs/cgroup/cpu/cpu.cfs_quota_us": "100000", "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000"},
            True,
        ),
        (
            {"sys/fs/cgroup/cpu/cpu.cfs_quota_us": "-1", "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000"},
            False,
        ),
    ],
)
def test_the_worker_count_follows_the_container_limit(tmp_path, files, limited):
    unlimited = usable_cpus(tmp_path)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert usable_cpus(tmp_path) == (1 if limited else unlimited)
