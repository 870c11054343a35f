"""HCoS fused with a texture: the rank of each query's species at every weight, from one comparison."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from leafid.core.arrays import Bytes, Floats, Ints
from leafid.core.descriptors import SHAPE_BYTES
from leafid.study.evaluate.intersections import Lineup, counts_of, distances, intersections, own_places
from leafid.study.evaluate.protocols import Protocol
from leafid.study.evaluate.scorer import MISS


class FusionScorer:
    """Gives the ranks that a `HistogramIndex` does at each shape weight."""

    def __init__(self, roots: Bytes, protocol: Protocol, shape_weights: Sequence[float], *, k: int) -> None:
        """`roots` is the `root_matrix` of the corpus's descriptors."""
        self._roots, self._weights, self._k = roots, np.array(shape_weights), k
        self._described = np.asarray(roots.any(axis=1))
        self._lineup = Lineup.of(protocol, self._described)
        self._references = counts_of(roots[self._lineup.rows].T)

    def ranks(self, rows: Sequence[int]) -> Ints:
        """Rows × weights, from 1; `MISS` beyond the first k."""
        ranks = np.full((len(rows), len(self._weights)), MISS, np.int64)
        if not len(self._lineup.rows):
            return ranks
        queries, edges = counts_of(self._roots[list(rows)]), np.array([0, SHAPE_BYTES, len(self._references)])
        shared = intersections(queries, self._references, edges)
        totals = np.add.reduceat(queries, edges[:-1], axis=1, dtype=np.int64)
        for number, row in enumerate(rows):
            if self._described[row]:
                apart = distances(shared[number], totals[number])
                ranks[number] = _ranks(apart, self._lineup, row, self._weights, self._k)
        return ranks


@njit(cache=True, nogil=True)
def _ranks(apart: Floats, lineup: Lineup, row: int, weights: Floats, k: int) -> Ints:
    """`apart` is the distances of shape and of texture × references."""
    ranks = np.full(len(weights), MISS, np.int64)
    own = own_places(lineup, row)
    if not len(own):
        return ranks
    shape, texture = apart[0], apart[1]
    slot, group = lineup.slot_of_row[row], lineup.group_of_row[row]
    # A reference that is further than one of the true species in both ways is no rival at any weight.
    nearest = own[np.argmin(shape[own] + texture[own])]
    rivals, count = np.empty(len(shape), np.int64), 0
    shape_squares = texture_squares = 0.0
    for place in range(len(shape)):
        if lineup.groups[place] != group:
            shape_squares += shape[place] * shape[place]
            texture_squares += texture[place] * texture[place]
            rivals[count] = place
            count += (shape[place] <= shape[nearest]) | (texture[place] <= texture[nearest])

    for number, weight in enumerate(weights):
        # As in a search, each list of distances is brought to unit length before it is weighed.
        of_shape = weight / (np.sqrt(shape_squares) + 1e-9)
        of_texture = (1 - weight) / (np.sqrt(texture_squares) + 1e-9)
        best = (of_shape * shape[own] + of_texture * texture[own]).min()
        rank, counted = 1, -1
        for place in rivals[:count]:
            fused, rival = of_shape * shape[place] + of_texture * texture[place], lineup.slots[place]
            if (fused < best or (fused == best and rival < slot)) and rival != counted and rival != slot:
                rank, counted = rank + 1, rival
                if rank > k:
                    break
        if rank <= k:
            ranks[number] = rank
    return ranks
