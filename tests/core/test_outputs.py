"""A command's file appears whole or not at all."""

import os
import stat
import subprocess
import sys

import pandas as pd
import pytest

from leafid.core.errors import InputError
from leafid.core.outputs import whole_file
from leafid.study.report.page import Report, ReportTable, Section


def write(target, text, **options):
    with whole_file(target, **options) as draft:
        draft.write_text(text)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError, ValueError])
@pytest.mark.parametrize("before", [{}, {"a.csv": "old"}])
def test_a_failure_leaves_the_folder_as_it_was(tmp_path, failure, before):
    for name, text in before.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(failure), whole_file(tmp_path / "a.csv") as draft:
        draft.write_text("half")
        raise failure
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("name", ["folder", "file/a.csv", "x" * 300])
def test_a_place_that_cannot_be_written_is_refused_before_the_work(tmp_path, name):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write to"), whole_file(tmp_path / name):
        pytest.fail("the work began")


def test_permissions_are_the_usual_ones_or_the_old_files_or_private(tmp_path):
    (tmp_path / "usual").touch()
    target = tmp_path / "new" / ("x" * 255)
    write(target, "one")
    assert mode(target) == mode(tmp_path / "usual")
    target.chmod(0o640)
    write(target, "two")
    assert mode(target) == 0o640
    write(target, "three", private=True)
    assert (mode(target), target.read_text()) == (0o600, "three")


def test_a_link_stays_a_link(tmp_path):
    (tmp_path / "link").symlink_to("real")
    for text in ("one", "two"):
        write(tmp_path / "link", text)
        assert (tmp_path / "link").is_symlink()
        assert (tmp_path / "real").read_text() == text


def test_a_named_pipe_gets_the_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write(tmp_path / "pipe", "whole")
        assert reader.read() == "whole"


def test_the_standard_output_may_be_a_pipe_or_the_end_of_a_file(tmp_path):
    script = (
        "from pathlib import Path; from leafid.core.outputs import whole_file\n"
        "with whole_file(Path('/dev/stdout')) as draft: draft.write_text('new')"
    )
    assert subprocess.check_output([sys.executable, "-c", script]) == b"new"
    (tmp_path / "log").write_text("old ")
    with (tmp_path / "log").open("a") as log:
        subprocess.run([sys.executable, "-c", script], stdout=log, check=True)
    assert (tmp_path / "log").read_text() == "old new"


def test_a_report_that_fails_at_its_last_file_leaves_the_older_report_whole(tmp_path):
    def report(title, *names):
        tables = [ReportTable(name, name, pd.DataFrame({"title": [title]})) for name in names]
        return Report(title, "", [], [], [Section("", "", tables)], {"title": title})

    def files():
        return {path.name: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}

    report("older", "first").write(tmp_path)
    older = files()
    (tmp_path / "last.csv").mkdir()
    with pytest.raises(InputError, match=r"last\.csv"):
        report("newer", "first", "last").write(tmp_path)
    assert files() == older
    assert set(older) == {"report.html", "summary.json", "first.csv"}


def test_a_terminated_command_leaves_the_older_file_and_no_draft(tmp_path):
    (tmp_path / "sheet.pdf").write_text("old")
    script = (
        "import signal, sys; from leafid.cli.main import main; from leafid.service.measure import pages\n"
        "pages.marker_sheet = lambda *arguments: signal.raise_signal(signal.SIGTERM)\n"
        "sys.exit(main(['marker-sheet', '--out', 'sheet.pdf']))"
    )
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert result.stderr.strip() == "leafid: interrupted"
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"sheet.pdf": "old"}
