"""Pictures that are the same but for size, compression, mirroring or quarter turns.

A perceptual hash cannot tell: two scanned leaves of one species often share theirs.
"""

from collections.abc import Iterable

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from leafid.core.arrays import Bytes, Ints

TOLERANCE = 0.06
"""No pixel of a copy's miniature is further off than this share of the picture's contrast. Between two labels
it is halved, since a false find there accuses a label."""
COARSE_SIDE = 8
COARSE_TOLERANCE = 5
"""Grey levels, in the means of blocks by which candidates are looked up."""


def find_copies(miniatures: Bytes, labels: Ints) -> Ints:
    """A number for each picture that its copies share. `miniatures` is n × side × side, grey."""
    if not len(miniatures):
        return np.empty(0, np.int64)
    distinct, first, inverse = np.unique(miniatures, axis=0, return_index=True, return_inverse=True)
    pixels, labels = distinct.astype(np.int16), labels[first]
    limits = TOLERANCE * np.ptp(pixels, axis=(1, 2))
    tree = KDTree(_coarse(pixels))
    pairs: list[tuple[int, int]] = []
    for turned in (np.rot90(side, turns, (1, 2)) for side in (pixels, pixels[:, ::-1]) for turns in range(4)):
        for one, near in enumerate(tree.query_ball_point(_coarse(turned), COARSE_TOLERANCE, p=np.inf)):
            if others := [other for other in near if other > one]:
                differences = np.abs(pixels[others] - turned[one]).max(axis=(1, 2))
                alike = differences <= limits[one] * np.where(labels[others] == labels[one], 1, 0.5)
                pairs += [(one, other) for other in np.compress(alike, others)]
    return linked(len(distinct), pairs)[inverse.ravel()]


def linked(count: int, pairs: Iterable[tuple[int, int]]) -> Ints:
    """A number for each of `count` things that all share which a chain of pairs connects."""
    ends = np.array(list(pairs), np.int64).reshape(-1, 2).T
    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)


def _coarse(pixels: np.ndarray) -> np.ndarray:
    block = pixels.shape[1] // COARSE_SIDE
    means = pixels.reshape(-1, COARSE_SIDE, block, COARSE_SIDE, block).mean(axis=(2, 4))
    return np.asarray(means.reshape(len(pixels), -1))
