"""Without a writable cache. A path below a plain file is one that not even root can write."""

import os
import stat
import subprocess
import sys

import pytest

MODULE = """
import os, sys, tempfile
if os.environ["TMPDIR"].endswith("nowhere"):
    tempfile.tempdir = os.environ["TMPDIR"]  # or it would try other places
import numba, leafid

@numba.njit(cache=True)
def double(number):
    return 2 * number

assert double(21) == 42
print(sum(double.stats.cache_hits.values()))
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "later.py").write_text(MODULE)
    (tmp_path / "__pycache__").touch()
    (tmp_path / "temporary").mkdir()
    nowhere = str(tmp_path / "later.py" / "nowhere")

    def run(script="import later", **variables):
        places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "NUMBA_CACHE_DIR"), nowhere)
        environment = os.environ | places | {"TMPDIR": str(tmp_path / "temporary")} | variables
        result = subprocess.run(
            [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout.split()

    return run


def test_compiled_code_is_kept_in_a_private_temporary_folder(run, tmp_path):
    assert run() + run() == ["0", "1"]
    (folder,) = (tmp_path / "temporary").iterdir()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_code_is_compiled_where_nothing_at_all_can_be_written(run, tmp_path):
    assert run(TMPDIR=str(tmp_path / "later.py" / "nowhere")) == ["0"]


def test_plots_and_models_get_a_place_unless_the_models_are_there(run, tmp_path):
    script = "from leafid.vision.model.weights import prepare_model; print(prepare_model(networks=()))"
    models, plots = run(f"{script}; import matplotlib; print(matplotlib.get_configdir())")
    assert models.startswith(str(tmp_path / "temporary")) and plots.startswith(str(tmp_path / "temporary"))
    (tmp_path / "image" / "leafid").mkdir(parents=True)
    assert run(script, XDG_CACHE_HOME=str(tmp_path / "image")) == [str(tmp_path / "image" / "leafid")]
