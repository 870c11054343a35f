"""Choosing real pictures, and labelling them with the networks in the package, where a threshold agrees."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from leafid.core.arrays import Mask, Rgb
from leafid.core.errors import NoLeafError
from leafid.traits.axes import find_axes
from leafid.traits.outline import pixel_chains
from leafid.traits.shape import blade_of
from leafid.vision.decode.decoder import decode
from leafid.vision.decode.resize import resize, shrink
from leafid.vision.masks import depth, disk, filled, largest_part, outlines
from leafid.vision.scene import Scene
from leafid.vision.segment.anatomy import find_anatomy
from leafid.vision.segment.em import em_mask
from leafid.vision.views import Subject
from training.material import Example, first_of_each, list_pictures, name_key
from training.runner import StepRunner
from training.segmenter.photos import MaskedPhoto, Material, as_jpeg, as_png
from training.segmenter.symmetry import label_midrib
from training.sets import MASKED, SCORED_ONLY, SHEETS, STRANGERS, TREES

PER_SPECIES = 14
"""In each set."""
PHOTO_SIDE, THICKET_SIDE = 600, 288
"""Pixels."""
AGREEMENT = 0.91
"""Intersection over union."""
THIN = 0.02
"""Of the picture's length. What is nowhere this far from its edge is a needle, which thresholds lose."""
MIN_BRIGHT, MIN_GREEN = 85, 12
"""Levels: a bright green leaf's green channel, and how far that is above the others."""
BACKLIT = 190
"""The level of a backdrop on which nothing casts a hard shadow."""
SHADOW_LEVEL, MIN_SHADOW = 0.65, 0.012
"""Of the leaf's brightness, and of its area."""
KEPT_ASIDE = 4
"""The group of species that is never learned from."""
THICKETS = (STRANGERS, TREES, "herbs-potted")
ON_TEXTURE = "herbs-on-cloth"
"""The first fifth of each of its pictures shows the backdrop alone."""


def learned_from(pictures: list[Example]) -> list[Example]:
    """Not the sets that have masks to score by, nor their species in any set, nor every second sheet."""
    held_out = {name_key(each.species) for each in pictures if each.source in MASKED}
    named = [
        each
        for each in pictures
        if each.species
        and each.group != KEPT_ASIDE
        and name_key(each.species) not in held_out
        and each.source not in SCORED_ONLY
    ]
    return named + [each for each in pictures if each.source == SHEETS][::2]


def gather(data: Path, runner: StepRunner) -> Material:
    pictures = learned_from(list_pictures(data))
    shuffled = [pictures[place] for place in np.random.default_rng(0).permutation(len(pictures))]
    picked = first_of_each((each for each in shuffled if each.subject is Subject.ONE_LEAF), PER_SPECIES)
    cloths = [decode(each.path.read_bytes()).rgb for each in picked if each.source == ON_TEXTURE]
    barks = [decode(path.read_bytes()).rgb for path in sorted(data.glob("*/bark/*"))]
    textures = [
        rgb[: len(rgb) // 5] if len(rgb) > rgb.shape[1] else rgb[:, : rgb.shape[1] // 5] for rgb in cloths
    ]
    outdoors = (each.path.read_bytes() for each in pictures if each.source in THICKETS)
    return Material(
        leaves=[photo for photo in runner.map("leaves", _labelled, picked) if photo],
        sheets=[_sheet(each) for each in pictures if each.source == SHEETS],
        textures=[as_jpeg(rgb) for rgb in (*textures, *(bark[: len(bark) * 2 // 3] for bark in barks))],
        thickets=[as_jpeg(decode(data, max_side=THICKET_SIDE).rgb) for data in outdoors],
    )


def _sheet(picture: Example) -> MaskedPhoto:
    rgb = decode(picture.path.read_bytes()).rgb
    mask = resize(decode(picture.mask_path.read_bytes()).rgb, *rgb.shape[1::-1])[..., 0] > 127
    return MaskedPhoto(as_jpeg(rgb), as_png(mask.astype(np.uint8)))


def _labelled(picture: Example) -> MaskedPhoto | None:
    cv2.setNumThreads(1)
    scene = Scene(picture.path.read_bytes())
    try:
        leaf = scene.leaf()
    except NoLeafError:
        return None
    if not scene.is_plain or leaf.among > 1:
        return None
    rgb = shrink(scene.rgb, PHOTO_SIDE)
    mask = leaf.mask_at(rgb.shape[1::-1])
    if not mask.any() or not _is_confirmed(rgb, mask):
        return None
    mask = _without_shadow(rgb, mask)
    anatomy = find_anatomy(rgb, mask)
    photo = MaskedPhoto(as_jpeg(rgb), as_png(2 * mask - anatomy.blade))
    if leaf.touches_frame or anatomy.several or len(outlines(mask)) > 1:
        return photo
    solid = filled(mask, outlines(anatomy.blade))
    petiole = find_axes(anatomy, blade_of(pixel_chains(solid)), solid).petiole
    return replace(
        photo, single=True, midrib=label_midrib(rgb, solid, None if petiole is None else petiole[0])
    )


def _is_confirmed(rgb: Rgb, mask: Mask) -> bool:
    others = (find(rgb) for find in (_greenest, em_mask))
    is_thin = depth(mask).max() < THIN * max(mask.shape)
    return is_thin or any(np.sum(mask & other) > AGREEMENT * np.sum(mask | other) for other in others)


def _without_shadow(rgb: Rgb, mask: Mask) -> Mask:
    """A hard shadow passes the thresholds too. Beside a bright green leaf it is easy to tell."""
    red, green, blue = np.median(rgb[mask > 0], axis=0)
    if green < max(MIN_BRIGHT, red + MIN_GREEN, blue + MIN_GREEN) or np.median(rgb[mask == 0]) > BACKLIT:
        return mask
    dark = mask & ~_greenest(rgb) & (rgb[..., 1] < SHADOW_LEVEL * green)
    if cv2.countNonZero(dark) < MIN_SHADOW * cv2.countNonZero(mask):
        return mask
    return largest_part(cv2.morphologyEx(mask & ~dark, cv2.MORPH_OPEN, disk(1)))


def _greenest(rgb: Rgb) -> Mask:
    """The largest part on the green and yellow side of Otsu's threshold, which no shadow is."""
    _, redness, yellowness = cv2.split(cv2.GaussianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2LAB), (0, 0), 1))
    levels = cv2.addWeighted(redness, 1, yellowness, -1 / 3, 128 / 3)
    part = largest_part(cv2.threshold(levels, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1])
    return filled(part, outlines(part))
