"""Composed pictures of plants and labels, with the truth for each pixel."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from leafid.core.arrays import Bytes, Floats, Mask, Rgb
from training.segmenter import strays
from training.segmenter.backdrops import backdrop, patch_of
from training.segmenter.light import Light, photographed
from training.segmenter.paints import log_uniform, mixed, turned
from training.segmenter.specimens import Specimen
from training.segmenter.supply import Supply

SIDE = 192
MAX_ZOOM = 1.7
"""A scene may be a part of a picture that is this many times larger."""
PLANT, OTHER, THICKET, WRITING = range(4)
INK_REACH = 2
"""Pixels around each stroke that count as writing."""


@dataclass
class Composite:
    rgb: Rgb
    truth: Floats
    """SIDE × SIDE × 4: how much of each pixel is PLANT, OTHER, THICKET and WRITING."""
    known: Floats
    """In the same shape: 0 where the truth is not known."""

    @classmethod
    def on(cls, rgb: Rgb) -> "Composite":
        planes = np.zeros((SIDE, SIDE, 4), np.float32)
        return cls(rgb, planes, planes + 1)

    def lay(self, thing: Specimen, centre: Floats, kind: int, light: Light, random: Generator) -> None:
        corner = np.rint(centre - np.divide(thing.alpha.shape[::-1], 2)).astype(int)
        thing = thing.warped(np.column_stack([np.eye(2), corner]).astype(np.float32), (SIDE, SIDE))
        cover = thing.alpha / np.float32(255)
        if light.darkness and (kind == PLANT or random.random() < 0.4):
            self.rgb = light.shaded(self.rgb, cover, random)
        self.rgb = mixed(self.rgb, thing.rgb, cover)
        self.truth *= 1 - cover[..., None]
        self.truth[..., kind] += cover
        self.known[cover > 0.5] = 1
        if thing.ink is not None:
            inked = cv2.dilate(np.minimum(thing.ink, thing.alpha), None, iterations=INK_REACH) > 40
            self.truth[inked, WRITING] = self.known[inked, WRITING] = 1
        elif kind == OTHER:
            self.known[cover > 0.1, WRITING] = 0

    def somewhere_on_the_plant(self, random: Generator) -> Floats:
        places = np.argwhere(self.truth[::4, ::4, PLANT] > 0.5)[:, ::-1] * 4
        return places[random.integers(len(places))] if len(places) else random.uniform(0, SIDE, 2)


def _real(rgb: Rgb, mask: Mask, random: Generator, zoom: float) -> Composite:
    """A real picture, whole or around its plant. What else lies in it is not known."""
    x, y, width, height = cv2.boundingRect(mask) if random.random() < 0.8 else (0, 0, *mask.shape[::-1])
    scale = SIDE * zoom / (1.1 * max(width, height))
    size = np.rint(np.multiply(mask.shape[::-1], min(scale, 1))).astype(int).tolist()
    layers = cv2.resize(np.dstack([rgb, mask * np.uint8(255)]), size, interpolation=cv2.INTER_AREA)
    aside = random.uniform(-0.5, 0.5, 2) * (1 - 1 / zoom)
    centre = np.add((x, y), (0.5 + aside) * (width, height)) * min(scale, 1)
    matrix = cv2.getRotationMatrix2D(centre.tolist(), random.normal(0, 8), max(scale, 1))
    matrix[:, 2] += SIDE / 2 - centre
    layers = cv2.warpAffine(
        layers, matrix, (SIDE, SIDE), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    )
    scene = Composite.on(np.ascontiguousarray(layers[..., :3]))
    scene.truth[..., PLANT] = layers[..., 3] / np.float32(255)
    scene.known[..., OTHER] = scene.known[..., WRITING] = cv2.dilate(layers[..., 3], None, iterations=6) > 127
    return scene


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
    return _any_way(thing, SIDE * zoom * log_uniform(random, 0.16, 0.65), random)


def _on_backdrop(supply: Supply, random: Generator, zoom: float, light: Light) -> Composite:
    rgb, share = backdrop(random, SIDE, supply.textures)
    scene = Composite.on(rgb)
    for _ in range(random.choice([0, 0, 0, 1, 2])):
        kind = random.choice(list(strays.KINDS), p=[each[0] for each in strays.KINDS.values()])
        stray = _any_way(kind(random), SIDE * zoom * log_uniform(random, *strays.KINDS[kind][1:]), random)
        scene.lay(stray, SIDE * random.beta(0.6, 0.6, 2), OTHER, light, random)
    if random.random() < 0.4:  # under the leaf's margin
        scene.lay(_written(supply, random, zoom), SIDE * random.uniform(0.1, 0.9, 2), OTHER, light, random)
    count = random.choice([1, 1, 1, 1, 3])
    for _ in range(count):
        length = SIDE * zoom * share * random.uniform(0.7, 1) / count**0.7
        centre = SIDE * random.normal(0.5, 0.06 * zoom * count, 2)
        scene.lay(supply.leaf(random).with_length(length), centre, PLANT, light, random)
    return scene


def _outdoors(supply: Supply, random: Generator, light: Light) -> Composite:
    """Foliage, and mostly one leaf in front of it."""
    rgb = supply.thicket(random)
    scene = Composite.on(patch_of(rgb, random, SIDE, SIDE / min(rgb.shape[:2]) * random.uniform(0.9, 2)))
    scene.truth[..., THICKET] = 1
    scene.known[..., PLANT] = 0
    if random.random() < 0.45:
        return scene
    leaf = supply.leaf(random, real=True).with_length(SIDE * random.uniform(0.6, 1.3))
    own, around = np.array(cv2.mean(leaf.rgb, leaf.alpha)[:3]) + 3, np.array(cv2.mean(scene.rgb)[:3])
    gain = (around * (0.85, 1.1, 0.85) * random.uniform(0.8, 1.4) / own) ** random.uniform(0.4, 1)
    scene.rgb = cv2.GaussianBlur(scene.rgb, (0, 0), log_uniform(random, 0.3, 3))
    leaf = replace(leaf, rgb=cv2.transform(leaf.rgb, np.diag(gain)))
    scene.lay(leaf, SIDE * random.normal(0.5, 0.06, 2), PLANT, light, random)
    return scene


def compose(supply: Supply, random: Generator) -> Bytes:
    """SIDE × SIDE × 11: red, green and blue, the truth, and where that is known."""
    kind, zoom = random.random(), random.uniform(1, MAX_ZOOM)
    light = Light.any(random, SIDE * zoom / 2)
    if kind < 0.3:
        scene = _real(*supply.photo(random), random, zoom)
    elif kind < 0.39:
        scene = _real(*supply.sheet(random), random, zoom)
    elif kind < 0.52:
        scene = _outdoors(supply, random, light)
    else:
        scene = _on_backdrop(supply, random, zoom, light)
    if random.random() < 0.5:
        centre = scene.somewhere_on_the_plant(random) + random.normal(0, SIDE / 10, 2)
        tape = _any_way(strays.tape(random), SIDE * random.uniform(0.1, 0.6), random)
        scene.lay(
            tape if random.random() < 0.12 else _written(supply, random, zoom), centre, OTHER, light, random
        )
    # A needle or a pen's stroke counts in full, although it covers only a part of its pixels.
    truth = scene.truth / np.maximum(cv2.dilate(scene.truth, None), 0.3)
    layers = photographed(scene.rgb, random), 255 * truth + 0.5, 255 * scene.known
    return np.dstack([each.clip(0, 255).astype(np.uint8) for each in layers])
