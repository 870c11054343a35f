"""Drawn rulers of the common kinds, in pictures of known scale, and how many real ones are read.

python -m benchmarks.accuracy.rulers DATA    (DATA as in training/README.md)

The reader was tuned on such pictures. Beside docs/accuracy.md: 75 of 88 of Leafsnap's lab pictures are read,
35 of them as `ruler_uneven`, since that ruler curls. The centimetres that it finds lie on the ticks of 14
sheets that were checked (model-labelled).
"""

import argparse
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from benchmarks.accuracy.scenes import WHITE, ellipse, paint, placed, rectangle
from leafid.core.measuring import RulerUnit
from leafid.traits.scale.ruler import read_rulers
from leafid.vision.decode.decoder import decode

KINDS = {
    # Millimetres between ticks, and the length in millimetres of every so-manieth.
    "mm": (1, {1: 3, 5: 4.5, 10: 6}),
    "half mm": (0.5, {1: 1.5, 2: 2.5, 10: 4, 20: 5.5}),
    "bar": (1, {10: 5}),
    "sixteenths": (25.4 / 16, {1: 2.5, 2: 3.5, 4: 4.5, 8: 6, 16: 8}),
    "eighths": (25.4 / 8, {1: 2.5, 2: 4, 4: 5.5, 8: 8}),
}
GROUNDS = (((235, 215, 150), (20, 20, 20)), ((25, 25, 28), (240, 240, 240)), ((175, 178, 182), (60, 60, 60)))


def with_ruler(rgb, px_per_mm, kind, place, *, length=102, ground=0, stretch=lambda mm: mm):
    """`place` is the ruler's middle in millimetres, and its angle. `stretch` moves its ticks."""
    (pitch, lengths), (colour, ink) = KINDS[kind], GROUNDS[ground]
    ticks = []
    for number in range(int(length / pitch) + 1):
        long = max(
            (each for every, each in lengths.items() if number % every == 0), default=4 * (number < 10)
        )
        if long:
            ticks.append(placed(rectangle(0.2, long), stretch(number * pitch) - length / 2, long / 2 - 8))
    paint(rgb, [placed(rectangle(length + 12, 18), *place)], px_per_mm, colour)
    return paint(rgb, [placed(tick, *place) for tick in ticks], px_per_mm, ink)


def beside_a_leaf(px_per_mm, size=(150, 150)):
    rgb = np.full((round(size[1] * px_per_mm), round(size[0] * px_per_mm), 3), WHITE, np.uint8)
    return paint(rgb, [placed(ellipse(50, 26), 40, 22)], px_per_mm)


def random_ruler(seed, kind):
    """A picture, and its pixels per millimetre."""
    random = np.random.default_rng(seed)
    px_per_mm = np.exp(random.uniform(np.log(5.5 if kind == "half mm" else 2.7), np.log(12)))
    place = 85, 92, random.choice([0, 90, 180]) + random.choice([random.normal(0, 2), random.uniform(0, 90)])
    rgb = with_ruler(beside_a_leaf(px_per_mm), px_per_mm, kind, place, ground=random.integers(3))
    grain = 2 * random.standard_normal((*rgb.shape[:2], 1), np.float32)
    return (cv2.GaussianBlur(rgb, (0, 0), 0.5) + grain).clip(0, 255).astype(np.uint8), px_per_mm


def drawn_errors(kind, seeds):
    """The relative error of each ruler that is read."""
    unit = RulerUnit.INCH if KINDS[kind][0] > 1 else RulerUnit.MM
    pictures = (random_ruler(seed, kind) for seed in seeds)
    return [found * true - 1 for rgb, true in pictures if (found := read_rulers(rgb, unit).mm_per_px)]


def main(data):
    for kind in KINDS:
        errors = drawn_errors(kind, range(100, 112))
        print(f"Drawn, {kind}: {len(errors)} of 12 read, worst error {np.abs(errors).max():.2%}")
    for pattern, step in (("herbarium/*.jpg", 1), ("leafsnap-lab/*/*", 5), ("herbs-on-cloth/*/*", 2)):
        pictures = (decode(path.read_bytes()).rgb for path in sorted(data.glob(pattern))[step // 2 :: step])
        print(pattern, dict(Counter(str(read_rulers(rgb, RulerUnit.MM).flag or "read") for rgb in pictures)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    cv2.setNumThreads(1)
    main(parser.parse_args().data)
