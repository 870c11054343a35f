"""Large libraries, made by perturbing real descriptors.

A synthetic species is the mean of a real one, moved by part of the difference between two others. Its
references and queries deviate from it as real pictures deviate from their own species' mean. So each real
species becomes a genus of close relatives, and the spread within a species is the real one.
"""

from collections.abc import Iterator

import numpy as np

from leafid.core.descriptors import CUTOUT_BYTES, HISTOGRAM_BYTES, VERSIONS
from leafid.core.records import NewReference
from leafid.core.types import Method

KINSHIP = 0.5
BATCH = 2000


def real_descriptors(real: list[NewReference], method: Method) -> tuple[np.ndarray, np.ndarray]:
    """The leaves' descriptors as rows of floats, and a number for each one's species."""
    length = CUTOUT_BYTES if method is Method.COMBINED else HISTOGRAM_BYTES
    real = [one for one in real if len(one.derived.descriptors[VERSIONS[method]]) >= length]
    rows = [np.frombuffer(one.derived.descriptors[VERSIONS[method]], np.uint8, length) for one in real]
    labels = np.unique([one.taxon.name.key for one in real], return_inverse=True)[1]
    return np.array(rows, np.float32), labels


class Flora:
    """The mixing is linear and seeded, so it gives the same plants before a projection as after it."""

    def __init__(self, rows: np.ndarray, labels: np.ndarray, species: int) -> None:
        self._species = species
        counts = np.bincount(labels)
        self._means = np.array([rows[labels == label].mean(axis=0) for label in range(len(counts))])
        # A picture is nearer to a mean that it is part of than to the true one, and two are mixed at a time.
        scale = np.sqrt(counts / np.maximum(counts - 1, 1) / 2, dtype=np.float32)[labels, None]
        self._deviations = ((rows - self._means[labels]) * scale)[counts[labels] > 1]
        random = np.random.default_rng(0)
        self._parents = random.integers(len(counts), size=(species, 3))
        self._quirks = random.integers(len(self._deviations), size=(species, 2))

    def queries(self, count: int) -> np.ndarray:
        random = np.random.default_rng(1)
        return self._varied(self._centres(random.integers(self._species, size=count)), random)

    def references(self, count: int) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Batches of ids, species and rows. Each species gets as many, scattered through the library."""
        random, centres = np.random.default_rng(2), self._centres(np.arange(self._species))
        species = random.permutation(count) % self._species
        for start in range(0, count, BATCH):
            part = species[start : start + BATCH]
            yield np.arange(start, start + len(part)), part, self._varied(centres[part], random)

    def _centres(self, species: np.ndarray) -> np.ndarray:
        own, towards, away = self._means[self._parents[species].T]
        one, other = self._deviations[self._quirks[species].T]
        return own + KINSHIP * (towards - away) + one - other

    def _varied(self, centres: np.ndarray, random: np.random.Generator) -> np.ndarray:
        one, other = random.integers(len(self._deviations), size=(2, len(centres)))
        return centres + self._deviations[one] - self._deviations[other]


def as_descriptors(rows: np.ndarray) -> list[bytes]:
    return [row.tobytes() for row in np.rint(rows).clip(0, 255).astype(np.uint8)]
