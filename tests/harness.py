"""Running leafid as its users do: commands and servers in processes of their own."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import httpx
from fastapi.testclient import TestClient

from leafid.api.factory import create_app
from leafid.core.settings import Settings
from leafid.demo.drawings import SPECIES, leaf_jpeg
from leafid.store.schema import open_database
from tests.postgres import free_port

ADMIN_TOKEN = "the-admin-token-of-the-tests"
ADMIN = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
LEAFID = (sys.executable, "-m", "leafid")

leaf = cache(leaf_jpeg)


def eventually(condition, seconds=30):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} seconds"
        time.sleep(0.02)
    return value


def add(client, species, picture, **fields):
    """POST /admin/references."""
    files = {"image": ("leaf.jpg", picture)}
    return client.post("/admin/references", data={"species": species, **fields}, files=files, headers=ADMIN)


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def contribute(client, key, species, picture, **fields):
    files = {"image": ("leaf.jpg", picture)}
    return client.post(
        "/contributions", data={"species": species, **fields}, files=files, headers=bearer(key)
    )


def fill(client, species=SPECIES[:3], each=2):
    """Add drawn leaves, with the seeds from 0, and return their records."""
    return [
        add(client, name, leaf(name, seed)).raise_for_status().json()
        for name in species
        for seed in range(each)
    ]


def identify(client, *pictures, **fields):
    return client.post("/identify", data=fields, files=[("image", ("leaf.jpg", data)) for data in pictures])


def copy_of(picture, number):
    """The same picture in a file with another hash."""
    return picture + str(number).encode()


def is_running(pid):
    state = subprocess.run(["ps", "-o", "state=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def status_on(connection):
    """Of the response that comes on a socket."""
    with connection.makefile("rb") as response:
        return int(response.readline().split()[1])


class Store:
    """One empty library. Keyword arguments are settings, such as `require_key=True`; None unsets one."""

    def __init__(self, folder, database_url=None):
        self.folder, self.database_url = Path(folder), database_url
        self.stack = ExitStack()

    def _values(self, settings):
        values = {
            "data_dir": self.folder / "data",
            "database_url": self.database_url,
            "method": "histograms",
            "admin_token": ADMIN_TOKEN,
            "workers": 1,
            **settings,
        }
        return {name: value for name, value in values.items() if value is not None}

    def settings(self, **settings):
        return Settings(**self._values(settings))

    def environment(self, **settings):
        return os.environ | {
            f"LEAFID_{name.upper()}": str(value) for name, value in self._values(settings).items()
        }

    def open(self):
        return self.stack.enter_context(open_database(self.settings(), write=True))

    def run(self, *arguments, **settings):
        """Run a `leafid` command to its end."""
        command = [*LEAFID, *map(str, arguments)]
        return subprocess.run(
            command, env=self.environment(**settings), capture_output=True, text=True, timeout=300
        )

    def serve(self, *arguments, wait=True, command=LEAFID, **settings):
        """Start `leafid serve`. It is stopped when the store's fixture ends."""
        server = Server([*command, "serve", *arguments], self.environment(**settings), self.folder)
        self.stack.callback(server.kill)
        return server.wait_until_ready() if wait else server

    def client(self, pool, **settings):
        """A client of the application inside this process, which starts much faster than `serve`."""
        return self.stack.enter_context(TestClient(create_app(self.settings(**settings), pool=pool)))


@contextmanager
def temporary_store(folder, database_url=None):
    store = Store(folder, database_url)
    with store.stack:
        yield store


class Server:
    def __init__(self, command, environment, folder):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.client = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        self._log = folder / f"server-{self.port}.log"
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*command, "--port", str(self.port)],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def log(self):
        return self._log.read_text()

    def status(self, path):
        """None while nothing listens."""
        assert self.process.poll() is None, self.log()
        with suppress(httpx.TransportError):
            return self.client.get(path).status_code

    def wait_until_ready(self):
        eventually(lambda: self.status("/readyz") == 200, seconds=300)
        return self

    def workers(self):
        """Their process ids."""
        command = ["ps", "-A", "-o", "pid=,ppid="]
        pairs = map(str.split, subprocess.run(command, capture_output=True, text=True).stdout.splitlines())
        return [int(pid) for pid, parent in pairs if int(parent) == self.process.pid]

    def metric(self, name):
        lines = self.client.get("/metrics", headers=ADMIN).text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith((f"{name} ", f"{name}{{")))

    def start_upload(self, path, length, body=b"", headers=""):
        """A socket with a POST on it whose body is still due. Without a length, the body is chunked."""
        framing = "Transfer-Encoding: chunked" if length is None else f"Content-Length: {length}"
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=30)
        connection.sendall(
            f"POST {path} HTTP/1.1\r\nHost: test\r\n{framing}\r\n{headers}\r\n".encode() + body
        )
        return connection

    def kill(self):
        """End the server and its workers at once."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.client.close()
