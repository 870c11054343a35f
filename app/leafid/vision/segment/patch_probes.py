"""The main leaf among other things (on the plant, in the hand), found with the model.

Two linear probes rate each patch, the second also by its likeness to what the first took for the leaf. A
third settles each pixel by its colour and the edges nearby.
"""

from collections.abc import Mapping

import cv2
import numpy as np

from leafid.core.arrays import Floats, Mask, Rgb
from leafid.vision.decode.resize import resize, shrink
from leafid.vision.masks import as_bytes, disk, filled, outlines
from leafid.vision.model.embedder import Embedder
from leafid.vision.model.networks import PATCH

PATCHES = 196
PIXEL_SIDE = 256
COLOUR_LEVELS = 16


def patch_tokens(rgb: Rgb, embedder: Embedder) -> Floats:
    """Rows × columns × blocks × 384, each of unit length."""
    aspect = np.clip(rgb.shape[1] / rgb.shape[0], 0.25, 4)
    columns, rows = round(np.sqrt(PATCHES * aspect)), round(np.sqrt(PATCHES / aspect))
    tokens = embedder.small.tokens(resize(rgb, columns * PATCH, rows * PATCH))[:, 1:]
    tokens = tokens / np.linalg.norm(tokens, axis=-1, keepdims=True)
    return np.asarray(tokens.transpose(1, 0, 2).reshape(rows, columns, len(tokens), -1))


def _off_centre(shape: tuple[int, ...]) -> Floats:
    y, x = (np.linspace(-1, 1, side, dtype=np.float32) ** 2 for side in shape[:2])
    return y[:, None] + x


def patch_inputs(tokens: Floats, probabilities: Floats | None = None) -> Floats:
    """A probe's inputs for each patch: its last tokens, and its likeness to the middle and to the rest."""
    away = _off_centre(tokens.shape)
    inner, outer = (
        (np.exp(-8 * away), away**2)
        if probabilities is None
        else (probabilities**2 * np.exp(-2 * away), 1 - probabilities)
    )
    centred = tokens - tokens.mean(axis=(0, 1))
    centred /= np.linalg.norm(centred, axis=-1, keepdims=True) + 1e-6
    columns = [away[..., None]]
    for weights in (inner, outer):
        typical = np.tensordot(weights, centred, 2)
        columns.append(
            np.einsum("rcbw,bw->rcb", centred, typical) / (np.linalg.norm(typical, axis=-1) + 1e-6)
        )
    if probabilities is not None:
        columns += [
            probabilities[..., None],
            np.atleast_3d(cv2.blur(probabilities, (3, 3)).astype(np.float32)),
        ]
    return np.concatenate([*columns, tokens[:, :, -2], tokens[:, :, -1]], axis=-1, dtype=np.float32)


def pixel_inputs(rgb: Rgb, probabilities: Floats) -> Floats:
    """For each pixel: the patches' estimate, as it is and following edges, and that of its colour."""
    coarse = cv2.resize(probabilities, rgb.shape[1::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1)
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2LAB).astype(np.float32)
    spread = (lab - lab.mean(axis=(0, 1))) / (lab.std(axis=(0, 1)) + 2)
    bins = (spread * 3 + COLOUR_LEVELS / 2).clip(0, COLOUR_LEVELS - 1).astype(np.int32)
    colour = (bins[..., 0] * COLOUR_LEVELS + bins[..., 1]) * COLOUR_LEVELS + bins[..., 2]
    near = cv2.blur(coarse, (61, 61)) + 0.02
    on, off = (
        np.bincount(colour.ravel(), w.ravel(), COLOUR_LEVELS**3) + 1
        for w in (coarse**2, (1 - coarse) ** 2 * near)
    )
    by_colour = (on / (on + off * (on.sum() / off.sum()))).astype(np.float32)[colour]
    maps = [
        coarse,
        by_colour,
        cv2.blur(by_colour, (5, 5)),
        _guided(spread, coarse, 12),
        _flooded(rgb, coarse),
    ]
    return np.stack(maps, axis=-1, dtype=np.float32)


def _guided(guide: Floats, values: Floats, radius: int) -> Floats:
    """He's guided filter, one channel of the guide after the other."""
    size = (2 * radius + 1,) * 2
    fitted = np.zeros_like(values)
    rest = values - cv2.blur(values, size)
    for channel in (1, 2, 0):
        own = guide[..., channel] - cv2.blur(guide[..., channel], size)
        slope = cv2.blur(own * (rest - fitted), size) / (cv2.blur(own * own, size) + 0.02)
        fitted += cv2.blur(slope, size) * own
    return np.asarray(values - rest + fitted, np.float32)


def _flooded(rgb: Rgb, coarse: Floats) -> Floats:
    """The share of watersheds, from ever surer seeds, that give the pixel to the leaf."""
    smooth = cv2.GaussianBlur(rgb, (3, 3), 0)
    votes = np.zeros_like(coarse)
    for doubt in (0.3, 0.15, 0.06):
        seeds = (coarse > 1 - doubt) + np.int32(2) * (coarse < doubt)
        basins = cv2.watershed(smooth, seeds.astype(np.int32))
        votes += np.where(basins < 0, coarse, basins == 1)
    return votes / np.float32(3)


def logistic(inputs: Floats, weights: Floats) -> Floats:
    """Probabilities for (..., n) inputs, by n weights and then a constant."""
    return np.asarray(1 / (1 + np.exp(-(inputs @ weights[:-1] + weights[-1]).clip(-30, 30))), np.float32)


def patch_probabilities(tokens: Floats, probes: Mapping[str, Floats]) -> Floats:
    """Rows × columns: the probability that each patch of `patch_tokens` shows the main leaf."""
    first = logistic(patch_inputs(tokens), probes["first"])
    return logistic(patch_inputs(tokens, first), probes["second"])


def probed_mask(rgb: Rgb, tokens: Floats, probes: Mapping[str, Floats]) -> tuple[Mask, int]:
    """The main leaf at a coarse size (empty if there is none), and how many leaves stand out."""
    inputs = pixel_inputs(shrink(rgb, PIXEL_SIDE), patch_probabilities(tokens, probes))
    probabilities = cv2.GaussianBlur(logistic(inputs, probes["pixel"]), (0, 0), 1.2)
    mask = as_bytes(cv2.morphologyEx(as_bytes(probabilities > 0.5), cv2.MORPH_OPEN, disk(1)))
    centrality = np.exp(-2 * _off_centre(mask.shape))
    parts = [filled(mask, [shape]) for shape in sorted(outlines(mask), key=len)[-4:]]
    main = max(parts, key=lambda part: float(centrality[part > 0].sum()), default=mask)
    return main, sum(int(part.sum() > 0.2 * main.sum()) for part in parts)
