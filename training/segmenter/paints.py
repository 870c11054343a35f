"""Random colours, noise and polygons. The numbers in this package are ranges to draw from."""

import colorsys
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from leafid.core.arrays import Bytes, Floats

SHIFT = 4
"""Bits of a coordinate after the point."""
LEAF_COLOURS = (
    # Share, and the ranges of hue in degrees, saturation and value.
    (0.50, (70, 135), (0.30, 0.85), (0.20, 0.72)),
    (0.09, (70, 170), (0.15, 0.60), (0.08, 0.28)),
    (0.09, (42, 72), (0.40, 0.90), (0.35, 0.90)),
    (0.13, (15, 45), (0.35, 0.80), (0.22, 0.85)),
    (0.06, (-15, 15), (0.45, 0.90), (0.25, 0.75)),
    (0.05, (275, 345), (0.30, 0.75), (0.18, 0.50)),
    (0.08, (65, 150), (0.09, 0.30), (0.42, 0.80)),
)


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def hsv(random: Generator, *ranges: tuple[float, float]) -> Floats:
    """Red, green and blue from 0 to 255, for ranges of hue in degrees, saturation and value."""
    hue, saturation, value = (random.uniform(*each) for each in ranges)
    return 255 * np.array(colorsys.hsv_to_rgb(hue / 360 % 1, saturation, value), np.float32)


def leaf_colour(random: Generator) -> Floats:
    kind = random.choice(len(LEAF_COLOURS), p=[each[0] for each in LEAF_COLOURS])
    return hsv(random, *LEAF_COLOURS[kind][1:])


def any_colour(random: Generator) -> Floats:
    return hsv(random, (0, 360), (0.1, 1), (0.25, 1))


def paper_colour(random: Generator) -> Floats:
    return hsv(random, (25, 60), (0, 0.06 if random.random() < 0.7 else 0.25), (0.82, 1))


def noise(random: Generator, shape: Sequence[int], grain: float, stretch: float = 1) -> Floats:
    """Rows × columns of smooth noise, with a deviation near 1 and features of `grain` pixels."""
    cells = int(shape[0] / grain) + 2, int(shape[1] / grain / stretch) + 2
    values = random.standard_normal(cells, np.float32)
    return cv2.resize(values, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def fixed(points: Floats) -> np.ndarray:
    return np.rint(np.asarray(points) * 2**SHIFT).astype(np.int32)


def fill(canvas: Bytes, points: Floats, colour: float | Sequence[float] | Floats = 255) -> Bytes:
    return cv2.fillPoly(canvas, [fixed(points)], np.atleast_1d(colour).tolist(), cv2.LINE_8, SHIFT)


def stroke(canvas: Bytes, points: Floats, colour: float | Sequence[float] | Floats, width: float) -> Bytes:
    colour = np.atleast_1d(colour).tolist()
    return cv2.polylines(canvas, [fixed(points)], False, colour, max(1, round(width)), cv2.LINE_AA, SHIFT)


def turned(points: Floats, radians: float) -> Floats:
    cos, sin = np.cos(radians), np.sin(radians)
    return points @ np.array([(cos, sin), (-sin, cos)])


def blob(random: Generator, centre: Floats, radius: float, roughness: float) -> Floats:
    """The outline of an oval with a ragged edge."""
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    orders = np.arange(2, 8)[:, None]
    waves = random.normal(0, 1, (6, 1)) / orders * np.sin(orders * angles + random.uniform(0, 7, (6, 1)))
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * np.exp(roughness * waves.sum(axis=0))[:, None]
    return centre + turned(
        radius * ring * (1, random.choice([1, random.uniform(0.4, 1)])), random.uniform(0, 7)
    )


def mixed(under: Bytes, over: Bytes | Floats, cover: Floats) -> Bytes:
    """`over`, a picture or one colour, laid on `under` with a cover from 0 to 1."""
    if over.ndim == 1:
        over = flat(under.shape, over)
    cover = np.ascontiguousarray(cover, np.float32)
    return cv2.blendLinear(over, under, cover, 1 - cover)


def flat(shape: Sequence[int], colour: Floats) -> Bytes:
    return cv2.merge([np.full(shape[:2], np.clip(level, 0, 255), np.uint8) for level in colour])


def lit(rgb: Bytes, gain: Floats) -> Bytes:
    """Each pixel times its gain, which is one number or one for each channel."""
    gain = gain.astype(np.float32)
    return cv2.multiply(rgb, cv2.merge([gain] * 3) if gain.ndim == 2 else gain, dtype=cv2.CV_8U)
