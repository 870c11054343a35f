"""Blades with bites from their margins, for the network that restores the outline."""

import cv2
import numpy as np
from numpy.random import Generator

from leafid.core.arrays import Bytes, Floats, Mask
from leafid.traits.intact import cover_of, frame_of, framed
from leafid.vision.masks import outlines
from training.segmenter.paints import blob, fill, log_uniform, turned
from training.segmenter.supply import Supply

CANVAS = 280
INTACT = 0.38
"""The share of the blades that get no bite."""
LOSSES = (0.015, 0.36)
"""The range of what the others lose, as a share of their area."""
WITHOUT_MIDRIB = 0.12


def _warped(points: Floats, random: Generator) -> Floats:
    """Stretched, sheared and bent a little, then laid on the canvas."""
    points = (points - points.mean(axis=0)) / np.ptp(points, axis=0).max()
    points = points @ (np.eye(2) + random.normal(0, 0.07, (2, 2)))
    points += np.column_stack([points**2, points.prod(axis=1)]) @ random.normal(0, 0.1, (3, 2))
    points = turned(points, random.uniform(0, 7))
    return 4 + (points - points.min(axis=0)) * (CANVAS - 8) / np.ptp(points, axis=0).max()


def _bite(place: Floats, inward: Floats, radius: float, random: Generator) -> list[Floats]:
    """Round, ragged, scalloped as a caterpillar leaves it, a wedge, or a straight cut."""
    kind, centre = random.random(), place + inward * radius * random.uniform(-0.6, 0.6)
    if kind < 0.65:
        return [blob(random, centre, radius, random.choice([0, 0, 0.2, 0.5]))]
    if kind < 0.8:
        steps = np.cumsum(random.normal(0, 0.45 * radius, (random.integers(2, 7), 2)), axis=0)
        return [
            blob(random, place + step, radius * random.uniform(0.4, 0.75), 0) for step in steps - steps[0]
        ]
    inward, opening = turned(inward, random.normal(0, 0.3)), random.uniform(0.6, 3)
    corners = [(1.4, 0), (-1, opening), (-1, -opening)] if kind < 0.94 else [(0.7, 4), (0.7, -4), (-4, 0)]
    return [place + radius * np.array(corners) @ np.array([inward, inward[::-1] * (1, -1)])]


def _bitten(blade: Mask, ring: Floats, random: Generator) -> Mask:
    share, count = random.uniform(*np.sqrt(LOSSES)) ** 2, random.choice([1, 1, 1, 2, 2, 3, 4, 7])
    area = cv2.countNonZero(blade)
    radius = np.sqrt(2 * share * area / count / np.pi)
    left = blade.copy()
    for place in random.choice(ring, 2 * count):
        inward = turned(ring.mean(axis=0) - place, random.normal(0, 0.3))
        size = radius * log_uniform(random, 0.7, 1.4)
        for outline in _bite(place, inward / (np.linalg.norm(inward) + 1e-6), size, random):
            fill(left, outline, 0)
        if cv2.countNonZero(left) < (1 - 0.75 * share) * area:
            break
    return left


def compose(supply: Supply, random: Generator) -> Bytes:
    """SIDE × SIDE × 5: the network's three inputs, what is lost, and where that is known."""
    outline = supply.outline(random)
    points = _warped(np.vstack([outline.ring, outline.midrib]), random)
    ring, midrib = np.split(points, [len(outline.ring)])
    blade = fill(np.zeros((CANVAS, CANVAS), np.uint8), ring)
    left = blade if random.random() < INTACT else _bitten(blade, ring, random)
    whole, seen = (max(outlines(each), key=cv2.contourArea).astype(np.float64) for each in (blade, left))
    if cv2.contourArea(seen.astype(np.float32)) < 0.55 * cv2.contourArea(whole.astype(np.float32)):
        return compose(supply, random)

    if len(midrib) and random.random() > WITHOUT_MIDRIB:
        errors = random.normal(0, CANVAS * random.choice([0.004, 0.01, 0.03]), (3, 2))
        midrib = midrib + cv2.resize(errors, (2, len(midrib)))
        heading = midrib[-1] - midrib[0]
    else:
        midrib, heading = None, np.linalg.eigh(np.cov(seen.T))[1][:, 1]
    to_frame = frame_of(seen, heading)
    has_base = midrib is not None and np.hypot(*(seen - midrib[0]).T).min() < 0.04 * CANVAS
    has_petiole = outline.from_base and has_base and random.random() < 0.7
    inputs = framed([seen], midrib, to_frame, has_petiole=has_petiole)
    gap = 255 - inputs[..., 0]
    lost = cv2.divide(
        cv2.subtract(cover_of([whole], to_frame), inputs[..., 0]), np.maximum(gap, 64), scale=255
    )
    return np.dstack([inputs, lost, np.full_like(lost, 255)])
