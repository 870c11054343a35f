"""A real Postgres for the tests: a throw-away one, or the one that LEAFID_TEST_DATABASE_URL names."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
from sqlalchemy import make_url

USER = "nobody" if os.getuid() == 0 else None  # Postgres and PgBouncer refuse to run as root
PGBOUNCER = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def binaries():
    installed = sorted(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3])
    )
    initdb = shutil.which("initdb") or (installed and installed[-1])
    return Path(initdb).resolve().parent if initdb else None


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Cluster:
    """A Postgres in a temporary folder. It runs while its `with` block does."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="leafid-postgres-"))
        self.port = free_port()
        self.url = f"postgresql://leafid@127.0.0.1:{self.port}/postgres"
        self.running = False

    def _run(self, program, *arguments):
        command = [binaries() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=USER, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync=off -c shared_buffers=32MB"
        self._run("pg_ctl", "start", "-w", "-l", self.folder / "log", "-o", options)
        self.running = True

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")
        self.running = False

    def __enter__(self):
        if USER:
            shutil.chown(self.folder, USER)
        self._run("initdb", "-U", "leafid", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *exception):
        if self.running:
            self.stop()
        shutil.rmtree(self.folder)


@contextmanager
def new_database(server_url, options=""):
    """The URL of an empty database of its own on that server."""
    url, name = make_url(server_url).set(drivername="postgresql"), f"leafid_test_{secrets.token_hex(6)}"

    def execute(statement):
        with psycopg.connect(url.render_as_string(hide_password=False), autocommit=True) as connection:
            connection.execute(statement)

    execute(f"CREATE DATABASE {name} {options}")
    try:
        yield url.set(database=name).render_as_string(hide_password=False)
    finally:
        execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def behind_pgbouncer(database_url):
    """The URL of a PgBouncer in transaction mode that takes its connections to the database in turn."""
    url, port = make_url(database_url), free_port()
    target = url.translate_connect_args(username="user", database="dbname")
    with tempfile.TemporaryDirectory(prefix="leafid-pgbouncer-") as folder:
        Path(folder).chmod(0o755)
        Path(folder, "pgbouncer.ini").write_text(
            f"[databases]\npooled = {' '.join(f'{name}={value}' for name, value in target.items())}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
        )
        with subprocess.Popen([PGBOUNCER, "--quiet", "pgbouncer.ini"], cwd=folder, user=USER) as process:
            try:
                while process.poll() is None:
                    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                        break
                    time.sleep(0.02)
                yield f"postgresql://leafid@127.0.0.1:{port}/pooled"
            finally:
                process.kill()
