"""Learning the two gates that choose a picture's view, or refuse it."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from leafid.core.arrays import ZERO_BYTE, Floats
from leafid.core.descriptors import CUTOUT_PARTS, PICTURE_BYTES, PICTURE_STEPS
from leafid.search.rows import as_matrix
from leafid.vision.views import Subject
from training.fusion import components, cutouts_of
from training.material import Example
from training.probes import fit_logistic

COMPONENTS = 600
NOT_A_LEAF_WEIGHT = 3
UNRELATED = 1000
"""Random directions stand for all that the model tells from plants: animals, rooms, people, pages."""


def learn_leaf_gate(pictures: Sequence[Example]) -> Floats:
    """Against twigs and sheets on a plain backdrop, and all that is no leaf. Other foliage is left out.

    A leaf that has a mask counts as one, since the probes cut those out well.
    """
    pictures = [each for each in pictures if each.cutout]
    is_leaf = np.array(
        [each.subject is Subject.ONE_LEAF or bool(each.species and each.mask_path) for each in pictures]
    )
    telling = is_leaf | [each.is_plain or each.subject is Subject.NO_LEAVES for each in pictures]
    tokens = cutouts_of(pictures)[telling, CUTOUT_PARTS["embedding"]]
    mean = tokens.mean(axis=0)
    reduce = components(tokens - mean, 1, COMPONENTS)
    is_leaf = is_leaf[telling]
    weights = fit_logistic((tokens - mean) @ reduce, is_leaf, 3.0, np.where(is_leaf, 1, NOT_A_LEAF_WEIGHT))
    gate = np.zeros(len(pictures[0].cutout) + 1, np.float32)
    gate[CUTOUT_PARTS["embedding"]] = reduce @ weights[:-1]
    gate[-1] = weights[-1] - mean @ reduce @ weights[:-1]
    return gate


def learn_subject_gate(pictures: Sequence[Example]) -> Floats:
    pictures = [each for each in pictures if each.centre]
    real = (as_matrix([each.centre for each in pictures]).astype(np.float32) - ZERO_BYTE) / PICTURE_STEPS
    unrelated = np.random.default_rng(0).normal(0, PICTURE_BYTES**-0.5, (UNRELATED, PICTURE_BYTES))
    subjects = [*(each.subject for each in pictures), *[Subject.NO_LEAVES] * UNRELATED]
    model = LogisticRegression(C=10, max_iter=300).fit(np.vstack([real, unrelated]), subjects)
    weights = model.coef_.T / PICTURE_STEPS
    return np.vstack([weights, model.intercept_ - ZERO_BYTE * weights.sum(axis=0)]).astype(np.float32)
