"""Whole programs, each in an interpreter of its own."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import leafid
from leafid.demo.drawings import SPECIES, write_library
from tests.harness import LEAFID, leaf

ROOT = Path(__file__).parents[2]
EXAMPLES = {
    page.name: "\n".join(blocks)
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    if (blocks := re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
}
GOOD_GUEST = """
import logging, os, signal, cv2, PIL.Image, scipy.linalg, threadpoolctl

def state():
    pools = {pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    threads = {name: value for name, value in os.environ.items() if "THREADS" in name}
    root = logging.getLogger()
    limit = PIL.Image.MAX_IMAGE_PIXELS
    return pools, (handlers, threads, cv2.getNumThreads(), root.level, root.handlers[:], limit)

cv2.setNumThreads(3)
pools, rest = state()
print("started")
import leafid
leafid.measure("leaves", workers=2)
leafid.segment("photo.jpg")
with leafid.Library("library") as library:
    library.import_from("leaves")
    library.identify("photo.jpg")
    assert pools.items() <= state()[0].items() and rest == state()[1]
"""


@pytest.fixture
def run(tmp_path, sqlite_store):
    """Run a script that has no main guard, beside the pictures that the docs name and the user's `app.py`."""
    write_library(tmp_path / "leaves", per_species=1, species=SPECIES[:3])
    for seed, name in enumerate(("scan.png", "photo.jpg", "other.jpg", "leaf.jpg"), 5):
        (tmp_path / name).write_bytes(leaf(SPECIES[1], seed))
    (tmp_path / "app.py").write_text("raise SystemExit('the wrong app')")

    def run(script):
        (tmp_path / "script.py").write_text(script)
        environment = sqlite_store.environment(method="combined", workers=2)
        command = [sys.executable, "script.py"]
        result = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300
        )
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run


@pytest.mark.parametrize("page", EXAMPLES)
def test_the_examples_of_the_docs_run(run, page, sqlite_store, tmp_path):
    if "traits.csv" in EXAMPLES[page]:
        sqlite_store.run("measure", tmp_path / "leaves", "--dpi", 300, "--out", tmp_path / "traits.csv")
    assert run(EXAMPLES[page])


def test_a_script_runs_once_and_keeps_its_threads_signals_and_logging(run):
    assert run(GOOD_GUEST) == "started\n"


def test_importing_loads_nothing_heavy(run):
    loaded = run("import sys, leafid; print(*sys.modules)").split()
    assert not set(loaded) & {"numpy", "pydantic", "sqlalchemy", "pandas", "PIL"}


def test_a_type_checker_knows_the_answer(tmp_path):
    script = (
        'import leafid\nreveal_type(leafid.Library().identify("a.jpg").results[0].score)\nleafid.mesure\n'
    )
    command = [sys.executable, "-m", "mypy", "--cache-dir", ROOT / ".mypy_cache", "-c", script]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert re.search(r'Revealed type is "(builtins\.)?float"', output) and '"mesure"' in output


def test_the_command_tells_the_version():
    assert subprocess.check_output([*LEAFID, "--version"], text=True) == f"leafid {leafid.__version__}\n"
