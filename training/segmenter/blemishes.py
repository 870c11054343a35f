"""What happens to leaves: other colours, pale margins, lesions, gloss, bites and cuts."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from leafid.core.arrays import Floats
from training.segmenter.drawn import petiole
from training.segmenter.paints import blob, fill, hsv, leaf_colour, lit, log_uniform, mixed, noise, turned
from training.segmenter.specimens import Specimen


def varied(leaf: Specimen, random: Generator) -> Specimen:
    """Another leaf of its kind, turned any way."""
    for change, probability in CHANGES.items():
        if random.random() < probability:
            changed = change(leaf, random)
            leaf = changed if changed.alpha.sum() > 0.3 * leaf.alpha.sum() else leaf
    if leaf.midrib is not None and not len(leaf.midrib):
        linear = np.eye(2)
    else:
        linear = np.diag([random.choice([-1, 1]) * random.uniform(0.85, 1.15), 1])
    upright = random.integers(4) * np.pi / 2 + random.choice([0, random.normal(0, 0.08)])
    return leaf.transformed(turned(linear, upright if random.random() < 0.35 else random.uniform(0, 7)).T)


def with_pale_parts(leaf: Specimen, random: Generator) -> Specimen:
    """The parts that are hardest to tell from the backdrop, or the holes that they resemble."""
    return random.choice([_pale_margin, _lesions, _lesions, _lesions, _gloss, _holed, _holed])(leaf, random)


def _places(leaf: Specimen, random: Generator, count: int) -> Floats:
    rows, columns = np.nonzero(leaf.alpha[::3, ::3] >= leaf.alpha[::3, ::3].max() // 2)
    chosen = random.integers(len(rows), size=count)
    return 3.0 * np.column_stack([columns[chosen], rows[chosen]])


def _breadth(leaf: Specimen) -> float:
    """About half the blade's width, in pixels."""
    return 1 + 0.6 * leaf.alpha.sum() / 255 / max(leaf.alpha.shape)


def _spots(leaf: Specimen, random: Generator, count: int, largest: float) -> Floats:
    canvas, roughness = np.zeros_like(leaf.alpha), random.choice([0, 0.3, 0.6])
    for place in _places(leaf, random, count):
        fill(canvas, blob(random, place, _breadth(leaf) * log_uniform(random, 0.2, 1) * largest, roughness))
    return canvas / np.float32(255)


def _recoloured(leaf: Specimen, random: Generator) -> Specimen:
    mean = np.array(cv2.mean(leaf.rgb, leaf.alpha)[:3]) + 3
    colour = leaf_colour(random)
    is_flat = cv2.meanStdDev(leaf.rgb, mask=leaf.alpha)[1].max() < 1
    if (is_flat and leaf.alpha.mean() > 150) or (leaf.midrib is not None and not len(leaf.midrib)):
        return leaf  # in other colours, a plain rectangle or disk is a label or a coin
    own = random.uniform(0, 0.6)
    shading = np.outer(colour / mean.sum(), np.ones(3))
    matrix = own * np.diag(colour / mean) + (1 - own) * shading
    contrast = min(1, 2 * mean.sum() / colour.sum())
    rgb = cv2.transform(leaf.rgb, np.column_stack([contrast * matrix, (1 - contrast) * colour]))
    return replace(leaf, rgb=rgb)


def _pale_margin(leaf: Specimen, random: Generator) -> Specimen:
    depth = cv2.distanceTransform((leaf.alpha > 127).astype(np.uint8), cv2.DIST_L2, 3)
    width = depth.max() * random.uniform(0.06, 0.45)
    depth += width * random.choice([0, 0.4]) * noise(random, depth.shape, 20)
    cover = ((width - depth) / log_uniform(random, 0.7, 6) + 0.5).clip(0, 1)
    return replace(leaf, rgb=mixed(leaf.rgb, hsv(random, (35, 75), (0.14, 0.55), (0.7, 0.96)), cover))


def _lesions(leaf: Specimen, random: Generator) -> Specimen:
    count = round(log_uniform(random, 1.5, 20))
    cover = cv2.GaussianBlur(
        _spots(leaf, random, count, 1.2 / count**0.4), (0, 0), log_uniform(random, 0.3, 2.5)
    )
    pale = hsv(random, (20, 55), (0, 0.3), (0.55, 0.92))
    colour = pale if random.random() < 0.72 else hsv(random, (10, 60), (0.4, 0.9), (0.1, 0.85))
    return replace(leaf, rgb=mixed(leaf.rgb, colour, cover))


def _gloss(leaf: Specimen, random: Generator) -> Specimen:
    cover = cv2.GaussianBlur(
        _spots(leaf, random, random.integers(1, 4), 0.8), (0, 0), 1 + 0.1 * _breadth(leaf)
    )
    if random.random() < 0.6:
        cover *= 0.8 + 0.4 * noise(random, cover.shape, random.uniform(2, 8), random.uniform(1, 3))
    sky = hsv(random, (190, 240), (0, 0.15), (0.55, 1))
    return replace(leaf, rgb=mixed(leaf.rgb, sky, (cover * random.uniform(0.5, 1)).clip(0, 0.95)))


def _curled(leaf: Specimen, random: Generator) -> Specimen:
    folds = noise(random, leaf.alpha.shape, random.uniform(15, 80), random.uniform(1, 3))
    return replace(leaf, rgb=lit(leaf.rgb, np.exp(random.uniform(0.1, 0.5) * np.tanh(2 * folds) - 0.1)))


def _without(leaf: Specimen, gone: Floats) -> Specimen:
    """What is left in one piece."""
    alpha = (leaf.alpha * (1 - gone)).astype(np.uint8)
    before, after = (
        cv2.connectedComponentsWithStats((each > 60).astype(np.uint8)) for each in (leaf.alpha, alpha)
    )
    if after[0] > before[0]:
        largest = 1 + after[2][1:, cv2.CC_STAT_AREA].argmax()
        alpha *= cv2.dilate((after[1] == largest).astype(np.uint8), None)
    return replace(leaf, alpha=alpha, stalk=None if leaf.stalk is None else np.minimum(leaf.stalk, alpha))


def _bitten(leaf: Specimen, random: Generator) -> Specimen:
    count = round(log_uniform(random, 1, 20))
    return _without(leaf, _spots(leaf, random, count, 0.8 / count**0.5))


def _holed(leaf: Specimen, random: Generator) -> Specimen:
    """Holes well within the margin, eaten, punched or cut."""
    room = cv2.distanceTransform((leaf.alpha > 127).astype(np.uint8), cv2.DIST_L2, 3)
    places = np.argwhere(room >= 0.4 * room.max())
    gone = np.zeros_like(leaf.alpha)
    for row, column in random.choice(places, random.integers(1, 5)):
        radius = room[row, column] * random.uniform(0.2, 0.9)
        outline = blob(random, np.array([column, row]), radius, random.choice([0, 0.3, 0.6]))
        fill(gone, outline[:: random.choice([1, 1, 9, 14])])
    return _without(leaf, (gone > 0) * (room > 2) * np.float32(1))


def _notched(leaf: Specimen, random: Generator) -> Specimen:
    """Bites from the margin, which may face each other across the midrib."""
    if leaf.midrib is None or not len(leaf.midrib):
        return leaf
    at = round(random.uniform(0.25, 0.75) * len(leaf.midrib))
    along = leaf.midrib[at + 1] - leaf.midrib[at - 1]
    along *= _breadth(leaf) / np.linalg.norm(along)
    gone = np.zeros_like(leaf.alpha)
    for side in (-1, 1)[: random.integers(1, 3)]:
        across = side * along[::-1] * (1, -1)
        inner, opening = random.uniform(0.1, 0.6), random.uniform(0.3, 1.2)
        wedge = np.array([(inner, 0), (2.5, opening), (2.5, -opening)]) @ np.array([across, along])
        bite = blob(random, (inner + opening) * across, opening * _breadth(leaf), 0.3)
        fill(gone, leaf.midrib[at] + (wedge if random.random() < 0.5 else bite))
    return _without(leaf, gone / np.float32(255))


def _stalk_shortened(leaf: Specimen, random: Generator) -> Specimen:
    return _with_stalk_share(leaf, random.choice([0, 0, random.uniform(0.1, 0.7)]))


def _with_stalk_share(leaf: Specimen, share: float) -> Specimen:
    if leaf.stalk is None or leaf.stalk.max() < 128:
        return leaf
    from_blade = cv2.distanceTransform(
        (cv2.subtract(leaf.alpha, cv2.dilate(leaf.stalk, None)) < 128).astype(np.uint8), cv2.DIST_L2, 3
    )
    kept = share * from_blade[leaf.stalk > 127].max()
    gone = (from_blade > max(kept, 1)) & (cv2.dilate(leaf.stalk, None, iterations=2) > 0)
    shorter = _without(leaf, gone.astype(np.float32))
    return shorter if kept else replace(shorter, stalk=np.zeros_like(leaf.stalk))


def _grafted(leaf: Specimen, random: Generator) -> Specimen:
    """A drawn stalk in place of its own, since the labels of real leaves miss the hardest ones."""
    if not leaf.from_base or leaf.stalk is None or leaf.midrib is None or not len(leaf.midrib):
        return leaf
    leaf = _with_stalk_share(leaf, 0)
    along = leaf.midrib[len(leaf.midrib) // 4] - leaf.midrib[0]
    along *= np.linalg.norm(leaf.midrib[-1] - leaf.midrib[0]) / np.linalg.norm(along)
    outline = leaf.midrib[0] + petiole(random) @ np.array([along[::-1] * (1, -1), along])
    corner = np.floor(outline.min(axis=0) - 3).clip(max=0)
    size = np.maximum(outline.max(axis=0) + 3, leaf.alpha.shape[::-1]) - corner
    leaf = leaf.warped(np.column_stack([np.eye(2), -corner]), tuple(size.astype(int).tolist()))
    drawn = cv2.GaussianBlur(fill(np.zeros_like(leaf.alpha), outline - corner), (0, 0), 0.5)
    stalk = cv2.subtract(drawn, leaf.alpha)
    colour = np.array(cv2.mean(leaf.rgb, leaf.alpha)[:3]) * random.uniform(0.7, 1.5)
    rgb = mixed(leaf.rgb, colour, cv2.dilate(stalk, None) * (leaf.alpha < 200) / np.float32(255))
    return replace(leaf, rgb=rgb, alpha=cv2.add(leaf.alpha, stalk), stalk=stalk)


def _stalk_recoloured(leaf: Specimen, random: Generator) -> Specimen:
    """Red, brown, straw or nearly white, and not all along."""
    if leaf.stalk is None:
        return leaf
    pale, coloured = (
        hsv(random, (-20, 90), (0, 0.35), (0.6, 0.97)),
        hsv(random, (-15, 90), (0.2, 0.8), (0.25, 0.8)),
    )
    patchy = (1 + random.uniform(0, 0.6) * noise(random, leaf.alpha.shape, 25)).clip(0, 1)
    cover = cv2.blur(cv2.dilate(leaf.stalk, None, iterations=2), (3, 3)) / np.float32(255) * patchy
    return replace(leaf, rgb=mixed(leaf.rgb, pale if random.random() < 0.45 else coloured, cover))


def _halved(leaf: Specimen, random: Generator) -> Specimen:
    if leaf.midrib is None or not len(leaf.midrib):
        return leaf
    at = round(random.uniform(0.4, 0.7) * len(leaf.midrib))
    side = random.choice([-1, 1])
    midrib = leaf.midrib[: at + 1] if side > 0 else leaf.midrib[at:]
    heading = side * (leaf.midrib[at + 1] - leaf.midrib[at - 1])
    rows, columns = np.ogrid[: leaf.alpha.shape[0], : leaf.alpha.shape[1]]
    beyond = (columns - leaf.midrib[at, 0]) * heading[0] + (rows - leaf.midrib[at, 1]) * heading[1] > 0
    return replace(_without(leaf, beyond.astype(np.float32)), midrib=midrib)


def _bent(leaf: Specimen, random: Generator) -> Specimen:
    height, width = leaf.alpha.shape
    sag = random.normal(0, 0.08) * height
    margin = int(abs(sag)) + 1

    def offset(rows: Floats) -> Floats:
        return margin + sag * (2 * rows / height - 1) ** 2

    rows, columns = np.mgrid[:height, : width + 2 * margin].astype(np.float32)
    columns = (columns - offset(rows)).astype(np.float32)
    return replace(
        leaf,
        rgb=cv2.remap(leaf.rgb, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE),
        alpha=cv2.remap(leaf.alpha, columns, rows, cv2.INTER_LINEAR),
        stalk=None if leaf.stalk is None else cv2.remap(leaf.stalk, columns, rows, cv2.INTER_LINEAR),
        midrib=None if leaf.midrib is None else leaf.midrib + np.outer(offset(leaf.midrib[:, 1]), (1, 0)),
    )


CHANGES = {
    _stalk_shortened: 0.35,
    _grafted: 0.45,
    _recoloured: 0.45,
    _stalk_recoloured: 0.5,
    _pale_margin: 0.17,
    _lesions: 0.32,
    _curled: 0.2,
    _gloss: 0.14,
    _bitten: 0.12,
    _holed: 0.12,
    _notched: 0.1,
    _halved: 0.04,
    _bent: 0.12,
}
