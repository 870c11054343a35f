"""The main leaf among other things (on the plant, in the hand), found with the model.

Two linear probes rate each patch, the second also by its likeness to what the first took for the leaf.
"""

from collections.abc import Mapping

import cv2
import numpy as np

from leafid.core.arrays import Floats, Rgb
from leafid.vision.decode.resize import resize
from leafid.vision.model.embedder import Embedder
from leafid.vision.model.networks import PATCH

PATCHES = 196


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


def logistic(inputs: Floats, weights: Floats) -> Floats:
    """Probabilities for (..., n) inputs, by n weights and then a constant."""
    return np.asarray(1 / (1 + np.exp(-(inputs @ weights[:-1] + weights[-1]).clip(-30, 30))), np.float32)


def patch_probabilities(tokens: Floats, probes: Mapping[str, Floats]) -> Floats:
    """Rows × columns: the probability that each patch of `patch_tokens` shows the main leaf."""
    first = logistic(patch_inputs(tokens), probes["first"])
    return logistic(patch_inputs(tokens, first), probes["second"])
