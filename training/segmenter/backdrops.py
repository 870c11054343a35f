"""What leaves lie on: paper, card, cloth, wood and gravel, and a sheet or a lid on any of them."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from leafid.core.arrays import Rgb
from training.segmenter.paints import (
    any_colour,
    blob,
    fill,
    flat,
    hsv,
    lit,
    log_uniform,
    noise,
    paper_colour,
    turned,
)


def patch_of(rgb: Rgb, random: Generator, side: int, zoom: float) -> Rgb:
    """A square from anywhere in a picture, which is mirrored where it ends."""
    centre = random.uniform(0.3, 0.7, 2) * rgb.shape[1::-1]
    matrix = cv2.getRotationMatrix2D(centre.tolist(), 90 * random.integers(4) + random.normal(0, 8), zoom)
    matrix[:, 2] += side / 2 - centre
    return cv2.warpAffine(rgb, matrix, (side, side), borderMode=cv2.BORDER_REFLECT)


def paper(random: Generator, side: int) -> Rgb:
    colours = (
        paper_colour(random),
        np.full(3, 255),
        hsv(random, (0, 360), (0, 0.15), (0.35, 0.85)),
        hsv(random, (0, 360), (0, 0.3), (0.01, 0.16)),
        hsv(random, (170, 400), (0.2, 1), (0.4, 1)),
        any_colour(random),
    )
    colour = colours[random.choice(6, p=[0.45, 0.09, 0.17, 0.1, 0.16, 0.03])]
    rgb = flat((side, side), colour)
    if random.random() < 0.07:  # ruled or squared
        pitch, ink = (
            int(random.integers(5, 30)),
            colour * hsv(random, (180, 240), (0, 0.3), (0.6, 0.95)) / 255,
        )
        rgb[::pitch] = ink
        if random.random() < 0.6:
            rgb[:, ::pitch] = ink
    if random.random() < 0.5:
        rgb = lit(
            rgb,
            np.exp(
                sum(
                    random.uniform(0, 0.06) ** 2 * 14 * noise(random, rgb.shape, each)
                    for each in (1.5, 5, 30)
                )
            ),
        )
    return _stained(rgb, random) if random.random() < 0.2 else rgb


def _stained(rgb: Rgb, random: Generator) -> Rgb:
    """Smears of sap or dirt, which only tint the paper."""
    marks = np.zeros(rgb.shape[:2], np.uint8)
    for place in random.uniform(0, len(rgb), (random.integers(1, 8), 2)):
        fill(marks, blob(random, place, log_uniform(random, 1, 14), 0.9), int(random.integers(60, 255)))
    cover = cv2.GaussianBlur(marks, (0, 0), random.uniform(0.6, 3)) / np.float32(255)
    cover *= (0.7 + 0.5 * noise(random, cover.shape, 3)).clip(0, 1)
    tint = hsv(random, (25, 80), (0, 0.25), (0.82, 1)) / 255
    return lit(rgb, 1 - cover[..., None] * (1 - tint))


def rough(random: Generator, side: int, textures: Sequence[Rgb]) -> Rgb:
    kind = random.random()
    if kind < 0.5:
        patch = patch_of(
            textures[random.integers(len(textures))], random, side, log_uniform(random, 0.6, 1.6)
        )
        return cv2.transform(patch, np.diag(random.uniform(0.9, 1.1, 3) * random.uniform(0.6, 1.4)))
    wood = hsv(random, (15, 42), (0.2, 0.7), (0.2, 0.9))
    colour = wood if random.random() < 0.5 else hsv(random, (170, 400), (0, 0.7), (0.1, 0.9))
    rgb = flat((side, side), colour)
    if kind < 0.72:  # gravel, mulch or terrazzo
        size, motley = log_uniform(random, 2, 10), random.choice([5, 5, 12])
        stone = blob(random, np.zeros(2), size, 0.4)[:: random.choice([1, 7])]
        for place in random.uniform(0, side, (int(min(500, 9000 / size**2)), 2)):
            outline = place + turned(stone, random.uniform(0, 7)) * log_uniform(random, 0.4, 1.6)
            fill(rgb, outline, colour * random.uniform(0.2, 1.8) + random.normal(0, motley, 3))
        return rgb
    stretch = random.choice([1, 20])
    grain = sum(random.uniform(0, 0.16) * noise(random, rgb.shape, each, stretch) for each in (1.5, 5, 25))
    return patch_of(lit(rgb, np.exp(grain)), random, side, 1)


def backdrop(random: Generator, side: int, textures: Sequence[Rgb]) -> tuple[Rgb, float]:
    """The picture, and the share of its side that leaves should keep to."""
    rgb = paper(random, side) if random.random() < 0.78 else rough(random, side, textures)
    if random.random() < 0.68:
        return rgb, 1
    table = paper(random, side) if random.random() < 0.5 else rough(random, side, textures)
    if random.random() < 0.35:
        table = flat(table.shape, hsv(random, (0, 360), (0, 0.3), (0, 0.3)))
    share = random.uniform(0.88, 1.02) if random.random() < 0.55 else random.uniform(0.35, 0.9)
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (1, random.uniform(0.75, 1.2))
    outline = turned(
        corners + random.normal(0, random.choice([0, 0.04]), (4, 2)),
        random.normal(0, random.choice([0.005, 0.1])),
    )
    if random.random() < 0.2:
        angles = np.linspace(0, 2 * np.pi, 60)
        outline = np.column_stack([np.cos(angles), np.sin(angles)])
        rgb = flat(rgb.shape, hsv(random, (0, 360), (0, 0.4), (0.1, 0.9)))
    sheet = fill(
        np.zeros((side, side), np.uint8), side / 2 * (1 + share * outline + random.normal(0, 0.03, 2))
    )
    return np.where(sheet[..., None] > 0, rgb, table), share
