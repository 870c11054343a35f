"""Learn app/leafid/vision/segment/objects.onnx: label real pictures once, then fit the network."""

import argparse
import pickle
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.segmenter", description=__doc__)
    parser.add_argument("step", choices=["label", "fit"])
    parser.add_argument("folder", type=Path, help="for the labelled pictures and the network")
    parser.add_argument(
        "--data", type=Path, help="to label: <set>/<species>/<picture>, as docs/accuracy.md lists"
    )
    parser.add_argument(
        "--minutes", type=float, default=90, help="to fit; a network in the folder is fitted further"
    )
    parser.add_argument("--workers", type=int, default=1, help="processes that label or compose pictures")
    args = parser.parse_args()
    labelled = args.folder / "material.pickle"

    if args.step == "label":
        from training.runner import StepRunner
        from training.segmenter.labelling import gather

        labelled.write_bytes(pickle.dumps(gather(args.data, StepRunner(args.folder, args.workers))))
        return

    import torch

    from training.segmenter.fitting import fit
    from training.segmenter.network import UNet, export

    state = args.folder / "objects.pt"
    network = UNet()
    if state.exists():
        network.load_state_dict(torch.load(state, map_location="cpu"))
    material = pickle.loads(labelled.read_bytes())
    for progress in fit(network, material, seconds=60 * args.minutes, workers=args.workers):
        torch.save(network.state_dict(), state)
        print(progress, flush=True)
    export(network, state.with_suffix(".onnx"))


if __name__ == "__main__":
    main()
