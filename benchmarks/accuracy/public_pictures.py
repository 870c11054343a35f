"""How many leaves keep their public picture, and how much writing gets through, on unseen species.

python -m benchmarks.accuracy.public_pictures DATA    (DATA as in training/README.md)

Thresholds were chosen on other pictures of these species, and these pictures then chose between three
settings. What gets through is mostly a few letters at the margin, or a label of the leaf's own colour.
"""

import argparse
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from benchmarks.accuracy.labels import ONE_LETTER, labelled_leaf, writing_shown
from leafid.core.errors import NoLeafError
from leafid.vision.scene import Scene
from leafid.vision.segment.public import public_leaf
from leafid.vision.views import Subject
from training.material import first_of_each, list_pictures
from training.segmenter.labelling import learned_from

SET_ASIDE = 4
"""The first pictures of each species in each set, by which the thresholds were chosen."""
PER_SPECIES = 10
MIN_SIDE = 300
"""Pixels. No label could be read in a smaller picture."""
WHOLE = 0.98
"""The share of its cut-out that a leaf must keep."""


def main(data):
    pictures = list_pictures(data)
    learned = set(learned_from(pictures))
    random = np.random.default_rng(7)
    unseen = [pictures[place] for place in random.permutation(len(pictures))]
    unseen = [each for each in unseen if each not in learned and each.subject is Subject.ONE_LEAF]
    tuned_on = set(first_of_each(unseen, SET_ASIDE))
    kept, ink = defaultdict(list), []
    for picture in first_of_each((each for each in unseen if each not in tuned_on), PER_SPECIES):
        with suppress(NoLeafError):
            scene = Scene(picture.path.read_bytes())
            leaf = scene.leaf()
            plant, sure = public_leaf(leaf)
            kept[picture.source].append((sure, sure and plant.mask.mean() > WHOLE * leaf.mask.mean()))
            if scene.is_plain and max(scene.rgb.shape) >= MIN_SIDE:
                mask = leaf.mask_at(scene.rgb.shape[1::-1]) > 0
                ink.append(writing_shown(*labelled_leaf(scene.rgb, mask, random)))
    print("Clean leaves: pictures, public, public and whole")
    for name, found in {**kept, "all": [each for own in kept.values() for each in own]}.items():
        print(f"  {name:22} {len(found):4}", *(f"{share:7.1%}" for share in np.mean(found, axis=0)))
    in_cutout, in_public = np.sum(np.array(ink) > ONE_LETTER, axis=0)
    print(
        f"Of {len(ink)} labels, a letter or more is in {in_cutout} cut-outs and {in_public} public pictures"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    cv2.setNumThreads(1)
    main(parser.parse_args().data)
