"""Large libraries, made by perturbing real descriptors.

A synthetic species is the mean of a real one, moved by part of the difference between two others. Its
references and queries deviate from it as real pictures deviate from their own species' mean. So each real
species becomes a genus of close relatives, and the spread within a species is the real one.
"""

from collections.abc import Iterator

import numpy as np
from numba import njit

from leafid.core.descriptors import VERSIONS, Combined
from leafid.core.records import NewReference
from leafid.core.types import Method
from leafid.search.rows import as_matrix

KINSHIP = 0.5
BATCH = 2000


class RealLeaves:
    """The descriptors of picked leaves as rows of floats, and a number for each one's species."""

    def __init__(self, real: list[NewReference]) -> None:
        real = [one for one in real if combined_of(one).cutout]
        self.labels = np.unique([one.taxon.name.key for one in real], return_inverse=True)[1]
        self.cutouts = as_floats([combined_of(one).cutout for one in real])
        self.pictures = as_floats([combined_of(one).picture for one in real])
        self.histograms = as_floats([one.derived.descriptors[VERSIONS[Method.HISTOGRAMS]] for one in real])


class Flora:
    """The mixing is linear and seeded, so any kind of descriptor, projected or not, has the same plants."""

    def __init__(self, rows: np.ndarray, labels: np.ndarray, species: int, references: int) -> None:
        counts = np.bincount(labels)
        self._means = np.array([rows[labels == label].mean(axis=0) for label in range(len(counts))])
        # A picture is nearer to a mean that it is part of than to the true one, and two are mixed at a time.
        scale = np.sqrt(counts / np.maximum(counts - 1, 1) / 2, dtype=np.float32)[labels, None]
        self._deviations = ((rows - self._means[labels]) * scale)[counts[labels] > 1]
        random = np.random.default_rng(0)
        self._parents = random.integers(len(counts), size=(species, 3))
        self._quirks = random.integers(len(self._deviations), size=(species, 2))
        self._variations = random.integers(len(self._deviations), size=(references, 2))
        self.owners = random.permutation(references) % species
        """Each reference's species. All get as many, scattered through the library."""
        self.members = np.argsort(self.owners).reshape(species, -1)

    def queries(self, count: int, seed: int) -> np.ndarray:
        random = np.random.default_rng(seed)
        species = random.integers(len(self.members), size=count)
        return self._plants(species, random.integers(len(self._deviations), size=(count, 2)))

    def references(self, ids: np.ndarray) -> np.ndarray:
        return self._plants(self.owners[ids], self._variations[ids])

    def batches(self) -> Iterator[np.ndarray]:
        """Of the references' ids."""
        for start in range(0, len(self.owners), BATCH):
            yield np.arange(start, min(start + BATCH, len(self.owners)))

    def _plants(self, species: np.ndarray, variations: np.ndarray) -> np.ndarray:
        return _mixed(
            self._means, self._deviations, self._parents[species], self._quirks[species], variations
        )


@njit
def _mixed(means, deviations, parents, quirks, variations):
    rows = np.empty((len(parents), means.shape[1]), np.float32)
    for at, row in enumerate(rows):
        own, towards, away = means[parents[at, 0]], means[parents[at, 1]], means[parents[at, 2]]
        quirk, lack = deviations[quirks[at, 0]], deviations[quirks[at, 1]]
        one, other = deviations[variations[at, 0]], deviations[variations[at, 1]]
        for i in range(len(row)):
            centre = own[i] + np.float32(KINSHIP) * (towards[i] - away[i]) + quirk[i] - lack[i]
            row[i] = centre + one[i] - other[i]
    return rows


def combined_of(reference: NewReference) -> Combined:
    return Combined.unpack(reference.derived.descriptors[VERSIONS[Method.COMBINED]])


def as_floats(descriptors: list[bytes]) -> np.ndarray:
    return as_matrix(descriptors).astype(np.float32)


def as_bytes(rows: np.ndarray) -> np.ndarray:
    return np.rint(rows).clip(0, 255).astype(np.uint8)


def as_descriptors(rows: np.ndarray) -> list[bytes]:
    return [row.tobytes() for row in as_bytes(rows)]


def both_views(cutouts: np.ndarray, pictures: np.ndarray) -> list[bytes]:
    """The `combined` descriptors of clear leaves, from rows of whole or projected cut-outs and of floats."""
    pairs = zip(cutouts, as_descriptors(pictures), strict=True)
    return [Combined(cutout.tobytes(), picture).pack() for cutout, picture in pairs]
