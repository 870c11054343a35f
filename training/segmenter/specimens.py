"""One leaf or other object, real or drawn, with all that is known of it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from leafid.core.arrays import Bytes, Floats, Rgb
from leafid.vision.decode.resize import resize
from training.segmenter.photos import STALK, MaskedPhoto

NO_AXIS = np.zeros((0, 2), np.float32)
MAX_SIDE = 400


@dataclass(frozen=True)
class Specimen:
    rgb: Rgb
    """Its colours go on beyond its edge."""
    alpha: Bytes
    stalk: Bytes | None = None
    """From 0 to 255, as `alpha`. None where it is not known."""
    midrib: Floats | None = None
    """n × 2, or NO_AXIS for a square or a disk. None where it is not known."""
    from_base: bool = False
    """Whether the midrib is known to start at the base."""
    ink: Bytes | None = None
    """Its writing, from 0 to 255. None for a leaf, and where it is not known."""

    def resized(self, width: float, height: float) -> "Specimen":
        size = max(2, round(width)), max(2, round(height))
        zoom = np.divide(size, self.alpha.shape[::-1])
        return replace(
            self,
            rgb=resize(self.rgb, *size),
            alpha=resize(self.alpha, *size),
            stalk=None if self.stalk is None else resize(self.stalk, *size),
            ink=None if self.ink is None else resize(self.ink, *size),
            midrib=None if self.midrib is None else (self.midrib + 0.5) * zoom - 0.5,
        )

    def with_length(self, length: float) -> "Specimen":
        return self.resized(*np.multiply(self.alpha.shape[::-1], length / max(self.alpha.shape)))

    def warped(self, matrix: Floats, size: tuple[int, int]) -> "Specimen":
        """By a 2 × 3 matrix that does not reduce it much."""
        return replace(
            self,
            rgb=cv2.warpAffine(self.rgb, matrix, size, borderMode=cv2.BORDER_REPLICATE),
            alpha=cv2.warpAffine(self.alpha, matrix, size),
            stalk=None if self.stalk is None else cv2.warpAffine(self.stalk, matrix, size),
            ink=None if self.ink is None else cv2.warpAffine(self.ink, matrix, size),
            midrib=None if self.midrib is None else self.midrib @ matrix[:, :2].T + matrix[:, 2],
        )

    def transformed(self, linear: Floats) -> "Specimen":
        """By a 2 × 2 matrix, on a canvas that just holds it."""
        points = cv2.findNonZero(self.alpha)
        if points is None:
            return self
        hull = cv2.convexHull(points).reshape(-1, 2) @ linear.T
        size = np.ceil(np.ptp(hull, axis=0)).astype(int) + 5
        return self.warped(np.column_stack([linear, 2 - hull.min(axis=0)]), tuple(size.tolist()))


def cut_out(photo: MaskedPhoto) -> Specimen:
    """The leaf of a real picture. Its rim takes the colours further in, so that no backdrop clings to it."""
    rgb, parts = photo.pixels()
    x, y, width, height = cv2.boundingRect(parts)
    window = np.s_[max(y - 2, 0) : y + height + 2, max(x - 2, 0) : x + width + 2]
    rgb, parts = rgb[window], parts[window]
    mask = (parts > 0).astype(np.uint8)
    depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
    weight = np.minimum(depth, 3) ** 4
    spread = cv2.GaussianBlur(rgb * weight[..., None], (0, 0), 2) + 1e-4 * np.array(cv2.mean(rgb, mask)[:3])
    spread /= cv2.GaussianBlur(weight, (0, 0), 2)[..., None] + 1e-4
    leaf = Specimen(
        np.where(depth[..., None] > 2, rgb, spread.astype(np.uint8)),
        cv2.GaussianBlur(mask * np.uint8(255), (0, 0), 0.5),
        (parts == STALK) * np.uint8(255) if photo.single else None,
        None if photo.midrib is None else photo.midrib - (window[1].start, window[0].start),
        from_base=bool((parts == STALK).any()),
    )
    return leaf.with_length(min(max(*mask.shape, 100), MAX_SIDE))
