"""Histogram intersections of many queries with many references, for the comparison of algorithms.

A search takes one query at a time and calibrates its answer. Comparing algorithms needs ranks alone, but of
every picture by twenty of them, so here a batch of queries shares each pass over the references.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numba import njit
from numpy.typing import NDArray

from leafid.core.arrays import Bytes, Floats, Ints
from leafid.study.evaluate.protocols import Protocol

Counts = NDArray[np.uint16]
Sums = NDArray[np.int32]

MAX_COUNT = 2**16 - 1
TILE_REFERENCES, TILE_BINS = 2048, 48
"""So much of the references stays in the processor's cache while the queries pass."""


class Lineup(NamedTuple):
    """A protocol's references by species, in the order in which an index puts equally good species."""

    rows: Ints
    slots: Ints
    """Each one's species, numbered in that order."""
    groups: Ints
    slot_of_row: Ints
    """These two are for every row of the corpus. A species without a reference has -1."""
    group_of_row: Ints

    @classmethod
    def of(cls, protocol: Protocol, described: NDArray[np.bool_]) -> "Lineup":
        """`described` tells which rows of the corpus have histograms."""
        rows = protocol.references[described[protocol.references]]
        species = protocol.pictures["species_id"].to_numpy()
        slots = pd.Index(pd.unique(species[rows])).get_indexer(species).astype(np.int64)
        groups = np.array(protocol.pictures["group"], np.int64)
        rows = rows[np.argsort(slots[rows], kind="stable")]
        return cls(rows, slots[rows], groups[rows], slots, groups)


@njit(cache=True, nogil=True)
def own_places(lineup: Lineup, row: int) -> Ints:
    """Where the references of a row's species stand, but for those of its own group."""
    slot = lineup.slot_of_row[row]
    places = np.arange(np.searchsorted(lineup.slots, slot), np.searchsorted(lineup.slots, slot + 1))
    own: Ints = places[lineup.groups[places] != lineup.group_of_row[row]]
    return own


def root_matrix(descriptors: Iterable[bytes | None], rows: int, *, start: int = 0) -> Bytes:
    """Rows × the descriptors' bytes from `start` on, each the square root of a count. Zeros if missing."""
    matrix = None
    for row, descriptor in enumerate(descriptors):
        if descriptor:
            if matrix is None:
                matrix = np.zeros((rows, len(descriptor) - start), np.uint8)
            matrix[row] = np.frombuffer(descriptor, np.uint8, offset=start)
    return np.zeros((rows, 0), np.uint8) if matrix is None else matrix


def counts_of(roots: Bytes) -> Counts:
    """Of the same shape, in row order."""
    return np.square(roots, dtype=np.uint16, order="C")


@njit(cache=True, nogil=True)
def intersections(queries: Counts, references: Counts, edges: Ints) -> Sums:
    """Queries × parts × references: Σ min(query, reference), over the bins between each two `edges`.

    `queries` is queries × bins, and `references` is bins × references.
    """
    sums = np.zeros((len(queries), len(edges) - 1, references.shape[1]), np.int32)
    narrow = np.zeros(TILE_REFERENCES, np.uint16)
    for first in range(0, references.shape[1], TILE_REFERENCES):
        tile = slice(first, first + TILE_REFERENCES)
        for part in range(len(edges) - 1):
            for start in range(edges[part], edges[part + 1], TILE_BINS):
                for number in range(len(queries)):
                    wide = sums[number, part, tile]
                    # Sums of 16 bits are twice as fast. They cannot exceed the sum of the query's counts.
                    room = MAX_COUNT
                    for at in range(start, min(start + TILE_BINS, edges[part + 1])):
                        own, theirs = queries[number, at], references[at, tile]
                        if own > room:
                            _carry(narrow, wide)
                            room = MAX_COUNT
                        if own:
                            room -= int(np.int64(own))
                            for place in range(len(theirs)):
                                narrow[place] += min(own, theirs[place])
                    _carry(narrow, wide)
    return sums


@njit(cache=True, nogil=True)
def distances(shared: Sums, totals: Ints) -> Floats:
    """From 0 to 1, for rows of intersections and the query's own total for each row."""
    apart = np.empty(shared.shape, np.float32)
    for row, total in enumerate(totals):
        for place in range(shared.shape[1]):
            apart[row, place] = 1 - shared[row, place] / (total + 1)
    return apart


@njit(cache=True, nogil=True)
def _carry(narrow: Counts, wide: Sums) -> None:
    for place in range(len(wide)):
        wide[place] += narrow[place]
        narrow[place] = 0
