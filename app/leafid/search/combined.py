"""The default search, by a species' mean, its nearest reference, and its vote among the neighbours."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from leafid.core.arrays import Floats, Ints
from leafid.core.types import Method
from leafid.search.confidence import WEIGHED, Calibration, Evidence, shipped_calibration
from leafid.search.projection import (
    DESCRIPTORS,
    SIGNATURE_LENGTH,
    SIGNATURES,
    UNIT,
    Projection,
    Vectors,
    quantised,
    shipped_projection,
    unit,
)
from leafid.search.ranking import Ranking, best_first, best_per_species
from leafid.search.rows import GONE, Rows, Slots, as_matrix

MEAN_WEIGHT = 0.7
CROWDING = 0.045
"""Taken off for each e-fold of references, since more of them offer more accidental likenesses."""
CROWD = 200
"""References beyond this many are no further advantage."""
NEIGHBOURS = 96
VOTE_WEIGHT = 11.0
VOTE_CROWDING = 0.35
KERNEL_SHARPNESS = 3.0
RIDGE = 0.1
SHORTLIST_ROWS = 10_000
SHORTLIST_SHARE = 0.05
"""A large library is searched only within the species whose means are nearest: the larger of these parts."""
SHORTLIST_SPECIES = 64
BATCH = 1024


@dataclass(frozen=True)
class _Means:
    """A row for each species."""

    sums: Ints
    """Of its vectors: whole numbers, so that removing undoes adding exactly."""
    counts: Ints
    directions: Vectors
    """The sums at the length UNIT, which are scanned four times as fast."""

    def with_room(self, species: int) -> "_Means":
        if species <= len(self.counts):
            return self
        more = ((0, species), (0, 0))
        return _Means(np.pad(self.sums, more), np.pad(self.counts, more[0]), np.pad(self.directions, more))

    def copy(self, species: int) -> "_Means":
        return _Means(
            self.sums[:species].copy(), self.counts[:species].copy(), self.directions[:species].copy()
        )

    def tally(self, vectors: Vectors, slots: Slots, sign: int) -> None:
        _tally(self.sums, self.counts, vectors, slots, sign)
        changed = np.unique(slots[slots != GONE])
        self.directions[changed] = quantised(self.sums[changed].astype(np.float32))


class CombinedIndex:
    """An `Index` of `combined` descriptors."""

    def __init__(self, projection: Projection | None = None, calibration: Calibration | None = None) -> None:
        self._projection = projection or shipped_projection()
        self._calibration = calibration or shipped_calibration(Method.COMBINED)
        self._rows = Rows()
        none = (0, self._projection.length)
        self._means = _Means(np.zeros(none, np.int64), np.zeros(0, np.int64), np.zeros(none, np.int16))

    def __len__(self) -> int:
        return len(self._rows)

    def add(
        self, reference_ids: Sequence[int], species_ids: Sequence[int], descriptors: Sequence[bytes]
    ) -> None:
        for start in range(0, len(descriptors), BATCH):
            part = slice(start, start + BATCH)
            self.add_projected(
                reference_ids[part], species_ids[part], self._projection(as_matrix(descriptors[part]))
            )

    def add_projected(
        self, reference_ids: Sequence[int], species_ids: Sequence[int], vectors: Vectors
    ) -> None:
        """`add` for n rows that have been through the projection."""
        slots = self._rows.slots_for(species_ids)
        self._means = self._means.with_room(int(slots.max()) + 1)
        self._means.tally(vectors, slots, 1)
        self._discount(reference_ids)
        self._rows.add(reference_ids, slots, vectors.view(np.uint8))

    def remove(self, reference_ids: Iterable[int]) -> None:
        reference_ids = list(reference_ids)
        self._discount(reference_ids)
        self._rows.remove(reference_ids)

    def _discount(self, reference_ids: Iterable[int]) -> None:
        if rows := self._rows.rows_of(reference_ids):
            view = self._rows.view
            self._means.tally(view.data[rows].view(np.int16), view.slots[rows], -1)

    def search(
        self,
        queries: Sequence[bytes],
        *,
        k: int,
        shape_weight: float | None = None,
        exclude: Collection[int] = (),
    ) -> Ranking:
        return self._calibration.rank(self.evidence(self._projection(as_matrix(queries)), k, exclude), k)

    def evidence(self, queries: Vectors, k: int, exclude: Collection[int] = ()) -> Evidence:
        """At least the best `k` species for photos × values, the projected photos of one plant."""
        whole = self._rows.view
        view, hidden = whole.without(exclude)
        length, species = self._projection.length, len(view.species_ids)
        vectors = view.data.view(np.int16)
        means = self._means
        if len(hidden):
            means = means.copy(species)
            means.tally(vectors[hidden], whole.slots[hidden], -1)
        counts = means.counts[:species]

        photos = unit(queries[:, :length])
        together = unit(photos.sum(axis=0))
        query = quantised(together)
        to_means = _cosines(means.directions, np.arange(species), query)
        crowds = np.log(counts.clip(1, CROWD))
        prior = MEAN_WEIGHT * to_means - CROWDING * crowds
        rows, slots = _rows_of(view.slots, _shortlist(prior, counts, max(2 * k, SHORTLIST_SPECIES)))
        to_rows = _cosines(vectors, rows, query)
        nearest, places, found = best_per_species(to_rows, slots, species)
        near = np.argpartition(-to_rows, NEIGHBOURS)[:NEIGHBOURS] if len(rows) > NEIGHBOURS else np.s_[:]
        shares = _shares(unit(vectors[rows[near], :length]), to_rows[near])
        votes = np.bincount(slots[near], shares, species)
        # Squared, so that votes decide between close matches and leave distant ones to the means.
        support = VOTE_WEIGHT * np.maximum(votes, 0) ** 2 * np.exp(-VOTE_CROWDING * crowds)
        strengths = np.arcsinh(prior + (1 - MEAN_WEIGHT) * nearest + support) / 2
        searched = np.flatnonzero(found)
        order = searched[best_first(strengths[searched])[: max(k, WEIGHED)]]

        best = rows[places[order]]
        layout = (-1, len(SIGNATURES), SIGNATURE_LENGTH)
        own = unit(queries[:, length:].reshape(layout).sum(axis=0))
        alike = np.sum(unit(vectors[best, length:].reshape(layout)) * own, axis=-1)
        similarities = {
            "combined": nearest[order].clip(-1, 1),
            **dict(zip(DESCRIPTORS, alike.T, strict=False)),
        }
        # How alike a species' references are among themselves tells how near a true match should come.
        tightness = np.linalg.norm(means.sums[order], axis=1) / (UNIT * np.maximum(counts[order], 1))
        return Evidence(
            view.species_ids[order],
            view.reference_ids[best],
            strengths[order].astype(np.float32),
            np.column_stack([to_means[order], nearest[order], votes[order], tightness, alike]),
            found[order],
            similarities,
            species=int(np.count_nonzero(counts)),
            photos=len(queries),
            agreement=float(np.mean(photos @ together)),
        )


def _cosines(vectors: Vectors, rows: Ints, query: Vectors) -> Floats:
    return _dots(vectors, rows, query) / np.float32(UNIT**2)


def _shares(neighbours: Floats, to_query: Floats) -> Floats:
    """How much each neighbour is needed to explain the query, by kernel ridge regression.

    References that resemble each other share their weight, and what all neighbours have in common counts for
    nothing. So the search adapts to the library, although nothing is fitted to it or kept.
    """
    among = np.exp(KERNEL_SHARPNESS * (neighbours @ neighbours.T - 1)) + RIDGE * np.eye(len(neighbours))
    return np.linalg.solve(among, np.exp(KERNEL_SHARPNESS * (to_query - 1))).astype(np.float32)


def _shortlist(prior: Floats, counts: Ints, at_least: int) -> NDArray[np.bool_]:
    chosen = counts > 0
    rows = max(SHORTLIST_ROWS, int(SHORTLIST_SHARE * counts.sum()))
    if counts.sum() > rows:
        order = np.argsort(np.where(chosen, -prior, np.inf))
        chosen[order[max(at_least, np.searchsorted(np.cumsum(counts[order]), rows)) :]] = False
    return chosen


@njit(cache=True, nogil=True)
def _tally(sums: Ints, counts: Ints, vectors: Vectors, slots: Slots, sign: int) -> None:
    for row, slot in enumerate(slots):
        if slot != GONE:
            counts[slot] += sign
            for i in range(sums.shape[1]):
                sums[slot, i] += sign * vectors[row, i]


@njit(cache=True, nogil=True)
def _rows_of(slots: Slots, chosen: NDArray[np.bool_]) -> tuple[Ints, Slots]:
    rows, kept = np.empty(len(slots), np.int64), np.empty(len(slots), np.int32)
    count = 0
    for row in range(len(slots)):
        slot = slots[row]
        if slot != GONE and chosen[slot]:
            rows[count], kept[count] = row, slot
            count += 1
    return rows[:count], kept[:count]


@njit(cache=True, nogil=True)
def _dots(vectors: Vectors, rows: Ints, query: Vectors) -> Floats:
    out = np.empty(len(rows), np.float32)
    for place, row in enumerate(rows):
        vector = vectors[row]
        total = np.int32(0)
        for i in range(len(query)):
            total = np.int32(total + np.int32(vector[i]) * np.int32(query[i]))
        out[place] = total
    return out
