"""The learned fusion: from a `combined` descriptor to a short vector in which cameras hardly matter."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from leafid.core.arrays import Bytes, Floats, shipped_weights
from leafid.core.descriptors import CUTOUT_BYTES, VERSIONS, Combined
from leafid.core.types import Method
from leafid.search.rows import as_matrix

Vectors = NDArray[np.int16]

DESCRIPTORS = ("embedding", "shape", "texture")
SIGNATURES = (*DESCRIPTORS, "capture")
"""Short vectors that do not rank. They tell how alike each descriptor is, and whether two pictures were
taken in the same way, in which case a true match comes nearer."""
SIGNATURE_LENGTH = 16
UNIT = 32_000
"""The length of a vector in 16-bit steps. With fewer steps, rounding alone swaps close species."""
STORED = np.dtype("<i2")


@dataclass(frozen=True)
class Projection:
    mean: Floats
    matrix: Floats
    """Descriptor bytes × (the fused vector, then the signatures)."""

    @property
    def length(self) -> int:
        return int(self.matrix.shape[1]) - len(SIGNATURES) * SIGNATURE_LENGTH

    @property
    def short_bytes(self) -> int:
        """Of a cut-out in a short descriptor."""
        return int(self.matrix.shape[1]) * STORED.itemsize

    @cached_property
    def version(self) -> str:
        """Of the short descriptors. It changes with the pipeline's version and with any weight."""
        digest = hashlib.sha256(f"{STORED.str} {UNIT} {self.length}".encode())
        for weights in (self.mean, self.matrix):
            digest.update(np.ascontiguousarray(weights).data)
        return f"{VERSIONS[Method.COMBINED]} projected {digest.hexdigest()[:16]}"

    def shortened(self, descriptors: Sequence[bytes]) -> list[bytes]:
        """Each descriptor with its cut-out's projection in the place of the cut-out."""
        cutouts = [cutout for each in descriptors if (cutout := Combined.unpack(each).cutout)]
        vectors = iter(self(as_matrix(cutouts)).astype(STORED) if cutouts else ())
        return [
            next(vectors).tobytes() + each[CUTOUT_BYTES:] if len(each) >= CUTOUT_BYTES else each
            for each in descriptors
        ]

    def __call__(self, descriptors: Bytes) -> Vectors:
        """For each, the fused vector and then the signatures, all of length UNIT."""
        return self.rounded((descriptors - self.mean) @ self.matrix)

    def rounded(self, projected: Floats) -> Vectors:
        """n × columns floats as 16-bit vectors: the fused part, and each signature, at the length UNIT."""
        signatures = projected[:, self.length :].reshape(len(projected), len(SIGNATURES), -1)
        fused = quantised(projected[:, : self.length])
        return np.concatenate([fused, quantised(signatures).reshape(len(fused), -1)], axis=1)


@cache
def shipped_projection() -> Projection:
    """As `python -m training` fitted it."""
    weights = shipped_weights("leafid.search")
    return Projection(weights["mean"], weights["matrix"])


def unit(vectors: NDArray[np.generic]) -> Floats:
    """(..., n) vectors at length 1. Zeros stay zeros."""
    floats = np.asarray(vectors, np.float32)
    return np.asarray(floats / (np.linalg.norm(floats, axis=-1, keepdims=True) + np.float32(1e-9)))


def quantised(vectors: Floats) -> Vectors:
    """(..., n) vectors at the length UNIT, in 16-bit steps."""
    return np.rint(unit(vectors) * UNIT).astype(np.int16)
