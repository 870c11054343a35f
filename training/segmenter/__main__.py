"""Learn the networks of `leafid.vision.segment`: label real pictures once, then fit each network to them."""

import argparse
import pickle
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.segmenter", description=__doc__)
    parser.add_argument("step", choices=["label", "objects", "anatomy", "intact"])
    parser.add_argument("folder", type=Path, help="for the labelled pictures and the networks")
    parser.add_argument(
        "--data", type=Path, help="to label: <set>/<species>/<picture>, as training/README.md says"
    )
    parser.add_argument(
        "--minutes", type=float, default=9, help="to fit; a network in the folder is fitted further"
    )
    parser.add_argument("--workers", type=int, default=1, help="processes that label or compose pictures")
    parser.add_argument("--rate", type=float, default=4e-3, help="the peak learning rate")
    args = parser.parse_args()
    labelled = args.folder / "material.pickle"

    if args.step == "label":
        from training.runner import StepRunner
        from training.segmenter.labelling import gather

        labelled.write_bytes(pickle.dumps(gather(args.data, StepRunner(args.folder, args.workers))))
        return

    import torch

    from training.segmenter.fitting import TASKS, fit
    from training.segmenter.network import UNet, export

    task, state = TASKS[args.step], args.folder / f"{args.step}.pt"
    network = UNet(task.inputs, len(task.weights))
    if state.exists():
        network.load_state_dict(torch.load(state, map_location="cpu"))
    material = pickle.loads(labelled.read_bytes())
    for progress in fit(
        network, task, material, seconds=60 * args.minutes, workers=args.workers, rate=args.rate
    ):
        torch.save(network.state_dict(), state)
        print(progress, flush=True)
    export(network, state.with_suffix(".onnx"))


if __name__ == "__main__":
    main()
