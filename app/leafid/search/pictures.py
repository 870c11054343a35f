"""Comparing whole pictures, by the larger model. This is where foliage meets picked leaves."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from leafid.core.arrays import ZERO_BYTE, Floats, Ints
from leafid.core.descriptors import PICTURE_BYTES
from leafid.core.types import View
from leafid.search.projection import Vectors, quantised, unit
from leafid.search.rows import as_matrix
from leafid.search.vectors import CROWD, Scan, VectorTable, nearest_places

NEIGHBOURS = 256
RIDGE = 10.0
VOTE_WEIGHT = 5.0
VOTE_CROWDING = 0.3
SAME_VIEW_HANDICAP = {View.FOLIAGE: 0.41, View.LEAF: 0.25}
"""Taken off the strength of references in the query's own view, which look like it whatever their species."""


def picture_vectors(pictures: Sequence[bytes]) -> Vectors:
    """n × PICTURE_BYTES, at the length UNIT."""
    return quantised(as_matrix(pictures).astype(np.float32) - ZERO_BYTE)


class PictureSearch:
    """Photos of one plant in one view, against the references of both views."""

    def __init__(
        self,
        tables: Mapping[View, VectorTable],
        view: View,
        pictures: Sequence[bytes],
        allowed: NDArray[np.bool_],
        k: int,
        exclude: Collection[int],
    ) -> None:
        photos = unit(picture_vectors(pictures))
        together = unit(photos.sum(axis=0))
        self.view, self.photos = view, len(photos)
        self.agreement = float(np.mean(photos @ together))
        self._scans = [tables[each].scan(together, allowed, k, exclude) for each in View]
        likeness = np.array([scan.likeness for scan in self._scans]) + VOTE_WEIGHT * _votes(self._scans)
        likeness[list(View).index(view)] -= SAME_VIEW_HANDICAP[view]
        self._best = likeness.argmax(axis=0)
        self.strengths: Floats = likeness.max(axis=0).astype(np.float32)
        """For each species slot, by the better of its two views; -inf without a picture."""
        self.by_foliage: NDArray[np.bool_] = self._best == list(View).index(View.FOLIAGE)
        """Whether that is the view of foliage."""
        self.present: NDArray[np.bool_] = np.any([scan.present for scan in self._scans], axis=0)
        self.counts: Ints = np.sum([scan.counts for scan in self._scans], axis=0)

    def scan_of(self, slot: int) -> Scan:
        """That of the view which gave a species its strength."""
        return self._scans[int(self._best[slot])]

    def cosines(self, slots: Ints) -> Floats:
        """Slots × 2: with the species' mean and with its nearest reference, in that view."""
        each_view = np.array([[scan.to_means[slots], scan.nearest[slots].clip(0)] for scan in self._scans])
        return np.asarray(each_view[self._best[slots], :, np.arange(len(slots))], np.float32)


def _votes(scans: Sequence[Scan]) -> Floats:
    """Views × species slots: how much each is needed to explain the query, by ridge regression.

    What the nearest references have in common, such as a lawn behind them, counts for little.
    """
    cosines = np.concatenate([scan.to_rows for scan in scans])
    chosen = np.zeros(len(cosines), bool)
    chosen[nearest_places(cosines, NEIGHBOURS)] = True
    each_view = np.split(chosen, [len(scans[0].rows)])
    rows = [
        scan.vectors[scan.rows[own]].reshape(-1, PICTURE_BYTES)
        for scan, own in zip(scans, each_view, strict=True)
    ]
    neighbours = unit(np.concatenate(rows))
    among = neighbours @ neighbours.T + np.float32(RIDGE) * np.eye(len(neighbours), dtype=np.float32)
    shares = np.split(np.linalg.solve(among, cosines[chosen]), [len(rows[0])])
    votes = [
        np.bincount(scan.slots[own], own_shares, len(scan.counts))
        * scan.counts.clip(1, CROWD) ** -VOTE_CROWDING
        for scan, own, own_shares in zip(scans, each_view, shares, strict=True)
    ]
    return np.array(votes, np.float32)
