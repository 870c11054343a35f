"""Comparing whole pictures, by the larger model. This is where foliage meets picked leaves."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from leafid.core.arrays import ZERO_BYTE, Bytes, Floats, Ints
from leafid.core.descriptors import PICTURE_BYTES
from leafid.core.types import View
from leafid.search.means import Integers
from leafid.search.projection import unit
from leafid.search.rows import Slots, as_matrix
from leafid.search.vectors import CROWD, Scan, VectorTable, nearest_places

NEIGHBOURS = 256
RIDGE = 10.0
SOLVED = 1e-6
"""The length of what the shares may leave unexplained, in cosines."""
VOTE_WEIGHT = 5.0
VOTE_CROWDING = 0.3
SAME_VIEW_HANDICAP = {View.FOLIAGE: 0.41, View.LEAF: 0.25}
"""Taken off the strength of references in the query's own view, which look like it whatever their species."""


def picture_vectors(pictures: Bytes) -> NDArray[np.int8]:
    """n × PICTURE_BYTES, with their sign."""
    return (pictures - np.uint8(ZERO_BYTE)).view(np.int8)


class PictureSearch:
    """Photos of one plant in one view, against the references of both views."""

    def __init__(
        self,
        tables: Mapping[View, VectorTable],
        view: View,
        pictures: Sequence[bytes],
        allowed: NDArray[np.bool_],
        exclude: Collection[int],
    ) -> None:
        photos = unit(picture_vectors(as_matrix(pictures)))
        together = unit(photos.sum(axis=0))
        self.view, self.photos = view, len(photos)
        self.agreement = float(np.mean(photos @ together))
        self.scans = {each: tables[each].scan(together, allowed, exclude) for each in View}
        self._votes = dict(zip(View, _votes(list(self.scans.values())), strict=True))
        self.present: NDArray[np.bool_] = self.scans[View.LEAF].present | self.scans[View.FOLIAGE].present

    def strengths(self) -> Floats:
        """For each species slot, by the better of its two views; -inf without a picture."""
        return np.maximum(self._strengths_in(View.LEAF), self._strengths_in(View.FOLIAGE))

    def by_foliage(self) -> NDArray[np.bool_]:
        """For each species slot, whether the better view is that of foliage."""
        return self._strengths_in(View.FOLIAGE) > self._strengths_in(View.LEAF)

    def counts(self, slots: Ints) -> Ints:
        """Of each species' references in both views."""
        return self.scans[View.LEAF].counts[slots] + self.scans[View.FOLIAGE].counts[slots]

    def best_scans(self, slots: Ints) -> list[Scan]:
        """For each, that of the view which gave the species its strength."""
        return [self.scans[View.FOLIAGE if foliage else View.LEAF] for foliage in self.by_foliage()[slots]]

    def _strengths_in(self, view: View) -> Floats:
        strengths = self.scans[view].likeness()
        np.add.at(strengths, *self._votes[view])
        if view is self.view:
            strengths -= SAME_VIEW_HANDICAP[view]
        return strengths


def _votes(scans: Sequence[Scan]) -> list[tuple[Slots, Floats]]:
    """For each scan, the slots of its nearest references, and what each of these adds to its species.

    That is how much it is needed to explain the query, by ridge regression. What the nearest references have
    in common, such as a lawn behind them, counts for little.
    """
    cosines = np.concatenate([scan.to_rows for scan in scans])
    chosen = np.zeros(len(cosines), bool)
    chosen[nearest_places(cosines, NEIGHBOURS)] = True
    each_view = np.split(chosen, [len(scans[0].rows)])
    rows = [
        scan.vectors[scan.rows[own]].reshape(-1, PICTURE_BYTES)
        for scan, own in zip(scans, each_view, strict=True)
    ]
    shares = np.split(_shares(np.concatenate(rows), cosines[chosen]), [len(rows[0])])
    votes = []
    for scan, own, own_shares in zip(scans, each_view, shares, strict=True):
        slots = scan.slots[own]
        weights = VOTE_WEIGHT * scan.counts[slots].clip(1, CROWD) ** -VOTE_CROWDING
        votes.append((slots, (weights * own_shares).astype(np.float32)))
    return votes


def _shares(neighbours: Integers, to_query: Floats) -> Floats:
    """Solves (G + RIDGE × I) shares = to_query, where G holds the cosines among the neighbours.

    By conjugate gradients, which never form G. The ridge is so large that a dozen steps are enough.
    """
    rows = unit(neighbours)
    shares, residual, step = np.zeros_like(to_query), to_query, to_query
    error = residual @ residual
    while error > SOLVED**2:
        image = rows @ (step @ rows) + RIDGE * step
        size = error / (step @ image)
        shares, residual = shares + size * step, residual - size * image
        error, before = residual @ residual, error
        step = residual + error / before * step
    return shares
