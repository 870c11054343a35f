"""Learning the projection in which a species stays together across cameras."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag, eigh

from leafid.core.arrays import Floats
from leafid.core.descriptors import CUTOUT_PARTS
from leafid.search.projection import DESCRIPTORS, SIGNATURE_LENGTH, Projection
from leafid.search.rows import as_matrix
from leafid.vision.views import Subject
from training.material import Example
from training.sets import DRAWN

PARTS = {"embedding": (1.0, 900), "form": (0.7, 74), "shape": (0.7, 200), "texture": (0.35, 120)}
"""The weight of each descriptor, and the principal components kept of it."""
LENGTH = 384
SHRINKAGE = 2e-4  # of the whole spread within species, added in every direction


def cutouts_of(pictures: Sequence[Example]) -> Floats:
    return as_matrix([picture.cutout for picture in pictures]).astype(np.float32)


def components(centred: Floats, weight: float, count: int) -> Floats:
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


def learn_projection(pictures: Sequence[Example]) -> Projection:
    pictures = [
        each for each in pictures if each.cutout and each.subject is Subject.ONE_LEAF and each.source != DRAWN
    ]
    centred = cutouts_of(pictures)
    mean = centred.mean(axis=0).round()
    centred -= mean
    parts = {name: components(centred[:, CUTOUT_PARTS[name]], *size) for name, size in PARTS.items()}
    reduce = block_diag(*parts.values())
    reduced = centred @ reduce
    labels = np.array([picture.species for picture in pictures])

    columns = [reduce @ _discriminants(reduced, labels, LENGTH)]
    owners = np.repeat(list(parts), [each.shape[1] for each in parts.values()])
    for name in DESCRIPTORS:
        own = owners == name
        columns.append(reduce[:, own] @ _discriminants(reduced[:, own], labels, SIGNATURE_LENGTH))
    captures = np.array([f"{picture.source} {bool(picture.copy)}" for picture in pictures])
    columns.append(reduce @ _discriminants(reduced, captures, SIGNATURE_LENGTH))
    matrix = np.hstack([each / np.abs(each).max() for each in columns])
    # The shipped file holds 16-bit floats, and what is scored must be what is shipped.
    return Projection(mean, matrix.astype(np.float16).astype(np.float32))
