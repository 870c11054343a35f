"""Random sheets of leaves. They share no code with what the networks learned from."""

import cv2
import numpy as np

from benchmarks.accuracy.labels import with_label
from benchmarks.accuracy.scenes import ellipse, paint, placed, rectangle
from leafid.demo.drawings import draw

SIZE = (1240, 1754)
"""A4 at 150 dpi."""
SPECIES = ("Drawn oval", "Drawn heart", "Drawn star", "Drawn lance", "Drawn fan")
BACKDROPS = ((250, 250, 247), (250, 250, 247), (228, 224, 212), (190, 190, 195), (90, 140, 220), (16, 16, 18))
LEAF_COLOURS = ((58, 118, 44), (96, 150, 60), (200, 180, 60), (130, 84, 44), (150, 40, 44), (100, 50, 100))
MAX_LEAVES = 12


def random_sheet(seed):
    """The picture, and the centre and blade area in pixels of each leaf. Other cells may hold a stray."""
    random = np.random.default_rng(seed)
    count = random.integers(1, MAX_LEAVES + 1)
    columns = int(np.ceil(np.sqrt((count + 2) / 1.4)))
    rows = -(-(count + 2) // columns)
    cell = min(SIZE[0] // columns, SIZE[1] // rows)
    rgb = np.full((*SIZE[::-1], 3), BACKDROPS[random.integers(len(BACKDROPS))], np.uint8)
    darkness, offset = random.choice([0, 0.2, 0.4]), random.integers(-8, 9, 2)
    leaves = []
    for number, place in enumerate(random.permutation(rows * columns)[: count + 2]):
        side = int(cell * random.uniform(0.55, 1))
        top, left = np.multiply(divmod(place, columns), cell) + random.integers(0, cell - side + 1, 2)
        window = rgb[top : top + side, left : left + side]
        if number >= count:
            _stray(window, random)
            continue
        drawing = draw(random.choice(SPECIES), seed + number, size=(side, side), angle=random.uniform(0, 360))
        mask = drawing.mask > 0
        shadow = cv2.GaussianBlur(np.roll(mask, offset, (0, 1)).astype(np.float32), (0, 0), 4)
        window[:] = window * (1 - darkness * shadow[..., None])
        shading = drawing.rgb[..., 1] / np.median(drawing.rgb[..., 1][mask])
        colours = shading.clip(0.7, 1.25)[..., None] * LEAF_COLOURS[random.integers(len(LEAF_COLOURS))]
        window[mask] = colours[mask].clip(0, 255)
        leaves.append(
            (
                np.add(np.argwhere(drawing.blade).mean(axis=0)[::-1], (left, top)),
                np.count_nonzero(drawing.blade),
            )
        )
    light = np.linspace(1, random.uniform(0.75, 1), SIZE[0], dtype=np.float32)[:, None]
    grain = 2 * random.standard_normal((*SIZE[::-1], 1), np.float32)
    return (cv2.GaussianBlur(rgb, (0, 0), 0.6) * light + grain).clip(0, 255).astype(np.uint8), leaves


def _stray(window, random):
    side, kind = len(window), random.integers(4)
    if kind == 0:
        paint(window, [placed(ellipse(110, 110), side / 2, side / 2)], 1, (170, 170, 175))
    elif kind == 1:
        paint(window, [placed(rectangle(0.9 * side, 70), side / 2, side / 2)], 1, (235, 215, 140))
        ticks = [placed(rectangle(1.5, 24), x, side / 2 - 23) for x in np.arange(0.08 * side, 0.93 * side, 6)]
        paint(window, ticks, 1, (20, 20, 20))
    elif kind == 2:
        window[:] = with_label(window, (side / 2, side / 2), 0.7 * side, random)[0]
