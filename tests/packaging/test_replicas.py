"""Three servers on one Postgres behind HAProxy, with the compose file's own proxy configuration."""

import os
import shutil
import socket
import socketserver
import struct
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx
import pytest

from leafid.demo.drawings import SPECIES
from tests import harness
from tests.harness import ADMIN, add, eventually, identify, leaf
from tests.postgres import free_port

CONFIGURATION = Path(__file__).parents[2] / "deploy/haproxy.cfg"
HAPROXY = shutil.which("haproxy", path=f"{os.environ['PATH']}:/usr/sbin")
ADDRESSES = ["127.0.0.2", "127.0.0.3", "127.0.0.4"]
A_RECORD = 1

pytestmark = pytest.mark.skipif(sys.platform != "linux" or not HAPROXY, reason="needs HAProxy on Linux")


class Dns(socketserver.BaseRequestHandler):
    """Answers as Docker does for a scaled service: one address per replica."""

    def handle(self):
        query, connection = self.request
        question = query[12 : query.index(b"\0", 12) + 5]
        addresses = ADDRESSES if int.from_bytes(question[-4:-2]) == A_RECORD else []
        header = query[:2] + struct.pack(">5H", 0x8180, 1, len(addresses), 0, 0)
        records = (
            struct.pack(">3HIH", 0xC00C, A_RECORD, 1, 600, 4) + socket.inet_aton(one) for one in addresses
        )
        connection.sendto(header + question + b"".join(records), self.client_address)


@contextmanager
def proxy(servers_port):
    with socketserver.UDPServer(("127.0.0.1", 0), Dns) as dns:
        threading.Thread(target=dns.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{free_port()}"
        environment = {
            "PROXY_LISTEN": address,
            "PROXY_DNS": f"127.0.0.1:{dns.server_address[1]}",
            "SERVERS_PORT": str(servers_port),
        }
        process = subprocess.Popen([HAPROXY, "-db", "-f", CONFIGURATION], env=environment)
        try:
            with httpx.Client(base_url=f"http://{address}", timeout=60, trust_env=False) as client:
                yield client
        finally:
            process.kill()
            process.wait()
            dns.shutdown()


def ready(client):
    with suppress(httpx.TransportError):
        return client.get("/readyz").status_code == 200


def view(server):
    """What a server holds in memory, and what it answers."""
    answers = [identify(server.client, leaf(name, 99), k=8).json()["results"] for name in SPECIES[:3]]
    return (
        {one["name"]: one["references"] for one in server.client.get("/species").json()["species"]},
        [
            [(one["species"], one["reference"]["id"], round(one["score"], 4)) for one in rows]
            for rows in answers
        ],
    )


def settled(servers, references):
    views = [view(server) for server in servers]
    return all(one == views[0] for one in views) and sum(views[0][0].values()) == references


def test_replicas_agree_and_killing_one_loses_nothing(postgres_store, monkeypatch):
    port = free_port()
    monkeypatch.setattr(harness, "free_port", lambda: port)
    servers = [postgres_store.serve("--host", address, wait=False) for address in ADDRESSES]
    for server, address in zip(servers, ADDRESSES, strict=True):
        server.client.base_url = f"http://{address}:{port}"
        server.wait_until_ready()

    with proxy(port) as client, ThreadPoolExecutor(6) as threads:
        acknowledged = {}

        def upload(name, seed):
            """A request that the killed server had taken fails, and the client sends it again."""
            with suppress(httpx.TransportError):
                response = add(client, name, leaf(name, seed))
                if response.status_code < 502:
                    acknowledged[response.raise_for_status().json()["id"]] = leaf(name, seed)
                    return True

        def uploads(seeds):
            return [
                threads.submit(eventually, partial(upload, name, seed)) for seed in seeds for name in SPECIES
            ]

        eventually(lambda: ready(client))
        for future in uploads(range(3)):
            future.result()
        for server in servers:
            metrics = server.client.get("/metrics", headers=ADMIN).text
            assert 'route="/admin/references"' in metrics, "every server takes writes"
        eventually(lambda: settled(servers, 24))

        running = uploads(range(3, 6))
        eventually(lambda: len(acknowledged) >= 30)
        servers.pop().kill()
        for future in running:
            future.result()

        assert len(acknowledged) == 48
        eventually(lambda: settled(servers, 48))
        for reference_id, picture in acknowledged.items():
            assert client.get(f"/admin/references/{reference_id}/original", headers=ADMIN).content == picture
        url = identify(client, leaf(SPECIES[0], 99)).json()["results"][0]["reference"]["url"]
        assert client.base_url.join(url).port == client.base_url.port
        assert client.get(url).headers["content-type"] == "image/jpeg"
