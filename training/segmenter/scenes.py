"""Composed pictures for the network that finds objects, with the truth for each pixel."""

from dataclasses import astuple, dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from leafid.core.arrays import Bytes, Floats, Rgb
from leafid.vision.masks import as_bytes, filled, grown, label, outlines
from leafid.vision.segment.contrast import with_contrast
from leafid.vision.segment.maps import NO_HINT
from training.segmenter import strays
from training.segmenter.backdrops import backdrop, paper, patch_of
from training.segmenter.blemishes import with_pale_parts
from training.segmenter.drawn import drawn_leaf, linear, piece
from training.segmenter.light import Light, photographed
from training.segmenter.paints import blob, fill, flat, hsv, log_uniform, mixed, noise, paper_colour, turned
from training.segmenter.specimens import Specimen
from training.segmenter.supply import Supply

SIDE = 256
PLANT, OTHER, THICKET, WRITING = range(4)
INK_REACH = 2
"""Pixels around each stroke that count as writing."""
CUT_UP = 0.07
"""The share of the scenes with one cut piece many times over, and of those with several such."""
SAME_COLOUR = 12
"""Levels. A part of a leaf that is this close to what lies behind it cannot be told from a hole."""
HINTED = 0.5
"""The share of the scenes that come with the result of a coarser look."""


@dataclass
class Composite:
    rgb: Rgb
    truth: Floats
    """SIDE × SIDE × 4: how much of each pixel is PLANT, OTHER, THICKET and WRITING."""
    known: Floats
    """In the same shape: 0 where the truth is not known."""
    hint: Floats
    """SIDE × SIDE: how likely a coarser look would have found plant."""

    def lay(self, thing: Specimen, centre: Floats, kind: int, light: Light, random: Generator) -> None:
        corner = np.rint(centre - np.divide(thing.alpha.shape[::-1], 2)).astype(int)
        margin = light.reach if light.darkness else 0
        start = (corner - margin).clip(0, SIDE)
        stop = (corner + thing.alpha.shape[::-1] + margin).clip(0, SIDE)
        if (stop - start).min() < 2:
            return
        window = np.s_[start[1] : stop[1], start[0] : stop[0]]
        size = tuple((stop - start).tolist())
        shift = np.column_stack([np.eye(2), corner - start]).astype(np.float32)
        cover = cv2.warpAffine(thing.alpha, shift, size) / np.float32(255)
        rgb = self.rgb[window]
        if light.darkness and (kind == PLANT or random.random() < 0.4):
            rgb = light.shaded(rgb, cover, random)
        colours = cv2.warpAffine(thing.rgb, shift, size, borderMode=cv2.BORDER_REPLICATE)
        apart = cv2.blur(cv2.absdiff(colours, self.rgb[window]), (3, 3)).max(axis=2)
        unseen = (apart < SAME_COLOUR) & (cover > 0.5) & (self.truth[window].sum(axis=2) < 0.5)
        self.rgb[window] = mixed(rgb, colours, cover)
        self.truth[window] *= 1 - cover[..., None]
        self.truth[(*window, kind)] += cover
        self.known[window] = np.maximum(self.known[window], cover[..., None] > 0.5)
        self.known[window][unseen & (kind == PLANT), PLANT] = 0
        if thing.ink is not None:
            ink = cv2.warpAffine(np.minimum(thing.ink, thing.alpha), shift, size)
            inked = cv2.dilate(ink, None, iterations=INK_REACH) > 40
            self.truth[window][inked, WRITING] = self.known[window][inked, WRITING] = 1
        elif kind == OTHER:
            self.known[window][cover > 0.1, WRITING] = 0
        mistaken = random.random() < (0.5 if cover.sum() < 600 else 0.08)
        self.hint[window] += cover * ((random.random() if mistaken else kind == PLANT) - self.hint[window])

    def somewhere_on_the_plant(self, random: Generator) -> Floats:
        places = np.argwhere(self.truth[::4, ::4, PLANT] > 0.5)[:, ::-1] * 4
        return places[random.integers(len(places))] if len(places) else random.uniform(0, SIDE, 2)


def _empty(rgb: Rgb) -> Composite:
    planes = np.zeros((SIDE, SIDE, 4), np.float32)
    return Composite(rgb, planes, planes + 1, planes[..., 0].copy())


def _real(rgb: Rgb, parts: Bytes, random: Generator, zoom: float) -> Composite:
    """A real picture. What else lies in it is not known."""
    rows, columns = np.nonzero(parts[::2, ::2])
    size = np.round(
        np.array(parts.shape[::-1]) * SIDE * zoom / np.sqrt(parts.size) * random.uniform(0.92, 1.2, 2)
    )
    layers = cv2.resize(
        np.dstack([rgb, (parts > 0) * np.uint8(255)]),
        size.astype(int).tolist(),
        interpolation=cv2.INTER_AREA if size[0] < parts.shape[1] else cv2.INTER_CUBIC,
    )
    centre = size / 2
    if zoom > 1.2 and len(rows):
        at = random.integers(len(rows))
        aim = np.add((columns.mean(), rows.mean()), (columns[at], rows[at])) * size / parts.shape[::-1]
        centre = np.clip(aim, np.minimum(SIDE / 2, centre), np.maximum(size - SIDE / 2, centre))
    matrix = cv2.getRotationMatrix2D(centre.tolist(), random.normal(0, 4), 1)
    matrix[:, 2] += SIDE / 2 - centre
    layers = cv2.warpAffine(layers, matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)
    scene = _empty(np.ascontiguousarray(layers[..., :3]))
    scene.truth[..., PLANT] = scene.hint[:] = layers[..., 3] / np.float32(255)
    scene.known[..., OTHER] = scene.known[..., WRITING] = cv2.dilate(layers[..., 3], None, iterations=6) > 127
    scene.known[_loose_stalks(scene.rgb, layers[..., 3] > 127), PLANT] = 0
    return scene


def _loose_stalks(rgb: Rgb, plant: np.ndarray) -> np.ndarray:
    """Thin dark lines that start at the plant, which its label may have missed."""
    darker = cv2.morphologyEx(rgb[..., 2].copy(), cv2.MORPH_BLACKHAT, np.ones((11, 11), np.uint8))
    lines = grown(as_bytes(cv2.blur(darker, (2, 2)) > 9), 1) & ~as_bytes(plant)
    labels, stats = label(lines)
    attached = np.bincount(labels[grown(as_bytes(plant), 3) > 0], minlength=len(stats)) > 0
    attached[0] = False
    return attached[labels]


def _side_by_side(left: Composite, right: Composite) -> Composite:
    layers = zip(astuple(left), astuple(right), strict=True)
    return Composite(
        *(cv2.resize(np.hstack(pair), (SIDE, SIDE), interpolation=cv2.INTER_AREA) for pair in layers)
    )


def _any_way(thing: Specimen, length: float, random: Generator) -> Specimen:
    angle = random.integers(4) * np.pi / 2 + random.normal(0, random.choice([0, 0.03, 0.6]))
    return thing.with_length(min(length, 2 * SIDE)).transformed(turned(np.eye(2), angle))


def _written(supply: Supply, random: Generator, zoom: float) -> Specimen:
    """A label, or writing without one."""
    kind = random.random()
    if kind < 0.2:
        thing = strays.copied_label(supply.real_label(random), random)
    else:
        thing = strays.writing(random) if kind < 0.4 else strays.label(random)
    return _any_way(thing, SIDE * zoom * log_uniform(random, 0.11, 0.65), random)


def _stray(supply: Supply, random: Generator, zoom: float) -> Specimen:
    if random.random() < 0.35:
        return _written(supply, random, zoom)
    kind = strays.any_kind(random)
    return _any_way(kind(random), SIDE * zoom * log_uniform(random, *strays.KINDS[kind][1:]), random)


def _spread_leaves(
    scene: Composite, supply: Supply, random: Generator, span: float, light: Light, count: int
) -> None:
    """Leaves within `span` pixels about the middle, mostly apart."""
    across = int(np.ceil(np.sqrt(count)))
    cell = span / across
    make = supply.cut_piece if count < 10 and random.random() < CUT_UP else supply.leaf
    alike = supply.cut_piece(random) if random.random() < CUT_UP else None
    alike = alike or (make(random) if random.random() < 0.25 else None)
    crowding = (
        random.uniform(0.5, 1.25)
        if count > 1
        else random.choice([random.uniform(0.45, 1.1), log_uniform(random, 0.08, 1.5)])
    )
    for number in random.permutation(across**2)[:count]:
        length = (
            cell
            * crowding
            * (1 if alike or count == 1 else random.choice([1, 1, log_uniform(random, 0.2, 1.2)]))
        )
        centre = SIDE / 2 + cell * (np.array(divmod(number, across)) + 0.5 - across / 2)
        centre += random.normal(0, 1, 2) * (0.03 * cell + 0.2 * max(cell - length, 0))
        if np.abs(centre - SIDE / 2).max() < (SIDE + length) / 2:
            scene.lay(
                (alike or make(random)).with_length(np.clip(length, 7, 900)),
                centre,
                PLANT,
                light,
                random,
            )


def _leaves_in_a_row(scene: Composite, supply: Supply, random: Generator, light: Light) -> None:
    """Narrow ones side by side, as grasses are laid out. They may be longer than the picture."""
    count, length = random.integers(1, 8), SIDE * log_uniform(random, 0.5, 2.5)
    width = SIDE / count * log_uniform(random, 0.08, 0.8) / (1 + (count < 3))
    for place in (np.arange(count) + random.uniform(0.2, 0.8, count)) * SIDE / count:
        leaf = supply.cut_piece(random) if random.random() < 0.3 else supply.leaf(random)
        points = cv2.findNonZero(leaf.alpha).reshape(-1, 2)
        along = np.linalg.eigh(np.cov(points.T))[1]
        strip = leaf.transformed(along.T).resized(width, length)
        strip = strip.transformed(turned(np.eye(2), random.normal(0, 0.02)))
        scene.lay(strip, np.array([place, SIDE * random.normal(0.5, 0.04)]), PLANT, light, random)


def _on_plant(supply: Supply, random: Generator) -> Composite:
    """One leaf in front of foliage, and of others like it."""
    rgb = supply.thicket(random)
    scene = _empty(patch_of(rgb, random, SIDE, SIDE / min(rgb.shape[:2]) * random.uniform(0.9, 2)))
    scene.truth[..., THICKET] = 1
    if random.random() < 0.2:
        scene.known[..., PLANT] = 0
        return scene
    leaf, length = supply.leaf(random, real=True), SIDE * random.uniform(0.45, 1.1)
    own, around = np.array(cv2.mean(leaf.rgb, leaf.alpha)[:3]) + 3, np.array(cv2.mean(scene.rgb)[:3])
    gain = (around * (0.85, 1.1, 0.85) * random.uniform(0.8, 1.4) / own) ** random.uniform(0.4, 1)
    leaf = Specimen(cv2.transform(leaf.rgb, np.diag(gain)), leaf.alpha)
    light = Light.any(random, length)
    for _ in range(random.choice([0, 2, 5, 8])):
        other = leaf.with_length(length * random.uniform(0.4, 1)).transformed(
            turned(np.diag([1, random.uniform(0.6, 1)]), random.uniform(0, 7))
        )
        other = Specimen(cv2.convertScaleAbs(other.rgb, alpha=random.uniform(0.5, 1.2)), other.alpha)
        scene.lay(
            other,
            SIDE / 2 + turned(np.array([SIDE * random.uniform(0.38, 0.65), 0]), random.uniform(0, 7)),
            THICKET,
            light,
            random,
        )
    scene.rgb = cv2.GaussianBlur(scene.rgb, (0, 0), log_uniform(random, 0.3, 3))
    scene.lay(leaf.with_length(length), SIDE * random.normal(0.5, 0.06, 2), PLANT, light, random)
    return scene


def _coarse(hint: Floats, random: Generator, cell: float) -> Floats:
    """As a look with pixels of this size would give it: blurred, a little off, and here and there wrong."""
    if random.random() < 0.35:
        for _ in range(random.integers(1, 4)):
            patch = fill(
                np.zeros((SIDE, SIDE), np.uint8),
                blob(random, random.uniform(0, SIDE, 2), cell * random.uniform(1, 6), 0.5),
            )
            hint = np.where(patch > 0, np.float32(random.random()), hint)
    cells = int(SIDE / cell)
    small = cv2.resize(hint, (cells, cells), interpolation=cv2.INTER_AREA)
    small = cv2.GaussianBlur(small, (0, 0), random.uniform(0.3, 1)).clip(0.01, 0.99)
    odds = np.log(small / (1 - small)) + random.uniform(0.2, 1.2) * noise(
        random, small.shape, random.uniform(1.5, 8)
    )
    return cv2.resize((1 / (1 + np.exp(-odds * random.uniform(0.7, 2)))).astype(np.float32), (SIDE, SIDE))


def _along_the_frame(scene: Composite, random: Generator, light: Light) -> None:
    """A ruler, a chart or a scanner's dark edge. Light from behind leaves them nearly black."""
    thing = random.choice([strays.ruler, strays.chart])(random)
    width = SIDE * log_uniform(random, 0.02, 0.2)
    thing = thing.resized(SIDE * random.uniform(0.6, 1.4), width)
    thing = replace(thing, rgb=cv2.convertScaleAbs(thing.rgb, alpha=random.choice([1, 1, 0.35, 0.15, 0.04])))
    angle = random.integers(4) * np.pi / 2
    centre = turned(np.array([random.normal(0, 20), SIDE / 2 - width * random.uniform(0, 0.8)]), angle)
    thing = thing.transformed(turned(np.eye(2), angle + random.normal(0, 0.008)))
    scene.lay(thing, SIDE / 2 + centre, OTHER, light, random)


def _scanned(supply: Supply, random: Generator, zoom: float) -> Composite:
    """A few large leaves on bare paper, most of them with pale parts."""
    colour = paper_colour(random) * random.choice([1, 1, 1, random.uniform(0.7, 1)])
    sheet = flat((SIDE, SIDE), colour) if random.random() < 0.6 else paper(random, SIDE)
    scene, count = _empty(sheet), random.choice([1, 1, 2, 3])
    light = replace(Light.any(random, SIDE / 3), darkness=random.choice([0, 0, 0, 0.25, 0.7]))
    if random.random() < 0.25:  # a hand behind the leaf
        hand = _any_way(strays.hand(random), SIDE * random.uniform(0.8, 1.5), random)
        scene.lay(hand, SIDE * random.normal(0.5, 0.08, 2), OTHER, light, random)
    for _ in range(random.choice([0, 0, 1, 2])):
        thing = random.choice([strays.coin, strays.coin, strays.swatch, strays.label])(random)
        thing = _any_way(thing, SIDE * zoom * log_uniform(random, 0.07, 0.25), random)
        scene.lay(thing, SIDE * random.uniform(0.1, 0.9, 2), OTHER, light, random)
    for number in range(count):
        leaf = drawn_leaf(random) if random.random() < 0.45 else supply.leaf(random, real=True)
        leaf = with_pale_parts(leaf, random).transformed(turned(np.eye(2), random.uniform(0, 7)))
        leaf = leaf.with_length(SIDE * min(zoom, 2.2) * log_uniform(random, 0.25, 0.95) / count**0.6)
        aside = turned(np.array([0.3 * (count > 1), 0]), 2 * np.pi * number / count)
        scene.lay(leaf, SIDE * (aside + random.normal(0.5, 0.05, 2)), PLANT, light, random)
    return scene


def _crowded(supply: Supply, random: Generator, zoom: float) -> Composite:
    """A full sheet, with leaves up to its dark frame."""
    scene = _empty(flat((SIDE, SIDE), paper_colour(random)))
    frame = hsv(random, (0, 360), (0, 0.3), (0, 0.2)).tolist()
    if random.random() < 0.6:
        cv2.rectangle(scene.rgb, (0, 0), (SIDE - 1, SIDE - 1), frame, int(random.integers(4, 24)))
    light, across = (
        replace(Light.any(random, SIDE / 6), darkness=random.choice([0, 0, 0.3])),
        random.integers(2, 4),
    )
    for cell in random.permutation(across**2)[: across**2 - random.integers(2)]:
        leaf = supply.leaf(random, real=random.random() < 0.8)
        paler = mixed(leaf.rgb, paper_colour(random), np.full(leaf.alpha.shape, random.uniform(0, 0.45)))
        centre = SIDE / 2 + zoom * SIDE / across * (np.array(divmod(cell, across)) + 0.5 - across / 2)
        leaf = replace(leaf, rgb=paler).with_length(zoom * SIDE / across * random.uniform(0.85, 1.35))
        scene.lay(leaf, centre + random.normal(0, 3, 2), PLANT, light, random)
    return scene


def _cut_pieces(random: Generator, zoom: float) -> Composite:
    """Cut pieces, or green shapes of known size, in rows. One in another colour is a scale."""
    colour = paper_colour(random) if random.random() < 0.75 else hsv(random, (185, 235), (0.4, 1), (0.6, 1))
    scene, across = _empty(flat((SIDE, SIDE), colour)), random.integers(1, 6)
    light, first = replace(Light.any(random, SIDE / 6), darkness=0), drawn_leaf(random, piece)
    size, alike = zoom * SIDE / across, random.random() < 0.5
    for cell in random.permutation(across**2)[: random.integers(across**2 // 2, across**2) + 1]:
        kind = OTHER if random.random() < 0.18 else PLANT
        thing = strays.swatch(random) if kind == OTHER else first if alike else drawn_leaf(random, piece)
        centre = SIDE / 2 + size * (np.array(divmod(cell, across)) + 0.5 - across / 2)
        if np.abs(centre - SIDE / 2).max() < (SIDE + size) / 2:
            scene.lay(
                thing.with_length(min(size, SIDE) * random.uniform(0.4, 0.9)), centre, kind, light, random
            )
    return scene


def _needle(supply: Supply, random: Generator, zoom: float) -> Composite:
    """A short one alone on a sheet, often thinner than a pixel."""
    scene = _empty(paper(random, SIDE))
    leaf = drawn_leaf(random, linear) if random.random() < 0.8 else supply.leaf(random)
    leaf = _any_way(leaf, zoom**2 * log_uniform(random, 8, 50), random)
    scene.lay(leaf, SIDE * random.normal(0.5, 0.08, 2), PLANT, Light.any(random, 20), random)
    return scene


def _on_backdrop(supply: Supply, random: Generator, zoom: float, light: Light) -> Composite:
    rgb, share = backdrop(random, SIDE, supply.textures)
    scene = _empty(rgb)
    counts = 0, 1, round(log_uniform(random, 1.5, 12)), round(log_uniform(random, 1.5, 50))
    count = random.choice(counts, p=[0.05, 0.4, 0.3, 0.25])
    if not count and share < 0.9:  # a card is backdrop only while a leaf lies on it
        scene.known[..., OTHER] = 0
    for _ in range(random.choice([0, 0, 1, 2, 4]) + (not count)):
        scene.lay(_stray(supply, random, zoom), SIDE * random.beta(0.6, 0.6, 2), OTHER, light, random)
    for _ in range(random.choice([0, 1, 2], p=[0.8, 0.12, 0.08])):
        _along_the_frame(scene, random, light)
    if random.random() < 0.2:  # under the leaf's margin
        scene.lay(_written(supply, random, zoom), SIDE * random.normal(0.5, 0.2, 2), OTHER, light, random)
    if count and share > 0.88 and random.random() < 0.1:
        _leaves_in_a_row(scene, supply, random, light)
    elif count:
        span = SIDE * share * (zoom if share == 1 else 1)
        _spread_leaves(scene, supply, random, span, Light.any(random, span / np.sqrt(count)), count)
    return scene


def compose(supply: Supply, random: Generator) -> Bytes:
    """SIDE × SIDE × 14: the network's inputs, the truth, and where it is known."""
    hinted = random.random() < HINTED
    zoom = log_uniform(random, 1, 3.2) if hinted else random.choice([1, 1, random.uniform(1, 1.4)])
    kind, cell = random.random(), random.uniform(1.7, 4.5)
    light = Light.any(random, SIDE * zoom / 2)
    if kind < 0.04:
        right = _scanned(supply, random, 1) if kind < 0.025 else _real(*supply.photo(random), random, 1)
        scene = _side_by_side(_real(*supply.photo(random), random, 1), right)
    elif kind < 0.24:
        scene = _real(*supply.photo(random), random, zoom * random.choice([1, 1, random.uniform(1, 1.6)]))
    elif kind < 0.32:
        scene = _real(*supply.sheet(random), random, zoom)
    elif kind < 0.41:
        scene, zoom, cell = _on_plant(supply, random), 1, random.uniform(8, 20)
    elif kind < 0.62:
        scene = _scanned(supply, random, zoom)
    elif kind < 0.64:
        scene = _needle(supply, random, zoom)
    elif kind < 0.7:
        scene = _crowded(supply, random, min(zoom, 2))
    elif kind < 0.78:
        scene = _cut_pieces(random, min(zoom, 2))
    else:
        scene = _on_backdrop(supply, random, zoom, light)
    if kind < 0.32 and random.random() < 0.25:
        _spread_leaves(scene, supply, random, 0.8 * SIDE * zoom, light, random.integers(2, 10))
    if random.random() < 0.27:
        tape = _any_way(strays.tape(random), SIDE * zoom * log_uniform(random, 0.08, 0.8), random)
        over = tape if random.random() < 0.3 else _written(supply, random, zoom * random.uniform(0.6, 1))
        scene.lay(over, scene.somewhere_on_the_plant(random) + random.normal(0, 22, 2), OTHER, light, random)
    rgb = photographed(scene.rgb, random)
    hint = np.full((SIDE, SIDE), NO_HINT, np.uint8)
    if hinted:
        hint = _levels(_coarse(_misjudged(scene, random), random, cell))
    return np.dstack([with_contrast(rgb, hint), _levels(_kept_thin(scene.truth)), _levels(scene.known)])


def _levels(shares: Floats) -> Bytes:
    return cv2.convertScaleAbs(shares, alpha=255)


def _misjudged(scene: Composite, random: Generator) -> Floats:
    """A coarse look may miss what is far from the leaves' usual colour, or take a hole for such a part."""
    kind = random.random()
    if kind < 0.2:
        seen = as_bytes(scene.hint > 0.5)
        return np.maximum(scene.hint, filled(seen, outlines(seen)) * np.float32(random.uniform(0.4, 1)))
    if kind < 0.75:
        return scene.hint
    usual = np.array(cv2.mean(scene.rgb, (scene.hint > 0.5).astype(np.uint8))[:3])
    apart = cv2.absdiff(scene.rgb, flat(scene.rgb.shape, usual))[..., 2] > random.uniform(40, 120)
    return scene.hint * (1 - np.float32(random.uniform(0.4, 1)) * apart)


def _kept_thin(truth: Floats) -> Floats:
    """A needle, a stalk or a pen's stroke counts in full, although it covers only a part of its pixels."""
    return truth / np.maximum(cv2.dilate(truth, None), 0.3)
