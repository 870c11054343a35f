"""How true the traits are: against drawn shapes, published rows, and turned or reduced copies of real scans.

python -m benchmarks.accuracy.measuring DATA    (DATA as in training/README.md)

The shapes are two ellipses, a toothed ellipse and a rectangle, 25 to 80 mm long. Their photos are simulated
at 12 MP, with blur, noise and uneven light. Beside docs/accuracy.md: at 150 dpi the perimeter is up to 2.5%
off. Without `--paper`, area and perimeter differ from the published rows by 0.90% and 3.29% at the median.
Turning a scan by 37° or halving it moves a trait, at the median, by up to 0.46 of its standard deviation
between scans if it is marked unstable, and by up to 0.19 otherwise.
"""

import argparse
import itertools
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from benchmarks.accuracy import scenes
from benchmarks.accuracy.published import differences
from leafid.core.measuring import DEFAULTS, Flag, PaperSize
from leafid.traits.catalogue import TRAITS
from leafid.traits.leaf import measure_leaf
from leafid.traits.scale.scaling import open_view
from leafid.traits.sheet import Survey
from leafid.vision.decode.decoder import decode
from training.material import list_pictures
from training.segmenter.labelling import learned_from

SHAPES = (scenes.ellipse(80, 40), scenes.ellipse(25, 12), scenes.toothed(80, 40), scenes.rectangle(70, 30))


def errors(shape: np.ndarray, data: bytes) -> list[float]:
    traits = scenes.only_leaf(data).traits
    truth = scenes.area(shape), max(cv2.minAreaRect(shape.astype(np.float32))[1]), scenes.perimeter(shape)
    names = "area_mm2", "length_mm", "perimeter_mm"
    return [abs(traits[name] / true - 1) for name, true in zip(names, truth, strict=True)]


def drawn() -> None:
    print("Drawn shapes, worst error of area, length and perimeter")
    cases = {}
    for dpi in (150, 300, 600):
        cases[f"tag, {dpi} dpi"] = [
            errors(
                shape,
                scenes.saved(scenes.scan([scenes.placed(shape, 65, 50, turn)], dpi=dpi), dpi=(dpi, dpi)),
            )
            for shape, turn in itertools.product(SHAPES, (0, 27))
        ]
    for tilt in (20, 35):
        cases[f"marker sheet, {tilt}°"] = []
        for shape, size in itertools.product(SHAPES, PaperSize):
            page = scenes.on_sheet([scenes.placed(shape, 80, 100, 30)], size, px_per_mm=10)
            photo = scenes.photographed(page, tilt=tilt, roll=8, size=(3000, 4000), fill=0.65)
            cases[f"marker sheet, {tilt}°"].append(errors(shape, scenes.saved(photo, "JPEG")))
    for name, found in cases.items():
        print(f"  {name:20} n={len(found):2}", *(f"{worst:7.2%}" for worst in np.max(found, axis=0)))


def published(data: Path) -> None:
    print("Flavia, median absolute difference from the published rows: --paper, default")
    paper, default = differences(data, paper=True), differences(data, paper=False)
    for name in paper:
        print(f"  {name:30} {np.median(abs(paper[name])):7.2%} {np.median(abs(default[name])):7.2%}")


def invariance(data: Path) -> None:
    print("Flavia, median change / standard deviation between the scans: turned by 37°, half size")
    found = []
    for path in sorted((data / "flavia-scans").glob("*/*.jpg")):
        rgb = decode(path.read_bytes()).rgb
        turn = cv2.getRotationMatrix2D((800, 600), 37, 1) + np.array([(0, 0, 200), (0, 0, 400)])
        turned = cv2.warpAffine(rgb, turn, (2000, 2000), flags=cv2.INTER_CUBIC, borderValue=(255,) * 3)
        half = cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        copies = [
            scenes.only_leaf(scenes.saved(pixels, "BMP"), dpi=dpi).traits
            for pixels, dpi in ((rgb, 300), (turned, 300), (half, 150))
        ]
        found.append([[traits[t.metric_name or t.name] for t in TRAITS] for traits in copies])
    values = np.array(found)
    values = values.astype(float)  # an empty cell becomes NaN
    spread = np.nanstd(values[:, 0], axis=0).clip(1e-9)
    changes = np.nanmedian(abs(values[:, 1:] - values[:, :1]), axis=0) / spread
    for trait, (turning, halving) in zip(TRAITS, changes.T, strict=True):
        print(f"  {trait.name:34} {turning:6.3f} {halving:6.3f} {'unstable' * trait.unstable}")


def petioles(data: Path) -> None:
    """Swedish leaves all lie with their base down. These species were not learned from."""
    print("Swedish, where the petiole was found")
    pictures = list_pictures(data)
    learned = set(learned_from(pictures))
    found: dict[str, Counter[str]] = {}
    for picture in [each for each in pictures if each.source == "swedish" and each not in learned][::2]:
        view = open_view(picture.path.read_bytes(), 0, DEFAULTS)
        figure = measure_leaf(next(Survey(view, DEFAULTS).crops()))
        low, petiole = np.quantile(figure.silhouette[:, 1], (0, 1)) @ (0.25, 0.75), figure.axes.petiole
        place = "none" if petiole is None else "base" if petiole[-1, 1] > low else "elsewhere"
        found.setdefault(picture.species, Counter()).update([place, *figure.flags & {Flag.TOUCHING}])
    for species, places in {**found, "All": sum(found.values(), Counter())}.items():
        print(f"  {species:20} {dict(places)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data
    cv2.setNumThreads(1)
    published(folder)
    invariance(folder)
    petioles(folder)
    drawn()
