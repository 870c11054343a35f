"""Growable arrays of references that one thread may change while others search."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse

import numpy as np
from numpy.typing import NDArray

from leafid.core.arrays import Bytes, Ints

Slots = NDArray[np.int32]
GONE = -1


@dataclass(frozen=True)
class Snapshot:
    """The rows at one moment. Rows are only ever appended or marked as gone, so a view stays valid."""

    data: Bytes
    reference_ids: Ints
    slots: Slots
    """Each row's species, as a place in `species_ids`, or GONE."""
    species_ids: Ints
    moves: int = 0
    """How often the rows have moved. A row's number holds until the next time."""

    def without(self, reference_ids: Collection[int]) -> tuple["Snapshot", Ints]:
        """The view with these references gone, and their rows."""
        if not len(reference_ids):
            return self, np.empty(0, np.int64)
        hidden = np.isin(self.reference_ids, list(reference_ids)) & (self.slots != GONE)
        return replace(self, slots=np.where(hidden, np.int32(GONE), self.slots)), np.flatnonzero(hidden)


class Rows:
    def __init__(self, slot_of: dict[int, int] | None = None) -> None:
        self._space = Snapshot(
            np.empty((0, 0), np.uint8), np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0, np.int64)
        )
        self._row_of: dict[int, int] = {}
        self._slot_of = {} if slot_of is None else slot_of
        self.view = self._space
        self.expected = 0
        """How many rows there will soon be. They then need not move as they grow."""

    def __len__(self) -> int:
        return len(self._row_of)

    def slots_for(self, species_ids: Sequence[int]) -> Slots:
        """Each species' place in `species_ids`. A new species takes the next."""
        for each in filterfalse(self._slot_of.__contains__, species_ids):
            self._slot_of[each] = len(self._slot_of)
        return np.fromiter(map(self._slot_of.__getitem__, species_ids), np.int32, len(species_ids))

    def rows_of(self, reference_ids: Iterable[int]) -> list[int]:
        """In ascending order, without unknown references."""
        return sorted(self._row_of[each] for each in self._row_of.keys() & set(reference_ids))

    def add(self, reference_ids: Sequence[int], slots: Slots, data: Bytes) -> None:
        """The ids are distinct. Of a known one, every view has either the old row or the new."""
        if len(self.view.slots) + len(data) > len(self._space.slots):
            self._make_room(len(data), data.shape[1])
        start, space = len(self.view.slots), self._space
        stop = start + len(data)
        space.data[start:stop] = data
        space.reference_ids[start:stop] = reference_ids
        space.slots[start:stop] = slots
        if replaced := self.rows_of(reference_ids):
            # In a copy, since a search under way lacks the new rows and must not lose the old ones.
            marked = np.empty_like(space.slots)
            marked[:stop] = space.slots[:stop]
            marked[replaced] = GONE
            self._space = space = replace(space, slots=marked)
        species_ids = self.view.species_ids
        if len(species_ids) < len(self._slot_of):
            species_ids = np.fromiter(self._slot_of, np.int64)
        self.view = _first_rows(space, stop, species_ids)
        self._row_of.update(zip(reference_ids, range(start, stop), strict=True))

    def remove(self, reference_ids: Iterable[int]) -> None:
        """Mark their rows as gone. Unknown references are ignored."""
        self._space.slots[[self._row_of.pop(each) for each in reference_ids if each in self._row_of]] = GONE

    def _make_room(self, more: int, width: int) -> None:
        """Move the living rows to arrays of twice the need. The unused half takes no memory until written."""
        old = self.view
        kept = np.flatnonzero(old.slots != GONE)
        count, room = len(kept), 2 * max(len(kept) + more, self.expected)
        space = Snapshot(
            np.empty((room, width), np.uint8),
            np.empty(room, np.int64),
            np.empty(room, np.int32),
            old.species_ids,
            old.moves + 1,
        )
        if count:
            np.take(old.data, kept, axis=0, out=space.data[:count], mode="clip")
            space.reference_ids[:count], space.slots[:count] = old.reference_ids[kept], old.slots[kept]
        if count < len(old.slots):
            self._row_of = dict(zip(space.reference_ids[:count].tolist(), range(count), strict=True))
        self._space = space
        self.view = _first_rows(space, count, old.species_ids)


def _first_rows(space: Snapshot, count: int, species_ids: Ints) -> Snapshot:
    return Snapshot(
        space.data[:count], space.reference_ids[:count], space.slots[:count], species_ids, space.moves
    )


def as_matrix(descriptors: Sequence[bytes]) -> Bytes:
    """n descriptors of one length as n × length bytes, read-only."""
    return np.frombuffer(b"".join(descriptors), np.uint8).reshape(len(descriptors), -1)
