import sys
from pathlib import Path

import pytest

from leafid.vision.model.weights import prepare_model
from tests.harness import fill, identify, leaf

# Every Python process of the server loads this as it starts.
WATCH = """
import sys
print("watching", file=sys.stderr)
OUTWARD = {"socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"}
sys.addaudithook(lambda event, args: event in OUTWARD and print("outward:", event, args, file=sys.stderr))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_with_the_model_cached_the_service_connects_to_nothing(sqlite_store, tmp_path, monkeypatch):
    prepare_model()
    (tmp_path / "sitecustomize.py").write_text(WATCH)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    server = sqlite_store.serve(method="combined")
    fill(server.client, each=1)
    assert identify(server.client, leaf("Drawn oval", 5), latitude=1, longitude=1).is_success
    assert all(server.client.get(path).is_success for path in ("/", "/docs", "/species", "/metrics"))

    assert server.log().count("watching") == 2 and "outward" not in server.log()
    (worker,) = server.workers()  # the hook cannot see into native code, such as onnxruntime
    assert not [file for file in Path(f"/proc/{worker}/fd").iterdir() if file.is_socket()]
