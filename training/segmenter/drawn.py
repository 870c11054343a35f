"""Drawn leaves of every build, whose stalk and midrib are known exactly.

A sketch has its base at (0, 0) and its apex at (0, 1).
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import cv2
import numpy as np
from numpy.random import Generator

from leafid.core.arrays import Floats
from training.segmenter.paints import (
    fill,
    flat,
    hsv,
    leaf_colour,
    lit,
    log_uniform,
    noise,
    stroke,
    turned,
)
from training.segmenter.specimens import NO_AXIS, Specimen

SIDE = 300
OVERSAMPLING = 2
ALONG = np.linspace(0, 1, 24)
UP = np.array([0, 1])
STRAIGHT = np.column_stack([0 * ALONG, ALONG])


@dataclass
class Sketch:
    blades: list[Floats]
    veins: list[Floats] = field(default_factory=list)
    midrib: Floats = field(default_factory=STRAIGHT.copy)
    stalked: float = 0.6
    """The probability that it gets a petiole."""
    is_piece: bool = False


def _ray(start: Floats, end: Floats) -> Floats:
    return start + ALONG[:, None] * np.subtract(end, start)


def _band(line: Floats, widths: Floats | float) -> Floats:
    tangents = np.gradient(line, axis=0)
    normals = tangents[:, ::-1] * (1, -1) / (np.linalg.norm(tangents, axis=1, keepdims=True) + 1e-9)
    offsets = normals * np.reshape(widths, (-1, 1)) / 2
    return np.vstack([line + offsets, (line - offsets)[::-1]])


def _toothed(outline: Floats, random: Generator) -> Floats:
    if random.random() < 0.6:
        return outline
    travelled = np.cumsum(np.linalg.norm(np.gradient(outline, axis=0), axis=1))
    spacing = log_uniform(random, 0.025, 0.12)
    saw = (travelled / spacing % 1) * spacing * random.uniform(0.15, 0.5) * min(1, 3 * np.ptp(outline[:, 0]))
    return _band(outline, 2 * saw)[: len(outline)]


def pinnate(random: Generator, half_width: float | None = None) -> Sketch:
    half_width = half_width or random.choice([random.uniform(0.08, 0.4), random.uniform(0.05, 0.75)])
    along = (1 - np.cos(np.linspace(0, np.pi, 160))) / 2
    plain = random.random() < 0.25  # an ellipse or a lens
    height = along ** (1 if plain else log_uniform(random, 0.55, 1.6))
    fullness = random.choice([0.5, 1, random.uniform(0.45, 1.3)])
    widths = half_width * (4 * height * (1 - height)).clip(0) ** fullness
    rise = along.copy()
    if not plain:
        if random.random() < 0.2:  # an oak's lobes
            waves = np.abs(np.sin(np.pi * random.uniform(2, 6) * along)) ** random.uniform(0.6, 2)
            widths *= 1 - random.uniform(0.2, 0.8) * (1 - waves) * np.sin(np.pi * along) ** 0.5
            rise += random.uniform(0, 0.5) * widths * (1 - along)
        if random.random() < 0.4:  # a heart's base
            rise -= random.uniform(0.2, 1.1) * widths * (1 - along) ** 3
        if random.random() < 0.3:  # a drawn-out tip
            rise += random.uniform(0.05, 0.4) * np.exp(-widths / (0.12 * half_width)) * (along > 0.6)
        elif random.random() < 0.12:  # a notched one
            rise += random.uniform(0.2, 0.7) * widths * along**4
    right = np.column_stack([widths, rise / rise[-1]])
    left = right * (-(1 if plain else random.uniform(0.85, 1.15)), 1)
    veins = [STRAIGHT]
    slope = random.uniform(0.3, 1.6)
    for start in np.linspace(0.02, 0.88, random.integers(4, 13)):
        veins += [_ray((0, start), (side * half_width, start + slope * half_width)) for side in (-1, 1)]
    sketch = Sketch([_toothed(np.vstack([right, left[::-1]]), random)], veins)
    if random.random() < 0.16:  # a drip tip, which tapers as no stalk does
        reach, root = random.uniform(1.1, 1.45), min(random.uniform(0.03, 0.08), half_width / 3)
        sketch.blades.append(np.array([(-root, 0.9), (0, reach), (root, 0.9)]))
        sketch.midrib *= reach
    return sketch


def palmate(random: Generator) -> Sketch:
    pairs = random.choice([1, 2, 2, 2, 3, 4])
    spread = random.uniform(0.6, 1.1) if pairs == 1 else random.uniform(1.2, 2.5)
    tips = np.linspace(0, spread, pairs + 1)
    lengths = 1 - random.uniform(0.05, 0.6) * (tips / spread) ** random.uniform(1, 2)
    depth = random.uniform(0.25, 0.85)
    angles = [*np.linspace(0, spread, 2 * pairs + 1), min(spread + spread / pairs / 2 + 0.3, 3.0)]
    radii = np.repeat(lengths, 2)
    radii[1::2] = depth * np.append(lengths[1:], random.uniform(0.3, 1) * lengths[-1])
    corners = np.column_stack([np.sin(angles), np.cos(angles)]) * radii[:, None]
    bulge = random.choice([0, random.uniform(0, 0.2)])
    corners = np.vstack([corners, (0, 0)])
    edges = [
        _ray(start, end)[:-1] + bulge * np.sin(np.pi * ALONG[:-1, None]) * (end - start)[::-1] * (-1, 1)
        for start, end in pairwise(corners)
    ]
    right = np.vstack([*edges, (0, 0)])[::-1]
    if random.random() < 0.25:
        right = cv2.blur(right, (1, 9))
    veins = [_ray((0, 0), tip * (side, 1)) for tip in corners[:-1:2] for side in (-1, 1)]
    return Sketch([_toothed(np.vstack([right, right[::-1] * (-1, 1)]), random)], veins, stalked=0.5)


def fan(random: Generator) -> Sketch:
    """As a ginkgo's, or a tulip tree's with its blunt end."""
    angles = np.linspace(-1, 1, 121) * random.uniform(0.5, 1.7)
    notch = 1 - random.uniform(0, 0.4) * np.exp(-np.abs(angles) / log_uniform(random, 0.03, 0.4))
    waves = 1 + random.uniform(0, 0.12) * np.cos(angles * random.uniform(4, 14)) ** 2
    rim = np.column_stack([np.sin(angles), np.cos(angles)]) * (notch * waves / (notch * waves)[60])[:, None]
    veins = [STRAIGHT, *(_ray((0, 0), end) for end in rim[:: random.choice([6, 30])])]
    return Sketch([np.vstack([_ray((0, 0), rim[0]), rim, _ray(rim[-1], (0, 0))])], veins)


def compound(random: Generator) -> Sketch:
    leaflet = pinnate(random, random.uniform(0.1, 0.33))
    thickness = log_uniform(random, 0.004, 0.016)
    is_pinnate = random.random() < 0.55
    if is_pinnate:
        pairs = random.choice([1, 1, 2, 2, 3, 4, 5, 7, 10])
        size = random.uniform(0.8, 1.25) * 0.6 / pairs**0.55
        angle, stagger = random.uniform(0.7, 1.55), random.choice([0, 0, 0.4]) / pairs * (1 - size)
        levels = np.linspace(0, (1 - size) * random.uniform(0.75, 1), pairs)
        places = [(level + stagger * (side > 0), side * angle, size) for level in levels for side in (-1, 1)]
        places.append((1 - size, 0, size))
    else:
        spread = random.uniform(1, 2.3)
        angles = np.linspace(-spread, spread, random.choice([3, 5, 5, 7, 7, 9]))
        shrinking = random.uniform(0.1, 0.3)
        places = [(0, angle, 1 - shrinking * abs(angle)) for angle in angles]
    gap = random.choice([0, random.uniform(0, 0.15)])
    sketch = Sketch([_band(STRAIGHT * max(places[-1][0], 0.02), thickness)], [STRAIGHT], stalked=0.85)
    for level, angle, length in places:
        shapes = [leaflet.blades[0], _band(STRAIGHT * 0.4 - (0, gap), thickness / length), *leaflet.veins]
        placed = [turned((each + gap * UP) * length / (1 + gap), angle) + level * UP for each in shapes]
        sketch.blades += placed[:2]
        sketch.veins += placed[2:]
    if not is_pinnate and random.random() < 0.6:  # lobes that are joined near the base, as a maple's
        web = random.uniform(0.15, 0.45) * np.array(
            [turned(UP * length, angle) for _, angle, length in places]
        )
        sketch.blades.append(np.vstack([web, (0, 0)]))
    return sketch


def linear(random: Generator) -> Sketch:
    """Grass or a needle."""
    width = log_uniform(random, 0.008, 0.12)
    start = random.choice([0, 0, random.uniform(0.1, 0.5)])
    along = np.linspace(0, 1, 80)
    widths = width * np.sin(np.pi * (start + (1 - start) * along)).clip(0) ** random.uniform(0.2, 1)
    return Sketch([_band(np.column_stack([0 * along, along]), widths)], [STRAIGHT], stalked=0)


def piece(random: Generator) -> Sketch:
    """A strip, square or disk that was cut from a leaf."""
    width = random.choice([1, 1, log_uniform(random, 0.04, 0.6), log_uniform(random, 0.04, 0.6)])
    outline = _band(STRAIGHT, width)
    if width == 1 and random.random() < 0.4:
        angles = np.linspace(0, 2 * np.pi, 80)
        outline = np.column_stack([np.sin(angles), 1 + np.cos(angles)]) / 2
    veins = [STRAIGHT + x * UP[::-1] for x in np.linspace(-width / 2, width / 2, 7)] if width < 1 else []
    return Sketch([outline], veins, STRAIGHT if width < 1 else NO_AXIS, stalked=0, is_piece=True)


BUILDS = {pinnate: 0.35, palmate: 0.15, fan: 0.03, compound: 0.23, linear: 0.13, piece: 0.11}


def petiole(random: Generator) -> Floats:
    """Its outline, in a sketch."""
    length = log_uniform(random, 0.035, 1.0)
    headings = random.normal(0, 0.2) + random.normal(0, 0.6) * ALONG
    steps = np.column_stack([np.sin(headings), -np.cos(headings)]) * length / len(ALONG)
    line = np.vstack([(0, 0.03), (0, 0), np.cumsum(steps, axis=0)])
    swelling = 1 + random.choice([0, random.uniform(0, 1)]) * np.linspace(0, 1, len(line)) ** 6
    return _band(line, min(log_uniform(random, 0.004, 0.04), length / 2.2) * swelling)


def drawn_leaf(random: Generator, build: Callable[[Generator], Sketch] | None = None) -> Specimen:
    build = build or random.choice(list(BUILDS), p=list(BUILDS.values()))
    sketch = build(random)
    petioles = [petiole(random)] if random.random() < sketch.stalked else []
    bend = random.normal(0, 1.1 if build is linear else 0.25) * (
        random.random() < 0.6 and not sketch.is_piece
    )

    def bent(points: Floats) -> Floats:
        if abs(bend) < 0.01:
            return points
        radius, angle = 1 / bend - points[:, 0], bend * points[:, 1]
        return np.column_stack([1 / bend - radius * np.cos(angle), radius * np.sin(angle)])

    everything = bent(np.vstack([*sketch.blades, *petioles]))
    zoom = SIDE / np.ptp(everything, axis=0).max()
    width, height = (np.ptp(everything, axis=0) * zoom).astype(int) + 8

    def placed(points: Floats) -> Floats:
        return (bent(points) - everything.min(axis=0)) * zoom + 4

    def covered(outlines: list[Floats]) -> np.ndarray:
        canvas = np.zeros((height * OVERSAMPLING, width * OVERSAMPLING), np.uint8)
        for outline in outlines:
            fill(canvas, (placed(outline) + 0.5) * OVERSAMPLING - 0.5)
        return cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA)

    blade = covered(sketch.blades)
    stalk = cv2.subtract(covered(petioles), blade)
    is_flat = random.random() < (0.55 if sketch.is_piece else 0.4)
    colour = leaf_colour(random)
    if sketch.is_piece and (is_flat or not sketch.veins):  # in other colours it is a coin or a scale
        colour = hsv(random, (62, 135), (0.35, 1), (0.25, 1))
    rgb = flat(blade.shape, colour)
    if not is_flat:
        vein = (colour * random.choice([0.7, 1.25, 1.5]) + random.uniform(0, 25)).clip(0, 255)
        for number, line in enumerate(sketch.veins):
            stroke(rgb, placed(line), vein, random.uniform(1, 3.4) if number == 0 else 1)
        mottle = sum(random.uniform(0, 0.09) * noise(random, blade.shape, grain) for grain in (2, 9, 60))
        rgb = lit(rgb, np.exp(mottle))
    midrib = placed(sketch.midrib) if len(sketch.midrib) else NO_AXIS
    from_base = bool(petioles) or build in (palmate, fan, compound) or (build is pinnate and not is_flat)
    return Specimen(rgb, cv2.add(blade, stalk), stalk, midrib, from_base)
