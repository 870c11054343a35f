import pytest

from tests.harness import temporary_store
from tests.postgres import new_database


def pytest_generate_tests(metafunc):
    if "database_kind" in metafunc.fixturenames:
        kinds = ["sqlite", "postgres"] if metafunc.config.getoption("--full") else ["sqlite"]
        metafunc.parametrize("database_kind", kinds, scope="module")


@pytest.fixture(scope="module")
def module_store(request, tmp_path_factory, database_kind):
    """For faults in which the database plays little part: SQLite, and with `--full` Postgres too."""
    with temporary_store(tmp_path_factory.mktemp("store")) as store:
        if database_kind == "postgres":
            store.database_url = store.stack.enter_context(
                new_database(request.getfixturevalue("postgres_server"))
            )
        yield store
