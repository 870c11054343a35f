"""What the shipped networks make of real pictures that they were not learned from.

python -m benchmarks.accuracy.segmenting DATA [--axes FOLDER]    (DATA as in training/README.md)

Beside docs/accuracy.md: 303 of 304 drawn leaves on 50 random sheets are within 3% of their area; the other
has no flag, and there is one row too many. Of 100 pairs of photos side by side, 99 are called several leaves.
Without `--dots-mm`, a dot gets a `doubtful` row in 3 of 14 pictures of bitten leaves.
"""

import argparse
import math
from collections import Counter
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from benchmarks.accuracy.scenes import measured, saved
from benchmarks.accuracy.sheets import random_sheet
from leafid.core.errors import NoLeafError
from leafid.core.measuring import Flag
from leafid.core.types import Method
from leafid.vision.decode.decoder import decode
from leafid.vision.decode.resize import resize
from leafid.vision.pipeline import describe
from training.material import first_of_each, list_pictures
from training.segmenter.labelling import learned_from
from training.sets import SHEETS

CLEAN = ("flavia-grey", "flavia-scans", "swedish", "leafsnap-field", "leafsnap-lab", "uci", "herbs-on-white")
"""Sets of single leaves on a plain backdrop."""
ROUGH = ("crops-picked", "herbs-on-cloth")
DOUBTS = {Flag.TOUCHING, Flag.UNCLEAR_EDGE, Flag.DOUBTFUL}
"""The other flags state facts of the frame, the size and the scale."""


def unseen_pictures(data):
    everything = list_pictures(data)
    learned = set(learned_from(everything))
    shuffled = (everything[each] for each in np.random.default_rng(1).permutation(len(everything)))
    return [each for each in shuffled if each not in learned]


def sheets(pictures):
    overlaps = []
    for picture in pictures:
        found = decode(measured(picture.path.read_bytes(), keep_mask=True).mask).rgb[..., 0] > 127
        truth = decode(picture.mask_path.read_bytes()).rgb[..., 0] > 127
        overlaps.append(np.sum(found & truth) / np.sum(found | truth))
    print(f"Herbarium sheets: mean IoU {np.mean(overlaps):.3f} of {len(overlaps)}")


def flags(name, paths):
    counts = Counter()
    for path in paths:
        leaves = []
        with suppress(NoLeafError):
            leaves = measured(path.read_bytes()).leaves
        flagged = leaves and DOUBTS.intersection(max(leaves, key=lambda leaf: leaf.traits["area"]).flags)
        counts.update({"flagged": bool(flagged), "not one row": len(leaves) != 1})
    print(f"{name}: {len(paths)} pictures,", dict(counts))


def pairs(pictures, count=100):
    random, said = np.random.default_rng(0), 0
    for _ in range(count):
        photos = [decode(pictures[each].path.read_bytes()).rgb for each in random.choice(len(pictures), 2)]
        both = np.hstack([resize(each, round(600 * each.shape[1] / len(each)), 600) for each in photos])
        said += describe(saved(both, "JPEG"), [Method.HISTOGRAMS]).leaves > 1
    print(f"Two photos side by side: several leaves in {said} of {count}")


def random_sheets(seeds):
    counts = Counter()
    for seed in seeds:
        rgb, leaves = random_sheet(seed)
        rows = measured(saved(rgb, "JPEG")).leaves
        counts.update({"leaves": len(leaves), "rows": len(rows)})
        for centre, area in leaves:
            row = min(
                rows, key=lambda row: math.dist(centre, (row.traits["centre_x"], row.traits["centre_y"]))
            )
            right = abs(row.traits["area"] / area - 1) < 0.03
            counts["within 3%" if right else "off, flagged" if DOUBTS & set(row.flags) else "off"] += 1
    print(f"Random sheets: {len(seeds)},", dict(counts))


def axes(pictures, folder, count=100):
    """Overlays to be judged by eye, of as many species as there are."""
    folder.mkdir(parents=True, exist_ok=True)
    species = len({(each.source, each.species) for each in pictures})
    for number, picture in enumerate(first_of_each(pictures, -(-count // species))[:count]):
        with suppress(NoLeafError):
            (folder / f"{number}.jpg").write_bytes(measured(picture.path.read_bytes(), overlay=True).overlay)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--axes", type=Path, help="write 100 overlays here")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    unseen = unseen_pictures(arguments.data)
    clean = first_of_each((each for each in unseen if each.source in CLEAN), 8)
    sheets([each for each in unseen if each.source == SHEETS])
    flags("Clean leaves", [each.path for each in clean])
    flags("Bitten leaves", sorted((arguments.data / "eaten").glob("*.jpg")))
    flags("On cloth, or in hard light", [each.path for each in unseen if each.source in ROUGH])
    pairs(clean)
    random_sheets(range(100, 150))
    if arguments.axes:
        axes(clean, arguments.axes)
