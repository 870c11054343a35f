"""Leaves with written labels. They share no code and no font with what the network learned from."""

import colorsys
from dataclasses import replace

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.accuracy.scenes import saved
from leafid.core.errors import NoLeafError
from leafid.vision.decode.resize import resize
from leafid.vision.scene import Scene
from leafid.vision.segment.public import public_leaf

PAINTED = 25
"""Levels."""
ONE_LETTER = 0.04
"""As a share of a label's ink."""


def with_label(rgb, centre, width, random):
    """The picture with a written label on it, and the mask of its writing."""
    hue, saturation = random.random(), random.choice([0, 0.05, 0.35, 0.6])
    colour = tuple(int(255 * each) for each in colorsys.hsv_to_rgb(hue, saturation, random.uniform(0.8, 1)))
    size = int(width), int(width * random.uniform(0.45, 0.7))
    ink = Image.new("L", size)
    text = f"Fen {random.integers(99)}\n{random.uniform(0, 90):.4f} N\n{random.uniform(0, 90):.4f} W"
    font = ImageFont.load_default(size[1] * random.uniform(0.16, 0.24))
    ImageDraw.Draw(ink).multiline_text((size[0] / 12, size[1] / 12), text, 255, font, spacing=1)
    matrix = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), random.normal(0, 25), 1)
    matrix[:, 2] += np.subtract(centre, np.divide(size, 2))
    label, writing = (
        cv2.warpAffine(np.asarray(each, np.float32) / 255, matrix, rgb.shape[1::-1])[..., None]
        for each in (Image.new("L", size, 255), ink)
    )
    painted = rgb + label * (np.array(colour) * (1 - 0.9 * writing) - rgb)
    return painted.astype(np.uint8), writing[..., 0] > 0.5


def labelled_leaf(rgb, mask, random):
    """A file with a label on the leaf or under its margin, and each pixel's share of the label's ink."""
    places = np.argwhere(mask)[:, ::-1]
    width = max(40, np.ptp(places, axis=0).max() * random.uniform(0.25, 0.6))
    under = random.random() < 0.5
    centre = places[random.integers(len(places))] + random.normal(0, under * width / 2, 2)
    labelled, writing = with_label(rgb, centre, width, random)
    ink = max(np.count_nonzero(writing), 1)
    if under:
        labelled[mask], writing[mask] = rgb[mask], False
    return saved(labelled, "JPEG"), writing / ink


def writing_shown(data, ink):
    """The share of the label's ink in the leaf's cut-out, and in what the public sees unasked."""
    scene = Scene(data)
    try:
        leaf = scene.leaf()
    except NoLeafError:
        return 0, 0
    plant, sure = public_leaf(leaf)
    left, top, right, bottom = np.rint(np.multiply(leaf.box, scene.rgb.shape[1::-1] * 2)).astype(int)
    window, size = np.s_[top:bottom, left:right], plant.mask.shape[::-1]
    # A label within the blade is painted over, and then nothing of it shows.
    changed = cv2.blur(cv2.absdiff(plant.rgb, resize(scene.rgb[window], *size)).max(axis=2), (5, 5)) > PAINTED
    shown = replace(plant, mask=plant.mask & ~changed)
    in_cutout, in_public = (ink[each.mask_at(ink.shape[::-1]) > 0].sum() for each in (leaf, shown))
    return in_cutout, in_public * sure
