"""The paper's search: nearest neighbours by histogram intersection, shape and texture fused by weight."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from numba import njit

from leafid.core.arrays import Bytes, Floats, Ints
from leafid.core.descriptors import DEFAULT_SHAPE_WEIGHT, SHAPE_BYTES
from leafid.search.confidence import WEIGHED, Basis, Calibration, Evidence, shipped_calibrations
from leafid.search.ranking import Ranking, best_per_species, leaders
from leafid.search.rows import GONE, Rows, Slots, Snapshot, as_matrix, split_empty


@njit(cache=True, nogil=True)
def distances(data: Bytes, slots: Slots, queries: Bytes, bounds: Ints) -> Floats:
    """Parts × queries × rows: 1 − Σ min(query, row) / Σ query, over the bins between each two `bounds`.

    The bytes are square roots, so the smaller of two bins is the square of the smaller byte. All parts are
    done in one pass, since a scan that skips through memory takes three times as long.
    """
    parts = len(bounds) - 1
    out = np.zeros((parts, len(queries), len(slots)), np.float32)
    totals = np.empty((parts, len(queries)), np.float32)
    for part in range(parts):
        totals[part] = (queries[:, bounds[part] : bounds[part + 1]].astype(np.float32) ** 2).sum(axis=1) + 1
    for row in range(len(slots)):
        if slots[row] != GONE:
            for number in range(len(queries)):
                for part in range(parts):
                    shared = np.int32(0)
                    for i in range(np.uint64(bounds[part]), np.uint64(bounds[part + 1])):
                        least = np.int16(min(data[row, i], queries[number, i]))
                        shared = np.int32(shared + np.int32(least) * np.int32(least))
                    out[part, number, row] = 1 - shared / totals[part, number]
    return out


class HistogramIndex:
    """Holds descriptors of any one length, so that each texture variant can have its own."""

    needs_pictures = False

    def __init__(self, calibration: Calibration | None = None) -> None:
        self._rows = Rows()
        self._calibration = calibration or shipped_calibrations()[Basis.HISTOGRAMS]

    def __len__(self) -> int:
        return len(self._rows)

    @contextmanager
    def loading(self, count: int) -> Iterator[None]:
        self._rows.expected = count
        yield

    def add(
        self, reference_ids: Sequence[int], species_ids: Sequence[int], descriptors: Sequence[bytes]
    ) -> None:
        """A reference whose descriptor is empty leaves the index: foliage may have no leaf to describe."""
        empty, (reference_ids, species_ids, descriptors) = split_empty(
            reference_ids, species_ids, descriptors
        )
        self._rows.remove(empty)
        if descriptors:
            self._rows.add(reference_ids, self._rows.slots_for(species_ids), as_matrix(descriptors))

    def remove(self, reference_ids: Iterable[int]) -> None:
        self._rows.remove(reference_ids)

    def search(
        self,
        queries: Sequence[bytes],
        *,
        k: int,
        shape_weight: float | None = None,
        exclude: Collection[int] = (),
        among: Collection[int] | None = None,
    ) -> Ranking:
        weight = DEFAULT_SHAPE_WEIGHT if shape_weight is None else shape_weight
        (evidence,) = self.evidence(queries, k, [weight], exclude, among)
        return self._calibration.rank(evidence, k)

    def sweep(
        self,
        queries: Sequence[bytes],
        *,
        k: int,
        shape_weights: Sequence[float],
        exclude: Collection[int] = (),
    ) -> list[Ranking]:
        """A ranking for each weight, from one scan."""
        return [self._calibration.rank(each, k) for each in self.evidence(queries, k, shape_weights, exclude)]

    def evidence(
        self,
        queries: Sequence[bytes],
        k: int,
        shape_weights: Sequence[float],
        exclude: Collection[int] = (),
        among: Collection[int] | None = None,
    ) -> list[Evidence]:
        """At least the best `k` species for photos of one plant, at each weight of HCoS from 0 to 1."""
        view, _ = self._rows.view.without(exclude)
        slots, matrix = view.slots.copy(), as_matrix(queries)
        if among is not None:
            slots[~np.isin(view.species_ids, list(among))[slots]] = GONE
        shape, texture = distances(view.data, slots, matrix, np.array([0, SHAPE_BYTES, matrix.shape[1]]))
        # The paper brings each list of distances to unit length. Only the ratio of the two lengths is used,
        # which ranks the same and keeps the fused distance independent of the library's size.
        spreads = [
            np.linalg.norm(each, axis=1, keepdims=True) + np.float32(1e-9) for each in (shape, texture)
        ]
        return [_fuse(view, slots, (shape, texture), spreads, weight, k) for weight in shape_weights]


def _fuse(
    view: Snapshot, slots: Slots, both: tuple[Floats, Floats], spreads: list[Floats], weight: float, k: int
) -> Evidence:
    shape, texture = both
    of_shape, of_texture = np.float32(weight) / spreads[0], np.float32(1 - weight) / spreads[1]
    share = of_shape / (of_shape + of_texture)
    fused = 1 - (share * shape + (1 - share) * texture)
    each_photo = [best_per_species(photo, slots, len(view.species_ids)) for photo in fused]
    best, places = np.array([each[0] for each in each_photo]), np.array([each[1] for each in each_photo])
    counts = each_photo[0][2]
    mean = best.mean(axis=0)
    order = leaders(mean, max(k, WEIGHED))
    photo = best[:, order].argmax(axis=0)
    rows = places[photo, order]
    similarities = {"shape": 1 - shape[photo, rows], "texture": 1 - texture[photo, rows]}
    return Evidence(
        Basis.HISTOGRAMS,
        view.species_ids[order],
        view.reference_ids[rows],
        -np.log(1.01 - mean[order]),
        -np.log(1.01 - np.stack(list(similarities.values()), axis=1)),
        counts[order],
        similarities,
        searched_ids=view.species_ids[counts > 0],
        photos=len(fused),
        agreement=float(np.mean(best.argmax(axis=1) == order[0])) if len(order) else 1.0,
    )
