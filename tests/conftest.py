"""Fixtures for the whole suite. `tests/harness.py` has the classes behind them."""

import os
from pathlib import Path

import pytest

from leafid.demo.drawings import SPECIES
from leafid.service.workers.pool import Pool
from tests import postgres
from tests.harness import fill, temporary_store


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run the fault tests at their full size")


def pytest_configure():
    """No test may reach the developer's own library."""
    for name in list(os.environ):
        if name.startswith("LEAFID_") and not name.startswith(("LEAFID_TEST_", "LEAFID_MODEL_DIR")):
            del os.environ[name]


@pytest.fixture(scope="session")
def full(request):
    return request.config.getoption("--full")


@pytest.fixture(scope="session")
def test_data():
    """The folder with `data/` and `formats/`."""
    if not os.environ.get("LEAFID_TEST_DATA"):
        pytest.skip("LEAFID_TEST_DATA does not name a folder of real pictures")
    return Path(os.environ["LEAFID_TEST_DATA"])


@pytest.fixture(scope="session")
def postgres_server():
    if url := os.environ.get("LEAFID_TEST_DATABASE_URL"):
        yield url
    elif postgres.binaries():
        with postgres.Cluster() as cluster:
            yield cluster.url
    else:
        pytest.skip("Postgres is not installed, and LEAFID_TEST_DATABASE_URL is not set")


@pytest.fixture
def sqlite_store(tmp_path_factory):
    with temporary_store(tmp_path_factory.mktemp("store")) as store:
        yield store


@pytest.fixture
def postgres_store(tmp_path_factory, postgres_server):
    with (
        postgres.new_database(postgres_server) as url,
        temporary_store(tmp_path_factory.mktemp("store"), url) as store,
    ):
        yield store


@pytest.fixture(params=["sqlite", "postgres"])
def store(request):
    """An empty library, once on each database."""
    return request.getfixturevalue(f"{request.param}_store")


@pytest.fixture(scope="session")
def pool():
    """One real worker, without the model."""
    with Pool(1) as pool:
        pool.wait_until_warm()
        yield pool


@pytest.fixture
def client(store, pool):
    """The application on an empty library, once on each database."""
    return store.client(pool)


@pytest.fixture(scope="session")
def demo_server(tmp_path_factory):
    """A real server with seeds 0 to 2 of every drawn species. Tests share it, so they must not change it."""
    with temporary_store(tmp_path_factory.mktemp("demo")) as store:
        server = store.serve()
        fill(server.client, SPECIES, each=3)
        yield server
