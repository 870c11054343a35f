"""Rebuild the shipped weights from labelled folders, and print the figures for docs/accuracy.md."""

import argparse
import os
import tempfile
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("data", type=Path, help="holds <set>/<species>/<picture>, as training/README.md says")
    parser.add_argument(
        "--others", type=Path, nargs="*", default=[], help="more pictures without a leaf, to score only"
    )
    parser.add_argument("--ship", action="store_true", help="write the weights into app/")
    parser.add_argument(
        "--keep", type=Path, help="a folder for the results of each step; empty it after a change"
    )
    parser.add_argument("--probes", action="store_true", help="also learn the probes, which changes cut-outs")
    parser.add_argument("--workers", type=int)
    args = parser.parse_args()

    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"  # read when NumPy loads
    from leafid.core.arrays import shipped_weights
    from leafid.vision.model.weights import prepare_model
    from training import accuracy, checks, learning, material, outdoors
    from training.describing import describe_all
    from training.evaluator import Evaluator
    from training.libraries import everything
    from training.probes import learn_probes
    from training.runner import StepRunner
    from training.sets import NOT_LEAVES, UNSEEN

    prepare_model()
    with tempfile.TemporaryDirectory() as scratch:
        runner = StepRunner(args.keep or Path(scratch), args.workers)
        real = material.list_pictures(args.data)
        probes = {name: shipped_weights("leafid.vision")[name] for name in ("first", "second")}
        if args.probes:
            scenes = material.probe_scenes(real, runner)
            probes = learn_probes(scenes)
            print(checks.mask_table(real, scenes, runner), flush=True)
        others = [material.Example(UNSEEN, "", path) for path in args.others]
        pictures, gates = describe_all([*real, *material.made_pictures(real), *others], probes, runner)
        weights = learning.learn(pictures, runner)
        if args.ship:
            learning.ship(weights, {**probes, **gates}, Path(__file__).parents[1] / "app" / "leafid")

        evaluator = Evaluator(pictures, weights)
        without_leaves = [each for each in pictures if each.source in (NOT_LEAVES, UNSEEN) and not each.copy]
        print(outdoors.view_table(pictures))
        for make in (
            outdoors.outdoor_table,
            outdoors.source_table,
            outdoors.genus_table,
            accuracy.ranking_table,
        ):
            print(make(evaluator), flush=True)
        print(accuracy.confidence_table(evaluator, without_leaves), flush=True)
        print(accuracy.size_table(evaluator), flush=True)
        swedish = everything(evaluator.datasets.real["swedish"])
        changed = {how: runner.map(how, checks.changed, swedish, how=how) for how in checks.CHANGES}
        print(accuracy.histogram_table(evaluator, changed))


if __name__ == "__main__":
    main()
