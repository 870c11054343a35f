from contextlib import nullcontext

import pytest

from leafid.cli.main import main
from leafid.service.intake import importer


@pytest.fixture
def warm_worker(monkeypatch, pool):
    """Imports inside this process share the suite's worker instead of starting their own."""
    monkeypatch.setattr(importer, "open_pool", lambda settings, jobs: nullcontext(pool))


@pytest.fixture
def leafid(monkeypatch, capsys, warm_worker):
    """Run a command on a store, inside this process. Returns the exit status and all that was printed."""

    def run(store, *arguments):
        with monkeypatch.context() as patch:
            for name, value in store.environment().items():
                patch.setenv(name, value)
            status = main(list(map(str, arguments)))
        return status, "".join(capsys.readouterr())

    return run
