"""Every texture variant by itself, at the cost of one scan a ring.

The intersection of two rings' histograms is the sum of theirs. So an index for each of the twelve variants
would scan four times the bytes, and take longer than describing the pictures did.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from leafid.core.arrays import Bytes, Ints
from leafid.core.descriptors import SHAPE_BYTES, TEXTURE_VARIANTS
from leafid.search.histograms import distances
from leafid.search.ranking import best_first, best_per_species
from leafid.search.rows import GONE
from leafid.study.evaluate.protocols import Protocol
from leafid.study.evaluate.scorer import MISS

RINGS_OF = {
    variant: [f"{variant.split()[0]} {ring}" for ring in re.findall(r"R\d+P\d+", variant)]
    for variant in TEXTURE_VARIANTS
}
RINGS = tuple(variant for variant, rings in RINGS_OF.items() if len(rings) == 1)


class TextureScorer:
    """Gives the ranks that a `HistogramIndex` of each variant does at a shape weight of 0."""

    def __init__(self, rings: Mapping[str, Bytes], protocols: Sequence[Protocol]) -> None:
        """`rings` holds a `ring_matrix` for each of `RINGS`. The protocols share their scans."""
        pictures = protocols[0].pictures
        self._rings = rings
        self._species = pictures["species_id"].to_numpy()
        self._groups = pictures["group"].to_numpy()
        self._scored = [set(protocol.scored.index) for protocol in protocols]
        self._slots = np.full((len(protocols), len(pictures)), GONE, np.int32)
        for slots, protocol in zip(self._slots, protocols, strict=True):
            slots[protocol.references] = self._species[protocol.references]
        self._described = np.asarray(next(iter(rings.values())).any(axis=1))
        self._slots[:, ~self._described] = GONE
        self.rows = sorted(set().union(*self._scored))
        """The pictures that some protocol scores."""

    def ranks(self, rows: Sequence[int]) -> Ints:
        """Rows × protocols × variants; `MISS` where the protocol does not score the row."""
        shared = {}
        for ring, matrix in self._rings.items():
            queries = matrix[list(rows)]
            (apart,) = distances(matrix, self._slots.max(axis=0), queries, np.array([0, matrix.shape[1]]))
            shared[ring] = np.rint((1 - apart) * ((queries.astype(np.float32) ** 2).sum(axis=1) + 1)[:, None])
        ranks = np.full((len(rows), len(self._slots), len(RINGS_OF)), MISS, np.int64)
        species = int(self._species.max()) + 1
        for number, row in enumerate(rows):
            same_group, own = self._groups == self._groups[row], self._species[row]
            variants = [
                np.sum([shared[ring][number] for ring in rings], axis=0) for rings in RINGS_OF.values()
            ]
            for protocol, scored in enumerate(self._scored):
                if row in scored and self._described[row]:
                    slots = np.where(same_group, np.int32(GONE), self._slots[protocol])
                    best = np.array([best_per_species(each, slots, species)[0] for each in variants])
                    if np.isfinite(best[0, own]):
                        ranks[number, protocol] = 1 + np.argmax(best_first(best) == own, axis=1)
        return ranks


def ring_matrix(descriptors: Sequence[bytes | None]) -> Bytes:
    """The texture part of each descriptor, and zeros for a missing one."""
    matrix = np.zeros(
        (len(descriptors), max(1, *(len(each or b"") - SHAPE_BYTES for each in descriptors))), np.uint8
    )
    for row, descriptor in enumerate(descriptors):
        if descriptor:
            matrix[row] = np.frombuffer(descriptor, np.uint8, offset=SHAPE_BYTES)
    return matrix
