import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

from leafid.vision.model.networks import SMALL
from leafid.vision.model.weights import WEIGHTS_FILE
from tests.harness import LEAFID, eventually

LOAD = [
    sys.executable,
    "-c",
    "from leafid.vision.model.weights import SMALL, load_weights; load_weights(SMALL)",
]


class Hub(BaseHTTPRequestHandler):
    """A stand-in for the model hub. While `server.stall` is set, it sends half of the file and waits."""

    def do_HEAD(self):
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        size = len(self.server.weights)
        self.send_response(404 if not size else 206 if start else 200)
        self.send_header("X-Repo-Commit", SMALL.revision)
        self.send_header("ETag", f'"{SMALL.sha256}"')
        self.send_header("Content-Length", str(size - start))
        if start:
            self.send_header("Content-Range", f"bytes {start}-{size - 1}/{size}")
        self.end_headers()
        return memoryview(self.server.weights)[start:]

    def do_GET(self):
        rest = self.do_HEAD()
        if self.server.stall and self.path.endswith(WEIGHTS_FILE):
            self.wfile.write(rest[: len(rest) // 2])
            self.server.stalled.set()
            self.rfile.read()
        else:
            self.wfile.write(rest)


@pytest.fixture
def hub(sqlite_store, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.weights, server.stall, server.stalled = b"", False, threading.Event()
        server.environment = sqlite_store.environment(method="combined", model_dir="") | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": "0",
            "HOME": str(tmp_path),
            "XDG_CACHE_HOME": str(tmp_path / "cache"),
            "NO_PROXY": "127.0.0.1",
        }
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_an_interrupted_download_leaves_no_model_and_the_next_try_works(hub, tmp_path):
    hub.weights, hub.stall = (
        Path(hf_hub_download(SMALL.repository, WEIGHTS_FILE, revision=SMALL.revision)).read_bytes(),
        True,
    )
    with subprocess.Popen([*LEAFID, "serve", "--port", "0"], env=hub.environment) as server:
        try:
            eventually(hub.stalled.is_set, seconds=120)
        finally:
            server.kill()
    assert not list(tmp_path.rglob("*.onnx")) and not list(tmp_path.rglob(WEIGHTS_FILE))
    hub.stall = False
    subprocess.run(LOAD, env=hub.environment, check=True)


def test_without_the_model_the_server_names_the_way_out_and_does_not_take_it(hub):
    command = [*LEAFID, "serve", "--port", "0"]
    result = subprocess.run(command, env=hub.environment, capture_output=True, text=True, timeout=120)
    assert result.returncode == 1
    assert "LEAFID_METHOD=histograms" in result.stderr and "Traceback" not in result.stderr
