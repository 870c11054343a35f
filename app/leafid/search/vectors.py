"""Unit vectors of references, searched by the mean of each species and by its nearest reference."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numba import njit
from numpy.typing import NDArray

from leafid.core.arrays import Floats, Ints
from leafid.search.projection import UNIT, Vectors, quantised
from leafid.search.ranking import best_per_species
from leafid.search.rows import GONE, Rows, Slots, Snapshot

MEAN_WEIGHT = 0.7
CROWD = 200
"""References beyond this many are no further advantage."""
SHORTLIST_ROWS = 10_000
SHORTLIST_SHARE = 0.05
"""A large library is searched only within the species whose means are nearest: the larger of these parts."""
SHORTLIST_SPECIES = 64

Value = TypeVar("Value", bound=np.generic)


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
        room = 2 * species
        return _Means(_padded(self.sums, room), _padded(self.counts, room), _padded(self.directions, room))

    def copy(self, species: int) -> "_Means":
        return _Means(
            self.sums[:species].copy(), self.counts[:species].copy(), self.directions[:species].copy()
        )

    def tally(self, vectors: Vectors, slots: Slots, sign: int) -> None:
        _tally(self.sums, self.counts, vectors, slots, sign)
        changed = np.unique(slots[slots != GONE])
        self.directions[changed] = quantised(self.sums[changed].astype(np.float32))


@dataclass(frozen=True)
class Scan:
    """One query against a table. The first arrays have an entry for each species slot."""

    counts: Ints
    """Its references that were compared: 0 if it has none, or missed the shortlist."""
    to_means: Floats
    nearest: Floats
    likeness: Floats
    """The two together, less a little for having many references; -inf without any."""
    best_rows: Ints
    present: NDArray[np.bool_]
    """Whether it has references, compared or not."""
    snapshot: Snapshot
    rows: Ints
    """Every row that was compared, with its slot and its cosine."""
    slots: Slots
    to_rows: Floats
    sums: Ints

    @property
    def vectors(self) -> Vectors:
        return self.snapshot.data.view(np.int16)

    def tightness(self, slots: Ints) -> Floats:
        """Up to 1: how alike each compared species' references are, and so how near a match should come."""
        lengths = np.linalg.norm(self.sums[slots], axis=1)
        return np.asarray(lengths / (UNIT * self.counts[slots]), np.float32)


class VectorTable:
    """The first `length` values of a row are searched. Tables that share `slot_of` number species alike."""

    def __init__(self, length: int, slot_of: dict[int, int], *, crowding: float = 0) -> None:
        """`crowding` is taken off for each e-fold of references, which offer more accidental likenesses."""
        self._crowding = crowding
        self._rows = Rows(slot_of)
        none = (0, length)
        self._means = _Means(np.zeros(none, np.int64), np.zeros(0, np.int64), np.zeros(none, np.int16))

    def __len__(self) -> int:
        return len(self._rows)

    def counts(self, species: int) -> Ints:
        """The references of each of the first so many slots."""
        return _padded(self._means.counts, species)

    def add(self, reference_ids: Sequence[int], species_ids: Sequence[int], vectors: Vectors) -> None:
        """n × values at the length UNIT. A known reference is replaced."""
        slots = self._rows.slots_for(species_ids)
        self._means = self._means.with_room(int(slots.max()) + 1)
        self._means.tally(vectors, slots, 1)
        self._discount(reference_ids)
        self._rows.add(reference_ids, slots, vectors.view(np.uint8))

    def remove(self, reference_ids: Sequence[int]) -> None:
        """Unknown references are ignored."""
        self._discount(reference_ids)
        self._rows.remove(reference_ids)

    def scan(self, direction: Floats, allowed: NDArray[np.bool_], k: int, exclude: Collection[int]) -> Scan:
        """Compare a unit vector with the species that are `allowed`, which has an entry for each slot."""
        whole, species = self._rows.view, len(allowed)
        snapshot, hidden = whole.without(exclude)
        vectors, means = snapshot.data.view(np.int16), self._means
        if len(hidden):
            means = means.copy(len(snapshot.species_ids))
            means.tally(vectors[hidden], whole.slots[hidden], -1)
        counts = _padded(means.counts, species) * allowed

        query = quantised(direction)
        to_means = _padded(
            _cosines(means.directions, np.arange(min(species, len(means.counts))), query), species
        )
        prior = MEAN_WEIGHT * to_means - self._crowding * np.log(counts.clip(1, CROWD))
        rows, slots = _rows_of(snapshot.slots, _shortlist(prior, counts, max(2 * k, SHORTLIST_SPECIES)))
        to_rows = _cosines(vectors, rows, query)
        nearest, places, compared = best_per_species(to_rows, slots, species)
        return Scan(
            counts=compared,
            to_means=to_means,
            nearest=nearest,
            likeness=(prior + (1 - MEAN_WEIGHT) * nearest).astype(np.float32),
            best_rows=np.append(rows, GONE)[places],
            present=counts > 0,
            snapshot=snapshot,
            rows=rows,
            slots=slots,
            to_rows=to_rows,
            sums=means.sums,
        )

    def _discount(self, reference_ids: Iterable[int]) -> None:
        if rows := self._rows.rows_of(reference_ids):
            snapshot = self._rows.view
            self._means.tally(snapshot.data[rows].view(np.int16), snapshot.slots[rows], -1)


def nearest_places(cosines: Floats, count: int) -> Ints:
    """Where the `count` highest stand, in no order."""
    return np.argpartition(-cosines, count)[:count] if len(cosines) > count else np.arange(len(cosines))


def _padded(values: NDArray[Value], count: int) -> NDArray[Value]:
    """The first `count` rows, with zeros for those that are missing. These take no memory until written."""
    padded = np.zeros((count, *values.shape[1:]), values.dtype)
    padded[: len(values)] = values[:count]
    return padded


def _cosines(vectors: Vectors, rows: Ints, query: Vectors) -> Floats:
    return _dots(vectors, rows, query) / np.float32(UNIT**2)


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
        if GONE < slot < len(chosen) and chosen[slot]:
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
