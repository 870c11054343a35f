"""The mean of each species' vectors: exact, and in a byte a value for scanning all species at once."""

from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np
from numba import njit
from numpy.typing import NDArray

from leafid.core.arrays import Floats, Ints
from leafid.search.projection import UNIT, Vectors
from leafid.search.rows import GONE, Slots
from leafid.search.simd import ROWS_AHEAD, dots, prefetch

Integers = NDArray[np.signedinteger[Any]]
"""Vectors in 8 or 16 bits, no longer than about UNIT. Only their direction counts."""
Codes = NDArray[np.int8]
LARGEST_CODE = 127

Value = TypeVar("Value", bound=np.generic)


@dataclass(frozen=True)
class Means:
    """A row for each species slot."""

    sums: NDArray[np.float64]
    """Of its vectors at the length UNIT: whole numbers, so that removing undoes adding exactly."""
    counts: Ints
    tightness: Floats
    """The mean's length, up to 1: how alike its references are, and so how near a match should come."""
    codes: Codes
    steps: Floats
    """The mean's direction is about `codes` × `steps`."""

    @classmethod
    def empty(cls, length: int) -> "Means":
        return cls(
            sums=np.zeros((0, length), np.float64),
            counts=np.zeros(0, np.int64),
            tightness=np.zeros(0, np.float32),
            codes=np.zeros((0, length), np.int8),
            steps=np.zeros(0, np.float32),
        )

    def resized(self, species: int) -> "Means":
        """A copy with so many slots."""
        return Means(*(padded(getattr(self, field.name), species) for field in fields(self)))

    def tally(self, vectors: Integers, slots: Slots, sign: int) -> None:
        """Count vectors in with the sign 1, and out with -1."""
        _tally(self.sums, self.counts, np.ascontiguousarray(vectors), slots, sign)
        changed = np.unique(slots[slots != GONE])
        _encode(self.sums, self.counts, changed, self.tightness, self.codes, self.steps)

    def cosines(self, direction: Floats, slots: Ints) -> Floats:
        """Between a unit vector and these species' means."""
        return _cosines(self.sums, slots, direction.astype(np.float64))

    def rough_dots(self, first: Floats, second: Floats, counts: Ints) -> Floats:
        """2 × slots: two vectors, of length 1 at most, with the direction of each mean, to about 0.001.

        It is 0 where `counts` is.
        """
        queries = np.rint(np.stack([first, second]) * UNIT).astype(np.int16)
        return _rough_dots(self.codes, self.steps, counts, queries)


def padded(values: NDArray[Value], count: int) -> NDArray[Value]:
    """The first `count` rows, with zeros for those that are missing. These take no memory until written."""
    result = np.zeros((count, *values.shape[1:]), values.dtype)
    result[: len(values)] = values[:count]
    return result


@njit(cache=True, nogil=True)
def _tally(sums: NDArray[np.float64], counts: Ints, vectors: Integers, slots: Slots, sign: int) -> None:
    for row, slot in enumerate(slots):
        if slot != GONE:
            vector, total = vectors[row][: sums.shape[1]], sums[slot]
            (squares,) = dots(vector, (vector,))
            scale = sign * UNIT / np.sqrt(max(squares, 1))
            for i in range(len(total)):
                total[i] += np.rint(scale * vector[i])
            counts[slot] += sign


@njit(cache=True, nogil=True, fastmath=True)
def _encode(
    sums: NDArray[np.float64], counts: Ints, slots: Slots, tightness: Floats, codes: Codes, steps: Floats
) -> None:
    for slot in slots:
        total, code = sums[slot], codes[slot]
        squares, largest = 0.0, 1.0
        for i in range(len(total)):
            squares += total[i] * total[i]
            largest = max(largest, abs(total[i]))
        scale, length = LARGEST_CODE / largest, np.sqrt(max(squares, 1.0))
        for i in range(len(total)):
            code[i] = np.int32(np.rint(scale * total[i]))
        steps[slot] = 1 / (scale * length)
        tightness[slot] = length / (UNIT * max(counts[slot], 1))


@njit(cache=True, nogil=True, fastmath=True)
def _cosines(sums: NDArray[np.float64], slots: Ints, direction: NDArray[np.float64]) -> Floats:
    out = np.empty(len(slots), np.float32)
    for place, slot in enumerate(slots):
        total, dot, squares = sums[slot], 0.0, 0.0
        for i in range(len(total)):
            dot += total[i] * direction[i]
            squares += total[i] * total[i]
        out[place] = dot / np.sqrt(max(squares, 1.0))
    return out


@njit(cache=True, nogil=True)
def _rough_dots(codes: Codes, steps: Floats, counts: Ints, queries: Vectors) -> Floats:
    out = np.zeros((2, len(counts)), np.float32)
    both = (queries[0], queries[1])
    for slot in range(len(counts)):
        if counts[slot]:
            prefetch(codes[min(slot + ROWS_AHEAD, len(codes) - 1)])
            first, second = dots(codes[slot], both)
            out[0, slot] = first * steps[slot] / UNIT
            out[1, slot] = second * steps[slot] / UNIT
    return out
