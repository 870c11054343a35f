"""Measuring against PlantCV's threshold, size and colour analysis: the same files, by turns, on one core.

    python -m venv plantcv-env && plantcv-env/bin/pip install plantcv
    python -m benchmarks.speed.measuring FOLDER --plantcv plantcv-env/bin/python

PlantCV needs an environment of its own, because it pins other versions of NumPy and OpenCV. Both sides are
warm, and both are timed from the path to the numbers, in CPU time so that other programs do not count.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROUNDS = 3


def plantcv_side() -> None:
    """Runs in PlantCV's environment: answers each path with its seconds, without and with colour."""
    import cv2
    from plantcv import plantcv as pcv

    cv2.setNumThreads(1)
    print(pcv.__version__, flush=True)
    for line in sys.stdin:
        pcv.outputs.clear()
        start = time.process_time()
        picture, _, _ = pcv.readimage(line.rstrip("\n"))
        mask = pcv.threshold.otsu(pcv.rgb2gray(picture), "dark")
        pcv.analyze.size(picture, mask)
        sized = time.process_time()
        pcv.analyze.color(picture, mask)
        print(sized - start, time.process_time() - start, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="scans of one dark leaf on white")
    parser.add_argument("--plantcv", required=True, metavar="PYTHON", help="an interpreter that has PlantCV")
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    args = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):  # before any library counts the cores; the child inherits it
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    from leafid.service.intake.files import list_photos
    from leafid.service.measure.pages import measure_file

    command = [args.plantcv, __file__, "--plantcv-side"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as other:
        version = other.stdout.readline().strip()

        def both(path: Path) -> tuple[float, ...]:
            start = time.process_time()
            page, *_ = measure_file(path.read_bytes())
            ours = time.process_time() - start
            if isinstance(page, Exception):
                sys.exit(f"{path}: {page}")
            print(path, file=other.stdin, flush=True)
            return ours, *map(float, other.stdout.readline().split())

        paths = list_photos([args.folder])
        both(paths[0])
        rounds = [[both(path) for path in paths] for _ in range(args.rounds)]

    print(f"{len(paths)} files, each the median of {args.rounds} rounds; CPU milliseconds")
    names = "leafid, all traits", f"PlantCV {version}, size alone", f"PlantCV {version}, size and colour"
    medians = []
    for column, name in enumerate(names):
        times = [1000 * statistics.median(run[column] for run in runs) for runs in zip(*rounds, strict=True)]
        medians.append(statistics.median(times))
        print(
            f"{name:34} median {medians[-1]:6.1f} slowest {max(times):6.1f} {medians[-1] / medians[0]:4.1f}×"
        )


if __name__ == "__main__":
    plantcv_side() if sys.argv[1:] == ["--plantcv-side"] else main()
