"""Comparing cut-out leaves: by a species' mean, its nearest reference, and its vote among the neighbours."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from leafid.core.arrays import Floats, Ints
from leafid.search.means import Integers
from leafid.search.projection import SIGNATURE_LENGTH, SIGNATURES, Vectors, unit
from leafid.search.vectors import CROWD, VectorTable, nearest_places

CROWDING = 0.045
"""Taken off a species' likeness for each e-fold of its references."""
NEIGHBOURS = 96
"""The nearest references, which vote."""
VOTE_WEIGHT = 20.0
VOTE_CROWDING = 0.35
"""A species' vote is divided by its number of references to this power."""
VOTE_COSINES = (0.35, 0.55)
"""The vote fades in between these cosines of the nearest reference. Across cameras, it misleads."""
KERNEL_SHARPNESS = 3.0
RIDGE = 0.1


class CutoutSearch:
    """The projected photos of one plant, photos × values, against the references' cut-outs."""

    def __init__(
        self, table: VectorTable, queries: Vectors, allowed: NDArray[np.bool_], exclude: Collection[int]
    ) -> None:
        self._length = length = queries.shape[1] - len(SIGNATURES) * SIGNATURE_LENGTH
        photos = unit(queries[:, :length])
        together = unit(photos.sum(axis=0))
        self.agreement = float(np.mean(photos @ together))
        self._signatures = unit(_by_signature(queries[:, length:]).sum(axis=0))
        self.scan = scan = table.scan(together, allowed, exclude)

        near = nearest_places(scan.to_rows, NEIGHBOURS)
        shares = _shares(unit(scan.vectors[scan.rows[near], :length]), scan.to_rows[near])
        self.votes = np.bincount(scan.slots[near], shares, len(allowed))
        self._voted = np.unique(scan.slots[near])

    def likeness(self) -> Floats:
        """For each species slot, with its votes; -inf without a cut-out."""
        scan, voted = self.scan, self._voted
        # Squared, so that votes decide between close matches and leave distant ones to the means.
        support = VOTE_WEIGHT * np.maximum(self.votes[voted], 0) ** 2
        support *= scan.counts[voted].clip(1, CROWD) ** -VOTE_CROWDING
        support *= np.interp(scan.nearest[voted], VOTE_COSINES, (0, 1))
        likeness = scan.likeness()
        likeness[voted] += support
        return likeness

    def signature_cosines(self, slots: Ints) -> Floats:
        """Slots × SIGNATURES, between the query and each species' nearest reference."""
        theirs = _by_signature(self.scan.vectors[self.scan.best_rows[slots], self._length :])
        return np.asarray(np.sum(unit(theirs) * self._signatures, axis=-1))


def cutout_strengths(likeness: Floats) -> Floats:
    """In the same order, on the scale of the pictures' strengths."""
    return np.asarray(np.arcsinh(likeness) / 2, np.float32)


def _by_signature(values: Integers) -> Integers:
    return values.reshape(-1, len(SIGNATURES), SIGNATURE_LENGTH)


def _shares(neighbours: Floats, to_query: Floats) -> Floats:
    """How much each neighbour is needed to explain the query, by kernel ridge regression.

    References that resemble each other share their weight, and what all neighbours have in common counts for
    nothing. So the search adapts to the library, although nothing is fitted to it or kept.
    """
    among = np.exp(KERNEL_SHARPNESS * (neighbours @ neighbours.T - 1)) + RIDGE * np.eye(len(neighbours))
    return np.linalg.solve(among, np.exp(KERNEL_SHARPNESS * (to_query - 1))).astype(np.float32)
