"""The indexes at full size on one core, and whether they rank as a plain search in floats does."""

import time
from collections.abc import Iterator
from statistics import median

import numpy as np
from numba import njit
from threadpoolctl import threadpool_limits

from benchmarks.speed.harness.bench import Bench
from benchmarks.speed.harness.processes import on_cores
from benchmarks.speed.harness.synthetic import Flora, as_descriptors, real_descriptors
from benchmarks.speed.harness.table import Row, ms
from leafid.core.descriptors import DEFAULT_SHAPE_WEIGHT, SHAPE_BYTES
from leafid.core.types import Method
from leafid.search.combined import CombinedIndex
from leafid.search.cutouts import (
    KERNEL_SHARPNESS,
    NEIGHBOURS,
    RIDGE,
    VOTE_COSINES,
    VOTE_CROWDING,
    VOTE_WEIGHT,
)
from leafid.search.histograms import HistogramIndex
from leafid.search.index import Index
from leafid.search.projection import shipped_projection, unit
from leafid.search.rows import as_matrix
from leafid.search.vectors import CROWD, MEAN_WEIGHT

QUERIES = {Method.COMBINED: 400, Method.HISTOGRAMS: 200}
AGREEMENT = 0.995


def search(bench: Bench) -> Iterator[Row]:
    for build, method, references, species, target in (
        (combined, Method.COMBINED, 100_000, 5000, 5),
        (histograms, Method.HISTOGRAMS, 100_000, 5000, 30),
        (combined, Method.COMBINED, 1_000_000, 5000, 25),
        (combined, Method.COMBINED, 1_000_000, 50_000, 25),
    ):
        index, queries, strengths = build(*real_descriptors(bench.real, method), references, species)
        times, agreeing = [], 0
        with on_cores(bench.one_core), threadpool_limits(1):
            for query, exact in zip(queries, strengths, strict=True):
                start = time.perf_counter()
                found = index.search([query], k=5)
                times.append(1000 * (time.perf_counter() - start))
                agreeing += set(found.species_ids) == set(np.argpartition(-exact, 5)[:5])
        del index
        yield Row(
            f"`{method}` search, {references:,} references of {species:,} species",
            f"{ms(median(times))}; the exact top five in {agreeing} of {len(queries)} queries",
            f"{target} ms; {AGREEMENT:.1%}",
            median(times) <= target and agreeing >= AGREEMENT * len(queries),
        )


def combined(rows, labels, references: int, species: int) -> tuple[Index, list[bytes], np.ndarray]:
    """The index, queries, and each species' strength for each query from unrounded vectors and every row.

    The references are mixed after the projection, which spares a million of them that step.
    """
    projection, index = shipped_projection(), CombinedIndex()

    def projected(descriptors: np.ndarray) -> np.ndarray:
        return (descriptors - projection.mean) @ projection.matrix

    queries = as_descriptors(Flora(rows, labels, species).queries(QUERIES[Method.COMBINED]))
    asked = unit(projected(as_matrix(queries))[:, : projection.length])
    vectors, all_owners = np.empty((references, projection.length), np.float32), []
    for ids, owners, batch in Flora(projected(rows), labels, species).references(references):
        index.cutouts.add(ids.tolist(), owners.tolist(), projection.rounded(batch))
        vectors[ids] = unit(batch[:, : projection.length])
        all_owners.append(owners)
    index.publish_species()
    return index, queries, np.array(list(plain_strengths(vectors, np.concatenate(all_owners), asked)))


def plain_strengths(vectors: np.ndarray, owners: np.ndarray, queries: np.ndarray) -> Iterator[np.ndarray]:
    """The ranking of docs/method.md, without a shortlist. All species have as many references."""
    members = np.argsort(owners).reshape(owners.max() + 1, -1)
    means = unit(np.array([vectors[rows].sum(axis=0) for rows in members]))
    weight = VOTE_WEIGHT * min(members.shape[1], CROWD) ** -VOTE_CROWDING
    for some in np.array_split(queries, len(queries) // 100):
        for to_rows, to_means in zip(some @ vectors.T, some @ means.T, strict=True):
            near = np.argpartition(to_rows, -NEIGHBOURS)[-NEIGHBOURS:]
            among = np.exp(KERNEL_SHARPNESS * (vectors[near] @ vectors[near].T - 1))
            towards = np.exp(KERNEL_SHARPNESS * (to_rows[near] - 1))
            shares = np.linalg.solve(among + RIDGE * np.eye(NEIGHBOURS), towards)
            votes = np.bincount(owners[near], shares, len(members))
            nearest = to_rows[members].max(axis=1)
            support = weight * votes.clip(0) ** 2 * np.interp(nearest, VOTE_COSINES, (0, 1))
            yield MEAN_WEIGHT * to_means + (1 - MEAN_WEIGHT) * nearest + support


def histograms(rows, labels, references: int, species: int) -> tuple[Index, list[bytes], np.ndarray]:
    """The same for the paper's search. The plain one intersects the stored histograms as floats."""
    flora, index = Flora(rows, labels, species), HistogramIndex()
    queries = as_descriptors(flora.queries(QUERIES[Method.HISTOGRAMS]))
    asked = (as_matrix(queries) / np.float32(255)) ** 2
    parts, distances, all_owners = (np.s_[:, :SHAPE_BYTES], np.s_[:, SHAPE_BYTES:]), [], []
    for ids, owners, batch in flora.references(references):
        index.add(ids.tolist(), owners.tolist(), descriptors := as_descriptors(batch))
        known = (as_matrix(descriptors) / np.float32(255)) ** 2
        distances.append([_unshared(asked[part].copy(), known[part].copy()) for part in parts])
        all_owners.append(owners)
    shape, texture = unit(np.concatenate(distances, axis=-1))
    fused = DEFAULT_SHAPE_WEIGHT * shape + (1 - DEFAULT_SHAPE_WEIGHT) * texture
    by_species = fused[:, np.argsort(np.concatenate(all_owners))].reshape(len(queries), species, -1)
    return index, queries, -by_species.min(axis=-1)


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
