"""What differs on Windows, in containers and behind the shipped proxy."""

import mimetypes
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from fastapi import FastAPI
from fastapi.testclient import TestClient

from leafid.api import server
from leafid.core.errors import SetupError
from leafid.core.settings import Settings
from leafid.demo.drawings import SPECIES
from leafid.web.routes import add_pages
from tests.harness import eventually, fill, leaf, status_on
from tests.packaging import test_replicas
from tests.packaging.test_distribution import ROOT

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def test_the_pages_files_keep_their_types_whatever_the_system_says(monkeypatch):
    types = {
        "/": "text/html",
        "/static/js/main.js": "text/javascript",
        "/static/swagger/swagger-ui-bundle.js": "text/javascript",
        "/static/css/base.css": "text/css",
        "/static/icon.svg": "image/svg+xml",
    }
    mimetypes.init()
    for suffix in (".html", ".js", ".css", ".svg"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type("main.js")[0] == "text/plain"
    add_pages(app := FastAPI())
    client = TestClient(app)
    assert {path: client.get(path).headers["content-type"].split(";")[0] for path in types} == types


def test_on_windows_the_port_is_not_shared(monkeypatch):
    """A harmless option stands in for Windows' own. Without SO_REUSEADDR, Linux too refuses a bound port."""
    monkeypatch.setattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_KEEPALIVE, raising=False)
    with server.bind("127.0.0.1", 0) as first:
        assert first.getsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE)
        with pytest.raises(SetupError, match="Choose another --port"):
            server.bind(*first.getsockname())


@pytest.mark.parametrize("service", ["leafid", "proxy"])
def test_compose_waits_for_the_last_requests(service):
    assert int(SERVICES[service]["stop_grace_period"].removesuffix("s")) > server.stopping_seconds(Settings())


def test_the_images_follow_their_patch_releases():
    python = re.search(r"PYTHON_IMAGE=(\S+)", (ROOT / "Dockerfile").read_text())[1]
    for image in (python, SERVICES["proxy"]["image"], SERVICES["postgres"]["image"]):
        assert re.fullmatch(r"(python:\d+\.\d+|haproxy:\d+\.\d+|postgres:\d+)-[a-z-]+", image)


@test_replicas.pytestmark
def test_through_the_proxy_a_slow_upload_is_admitted_and_a_stalled_one_is_not(
    sqlite_store, tmp_path, monkeypatch
):
    """Every time limit is cut to 2 seconds, and the upload takes 7 at 3 kB a second."""
    hurried = re.sub(
        r"(timeout (http-request|client|server)) \d+s", r"\1 2s", test_replicas.CONFIGURATION.read_text()
    )
    (tmp_path / "haproxy.cfg").write_text(hurried)
    monkeypatch.setattr(test_replicas, "CONFIGURATION", tmp_path / "haproxy.cfg")
    monkeypatch.setattr(test_replicas, "ADDRESSES", ["127.0.0.1"])
    running = sqlite_store.serve(upload_timeout=1)
    fill(running.client, SPECIES[:2], each=1)
    photo = leaf(SPECIES[0], 5, size=(320, 240)).ljust(21_000, b"\0")

    def upload(port, sent):
        with socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
            connection.sendall(
                b"POST /identify HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n" % len(photo)
            )
            for start in range(0, sent, 300):
                time.sleep(0.1)
                connection.sendall(photo[start : start + 300])
            return status_on(connection)

    with test_replicas.proxy(running.port) as client, ThreadPoolExecutor() as threads:
        eventually(lambda: test_replicas.ready(client))
        assert list(threads.map(upload, [client.base_url.port] * 2, (len(photo), 3000))) == [200, 408]
