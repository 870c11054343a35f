import json
import socket
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from leafid.cli.main import main
from leafid.demo.drawings import draw
from tests.harness import fill, identify, leaf

OVAL, HEART = "Drawn oval", "Drawn heart"


@pytest.fixture
def leafid(sqlite_store, monkeypatch, capsys):
    """Run a command in this process: its status, its output and its complaints."""
    for name, value in sqlite_store.environment().items():
        monkeypatch.setenv(name, value)
    return lambda *arguments: (main(list(map(str, arguments))), *capsys.readouterr())


def test_help_loads_nothing_heavy():
    script = "import sys, leafid.cli.main as m; m.main(['--help']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not set(loaded.split()) & {"numpy", "pydantic", "sqlalchemy", "fastapi", "PIL"}


def test_identify_gives_the_servers_answer_and_a_line_for_each_failure(leafid, sqlite_store, pool, tmp_path):
    client = sqlite_store.client(pool)
    fill(client)
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "a.jpg").write_bytes(leaf(HEART, 9))
    (tmp_path / "z.jpg").write_bytes(b"")
    status, out, _ = leafid("identify", tmp_path, "--json", "--k", 2)
    good, bad = sorted(map(json.loads, out.splitlines()), key=lambda line: line["file"])
    served = identify(client, leaf(HEART, 9), k=2).json()
    assert set(good) == {"file", *served}
    assert good["results"] == json.loads(json.dumps(served["results"]).replace("http://testserver", ""))
    assert (status, bad["file"], bad["error"]["code"]) == (1, str(tmp_path / "z.jpg"), "unreadable_image")

    status, out, _ = leafid("identify", tmp_path / "deep" / "a.jpg")
    assert status == 0 and HEART in out.splitlines()[1]


def test_identify_without_a_library_says_so_and_creates_nothing(leafid, sqlite_store, tmp_path):
    (tmp_path / "a.jpg").write_bytes(leaf(HEART, 9))
    status, _, complaint = leafid("identify", tmp_path)
    assert status == 1 and "leafid import" in complaint
    assert not (sqlite_store.folder / "data").exists()


@pytest.mark.parametrize("options", [[], ["--paper-em"]], ids=str)
def test_segment_writes_the_mask_at_the_photos_size(leafid, tmp_path, options):
    (tmp_path / "a.jpg").write_bytes(leaf(HEART, 1, size=(1500, 1000)))
    assert leafid("segment", tmp_path / "a.jpg", "--out", tmp_path / "out", *options)[0] == 0
    mask = np.asarray(Image.open(tmp_path / "out" / "a.png")) > 127
    truth = draw(HEART, 1, size=(1500, 1000)).mask > 0
    assert (mask & truth).sum() / (mask | truth).sum() > 0.95


def test_segment_overwrites_neither_photos_nor_its_own_masks(leafid, tmp_path):
    for name in ("in/a/1.jpg", "in/b/1.jpg", "in/b/1.jpeg", "in/b/2.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(leaf(OVAL, 0))
    assert leafid("segment", tmp_path / "in", "--out", tmp_path / "out")[0] == 0
    written = {path.relative_to(tmp_path / "out").as_posix() for path in (tmp_path / "out").rglob("*.png")}
    assert written == {"a/1.png", "b/1.jpg.png", "b/1.jpeg.png", "2.png"}
    status, _, complaint = leafid("segment", tmp_path / "in/b", "--out", tmp_path / "in/b")
    assert status == 1 and "overwrite" in complaint
    assert (tmp_path / "in/b/2.png").read_bytes() == leaf(OVAL, 0)


@pytest.mark.parametrize(
    ("name", "value", "hint"),
    [
        ("LEAFID_METHOD", "magic", "LEAFID_METHOD"),
        ("LEAFID_WORKERS", "0", "LEAFID_WORKERS"),
        ("LEAFID_DATABASE_URL", "mysql://user:hunter2@localhost/db", "postgresql://"),
    ],
)
def test_a_bad_setting_is_one_clear_line(leafid, monkeypatch, name, value, hint):
    monkeypatch.setenv(name, value)
    status, _, complaint = leafid("keys", "list")
    assert status == 1 and hint in complaint and "hunter2" not in complaint and complaint.count("\n") == 1


def test_a_taken_port_is_one_clear_line(sqlite_store):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = sqlite_store.run("serve", "--port", taken.getsockname()[1])
    assert result.returncode == 1 and "--port" in result.stderr and "Traceback" not in result.stderr


def test_key_names_are_checked(leafid):
    assert leafid("keys", "create", "app")[0] == 0
    for arguments in (("create", "app"), ("create", "two\nlines"), ("revoke", "nobody")):
        assert leafid("keys", *arguments)[0] == 1
