"""The rankings of docs/method.md in floats, over every reference of a synthetic library.

Each function gives queries × species strengths. All species have as many references.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numba import njit

from benchmarks.speed.harness.synthetic import Flora, as_bytes
from leafid.core.arrays import ZERO_BYTE
from leafid.core.descriptors import DEFAULT_SHAPE_WEIGHT, SHAPE_BYTES
from leafid.search import cutouts, pictures
from leafid.search.projection import unit
from leafid.search.vectors import CROWD, MEAN_WEIGHT

BATCH_ROWS = 5000

AsVectors = Callable[[np.ndarray], np.ndarray]


def by_cutouts(flora: Flora, queries: np.ndarray, length: int) -> np.ndarray:
    """The flora and the queries are projected, and not rounded."""

    def as_vectors(rows: np.ndarray) -> np.ndarray:
        return unit(rows[:, :length])

    weight = cutouts.VOTE_WEIGHT * min(flora.members.shape[1], CROWD) ** -cutouts.VOTE_CROWDING
    strengths = []
    for query, likeness, nearest, ids in _scanned(flora, queries, as_vectors, cutouts.NEIGHBOURS):
        near = as_vectors(flora.references(ids))
        among = np.exp(cutouts.KERNEL_SHARPNESS * (near @ near.T - 1)) + cutouts.RIDGE * np.eye(len(near))
        shares = np.linalg.solve(among, np.exp(cutouts.KERNEL_SHARPNESS * (near @ query - 1)))
        votes = np.bincount(flora.owners[ids], shares, len(likeness))
        support = weight * votes.clip(0) ** 2 * np.interp(nearest, cutouts.VOTE_COSINES, (0, 1))
        crowding = cutouts.CROWDING * np.log(min(flora.members.shape[1], CROWD))
        strengths.append((np.arcsinh(likeness + support - crowding) / 2).astype(np.float32))
    return np.array(strengths)


def by_pictures(flora: Flora, queries: np.ndarray) -> np.ndarray:
    def as_vectors(rows: np.ndarray) -> np.ndarray:
        return unit(as_bytes(rows) - np.float32(ZERO_BYTE))

    weight = pictures.VOTE_WEIGHT * min(flora.members.shape[1], CROWD) ** -pictures.VOTE_CROWDING
    strengths = []
    for query, likeness, _, ids in _scanned(flora, queries, as_vectors, pictures.NEIGHBOURS):
        near = as_vectors(flora.references(ids))
        shares = np.linalg.solve(near @ near.T + pictures.RIDGE * np.eye(len(near)), near @ query)
        votes = np.bincount(flora.owners[ids], shares, len(likeness))
        strengths.append((likeness + weight * votes).astype(np.float32))
    return np.array(strengths)


def by_histograms(flora: Flora, queries: np.ndarray) -> np.ndarray:
    asked = (as_bytes(queries) / np.float32(255)) ** 2
    parts, distances = (np.s_[:, :SHAPE_BYTES], np.s_[:, SHAPE_BYTES:]), []
    for ids in flora.batches():
        known = (as_bytes(flora.references(ids)) / np.float32(255)) ** 2
        distances.append([_unshared(asked[part].copy(), known[part].copy()) for part in parts])
    shape, texture = unit(np.concatenate(distances, axis=-1))
    fused = DEFAULT_SHAPE_WEIGHT * shape + (1 - DEFAULT_SHAPE_WEIGHT) * texture
    return -fused[:, flora.members].min(axis=-1)


def _scanned(flora: Flora, queries: np.ndarray, as_vectors: AsVectors, neighbours: int) -> Iterator[tuple]:
    """For each query: its vector, each species' likeness and nearest cosine, and its neighbours' ids."""
    asked = as_vectors(queries)
    to_means, nearest = np.empty((2, len(flora.members), len(asked)), np.float32)
    near = np.full((len(asked), neighbours), -np.inf, np.float32)
    near_ids = np.zeros((len(asked), neighbours), np.int64)
    step = max(BATCH_ROWS // flora.members.shape[1], 1)
    for start in range(0, len(flora.members), step):
        members = flora.members[start : start + step]
        vectors = as_vectors(flora.references(members.ravel()))
        to_rows = vectors @ asked.T
        to_means[start : start + step] = unit(vectors.reshape(*members.shape, -1).sum(axis=1)) @ asked.T
        nearest[start : start + step] = to_rows.reshape(*members.shape, -1).max(axis=1)
        _keep_nearest(near, near_ids, to_rows, members.ravel())
    likeness = MEAN_WEIGHT * to_means + (1 - MEAN_WEIGHT) * nearest
    return zip(asked, likeness.T, nearest.T, near_ids, strict=True)


@njit
def _keep_nearest(near, near_ids, to_rows, ids):
    least = np.array([each.min() for each in near])
    for row in range(len(to_rows)):
        for query in range(len(near)):
            if to_rows[row, query] > least[query]:
                place = near[query].argmin()
                near[query, place], near_ids[query, place] = to_rows[row, query], ids[row]
                least[query] = near[query].min()


@njit(fastmath=True)
def _unshared(queries, rows):
    out = np.empty((len(queries), len(rows)), np.float32)
    for row in range(len(rows)):
        for query in range(len(queries)):
            lacking = np.float32(0)
            for i in range(rows.shape[1]):
                lacking += max(queries[query, i] - rows[row, i], np.float32(0))
            out[query, row] = lacking
    return out
