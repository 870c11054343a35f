"""Each leaf of a page cut out at measuring resolution: automatically, or as in the paper."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from leafid.core.arrays import Mask, Rgb
from leafid.traits.cutout.edges import REACH, complete, refine
from leafid.traits.outline import Doubles
from leafid.traits.scale.page_image import PageImage
from leafid.vision.masks import as_bytes, label
from leafid.vision.segment.survey import find_leaves

MAX_LEAVES = 1000
MIN_AREA = 30
"""Pixels. Anything smaller has no shape to measure."""
PAPER_BLUR = 55
ZOOM_TO = 500
"""A smaller leaf is enlarged, up to four times, so that its edge falls between the picture's pixels."""


@dataclass(frozen=True)
class LeafCrop:
    rgb: Rgb
    mask: Mask
    origin: tuple[int, int]
    """Its top left pixel in the view."""
    zoom: int = 1
    clear: bool = True
    """False where the backdrop around the leaf is too mixed for its edge to be trusted."""

    def to_view(self, points: Doubles) -> Doubles:
        """Points (..., 2), as x and y, from this crop's pixels to the page's."""
        return np.asarray((points + 0.5) / self.zoom - 0.5 + self.origin)


def automatic(view: PageImage) -> Iterator[LeafCrop]:
    """Leaves are found in the reduced picture; their edges are then decided again, pixel by pixel."""
    masks = find_leaves(view.small)
    taken = reduce(np.bitwise_or, masks, np.zeros(view.small.shape[:2], np.uint8))
    complete(view.small, masks, taken)
    for mask in masks:
        x, y, width, height = cv2.boundingRect(mask)
        rows = slice(max(y - REACH, 0), min(y + height + REACH, mask.shape[0]))
        columns = slice(max(x - REACH, 0), min(x + width + REACH, mask.shape[1]))
        top, bottom = (round(row * view.size[1] / mask.shape[0]) for row in (rows.start, rows.stop))
        left, right = (round(col * view.size[0] / mask.shape[1]) for col in (columns.start, columns.stop))
        rgb = view.rgb[top:bottom, left:right]
        zoom = min(max(round(ZOOM_TO / max(rgb.shape[:2])), 1), 4)
        if zoom > 1:
            rgb = np.asarray(cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC), np.uint8)
        fine, clear = refine(rgb, mask[rows, columns], taken[rows, columns])
        if cv2.countNonZero(fine) >= MIN_AREA * zoom**2:
            yield LeafCrop(rgb, fine, (left, top), zoom, clear)


def as_in_paper(view: PageImage) -> Iterator[LeafCrop]:
    """Grey, a 55×55 Gaussian blur and Otsu's threshold. Regions that hold no leaf are left out."""
    grey = cv2.GaussianBlur(cv2.cvtColor(view.rgb, cv2.COLOR_RGB2GRAY), (PAPER_BLUR, PAPER_BLUR), 0)
    _, dark = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    labels, _ = label(as_bytes(dark))
    coarse = cv2.resize(labels, view.small.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    used = np.zeros(labels.max() + 1, bool)
    used[0] = True
    for mask in find_leaves(view.small):
        overlap = np.bincount(coarse[mask > 0], minlength=len(used))
        chosen = (overlap > 0.02 * overlap.sum()) & ~used
        used |= chosen
        if chosen.any():
            yield _cropped(view, chosen.view(np.uint8)[labels])


def _cropped(view: PageImage, mask: Mask) -> LeafCrop:
    x, y, width, height = cv2.boundingRect(mask)
    window = np.s_[y : y + height, x : x + width]
    return LeafCrop(view.rgb[window], mask[window].copy(), (x, y))
