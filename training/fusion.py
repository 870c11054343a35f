"""Learning the projection in which a species stays together across cameras, and the gate for non-leaves."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag, eigh

from leafid.core.arrays import Floats
from leafid.core.descriptors import COMBINED_PARTS
from leafid.search.projection import DESCRIPTORS, SIGNATURE_LENGTH, Projection
from leafid.search.rows import as_matrix
from training.material import DRAWN, Example
from training.probes import fit_logistic

PARTS = {"embedding": (1.0, 900), "form": (0.7, 74), "shape": (0.7, 200), "texture": (0.35, 120)}
"""The weight of each descriptor, and the principal components kept of it."""
LENGTH = 384
SHRINKAGE = 2e-4  # of the whole spread within species, added in every direction


def _descriptors(pictures: Sequence[Example]) -> Floats:
    return as_matrix([picture.combined for picture in pictures]).astype(np.float32)


def _components(centred: Floats, weight: float, count: int) -> Floats:
    spread = centred.T @ centred / len(centred)
    return (weight / np.sqrt(np.trace(spread)) * np.linalg.eigh(spread)[1][:, -count:]).astype(np.float32)


def _discriminants(centred: Floats, labels: np.ndarray, count: int) -> Floats:
    """Whiten the spread within each label, then keep the directions of the most spread overall."""
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    weights = (sizes[labels] ** -0.5 / np.sqrt(sizes).sum()).astype(np.float32)[:, None]
    means = np.array([centred[labels == label].mean(axis=0) for label in range(len(sizes))])
    within, overall = ((each * weights).T @ each for each in (centred - means[labels], centred))
    directions = eigh(overall, within + SHRINKAGE * np.trace(within) * np.eye(len(within)))[1]
    return directions[:, -count:]


def learn_fusion(pictures: Sequence[Example]) -> tuple[Projection, Floats]:
    """The projection and the gate."""
    pictures = [picture for picture in pictures if picture.combined]
    real = np.array([bool(picture.species) and picture.source != DRAWN for picture in pictures])
    centred = _descriptors(pictures)
    mean = centred[real].mean(axis=0).round()
    centred -= mean
    parts = {name: _components(centred[real, COMBINED_PARTS[name]], *size) for name, size in PARTS.items()}
    reduce = block_diag(*parts.values())
    reduced = centred @ reduce
    labels = np.array([picture.species for picture in pictures])[real]

    columns = [reduce @ _discriminants(reduced[real], labels, LENGTH)]
    owners = np.repeat(list(parts), [each.shape[1] for each in parts.values()])
    for name in DESCRIPTORS:
        own = owners == name
        columns.append(reduce[:, own] @ _discriminants(reduced[real][:, own], labels, SIGNATURE_LENGTH))
    captures = np.array([f"{picture.source} {bool(picture.copy)}" for picture in pictures])[real]
    columns.append(reduce @ _discriminants(reduced[real], captures, SIGNATURE_LENGTH))
    matrix = np.hstack([each / np.abs(each).max() for each in columns])

    is_leaf = np.array([bool(picture.species) for picture in pictures])
    own = owners == "embedding"
    weights = fit_logistic(reduced[:, own], is_leaf, 3.0, np.where(is_leaf, 1, 3))
    gate = reduce[:, own] @ weights[:-1]
    # The shipped file holds 16-bit floats, and what is scored must be what is shipped.
    projection = Projection(mean, matrix.astype(np.float16).astype(np.float32))
    return projection, np.append(gate, weights[-1] - mean @ gate).astype(np.float32)
