"""Whether `leafid evaluate` finds labels that were swapped on purpose.

    python -m benchmarks.accuracy.mislabels PATH [--swaps 20] [--seed 0] [--method histograms]

PATH holds <Species>/<picture> folders. A copy of it is studied, in which some pictures lie in a wrong folder.
"""

import argparse
import random
import shutil
import tempfile
from pathlib import Path

from leafid.core.settings import load_settings
from leafid.core.types import Method
from leafid.study.evaluate.evaluation import EvaluationOptions, evaluate


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path", type=Path)
    parser.add_argument("--swaps", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--method", type=Method)
    parser.add_argument("--out", type=Path, help="keep the report here")
    args = parser.parse_args()
    chance = random.Random(args.seed)
    files = sorted(args.path.glob("*/*"))
    species = sorted({file.parent.name for file in files})
    chosen, swapped = set(chance.sample(files, args.swaps)), set()
    with tempfile.TemporaryDirectory() as scratch:
        for number, file in enumerate(files):
            label = file.parent.name
            if file in chosen:
                label = chance.choice([other for other in species if other != label])
                swapped.add(f"{label}/{number}-{file.name}")
            Path(scratch, label).mkdir(exist_ok=True)
            shutil.copyfile(file, Path(scratch, label, f"{number}-{file.name}"))
        report = evaluate(Path(scratch), load_settings(method=args.method), EvaluationOptions())
    if args.out:
        report.write(args.out)
    suspects = next(table.frame for table in report.tables() if table.name == "mislabelled")
    found = suspects["file"].isin(swapped)
    print(
        f"Of {args.swaps} swapped labels, {found.head(args.swaps).sum()} are in the first {args.swaps} rows."
    )
    print(f"Of {suspects['probable'].sum()} called probable, {found[suspects['probable']].sum()} are swaps.")


if __name__ == "__main__":
    main()
