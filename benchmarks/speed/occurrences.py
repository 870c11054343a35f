"""Time and memory of `leafid import-occurrences` on a simulated GBIF download, and the cost of the prior.

    python -m benchmarks.speed.occurrences [--rows 1000000] [--species 20000]

Rows have the 50 columns of GBIF's simple format. They are scattered, so that nearly each is a cell of its
own, which is the worst case for memory.
"""

import argparse
import csv
import io
import os
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np

from leafid.core.types import Position
from leafid.search.location import Ranges, cells_of

NEEDED = ["species", "scientificName", "occurrenceStatus", "decimalLatitude", "decimalLongitude"]
OTHER_COLUMNS = 45
LETTERS = str.maketrans("0123456789", "abcdefghik")


def scattered(rows: int, species: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    return rng.integers(species, size=rows), rng.uniform(35, 65, rows), rng.uniform(-10, 40, rows)


def write_download(path: Path, rows: int, species: int) -> None:
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        io.TextIOWrapper(archive.open("download.csv", "w", force_zip64=True), "utf-8") as text,
    ):
        print(*NEEDED, *(f"other{i}" for i in range(OTHER_COLUMNS)), sep="\t", file=text)
        for row, (number, latitude, longitude) in enumerate(zip(*scattered(rows, species), strict=True)):
            name = f"Planta {str(number).translate(LETTERS)}ensis"
            others = f"\tvalue {row}" * OTHER_COLUMNS
            text.write(f"{name}\t{name} L.\tPRESENT\t{latitude:.5f}\t{longitude:.5f}{others}\n")


def time_reading(path: Path) -> float:
    """The floor: unzip, and split each line with the csv module."""
    started = time.process_time()
    with zipfile.ZipFile(path) as archive, io.TextIOWrapper(archive.open("download.csv"), "utf-8") as text:
        for _ in csv.reader(text, delimiter="\t", quoting=csv.QUOTE_NONE):
            pass
    return time.process_time() - started


def time_prior(rows: int, species: int) -> float:
    numbers, latitudes, longitudes = scattered(rows, species)
    cells = cells_of(latitudes, longitudes)[np.argsort(numbers)]
    ranges = Ranges(dict(enumerate(np.split(cells, np.cumsum(np.bincount(numbers))[:-1]))))
    started = time.process_time()
    for _ in range(100):
        ranges.weights(np.arange(species), Position(50, 10))
    return (time.process_time() - started) / 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--species", type=int, default=20_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "download.zip"
        write_download(path, args.rows, args.species)
        environment = {**os.environ, "LEAFID_DATA_DIR": folder, "LEAFID_DATABASE_URL": ""}
        command = [sys.executable, "-m", "leafid", "import-occurrences", str(path)]
        subprocess.run(command, env=environment, check=True)
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        floor = time_reading(path)
    seconds = usage.ru_utime + usage.ru_stime
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(
        f"Import: {seconds:.1f} s of CPU, {seconds / floor:.1f} × unzipping and splitting; {megabytes:.0f} MB"
    )
    print(f"Weights of all species at one position: {1000 * time_prior(args.rows, args.species):.1f} ms")


if __name__ == "__main__":
    main()
