"""The location prior: species recorded near a photo's position are raised.

The globe is cut into bands of a quarter degree of latitude, and each band into as many cells as fit at 27 km
each. Records and positions alike are reduced to their cell first, so no answer holds anything finer.
MAX_WEIGHT and FADE_KM were chosen beforehand, not fitted.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from leafid.core.arrays import Floats, Ints
from leafid.core.types import Position, Verdict
from leafid.search.ranking import Ranking, best_first
from leafid.search.simd import prefetch

EARTH_RADIUS_KM = 6371.0
CELL_KM = 27.0
BAND_DEGREES = 0.25
MAX_WEIGHT = 10.0  # of a species recorded in the photo's own cell, against 1 for one recorded only far away
FADE_KM = 150.0  # the weight is MAX_WEIGHT ** exp(-(distance / FADE_KM) ** 2)
NEARBY_WEIGHT = 2.0  # what counts as "recorded nearby": within about 165 km
REACH_KM = 3 * FADE_KM  # beyond this the weight is 1

_BANDS = round(180 / BAND_DEGREES)
_EDGES = np.abs(np.linspace(-90, 90, _BANDS + 1))
# A band is narrowest along its poleward edge. The band around each pole is one cell.
_NARROWEST_KM = 2 * np.pi * EARTH_RADIUS_KM * np.cos(np.radians(np.maximum(_EDGES[:-1], _EDGES[1:])))
_COLUMNS = np.maximum(_NARROWEST_KM // CELL_KM, 1).astype(np.int64)
_FIRST_CELL = np.concatenate([[0], np.cumsum(_COLUMNS)])
_REACH_BANDS = int(np.degrees(REACH_KM / EARTH_RADIUS_KM) / BAND_DEGREES) + 1

Cells = NDArray[np.int32]


def cells_of(latitudes: ArrayLike, longitudes: ArrayLike) -> Cells:
    """The cell of each position, in the positions' shape. They are decimal degrees, WGS 84.

    Cells are numbered band by band from the south pole.
    """
    band = np.minimum((np.add(latitudes, 90.0) / BAND_DEGREES).astype(np.int64), _BANDS - 1)
    column = (np.add(longitudes, 180.0) / 360 * _COLUMNS[band]).astype(np.int64) % _COLUMNS[band]
    return np.asarray(_FIRST_CELL[band] + column, dtype=np.int32)


def _band_of(cells: Cells) -> NDArray[np.int64]:
    return np.searchsorted(_FIRST_CELL, cells, side="right") - 1


def _centres(cells: Cells) -> NDArray[np.float64]:
    """Unit vectors, shape (n, 3). Unlike degrees, they have no seam at the date line or the poles."""
    band = _band_of(cells)
    latitude = np.radians((band + 0.5) * BAND_DEGREES - 90)
    latitude = np.where(_COLUMNS[band] == 1, np.copysign(np.pi / 2, latitude), latitude)
    longitude = (cells - _FIRST_CELL[band] + 0.5) / _COLUMNS[band] * 2 * np.pi
    ring = np.cos(latitude)
    return np.stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)], axis=-1)


@dataclass(frozen=True)
class Located:
    """A ranking after the prior. The arrays run in step with `ranking`."""

    ranking: Ranking
    visual_scores: Floats
    weights: NDArray[np.float64]  # from 1 (recorded only far away) to MAX_WEIGHT; NaN without records
    verdict: Verdict


class Ranges:
    """The cells in which each species is recorded. Immutable, so threads can share it."""

    def __init__(self, cells_by_species: Mapping[int, Cells]) -> None:
        species = [one for one, cells in cells_by_species.items() if len(cells)]
        parts = [cells_by_species[one] for one in species]
        cells = np.concatenate([np.empty(0, np.int32), *parts])
        self._count = len(species)
        # By species id, the weights far from every record. The last stands for all higher ids.
        self._far = np.full(max(species, default=0) + 2, np.nan)
        self._far[species] = 1
        owners = np.repeat(np.array(species, np.uint32), [len(part) for part in parts])
        # The species of cell `_cells[i]` are `_owners[_starts[i] : _starts[i] + _counts[i]]`.
        self._owners = owners[np.argsort(cells, kind="stable")]
        self._cells, self._counts = np.unique(cells, return_counts=True)
        self._starts = np.cumsum(self._counts) - self._counts
        self._centres = _centres(self._cells)

    def __len__(self) -> int:
        """How many species have records."""
        return self._count

    def weights(self, species_ids: Ints, position: Position) -> NDArray[np.float64]:
        """Each species' weight at `position`, by the distance to its nearest cell; NaN without records."""
        here = cells_of([position.latitude], [position.longitude])
        band = int(_band_of(here)[0])
        bands = [max(band - _REACH_BANDS, 0), min(band + _REACH_BANDS + 1, _BANDS)]
        first, last = np.searchsorted(self._cells, _FIRST_CELL[bands].astype(np.int32))
        cosines = self._centres[first:last] @ _centres(here)[0]
        near = np.flatnonzero(cosines > np.cos(REACH_KM / EARTH_RADIUS_KM))
        near = near[np.argsort(cosines[near])]  # the nearest last
        km = EARTH_RADIUS_KM * np.arccos(np.minimum(cosines[near], 1))
        of_cells = MAX_WEIGHT ** np.exp(-((km / FADE_KM) ** 2))
        starts, counts = self._starts[first + near], self._counts[first + near]
        weights = self._far.copy()
        _overwrite(weights, self._owners, starts, counts, of_cells)
        return weights.take(species_ids, mode="clip")

    def apply(self, visual: Ranking, position: Position, *, k: int) -> Located:
        """The best `k` species, once the prior is counted. The ranking must hold all with a score above 0.

        A species without records keeps its score exactly. The others, with "no species of this library",
        share out what they held between them by Bayes' rule.
        """
        both = self.weights(np.concatenate([visual.species_ids, visual.searched_ids]), position)
        weights, of_library = both[: len(visual)], both[len(visual) :]
        recorded, of_library = ~np.isnan(weights), of_library[~np.isnan(of_library)]
        # A species outside the library counts as an average one. Else a regional library, in which everything
        # is recorded nearby, would grow surer of every answer. One far species more lets a lone one count.
        unknown_weight = (of_library.sum() + 1) / (len(of_library) + 1)
        held = np.append(visual.scores[recorded], visual.unknown).astype(np.float64)
        shares = held * np.append(weights[recorded], unknown_weight)
        if shares.any():
            shares *= held.sum() / shares.sum()
        scores = visual.scores.copy()
        scores[recorded] = shares[:-1]

        order = best_first(scores)
        whole = replace(_rows(replace(visual, scores=scores), order), unknown=float(shares[-1]))
        verdict = visual.verdict
        # The position can cast doubt on a match. It never makes one: only the picture can.
        if verdict is Verdict.MATCH and (order[0] != 0 or whole.verdict is not Verdict.MATCH):
            verdict = Verdict.UNCERTAIN
        best = order[:k]
        return Located(_rows(whole, np.arange(len(best))), visual.scores[best], weights[best], verdict)


@njit(cache=True, nogil=True)
def _overwrite(
    weights: NDArray[np.float64],
    owners: NDArray[np.uint32],
    starts: Ints,
    counts: Ints,
    of_cells: NDArray[np.float64],
) -> None:
    """Give each species the weight of the last of these cells that records it."""
    for cell, weight in enumerate(of_cells):
        following = min(cell + 1, len(of_cells) - 1)
        prefetch(owners[starts[following] : starts[following] + counts[following]])
        recorded = owners[starts[cell] : starts[cell] + counts[cell]]
        for place in range(len(recorded)):
            weights[recorded[place]] = weight


def _rows(ranking: Ranking, rows: NDArray[np.intp]) -> Ranking:
    return replace(
        ranking,
        species_ids=ranking.species_ids[rows],
        reference_ids=ranking.reference_ids[rows],
        scores=ranking.scores[rows],
        similarities={name: values[rows] for name, values in ranking.similarities.items()},
    )
