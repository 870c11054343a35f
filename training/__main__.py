"""Rebuild the shipped weights from labelled folders, and print the tables of docs/accuracy.md."""

import argparse
import os
import tempfile
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("data", type=Path, help="holds <set>/<species>/<picture>, as docs/accuracy.md lists")
    parser.add_argument(
        "--others", type=Path, nargs="*", default=[], help="more pictures without a leaf, to score only"
    )
    parser.add_argument("--ship", action="store_true", help="write the weights into app/")
    parser.add_argument(
        "--keep", type=Path, help="a folder for the results of each step; empty it after a change"
    )
    parser.add_argument("--workers", type=int)
    args = parser.parse_args()

    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"  # read when NumPy loads
    from training import accuracy, checks, learning
    from training.material import NOT_LEAVES, Example, StepRunner, described, gather

    with tempfile.TemporaryDirectory() as scratch:
        runner = StepRunner(args.keep or Path(scratch), args.workers)
        material = gather(args.data, runner)
        held_out, whole = learning.learn(material, runner)
        if args.ship:
            learning.ship(whole, material.probes, Path(__file__).parents[1] / "app" / "leafid")

        evaluator = accuracy.Bench(material.pictures, held_out)
        others = [Example(NOT_LEAVES, "", path) for path in args.others]
        others = runner.map("others", described, others, probes=material.probes)
        others += [picture for picture in material.pictures if not picture.species and not picture.copy]
        print(accuracy.ranking_table(evaluator), flush=True)
        print(accuracy.confidence_table(evaluator, others), flush=True)
        print(accuracy.size_table(evaluator), flush=True)
        print(checks.mask_table(material, runner), flush=True)
        swedish = accuracy.everything(evaluator.datasets.real["swedish"])
        changed = {how: runner.map(how, checks.changed, swedish, how=how) for how in checks.CHANGES}
        print(accuracy.histogram_table(evaluator, changed))


if __name__ == "__main__":
    main()
