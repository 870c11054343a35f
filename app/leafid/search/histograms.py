"""The search of Carranza-Rojas and Mata-Montero: histogram intersection, with shape and texture fused."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import compress

import numpy as np
from numba import njit

from leafid.core.arrays import Bytes, Floats, Ints
from leafid.core.descriptors import DEFAULT_SHAPE_WEIGHT, SHAPE_BYTES
from leafid.search.confidence import WEIGHED, Basis, Calibration, Evidence, shipped_calibrations
from leafid.search.ranking import Ranking, best_per_species, leaders
from leafid.search.rows import GONE, Rows, Slots, as_matrix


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
    """An `Index` of descriptors of any one length: HCoS, followed by any texture variant."""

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
        self._rows.remove(each for each, data in zip(reference_ids, descriptors, strict=True) if not data)
        if kept := list(filter(None, descriptors)):
            slots = self._rows.slots_for(list(compress(species_ids, descriptors)))
            self._rows.add(list(compress(reference_ids, descriptors)), slots, as_matrix(kept))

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
        return self._calibration.rank(self._evidence(queries, k, weight, exclude, among), k)

    def _evidence(
        self,
        queries: Sequence[bytes],
        k: int,
        shape_weight: float,
        exclude: Collection[int],
        among: Collection[int] | None,
    ) -> Evidence:
        """At least the best `k` species for the photos of one plant, before calibration."""
        view, _ = self._rows.view.without(exclude)
        slots, matrix = view.slots.copy(), as_matrix(queries)
        if among is not None:
            slots[~np.isin(view.species_ids, list(among))[slots]] = GONE
        shape, texture = distances(view.data, slots, matrix, np.array([0, SHAPE_BYTES, matrix.shape[1]]))
        fused = _fused_similarities(shape, texture, shape_weight)
        each_photo = [best_per_species(photo, slots, len(view.species_ids)) for photo in fused]
        best, places, all_counts = map(np.array, zip(*each_photo, strict=True))
        counts = all_counts[0]  # the same for every photo
        mean = best.mean(axis=0)
        order = leaders(mean, max(k, WEIGHED))
        photo = best[:, order].argmax(axis=0)
        rows = places[photo, order]
        similarities = {"shape": 1 - shape[photo, rows], "texture": 1 - texture[photo, rows]}
        return Evidence(
            basis=Basis.HISTOGRAMS,
            species_ids=view.species_ids[order],
            reference_ids=view.reference_ids[rows],
            strengths=_strengths(mean[order]),
            details=_strengths(np.stack(list(similarities.values()), axis=1)),
            counts=counts[order],
            similarities=similarities,
            searched_ids=view.species_ids[counts > 0],
            photos=len(fused),
            agreement=float(np.mean(best.argmax(axis=1) == order[0])) if len(order) else 1.0,
        )


def _fused_similarities(shape: Floats, texture: Floats, shape_weight: float) -> Floats:
    """From two lists of distances, each photos × rows.

    Carranza-Rojas and Mata-Montero bring each list to unit length. Only the ratio of the two lengths is used
    here, which ranks the same and keeps the result independent of the library's size.
    """
    of_shape, of_texture = (
        np.float32(weight) / (np.linalg.norm(each, axis=1, keepdims=True) + np.float32(1e-9))
        for weight, each in ((shape_weight, shape), (1 - shape_weight, texture))
    )
    share = of_shape / (of_shape + of_texture)
    return np.asarray(1 - (share * shape + (1 - share) * texture))


def _strengths(similarities: Floats) -> Floats:
    """Minus the logarithm of the distance, to which 0.01 is added so that a copy's stays finite."""
    return np.asarray(-np.log(1.01 - similarities))
