"""The speed table of docs/speed.md. It needs Linux, two free cores and 8 GB each of memory and disk.

python -m benchmarks FOLDER... --baselines PYTHON [--outdoors FOLDER] [--earlier LEAFID] [--only PART...]
"""

import argparse
import os
import platform
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.speed import commands, interfaces, large_library, latency, searching, throughput
from benchmarks.speed.harness.bench import Bench
from benchmarks.speed.harness.table import HEADER
from leafid.api.server import exit_on_sigterm

PARTS = {
    "baselines": latency.against_baselines,
    "requests": latency.other_requests,
    "interfaces": interfaces.interfaces,
    "load": throughput.two_workers,
    "import": commands.imports,
    "search": searching.search,
    "server": large_library.large_server,
    "start": commands.starts,
    "upkeep": commands.upkeep,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("folders", nargs="+", type=Path, metavar="FOLDER", help="<Species>/<picture>; one for each backdrop")
    add("--baselines", metavar="PYTHON", help="an interpreter that has benchmarks/requirements.txt")
    add("--outdoors", type=Path, metavar="FOLDER", help="photos of foliage")
    add("--earlier", metavar="LEAFID", help="the command of an earlier release, whose import is timed too")
    add("--only", nargs="+", choices=PARTS, default=list(PARTS), metavar="PART", help=", ".join(PARTS))
    add("--photos", type=int, default=24, help="photos that are timed (default: 24)")
    add("--references", type=int, default=400, help="pictures in the real library (default: 400)")
    add("--database-url", help="an empty Postgres for the part `server`; it is left full")
    args = parser.parse_args()
    if "baselines" in args.only and not args.baselines:
        parser.error("name the baselines' Python with --baselines, or choose other parts with --only")
    if sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2:
        parser.error("this needs Linux and two cores")
    return args


def hardware() -> str:
    name = Path("/proc/cpuinfo").read_text().partition("model name")[2].partition("\n")[0].strip(":\t ")
    load = f"load {os.getloadavg()[0]:.1f} at the start"
    return f"{name or platform.machine()}, {os.cpu_count()} cores, {load}; Python {platform.python_version()}"


def main() -> None:
    options = vars(parse_arguments())
    parts = options.pop("only")
    exit_on_sigterm()
    print(f"{hardware()}\n\n{HEADER}", flush=True)
    seconds = {}
    with tempfile.TemporaryDirectory(prefix="leafid-benchmark-") as scratch:
        bench = Bench(**options, scratch=Path(scratch))
        for part in parts:
            start = time.perf_counter()
            for row in PARTS[part](bench):
                print(row, flush=True)
            seconds[part] = time.perf_counter() - start
    print("\nSeconds:", ", ".join(f"{part} {spent:.0f}" for part, spent in seconds.items()))


if __name__ == "__main__":
    main()
