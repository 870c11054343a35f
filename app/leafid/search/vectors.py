"""The references' vectors, searched by the mean of each species and by its nearest reference."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from leafid.core.arrays import Floats, Ints
from leafid.search.means import Integers, Means, padded
from leafid.search.ranking import best_per_species
from leafid.search.rows import GONE, Rows, Slots, Snapshot
from leafid.search.simd import LANES, ROWS_AHEAD, dots, prefetch
from leafid.search.sketches import Sketches

MEAN_WEIGHT = 0.7
CROWD = 200
"""References beyond this many are no further advantage."""
EXACT_ROWS = 10_000
"""Up to so many references, a query is compared with each."""
SHORTLIST_ROWS = 5000
"""Beyond that, with so many: those that their sketches put nearest."""
SKETCHED_SPECIES = 2500
SKETCHED_SHARE = 1 / 3
"""Sketches are read for the species whose means are nearest: the larger of these parts."""

_LOG_COUNTS = np.log(np.arange(CROWD + 1, dtype=np.float32).clip(1))


class VectorTable:
    """The first `length` values of a row are searched. Tables that share `slot_of` number species alike."""

    def __init__(
        self, length: int, kind: type[np.signedinteger[Any]], slot_of: dict[int, int], *, crowding: float = 0
    ) -> None:
        """`crowding` is taken off for each e-fold of references, which offer more accidental likenesses."""
        if length % LANES:
            raise ValueError(f"The length of a vector must be a multiple of {LANES}, and is {length}.")
        self._length, self._kind, self._crowding = length, kind, crowding
        self._rows = Rows(slot_of)
        self._means = Means.empty(length)
        self._sketches: Sketches | None = None
        self._loading = False
        self.exact_rows = EXACT_ROWS

    def __len__(self) -> int:
        return len(self._rows)

    def counts(self, species: int) -> Ints:
        """The references of each of the first so many slots."""
        return padded(self._means.counts, species)

    @contextmanager
    def loading(self, count: int) -> Iterator[None]:
        """As `Index.loading`."""
        self._rows.expected, self._loading = count, True
        try:
            yield
        finally:
            self._loading = False
        self._sketch()

    def add(self, reference_ids: Sequence[int], species_ids: Sequence[int], vectors: Integers) -> None:
        """n × values of the table's kind. A known reference is replaced."""
        slots = self._rows.slots_for(species_ids)
        if (species := int(slots.max()) + 1) > len(self._means.counts):
            self._means = self._means.resized(2 * species)
        self._means.tally(vectors, slots, 1)
        self._discount(reference_ids)
        self._rows.add(reference_ids, slots, vectors.view(np.uint8))
        self._sketch()

    def remove(self, reference_ids: Sequence[int]) -> None:
        """Unknown references are ignored."""
        self._discount(reference_ids)
        self._rows.remove(reference_ids)

    def scan(self, direction: Floats, allowed: NDArray[np.bool_], exclude: Collection[int]) -> "Scan":
        """Compare a unit vector with the species that are `allowed`, which has an entry for each slot."""
        sketches, whole = self._sketches, self._rows.view
        snapshot, hidden = whole.without(exclude)
        vectors, means = snapshot.data.view(self._kind), self._means
        if len(hidden):
            means = means.resized(len(snapshot.species_ids))
            means.tally(vectors[hidden], whole.slots[hidden], -1)
        counts = padded(means.counts, len(allowed)) * allowed
        scan = Scan(direction, snapshot, vectors, means, counts, self._crowding)
        if sketches and sketches.moves == snapshot.moves and counts.sum() > self.exact_rows:
            scan.estimate(sketches)
        else:
            scan.compare_all()
        return scan

    def _discount(self, reference_ids: Iterable[int]) -> None:
        if rows := self._rows.rows_of(reference_ids):
            snapshot = self._rows.view
            self._means.tally(snapshot.data[rows].view(self._kind), snapshot.slots[rows], -1)

    def _sketch(self) -> None:
        if self._loading or len(self) <= self.exact_rows:
            return
        snapshot = self._rows.view
        vectors = snapshot.data.view(self._kind)[:, : self._length]
        if not (self._sketches and self._sketches.suit(snapshot)):
            self._sketches = Sketches.fitted(snapshot, vectors, self._means)
        elif self._sketches.count < len(vectors):
            self._sketches = self._sketches.extended(snapshot, vectors)


class Scan:
    """One query against a table. Unless it is `exact`, a species has only estimates until it is settled."""

    def __init__(
        self,
        direction: Floats,
        snapshot: Snapshot,
        vectors: Integers,
        means: Means,
        counts: Ints,
        crowding: float,
    ) -> None:
        self._direction = direction
        self._snapshot, self._means, self._crowding = snapshot, means, crowding
        self._sketches: Sketches | None = None
        self.vectors = vectors
        self.exact = False
        self.counts = counts
        """The references of each species slot. The next four arrays have an entry for each slot too."""
        self.present: NDArray[np.bool_] = counts > 0
        self.to_means = np.zeros(len(counts), np.float32)
        self.nearest = np.full(len(counts), -np.inf, np.float32)
        self.best_rows = np.full(len(counts), GONE, np.int64)
        self.rows: Ints = np.empty(0, np.int64)
        """Those among which the query's neighbours are. The next two arrays run in step with it."""
        self.slots: Slots = np.empty(0, np.int32)
        self.to_rows: Floats = np.empty(0, np.float32)

    def compare_all(self) -> None:
        """Settle every species."""
        self.rows, self.slots, self.to_rows = self._compare(np.flatnonzero(self.present))
        self.exact = True

    def estimate(self, sketches: Sketches) -> None:
        """Compare the shortlist. The references of a species outside it are taken to lie at its mean."""
        beside = sketches.beside(self._direction)
        self.to_means, beside_means = self._means.rough_dots(self._direction, beside, self.counts)
        tightness = padded(self._means.tightness, len(self.counts))
        beside_means *= tightness
        rows = sketches.nearest_rows(self._direction, beside_means, self._nearer_species(), SHORTLIST_ROWS)
        self._sketches = sketches
        self.rows, self.slots = self._living(rows, self.present)
        self.to_rows = _cosines(self.vectors, self.rows, self._direction)
        self.nearest = np.where(self.present, self.to_means * tightness, -np.inf)
        _raise_to(self.nearest, self.slots, self.to_rows)

    def settle(self, slots: Ints) -> None:
        """Compare these species' means exactly, and all their references."""
        if not self.exact:
            self._compare(slots[self.present[slots]])

    def likeness(self) -> Floats:
        """For each slot: mean and nearest together, less a little for many references; -inf without any."""
        likeness = MEAN_WEIGHT * self.to_means + (1 - MEAN_WEIGHT) * self.nearest
        if self._crowding:
            likeness -= self._crowding * _LOG_COUNTS.take(self.counts, mode="clip")
        return likeness

    def tightness(self, slots: Ints) -> Floats:
        """Up to 1: how alike each species' references are."""
        return self._means.tightness[slots]

    def best_references(self, slots: Ints) -> Ints:
        """The id of each settled species' nearest reference."""
        return self._snapshot.reference_ids[self.best_rows[slots]]

    def _nearer_species(self) -> NDArray[np.bool_]:
        to_means = self.to_means[self.present]
        place = len(to_means) - max(SKETCHED_SPECIES, int(SKETCHED_SHARE * len(to_means)))
        least = np.partition(to_means, place)[place] if place > 0 else -np.inf
        return self.present & (self.to_means >= least)

    def _compare(self, chosen: Ints) -> tuple[Ints, Slots, Floats]:
        """Settle the chosen slots. Gives their rows, each row's slot, and its cosine."""
        is_chosen = np.zeros(len(self.counts), bool)
        is_chosen[chosen] = True
        sketched = self._sketches.rows_of(is_chosen) if self._sketches else np.empty(0, np.int64)
        rows, slots = self._living(sketched, is_chosen)
        to_rows = _cosines(self.vectors, rows, self._direction)
        place_of = np.empty(len(self.counts), np.int32)
        place_of[chosen] = np.arange(len(chosen))
        nearest, best, counts = best_per_species(to_rows, place_of[slots], len(chosen))
        self.to_means[chosen] = self._means.cosines(self._direction, chosen)
        self.nearest[chosen] = nearest
        self.best_rows[chosen] = np.append(rows, GONE)[best]
        self.counts[chosen] = counts
        return rows, slots, to_rows

    def _living(self, sketched: Ints, chosen: NDArray[np.bool_]) -> tuple[Ints, Slots]:
        """Of these rows and of all without a sketch, those that a chosen species has, and their slots."""
        slots = self._snapshot.slots
        others = np.arange(self._sketches.count if self._sketches else 0, len(slots))
        return _rows_among(np.concatenate([sketched, others]), slots, chosen)


def nearest_places(cosines: Floats, count: int) -> Ints:
    """Where the `count` highest stand, in no order."""
    return np.argpartition(-cosines, count)[:count] if len(cosines) > count else np.arange(len(cosines))


@njit(cache=True, nogil=True)
def _rows_among(rows: Ints, slots: Slots, chosen: NDArray[np.bool_]) -> tuple[Ints, Slots]:
    kept, own, count = np.empty(len(rows), np.int64), np.empty(len(rows), np.int32), 0
    for row in rows:
        slot = slots[row]
        if GONE < slot < len(chosen) and chosen[slot]:
            kept[count], own[count] = row, slot
            count += 1
    return kept[:count], own[:count]


@njit(cache=True, nogil=True)
def _raise_to(nearest: Floats, slots: Slots, cosines: Floats) -> None:
    for place, slot in enumerate(slots):
        nearest[slot] = max(nearest[slot], cosines[place])


@njit(cache=True, nogil=True, fastmath=True)
def _cosines(vectors: Integers, rows: Ints, direction: Floats) -> Floats:
    """The query stays in floats, since rounding it changes which references are its neighbours."""
    out, length = np.empty(len(rows), np.float32), len(direction)
    for place, row in enumerate(rows):
        prefetch(vectors[rows[min(place + ROWS_AHEAD, len(rows) - 1)]][:length])
        vector, dot = vectors[row][:length], np.float32(0)
        for i in range(length):
            dot += np.float32(vector[i]) * direction[i]
        (squares,) = dots(vector, (vector,))
        out[place] = dot / np.sqrt(max(squares, 1))
    return out
