"""The peak memory of a server and its worker for the largest uploads, under a cap. It needs Linux.

    python -m benchmarks.speed.memory FOLDER [--only TEXT] [--database-url URL]

The files are made in FOLDER, about 1 GB, and kept for the next run. One server with both models takes them
all in turn, so what an upload leaves behind counts against the next. The exit status is 1 past the target.
"""

import argparse
import json
import os
import resource
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.harness.large_files import FILES, SPECIES_SHOWN, mask_of
from benchmarks.speed.harness.processes import Client, Reply, form, serving
from leafid.core.settings import MEGABYTE, Settings
from leafid.demo.drawings import leaf_jpeg

TARGET_BYTES = 1000 * MEGABYTE
CAP_BYTES = 1500 * MEGABYTE
"""Of address space for data, which also counts what is reserved and never touched, such as stacks."""
ANSWERS = (200, 201, 413)
COLUMNS = ("File", "MB", "Identify", "Measure", "With a mask", "Store and fetch", "Server")


def requests(client: Client, data: bytes, mask: bytes) -> Iterator[Reply]:
    yield client.ask("/identify", form(data), accept=ANSWERS)
    yield client.ask("/measure", form(data, overlay="true"), accept=ANSWERS)
    yield client.ask("/measure", form(data, mask=mask), accept=ANSWERS)
    added = client.ask("/admin/references", form(data, species=SPECIES_SHOWN), accept=ANSWERS)
    if added.status != 413:
        assert client.ask(f"/admin/references/{json.loads(added.body)['id']}/original").body == data
    yield added


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", metavar="TEXT", help="the files whose name holds this")
    parser.add_argument("--database-url", help="an empty Postgres; it is left full")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    paths = {name: file.write(args.folder, name) for name, file in FILES.items() if args.only in name}

    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    highest = 0
    with tempfile.TemporaryDirectory(prefix="leafid-benchmark-") as scratch:
        settings = Settings(data_dir=Path(scratch), database_url=args.database_url)
        with serving(settings, {max(os.sched_getaffinity(0))}) as server:
            server.client().ask("/admin/references", form(leaf_jpeg(SPECIES_SHOWN, 0), species=SPECIES_SHOWN))
            for pid in server.pids():
                resource.prlimit(pid, resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
            for name, path in paths.items():
                data, cells, server_peak = path.read_bytes(), [], 0
                for reply in requests(server.client(), data, mask_of(FILES[name].size)):
                    peak, worker_peak = server.memory()
                    server_peak, highest = max(server_peak, peak), max(highest, peak, worker_peak)
                    measured = f"{worker_peak // MEGABYTE} MB, {reply.ms / 1000:.1f} s"
                    cells.append("413" if reply.status == 413 else measured)
                    for pid in server.pids():
                        Path(f"/proc/{pid}/clear_refs").write_text("5")  # starts the peak anew
                row = (name, f"{len(data) / MEGABYTE:.1f}", *cells, f"{server_peak // MEGABYTE} MB")
                print(f"| {' | '.join(row)} |", flush=True)
    print(f"\nThe highest peak is {highest // MEGABYTE} MB; the target is {TARGET_BYTES // MEGABYTE} MB.")
    return int(highest > TARGET_BYTES)


if __name__ == "__main__":
    sys.exit(main())
