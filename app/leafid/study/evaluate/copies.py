"""Pictures that are the same but for size, compression, mirroring or quarter turns.

A perceptual hash cannot tell: two scanned leaves of one species often share theirs.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.linalg import qr
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from leafid.core.arrays import Bytes, Floats, Ints

TOLERANCE = 0.06
"""No pixel of a copy's miniature is further off than this share of the picture's contrast. Between two labels
it is halved, since a false find there accuses a label."""
COARSE_SIDE = 8
COARSE_TOLERANCE = 5
"""Grey levels, in the means of blocks by which candidates are looked up."""
KEY_LENGTH = 8
"""Blocks. With more, a k-d tree compares nearly every pair; with fewer, it finds too many candidates."""
BATCH_PICTURES = 2048
"""Looked up at a time, which bounds the memory that a set of very similar pictures takes."""


def find_copies(miniatures: Bytes, labels: Ints) -> Ints:
    """A number for each picture that its copies share. `miniatures` is n × side × side, grey."""
    if not len(miniatures):
        return np.empty(0, np.int64)
    distinct, first, inverse = np.unique(miniatures, axis=0, return_index=True, return_inverse=True)
    labels, blocks = labels[first], _block_means(distinct)
    limits = TOLERANCE * np.ptp(distinct, axis=(1, 2))
    pixels, pixel_turns = distinct.reshape(len(distinct), -1), _turns(distinct.shape[1])
    block_turns = _turns(COARSE_SIDE)
    pairs: list[tuple[int, int]] = []
    for ones, others in _candidates(_keys(blocks)):
        allowed = limits[ones] * np.where(labels[ones] == labels[others], 1, 0.5)
        coarsely = _within(blocks, block_turns, ones, others, np.full(len(ones), float(COARSE_TOLERANCE)))
        finely = _within(pixels, pixel_turns, ones, others, allowed)
        alike = (coarsely & finely).any(axis=1)
        pairs += zip(ones[alike].tolist(), others[alike].tolist(), strict=True)
    return linked(len(distinct), pairs)[inverse.ravel()]


def linked(count: int, pairs: Iterable[tuple[int, int]]) -> Ints:
    """A number for each of `count` things that all share which a chain of pairs connects."""
    ends = np.array(list(pairs), np.int64).reshape(-1, 2).T
    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)


def _block_means(miniatures: Bytes) -> Floats:
    """n × COARSE_SIDE² grey levels."""
    block = miniatures.shape[1] // COARSE_SIDE
    blocks = miniatures.reshape(-1, COARSE_SIDE, block, COARSE_SIDE, block)
    return np.asarray(blocks.mean(axis=(2, 4), dtype=np.float32).reshape(len(miniatures), -1))


def _turns(side: int) -> Ints:
    """8 × side²: where each value of a square comes from, for each way to turn and mirror it."""
    places = np.arange(side * side).reshape(side, side)
    return np.array([np.rot90(face, turns).ravel() for face in (places, places[::-1]) for turns in range(4)])


def _keys(blocks: Floats) -> Floats:
    """n × KEY_LENGTH grey levels that turning leaves alone, and that differ no more than the blocks do.

    Blocks that turn into each other are sorted among themselves. Of the resulting columns, pivoted QR picks
    those that vary most and most independently in these pictures.
    """
    orbits = _turns(COARSE_SIDE).min(axis=0)
    unturned = np.hstack([np.sort(blocks[:, orbits == orbit], axis=1) for orbit in np.unique(orbits)])
    _, pivots = qr(unturned - unturned.mean(axis=0), mode="r", pivoting=True)
    return np.asarray(unturned[:, pivots[:KEY_LENGTH]])


def _candidates(keys: Floats) -> Iterator[tuple[Ints, Ints]]:
    """In batches, the pairs whose keys are within the coarse tolerance, each with its lower row first."""
    tree = KDTree(keys)
    for start in range(0, len(keys), BATCH_PICTURES):
        rows = tree.indices[start : start + BATCH_PICTURES]
        near = KDTree(keys[rows]).sparse_distance_matrix(
            tree, COARSE_TOLERANCE, np.inf, output_type="ndarray"
        )
        ones, others = rows[near["i"]], near["j"]
        yield ones[ones < others], others[ones < others]


@njit(cache=True, nogil=True)
def _within(
    squares: Bytes | Floats, turns: Ints, ones: Ints, others: Ints, limits: NDArray[np.float64]
) -> NDArray[np.bool_]:
    """Pairs × turns: whether no value of the one, so turned, is further from the other's than the limit."""
    within = np.ones((len(ones), len(turns)), np.bool_)
    for pair in range(len(ones)):
        one, other = squares[ones[pair]], squares[others[pair]]
        for turn in range(len(turns)):
            for at in range(len(other)):
                if abs(np.float32(one[turns[turn, at]]) - np.float32(other[at])) > limits[pair]:
                    within[pair, turn] = False
                    break
    return within
