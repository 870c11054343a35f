"""Measurements that go through the pictures again: masks, and leaves turned, mirrored or halved."""

import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from PIL import Image

from leafid.core.arrays import Floats
from leafid.core.errors import NoLeafError
from leafid.core.types import Method
from leafid.vision.decode.decoder import decode
from leafid.vision.pipeline import describe, leaf_mask
from leafid.vision.thumbnails import jpeg
from training.material import GROUPS, Example, embedder_with
from training.probes import Masked, learn_probes
from training.runner import StepRunner
from training.tables import table

CHANGES = ("turned by a random angle", "mirrored", "halved")


def changed(picture: Example, how: str) -> Example:
    image = Image.fromarray(decode(picture.path.read_bytes()).rgb)
    if how == "mirrored":
        image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    elif how == "halved":
        image = image.reduce(2)
    else:
        angle = zlib.crc32(picture.path.name.encode()) % 360
        image = image.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=image.getpixel((2, 2)))
    with suppress(NoLeafError):
        described = describe(jpeg(np.asarray(image), 95), [Method.HISTOGRAMS])
        return replace(picture, histograms=described.descriptors[Method.HISTOGRAMS])
    return replace(picture, histograms=b"")


def overlaps(picture: Example, probes: Sequence[Mapping[str, Floats]]) -> list[float]:
    """IoU with the set's own mask: with the model, without it, and by EM alone."""
    truth = decode(picture.mask_path.read_bytes()).rgb[..., 0] > 127
    found = []
    for way in ({"embedder": embedder_with(probes[picture.group])}, {}, {"paper_em": True}):
        mask = np.zeros_like(truth)
        with suppress(NoLeafError):
            mask = leaf_mask(picture.path.read_bytes(), **way) > 0
        found.append(float(np.sum(mask & truth) / np.sum(mask | truth)))
    return found


def mask_table(pictures: Sequence[Example], scenes: Sequence[Masked], runner: StepRunner) -> str:
    masked = [each for each in pictures if each.species and each.mask_path]
    probes = [learn_probes([scene for scene in scenes if scene.group != group]) for group in range(GROUPS)]
    found = np.array(runner.map("masks", overlaps, masked, probes=probes))
    sources = np.array([picture.source for picture in masked])
    rows = [
        (each, np.sum(sources == each), *(f"{iou:.3f}" for iou in found[sources == each].mean(axis=0)))
        for each in np.unique(sources)
    ]
    return table(("Mean IoU", "Masks", "`combined`", "`histograms`", "EM alone"), *rows)
