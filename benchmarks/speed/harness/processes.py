"""The programs under test, each in a process of its own and held to the cores that it may use."""

import http.client
import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from leafid.core.settings import Settings
from leafid.service.workers.pool import ONE_THREAD

LEAFID = (sys.executable, "-m", "leafid")
BOUNDARY = "leafid-benchmark-" + secrets.token_hex(8)
START_SECONDS = 600


@contextmanager
def on_cores(cores: set[int]) -> Iterator[None]:
    """Holds this thread, and the threads and processes that it starts meanwhile."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def environment(settings: Settings) -> dict[str, str]:
    """Of the caller's own `LEAFID_*` settings only the model's place is kept."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("LEAFID_")}
    return kept | {
        "LEAFID_DATA_DIR": str(settings.data_dir),
        "LEAFID_DATABASE_URL": settings.database_url.get_secret_value() if settings.database_url else "",
        "LEAFID_MODEL_DIR": str(settings.model_dir or ""),
    }


def run_command(
    settings: Settings, cores: set[int], *arguments: object, program: Sequence[str] = LEAFID
) -> float:
    """Seconds for a command of leafid. A picture without a leaf does not make it a failure."""
    command = [*program, *map(str, arguments)]
    start = time.perf_counter()
    with on_cores(cores):
        done = subprocess.run(command, env=environment(settings), capture_output=True, text=True)
    if done.returncode and "no lea" not in (done.stdout + done.stderr).lower():
        raise RuntimeError(done.stderr)
    return time.perf_counter() - start


def form(*photos: bytes, mask: bytes | None = None, **fields: str) -> bytes:
    parts = [(f'name="{name}"', value.encode()) for name, value in fields.items()]
    parts += [('name="image"; filename="leaf"', photo) for photo in photos]
    parts += [('name="mask"; filename="mask"', mask)] if mask else []
    opened = (f"--{BOUNDARY}\r\nContent-Disposition: form-data; {how}\r\n\r\n".encode() for how, _ in parts)
    body = b"".join(head + content + b"\r\n" for head, (_, content) in zip(opened, parts, strict=True))
    return body + f"--{BOUNDARY}--\r\n".encode()


class Reply(NamedTuple):
    ms: float
    """From the request's first byte to the answer's last."""
    status: int
    body: bytes

    @property
    def timing(self) -> dict[str, float]:
        return json.loads(self.body)["timing_ms"]


class Client:
    """One kept connection. The standard library's client takes the least from the server's cores."""

    def __init__(self, port: int, token: str) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        self._admin = {"Authorization": f"Bearer {token}"}

    def ask(self, path: str, body: bytes | None = None, *, accept: tuple[int, ...] = (200, 201)) -> Reply:
        headers = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"} if body else {}
        headers |= self._admin if path.startswith("/admin") else {}
        start = time.perf_counter()
        self._connection.request("POST" if body else "GET", path, body, headers)
        response = self._connection.getresponse()
        content = response.read()
        reply = Reply(1000 * (time.perf_counter() - start), response.status, content)
        if reply.status not in accept:
            raise RuntimeError(f"{path} answered {reply.status}: {content[:300]!r}")
        return reply


class Server:
    def __init__(self, process: subprocess.Popen, port: int, token: str) -> None:
        self._process, self._port, self._token = process, port, token
        started = time.perf_counter()
        self.listening_s = self._wait_for("/healthz") - started
        self.ready_s = self._wait_for("/readyz") - started

    def client(self) -> Client:
        return Client(self._port, self._token)

    def pids(self) -> list[int]:
        """Of the server, then of each worker."""
        tasks = Path(f"/proc/{self._process.pid}/task").glob("*/children")
        return [self._process.pid, *(int(pid) for task in tasks for pid in task.read_text().split())]

    def memory(self, field: str = "VmHWM") -> list[int]:
        """Peak resident bytes of the server, then of each worker. Shared libraries count in each."""
        statuses = (Path(f"/proc/{pid}/status").read_text() for pid in self.pids())
        return [1024 * int(status.partition(f"{field}:")[2].split()[0]) for status in statuses]

    def _wait_for(self, path: str) -> float:
        deadline = time.perf_counter() + START_SECONDS
        while self._process.poll() is None and time.perf_counter() < deadline:
            with suppress(ConnectionError):
                if self.client().ask(path, accept=(200, 503)).status == 200:
                    return time.perf_counter()
            time.sleep(0.05)
        raise RuntimeError("The server did not start.")


@contextmanager
def serving(settings: Settings, cores: set[int], **variables: str) -> Iterator[Server]:
    """`leafid serve` on loopback. It picks its own number of workers, which is one for each of the cores."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    token = secrets.token_hex(16)
    variables = environment(settings) | variables | {"LEAFID_ADMIN_TOKEN": token}
    with tempfile.TemporaryFile("w+") as log:
        with on_cores(cores):
            command = [*LEAFID, "serve", "--port", str(port)]
            process = subprocess.Popen(command, env=variables, stdout=log, stderr=log)
        try:
            yield Server(process, port, token)
        except Exception:
            log.seek(0)
            print(*log.readlines()[-20:], sep="", file=sys.stderr)
            raise
        finally:
            process.terminate()
            process.wait()


class Baselines:
    def __init__(self, process: subprocess.Popen, file: Path) -> None:
        self._process, self._file = process, file
        self.versions = self._answer()

    def run(self, name: str, photo: bytes, species: str | None = None) -> float:
        """Milliseconds to identify the photo, or with `species` to learn it."""
        self._file.write_bytes(photo)
        print(json.dumps([name, str(self._file), species]), file=self._process.stdin, flush=True)
        return 1000 * self._answer()

    def _answer(self):
        if not (line := self._process.stdout.readline()):
            raise RuntimeError("The baselines stopped. Is benchmarks/requirements.txt installed for them?")
        return json.loads(line)


@contextmanager
def running_baselines(python: str, cores: set[int]) -> Iterator[Baselines]:
    command = [python, "-P", str(Path(__file__).with_name("baselines.py"))]
    with on_cores(cores):
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=os.environ | ONE_THREAD
        )
    with process, tempfile.TemporaryDirectory() as folder:
        yield Baselines(process, Path(folder, "photo"))
