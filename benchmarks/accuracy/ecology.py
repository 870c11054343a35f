"""How true damage, teeth, lobes and outlines are, on leaves that the networks were not learned from.

python -m benchmarks.accuracy.ecology DATA    (DATA as in training/README.md)

Beside docs/accuracy.md: without the stalk, the area is 1.3% off LeafByte's at the median and 3.0% at worst.
Teeth are counted within 5% on drawn leaves. No point of 324 outlines restored from their coefficients is off
by more than 0.8% of the outline's length. Turning and scaling 132 leaves changes a coefficient by at most
0.009 at the median, but by over 0.09 in one of ten, mostly since a stalkless leaf's ends swap.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.accuracy.scenes import measured, saved
from benchmarks.accuracy.segmenting import CLEAN, unseen_pictures
from leafid.traits.catalogue import FOURIER_TRAITS
from leafid.traits.fourier import outline_from
from leafid.traits.outline import steps
from leafid.vision.decode.decoder import decode
from leafid.vision.masks import grown, largest_part, outlines
from training.material import first_of_each

ON_WHITE = ("flavia-grey", "flavia-scans", "swedish", "herbs-on-white")
"""Here a bite can be painted in the backdrop's colour, and a picture turned."""


def largest(data, **options):
    return max(measured(data, **options).leaves, key=lambda leaf: leaf.traits["area"])


def against_leafbyte(folder):
    """For each leaf, the relative error of the area without and with its stalk, and that of the holes' %."""
    errors = []
    with (folder / "areas.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            leaf = largest((folder / row["file"]).read_bytes(), dots_mm=170)
            area, eaten = 100 * float(row["area_cm2"]), 100 * float(row["eaten_cm2"])
            blade, stalk = leaf.traits["area_mm2"], leaf.traits["petiole_area_mm2"] or 0
            holes = leaf.traits["hole_percent"] - 100 * eaten / area
            errors.append((blade / area - 1, (blade + stalk) / area - 1, holes))
    return np.abs(errors)


def bitten(data, random):
    """The picture with one to three oval bites, and the percentage of the blade that they took."""
    rgb, page = decode(data).rgb.copy(), measured(data, keep_mask=True)
    mask = largest_part((decode(page.mask).rgb[..., 0] > 127).astype(np.uint8))
    area, ring = max(leaf.traits["area"] for leaf in page.leaves), outlines(mask)[0]
    for _ in range(100):
        count, wanted, gone = random.integers(1, 4), random.uniform(0.05, 0.25), np.zeros_like(mask)
        for place in random.choice(ring, count):
            radii = np.sqrt(2.3 * wanted * area / count / np.pi) * random.uniform(0.75, 1.25, 2)
            cv2.ellipse(gone, (place.tolist(), (2 * radii).tolist(), random.uniform(0, 180)), 1, cv2.FILLED)
        lost = np.count_nonzero(mask & gone) / area
        if 0.05 <= lost <= 0.25 and len(outlines(mask & ~gone)) == 1:
            rgb[gone > 0] = np.median(rgb[grown(mask, 4) == 0], axis=0)
            return saved(rgb), 100 * lost
    return None, 0


def bite_errors(paths, seed=0):
    random = np.random.default_rng(seed)
    cut = (bitten(path.read_bytes(), random) for path in paths)
    return np.array(
        [(largest(data).traits["estimated_margin_loss_percent"] or 0) - lost for data, lost in cut if data]
    )


def coefficients(leaf):
    return np.array([leaf.traits[name] for name in FOURIER_TRAITS])


def restoring_error(leaf):
    """The furthest that its outline is from the restored one, as a share of the outline's length."""
    outline = np.array(leaf.outline)
    restored = outline_from(coefficients(leaf))[:-1] * np.sqrt(leaf.traits["area"] / np.pi)
    distances = cdist(outline - outline.mean(axis=0), restored - restored.mean(axis=0))
    return distances.min(axis=1).max() / steps(outline).sum()


def turned(data, degrees=37, zoom=0.8):
    rgb = decode(data).rgb
    side = int(np.hypot(*rgb.shape[:2]) * zoom)
    turn = cv2.getRotationMatrix2D((rgb.shape[1] / 2, len(rgb) / 2), degrees, zoom)
    turn[:, 2] += side / 2 - np.divide(rgb.shape[1::-1], 2)
    colour = np.median(rgb[[0, -1]], axis=(0, 1)).tolist()
    return saved(cv2.warpAffine(rgb, turn, (side, side), flags=cv2.INTER_CUBIC, borderValue=colour))


def main(data):
    blade, whole, holes = against_leafbyte(data / "eaten").T
    for name, errors in (("blade", 100 * blade), ("blade and stalk", 100 * whole), ("holes", holes)):
        print(f"Against LeafByte, {name}: median {np.median(errors):.1f}, worst {errors.max():.1f}")

    clean = first_of_each((each for each in unseen_pictures(data) if each.source in CLEAN), 8)
    leaves = {each: largest(each.path.read_bytes(), outlines=True) for each in clean}
    for name in ("estimated_margin_loss_percent", "discoloured_percent"):
        values = np.array([leaf.traits[name] for leaf in leaves.values() if leaf.traits[name] is not None])
        under = ", ".join(f"{np.mean(values < limit):.1%} under {limit}" for limit in (1, 5))
        print(f"{len(values)} clean leaves, {name}: {under}")
    errors = np.array([restoring_error(leaf) for leaf in leaves.values()])
    print(f"Restored outlines: median {np.median(errors):.2%}, worst {errors.max():.2%}")

    plain = [each for each in clean if each.source in ON_WHITE]
    errors = bite_errors([each.path for each in plain])
    print(f"{len(errors)} bitten leaves: median and 90% error", np.quantile(abs(errors), (0.5, 0.9)).round(1))
    changes = [
        np.abs(coefficients(largest(turned(each.path.read_bytes()))) - coefficients(leaves[each])).max()
        for each in plain
    ]
    print(
        f"{len(changes)} turned leaves, largest change of a coefficient:",
        np.quantile(changes, (0.5, 0.9, 1)).round(3),
    )

    by_species = defaultdict(list)
    for each, leaf in leaves.items():
        by_species[each.source, each.species].append([leaf.traits["tooth_count"], leaf.traits["lobe_count"]])
    print("Median teeth and lobes")
    for name, counts in sorted(by_species.items()):
        known = [[each for each in column if each is not None] for column in zip(*counts, strict=True)]
        print(" ", *name, *(np.median(column) if column else "–" for column in known))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    cv2.setNumThreads(1)
    main(parser.parse_args().data)
