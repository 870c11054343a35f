"""Every texture variant by itself: the exact rank of each query's species, from few whole comparisons.

The rings of one picture have almost 9,000 bins, so an index for each of the twelve variants would take longer
than describing the pictures did. Three facts spare most of that work:

- The intersection of two rings' histograms is the sum of theirs, so the variants share their comparisons.
- Merging bins can only raise an intersection. A reference whose few merged bins fall short of the true
  species' best intersection cannot outrank it, and is not compared in full.
- Beyond the last rank that is reported, the count stops.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from leafid.core.arrays import Bytes, Ints
from leafid.core.descriptors import SHAPE_BYTES, TEXTURE_VARIANTS
from leafid.study.evaluate.intersections import (
    MAX_COUNT,
    Counts,
    Lineup,
    Sums,
    intersections,
    own_places,
    root_matrix,
)
from leafid.study.evaluate.protocols import Protocol
from leafid.study.evaluate.scorer import MISS

RINGS_OF = {
    variant: [f"{variant.split()[0]} {ring}" for ring in re.findall(r"R\d+P\d+", variant)]
    for variant in TEXTURE_VARIANTS
}
RINGS = tuple(variant for variant, rings in RINGS_OF.items() if len(rings) == 1)
MERGED_BINS = 64
"""Of each ring, at most."""
SINGLE_BINS = 40
"""The fullest bins, which hold most of a ring's counts, are merged with no other."""


class Rings(NamedTuple):
    """The texture of each row of a corpus. A byte is the square root of a bin's count."""

    roots: tuple[Bytes, ...]
    """Rows × bins, for each of `RINGS`. Zeros for a row without a leaf."""
    merged: Counts
    """Rows × the merged bins of all rings, side by side, in units of `step` counts and rounded up."""
    edges: Ints
    """Where each ring's merged bins start, and the last one's end."""
    step: int
    """The least that keeps every merged bin within 16 bits: as good as always 1."""

    @classmethod
    def of(cls, descriptors: Mapping[str, Iterable[bytes | None]], rows: int) -> "Rings":
        """From the descriptors of each of `RINGS`, by row."""
        roots = tuple(root_matrix(descriptors[ring], rows, start=SHAPE_BYTES) for ring in RINGS)
        sums = [_merged(part, _merging(part)) for part in roots]
        edges = np.cumsum([0, *(part.shape[1] for part in sums)])
        largest = max(int(part.max(initial=0)) for part in sums)
        step = largest // MAX_COUNT + 1
        merged = np.hstack([((part + step - 1) // step).astype(np.uint16) for part in sums])
        return cls(roots, merged, edges, step)


class TextureScorer:
    """Gives the ranks that a `HistogramIndex` of each variant does at a shape weight of 0."""

    def __init__(self, rings: Rings, protocol: Protocol, *, k: int) -> None:
        self._rings, self._k = rings, k
        self._described = np.asarray(rings.merged.any(axis=1))
        self._lineup = Lineup.of(protocol, self._described)
        self._references = np.ascontiguousarray(rings.merged[self._lineup.rows].T)
        self._variants = np.array([[ring in own for ring in RINGS] for own in RINGS_OF.values()])

    def ranks(self, rows: Sequence[int]) -> Ints:
        """Rows × variants, from 1; `MISS` beyond the first k."""
        rings = self._rings
        ceilings = intersections(rings.merged[list(rows)], self._references, rings.edges)
        ceilings *= rings.step
        ranks = np.full((len(rows), len(self._variants)), MISS, np.int64)
        for number, row in enumerate(rows):
            if self._described[row]:
                ranks[number] = _ranks(
                    rings.roots, ceilings[number], self._variants, self._lineup, row, self._k
                )
        return ranks


def _merging(roots: Bytes) -> Ints:
    """The merged bin of each bin. The emptier the bins, the more of them are merged."""
    bins = roots.shape[1]
    places = np.argsort(np.argsort(-roots.sum(axis=0, dtype=np.int64), kind="stable"))
    if bins <= MERGED_BINS:
        return places
    shared = np.geomspace(SINGLE_BINS, bins, MERGED_BINS - SINGLE_BINS, endpoint=False)
    starts = np.concatenate([np.arange(SINGLE_BINS), shared])
    return np.searchsorted(starts, places, side="right") - 1


@njit(cache=True, nogil=True)
def _merged(roots: Bytes, merging: Ints) -> Sums:
    sums = np.zeros((len(roots), min(len(merging), MERGED_BINS)), np.int32)
    for row in range(len(roots)):
        for at, root in enumerate(roots[row]):
            sums[row, merging[at]] += np.int32(root) * np.int32(root)
    return sums


@njit(cache=True, nogil=True)
def _ranks(
    roots: tuple[Bytes, ...], ceilings: Sums, variants: NDArray[np.bool_], lineup: Lineup, row: int, k: int
) -> Ints:
    """`variants` is variants × rings. `ceilings`, rings × references, are lowered as they become exact."""
    ranks = np.full(len(variants), MISS, np.int64)
    own = own_places(lineup, row)
    if not len(own):
        return ranks
    slot, group = lineup.slot_of_row[row], lineup.group_of_row[row]
    exact = np.zeros(ceilings.shape, np.bool_)
    ceiling = np.empty(ceilings.shape[1], np.int32)

    def intersection(rings: Ints, place: int, needed: int) -> int:
        """Exact, unless it is below `needed`."""
        total = int(ceiling[place])
        for ring in rings:
            if total >= needed and not exact[ring, place]:
                shared = _shared(roots[ring][row], roots[ring][lineup.rows[place]])
                total -= ceilings[ring, place] - shared
                ceilings[ring, place], exact[ring, place] = shared, True
        return total

    for number in range(len(variants)):
        rings = np.flatnonzero(variants[number])
        ceiling[:] = 0
        for ring in rings:
            for place in range(len(ceiling)):
                ceiling[place] += ceilings[ring, place]
        best = 0
        for place in own:
            best = max(best, intersection(rings, place, best))

        rank, counted = 1, -1
        for place in range(len(ceiling)):
            if ceiling[place] < best:
                continue
            rival = lineup.slots[place]
            if rival in (slot, counted) or lineup.groups[place] == group:
                continue
            needed = best + (rival > slot)
            if intersection(rings, place, needed) >= needed:
                rank, counted = rank + 1, rival
                if rank > k:
                    break
        if rank <= k:
            ranks[number] = rank
    return ranks


@njit(cache=True, nogil=True)
def _shared(one: Bytes, other: Bytes) -> int:
    total = np.int32(0)
    for at in range(len(one)):
        least = np.int16(min(one[at], other[at]))
        total = np.int32(total + np.int32(least) * np.int32(least))
    return int(total)
