"""One leaf, several that touch, or something else, for the network that finds a leaf's parts."""

import cv2
import numpy as np
from numpy.random import Generator

from leafid.core.arrays import Bytes, Floats
from leafid.vision.masks import filled, largest_part, outlines
from leafid.vision.segment.squares import SQUARE_SIDE, square_of
from training.segmenter import strays
from training.segmenter.paints import blob, fill, flat, hsv, log_uniform, mixed, noise, stroke, turned
from training.segmenter.specimens import Specimen
from training.segmenter.supply import Supply

CANVAS = 2 * SQUARE_SIDE
SEVERAL = 0.35
"""The share of the clumps that hold more than one leaf."""
FOREIGN = 0.22
"""The share of the examples that are no plant."""
ON_LID = 0.06
"""The share of the single leaves that come with what they lie on, and so count as overlapping it."""
MAX_HIDDEN = 0.04
"""Of a leaf's area. Leaves that hide less of each other only touch."""


def _touching(taken: Bytes, leaf: Specimen, random: Generator) -> Floats:
    """The leaf's corner, once it is pushed from outside until it meets the others, or further."""
    heading = turned(np.array([1.0, 0]), random.uniform(0, 7))
    rows, columns = np.nonzero(leaf.alpha > 127)
    own = np.column_stack([columns, rows])[:: 1 + len(rows) // 3000]
    centre = cv2.findNonZero(taken).reshape(-1, 2).mean(axis=0) - own.mean(axis=0) + random.normal(0, 12, 2)
    further = random.choice([0, 1, 2, 3, log_uniform(random, 4, 30), *random.uniform(20, 75, 2)])
    for distance in np.arange(len(taken) / 2, 0, -1.5):
        points = (own + centre + distance * heading).astype(int).clip(0, len(taken) - 1)
        if taken[points[:, 1], points[:, 0]].any():
            break
    return np.rint(centre + max(distance - further, 0) * heading)


def _scrap(supply: Supply, random: Generator) -> Specimen:
    """A piece of a real sheet or backdrop, as a mistaken look would cut it out: mostly where it is dark."""
    rgb, parts = supply.sheet(random) if random.random() < 0.45 else supply.photo(random)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    free = cv2.dilate(parts, None, iterations=8) == 0
    dark = free & (grey < np.quantile(grey, 0.8) * random.uniform(0.5, 0.95))
    places = np.argwhere(dark if np.count_nonzero(dark) > 200 else free)[:, ::-1]
    centre, radius = places[random.integers(len(places))], len(rgb) * log_uniform(random, 0.015, 0.4)
    outline = blob(random, np.zeros(2), radius, 0.5) * random.permutation([1, log_uniform(random, 0.08, 1)])
    within = fill(np.zeros_like(parts), centre + outline, 1)
    alpha = 255 * largest_part(within & (dark if dark[tuple(centre[::-1])] else free))
    return Specimen(rgb, alpha).transformed(np.eye(2))


def _foreign(supply: Supply, random: Generator) -> Specimen:
    kind = random.random()
    if kind < 0.3:
        return _scrap(supply, random)
    thing = (
        strays.coin(random)
        if kind < 0.6
        else strays.any_kind(random)(random)
        if kind < 0.85
        else strays.label(random)
    )
    return thing.transformed(
        turned(np.eye(2), random.integers(4) * np.pi / 2 + random.choice([0, random.normal()]))
    )


def _on_lid(leaf: Specimen, random: Generator) -> Specimen:
    side = CANVAS // 2
    leaf = leaf.with_length(side * random.uniform(0.45, 0.9))
    corner = (side - np.array(leaf.alpha.shape[::-1])) / 2 + random.normal(0, 5, 2)
    leaf = leaf.warped(np.column_stack([np.eye(2), corner]).astype(np.float32), (side, side))
    ground = flat((side, side), hsv(random, (0, 360), (0, 0.45), (0.1, 0.8)))
    alpha = np.full((side, side), 255 * (random.random() < 0.3), np.uint8)
    cv2.circle(alpha, (side // 2,) * 2, side // 2 - 1, 255, cv2.FILLED, cv2.LINE_AA)
    return Specimen(mixed(ground, leaf.rgb, leaf.alpha / np.float32(255)), alpha)


def compose(supply: Supply, random: Generator) -> Bytes:
    """SQUARE_SIDE × SQUARE_SIDE × 18: the network's four inputs, the truth, and where it is known.

    The truth is of the stalk, midrib, base, seam, several, overlapping, and of being plant.
    """
    count = random.choice([2, 2, 2, 3, 3, 4, 6]) if random.random() < SEVERAL else 1
    is_plant = random.random() > FOREIGN
    count, first = (count, supply.leaf(random)) if is_plant else (1, _foreign(supply, random))
    on_lid = is_plant and count == 1 and random.random() < ON_LID
    first = _on_lid(first, random) if on_lid else first
    if count == 1 and random.random() < 0.2:
        first = first.with_length(log_uniform(random, 18, 70))
    first = first.with_length(CANVAS * (random.uniform(0.55, 0.8) if count == 1 else 0.42))
    side = CANVAS if count == 1 else 2 * CANVAS
    rgb, cover, owner = np.zeros((side, side, 3), np.uint8), *np.zeros((2, side, side), np.uint8)
    alike, hidden = random.random() < 0.65, 0.0
    for number in range(count):
        if number == 0:
            leaf, corner = first, (side - np.array(first.alpha.shape[::-1])) // 2
        else:
            leaf = (
                first.transformed(turned(np.eye(2), random.normal(0, random.choice([0, 0.05, 0.4, 2]))))
                if alike
                else supply.leaf(random)
            )
            leaf = leaf.with_length(max(first.alpha.shape) * random.uniform(0.55, 1.25))
            if leaf.alpha.max() < 128 or not owner.any():
                continue
            corner = _touching(owner, leaf, random)
        leaf = leaf.warped(np.column_stack([np.eye(2), corner]).astype(np.float32), (side, side))
        lighter = cv2.convertScaleAbs(
            leaf.rgb, alpha=np.exp(random.choice([-1, 0, 0, 1]) * random.uniform(0, 0.25))
        )
        rgb = mixed(rgb, lighter, leaf.alpha / np.float32(255)) if number else lighter
        below = np.bincount(owner[leaf.alpha > 127], minlength=number + 1)[1:]
        sizes = np.minimum(np.bincount(owner.ravel(), minlength=number + 1)[1:], np.sum(leaf.alpha > 127))
        hidden = (below / (sizes + 1)).max(initial=hidden)
        cover = np.maximum(cover, leaf.alpha)
        owner[leaf.alpha > 70] = number + 1
    count = np.count_nonzero(np.bincount(owner.ravel())[1:] > 0.03 * np.count_nonzero(owner))
    if not count:
        return compose(supply, random)

    blur = random.choice([0.4, 0.4, 0.4, log_uniform(random, 0.6, 2.5)])
    ragged = 1 + random.choice([0, 0.12]) * noise(random, cover.shape, 4)
    mask = (
        (cv2.GaussianBlur(cover, (0, 0), blur) * ragged > random.uniform(70, 135))
        | ((cover > 100) & (random.random() < 0.7))
    ).astype(np.uint8)
    if not mask.any():
        return compose(supply, random)
    rgb = mixed(
        cv2.GaussianBlur(rgb, (0, 0), blur),
        np.full(3, random.choice([20, 150, 240])),
        (1 - cover / np.float32(255)) * random.random(),
    )
    rgb = cv2.convertScaleAbs(rgb, alpha=log_uniform(random, 0.5, 1.3))
    if random.random() < 0.1:
        rgb = cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    square = square_of(rgb, mask)
    on_leaf = square.on_leaf
    truth, known = np.zeros((2, 7, SQUARE_SIDE, SQUARE_SIDE), np.uint8)

    owners = square.of(owner, cv2.INTER_NEAREST)
    near = np.ones((5, 5), np.uint8)
    truth[3] = 255 * (
        cv2.dilate(owners, near) > cv2.erode(np.where(owners, owners, 255).astype(np.uint8), near)
    )
    truth[4] = 255 * (count > 1 or on_lid)
    truth[5] = 255 * (hidden > MAX_HIDDEN or on_lid)
    truth[6] = 255 * is_plant
    known[3:6], known[6] = 255 * on_leaf * is_plant, 255 * on_leaf
    if owner.max() == 1:
        if leaf.stalk is not None:
            truth[0] = (
                255.0 * square.of(np.minimum(leaf.stalk, cover)) / np.maximum(square.of(cover), 1)
            ).clip(0, 255)
            truth[0] = 255 * (truth[0] > 100)
            known[0] = 255 * (square.of(cover) > 0)
        if leaf.midrib is not None:
            known[1] = 255 * filled(on_leaf, outlines(on_leaf))
        if leaf.midrib is not None and len(leaf.midrib):
            line = square.to_square(leaf.midrib)
            away = cv2.distanceTransform(
                255 - stroke(np.zeros_like(owners), line, 255, 1) // 128 * 255, cv2.DIST_L2, 3
            )
            truth[1] = 255 * np.exp(-((away / 2.6) ** 2))
            rows, columns = np.ogrid[:SQUARE_SIDE, :SQUARE_SIDE]
            from_base, from_apex = (np.hypot(columns - x, rows - y) for x, y in line[[0, -1]])
            truth[2] = 255 * from_apex / (from_base + from_apex + 1e-6)
            known[2] = 255 * on_leaf * leaf.from_base
    return np.dstack([square.pixels, *truth, *known])
