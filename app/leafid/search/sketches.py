"""Finding the references near a query in a large library, without reading their vectors.

A reference is its species' mean plus a deviation. Its sketch holds its position along the few directions in
which this library's references deviate most. So its cosine with a query is estimated by its sketch along
those directions, and by its species' mean along all others.
"""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit
from numpy.typing import NDArray

from leafid.core.arrays import Floats, Ints
from leafid.search.means import LARGEST_CODE, Codes, Integers, Means
from leafid.search.projection import UNIT, Vectors, quantised, unit
from leafid.search.rows import GONE, Slots, Snapshot
from leafid.search.simd import dots, prefetch

SKETCH_LENGTH = 64
FITTED_ROWS = 2048
"""The references from which the directions are found."""
FITTING_ROUNDS = 4
BATCH_ROWS = 256
"""Few enough to stay in the processor's cache as floats."""
PART_RATIO = 16
"""A part is merged into the one before, unless that has so many times its rows."""
SAMPLE_STEP = 17
"""The estimate that a row must reach is read off every so many rows."""
SKETCHES_AHEAD = 32
"""How early a scan asks for a sketch."""


@dataclass(frozen=True)
class _SortedPart:
    """Sketches in the order of their species, so that a scan can pass over those of most species."""

    codes: Codes
    rows: NDArray[np.int32]
    slots: Slots
    """Of each run of sketches."""
    bounds: Ints
    """Where each run starts, and where the last one ends."""

    @classmethod
    def ordered(cls, codes: Codes, rows: NDArray[np.int32], slots: Slots) -> "_SortedPart":
        """Of the rows that are not gone. `slots` are the whole table's."""
        own = slots[rows]
        order = np.argsort(own, kind="stable")[np.count_nonzero(own == GONE) :]
        starts = np.flatnonzero(np.diff(own[order], prepend=GONE))
        return cls(codes.take(order, axis=0), rows[order], own[order[starts]], np.append(starts, len(order)))


@dataclass(frozen=True)
class Sketches:
    """Of the first `count` rows of a snapshot."""

    basis: Floats
    """Values × SKETCH_LENGTH, orthonormal."""
    fitted_count: int
    """The rows that there were when the basis was fitted."""
    moves: int
    """As in the snapshot."""
    count: int = 0
    parts: tuple[_SortedPart, ...] = ()

    @classmethod
    def fitted(cls, snapshot: Snapshot, vectors: Integers, means: Means) -> "Sketches":
        """`vectors` are the snapshot's, rows × values."""
        living = np.flatnonzero(snapshot.slots != GONE)
        sample = living[:: len(living) // FITTED_ROWS + 1]
        slots = snapshot.slots[sample]
        deviations = unit(vectors[sample]) - means.sums[slots] / (UNIT * means.counts[slots, None])
        basis = _main_directions(deviations.astype(np.float32))
        return cls(basis, len(vectors), snapshot.moves).extended(snapshot, vectors)

    def suit(self, snapshot: Snapshot) -> bool:
        """False once its rows have moved or doubled."""
        return self.moves == snapshot.moves and len(snapshot.slots) <= 2 * self.fitted_count

    def extended(self, snapshot: Snapshot, vectors: Integers) -> "Sketches":
        """With the rows that were appended since."""
        starts = range(self.count, len(vectors), BATCH_ROWS)
        codes = [self._coded(vectors[start : start + BATCH_ROWS]) for start in starts]
        rows, parts = [np.arange(self.count, len(vectors), dtype=np.int32)], list(self.parts)
        while parts and len(parts[-1].rows) < PART_RATIO * sum(map(len, rows)):
            merged = parts.pop()
            codes.insert(0, merged.codes)
            rows.insert(0, merged.rows)
        last = _SortedPart.ordered(np.concatenate(codes), np.concatenate(rows), snapshot.slots)
        return replace(self, count=len(vectors), parts=(*parts, last))

    def beside(self, direction: Floats) -> Floats:
        """The part of a unit vector that the sketches know nothing of."""
        return np.asarray(direction - self.basis @ (direction @ self.basis))

    def rows_of(self, chosen: NDArray[np.bool_]) -> Ints:
        """Those of the chosen species slots. Some may be gone by now."""
        found = [part.rows[_places(part.slots, part.bounds, chosen)[0]] for part in self.parts]
        return np.concatenate(found, dtype=np.int64)

    def nearest_rows(
        self, direction: Floats, to_means: Floats, chosen: NDArray[np.bool_], wanted: int
    ) -> Ints:
        """About so many of `rows_of(chosen)`: those that seem nearest to a unit vector.

        `to_means` is the product of `beside(direction)` with each species' mean.
        """
        along = direction @ self.basis
        query, step = quantised(along), np.linalg.norm(along) / (UNIT * LARGEST_CODE)
        places, estimates = [], []
        for part in self.parts:
            own, slots = _places(part.slots, part.bounds, chosen)
            places.append(own)
            estimates.append(_estimates(part.codes, own, slots, query, step, to_means))
        sample = np.concatenate([each[::SAMPLE_STEP] for each in estimates])
        last = len(sample) - 1 - wanted // SAMPLE_STEP
        least = np.partition(sample, last)[last] if last > 0 else -np.inf
        found = zip(self.parts, places, estimates, strict=True)
        return np.concatenate([part.rows[own[each >= least]] for part, own, each in found], dtype=np.int64)

    def _coded(self, vectors: Integers) -> Codes:
        floats = vectors.astype(np.float32)
        lengths = np.sqrt(np.einsum("ij,ij->i", floats, floats).clip(1))
        return np.asarray(np.rint(floats @ self.basis * (LARGEST_CODE / lengths[:, None])), np.int8)


def _main_directions(rows: Floats) -> Floats:
    """The leading principal axes, by subspace iteration (Halko, Martinsson and Tropp 2011)."""
    basis = np.random.default_rng(0).standard_normal((rows.shape[1], SKETCH_LENGTH), np.float32)
    for _ in range(FITTING_ROUNDS):
        basis = np.linalg.qr(rows.T @ (rows @ basis)).Q
    return basis


@njit(cache=True, nogil=True)
def _places(slots: Slots, bounds: Ints, chosen: NDArray[np.bool_]) -> tuple[NDArray[np.uint32], Slots]:
    """The places in the runs of the chosen slots, and each one's slot."""
    runs, count, total = np.empty(len(slots) + 1, np.int64), 0, 0
    for run in range(np.searchsorted(slots, len(chosen))):
        runs[count] = run
        count += chosen[slots[run]]  # no branch, since it could not be predicted
    for run in runs[:count]:
        total += bounds[run + 1] - bounds[run]
    places, own, done = np.empty(total, np.uint32), np.empty(total, np.int32), np.uint64(0)
    for run in runs[:count]:
        slot = slots[run]
        for place in range(bounds[run], bounds[run + 1]):
            places[done], own[done] = place, slot
            done += np.uint64(1)
    return places, own


@njit(cache=True, nogil=True)
def _estimates(
    codes: Codes, places: NDArray[np.uint32], slots: Slots, query: Vectors, step: float, to_means: Floats
) -> Floats:
    out = np.empty(len(places), np.float32)
    codes = codes.reshape((len(codes), SKETCH_LENGTH))  # which tells the compiler their length
    for at in range(len(places)):
        prefetch(codes[places[min(at + SKETCHES_AHEAD, len(places) - 1)]])
        (along,) = dots(codes[places[at]], (query,))
        out[at] = to_means[np.uint32(slots[at])] + np.float32(step) * np.float32(along)
    return out
