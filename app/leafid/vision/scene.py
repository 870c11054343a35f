"""One photo on its way through the pipeline: decoded and mapped once, however many methods ask."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from leafid.core.arrays import Rgb
from leafid.core.boxes import crop_within
from leafid.core.errors import NoLeafError
from leafid.core.types import Box
from leafid.vision.decode.decoder import Decoder
from leafid.vision.decode.resize import shrink
from leafid.vision.masks import window_around
from leafid.vision.model.embedder import Embedder
from leafid.vision.segment.cutouts import Cutout, clip, trace
from leafid.vision.segment.em import em_mask
from leafid.vision.segment.maps import Maps, look
from leafid.vision.segment.patch_probes import patch_probabilities, patch_tokens
from leafid.vision.segment.pieces import whole_leaves
from leafid.vision.segment.regions import MAX_THICKET, Region, closer
from leafid.vision.segment.verdicts import SURE

WORK_SIDE = 1024
EM_SIDE = 700  # the size at which Carranza-Rojas and Mata-Montero segment
SMALL_LEAF = 128  # a leaf shorter than this at the working size is decoded again, larger
MAX_DECODE_SIDE = 4200
MIN_ENLARGING = 1.3
"""A smaller gain in resolution is not worth decoding again."""
MIN_LEAF_AREA = 50
MIN_NEIGHBOUR = 0.015
"""Of the main leaf's area. A smaller object does not make it one of several."""
SURROUNDINGS = 0.1
"""Of a leaf's length: how much the larger model sees around it."""
CENTRE_PULL = 5
"""A leaf whose middle is d picture sides from the centre stands out exp(−this × d²) as much."""

NO_LEAF = (
    "No leaf was found in the picture. Lay one whole leaf on a plain sheet of paper, in even light, "
    "and let it fill most of the frame."
)


class Scene:
    def __init__(self, data: bytes, crop: Box | None = None) -> None:
        self.timing_ms = {"decode": 0.0, "segment": 0.0, "describe": 0.0}
        self._decoder = Decoder(data)
        with self.timed("decode"):
            self.photo = self._decoder.photo(WORK_SIDE, slack=0.4)
        self._sharpest = self.photo.rgb
        self._view = np.array([0.0, 0.0, 1.0, 1.0])
        self.rgb = self.photo.rgb
        """The part within the crop box."""
        if crop is not None:
            self._view = np.divide(crop_within(crop, self.photo.size), self.photo.size * 2)
            across, down = (self._view[2:] - self._view[:2]) * self.photo.size
            self.rgb = self._enlarged(max(self.photo.size) / max(across, down) / 2)

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        """Time spent in an inner stage is not counted twice."""
        start = time.perf_counter() * 1000 - sum(self.timing_ms.values())
        yield
        spent = time.perf_counter() * 1000 - sum(self.timing_ms.values()) - start
        self.timing_ms[stage] += spent

    @property
    def is_plain(self) -> bool:
        with self.timed("segment"):
            return self._leaves[0].is_plain if self._leaves else bool(self.maps.thicket.mean() < MAX_THICKET)

    def leaf(self, embedder: Embedder | None = None, *, paper_em: bool = False) -> Cutout:
        """The main leaf, by the way that suits the picture. Without `embedder` the model is not used."""
        with self.timed("segment"):
            if paper_em:
                leaf = self._by_em()
            elif self.is_plain or embedder is None:
                leaf = self._on_backdrop
            else:
                leaf = self._by_model(embedder)
        if leaf is None or cv2.countNonZero(leaf.mask) < MIN_LEAF_AREA:
            raise NoLeafError(NO_LEAF)
        return leaf

    def leaves_beside(self, main: Cutout) -> list[Cutout]:
        """The other leaves on the main one's backdrop, the largest first."""
        if main is not self._on_backdrop:
            return []
        others = sorted(self._leaves[1:], key=lambda region: -region.area)
        return [leaf for leaf in map(self._traced, others) if cv2.countNonZero(leaf.mask) >= MIN_LEAF_AREA]

    def around(self, leaf: Cutout) -> Rgb:
        """A leaf and its surroundings."""
        left, top, right, bottom = np.multiply(leaf.box, self._sharpest.shape[1::-1] * 2)
        zoom = np.divide((right - left, bottom - top), leaf.mask.shape[::-1])
        rectangle = np.ceil(np.tile(zoom, 2) * cv2.boundingRect(leaf.mask) + (left - 1, top - 1, 1, 1))
        margin = 1 + round(SURROUNDINGS * rectangle[2:].max())
        return self._sharpest[window_around(rectangle, margin, self._sharpest.shape)]

    def _enlarged(self, factor: float) -> Rgb:
        """The view with up to `factor` times the working resolution, where the file has it."""
        rgb = self.photo.rgb
        if factor > MIN_ENLARGING and max(self.photo.size) > MIN_ENLARGING * max(rgb.shape):
            with self.timed("decode"):
                rgb = self._decoder.photo(min(int(factor * max(rgb.shape)), MAX_DECODE_SIDE)).rgb
            self._sharpest = max(self._sharpest, rgb, key=len)
        left, top, right, bottom = np.rint(self._view * (rgb.shape[1::-1] * 2)).astype(int)
        left, top = min(left, rgb.shape[1] - 1), min(top, rgb.shape[0] - 1)
        return rgb[top : max(bottom, top + 1), left : max(right, left + 1)]

    def _in_photo(self, leaf: Cutout) -> Cutout:
        corner, far = self._view.reshape(2, 2)
        return replace(
            leaf, box=tuple((corner + np.reshape(leaf.box, (2, 2)) * (far - corner)).ravel().tolist())
        )

    @cached_property
    def maps(self) -> Maps:
        return look(self.rgb)

    @cached_property
    def _leaves(self) -> list[Region]:
        return _by_prominence(whole_leaves(self.maps))

    @cached_property
    def _on_backdrop(self) -> Cutout | None:
        return self._main_of(self._leaves)

    def _main_of(self, leaves: list[Region]) -> Cutout | None:
        if not leaves:
            return None
        main, *others = leaves
        among = 1 + sum(other.area > MIN_NEIGHBOUR * main.area and other.leafiness > SURE for other in others)
        return replace(self._traced(main), among=among)

    def _traced(self, region: Region) -> Cutout:
        length = max(region.pixels(self.rgb)[1].shape)
        rgb = self._enlarged(2 * SMALL_LEAF / length) if length < SMALL_LEAF else self.rgb
        return self._in_photo(trace(rgb, closer(region, rgb) if region.is_small else region))

    def _by_em(self) -> Cutout | None:
        mask = em_mask(shrink(self.rgb, EM_SIDE))
        return self._in_photo(clip(self.rgb, mask)) if mask.any() else None

    def _by_model(self, embedder: Embedder) -> Cutout | None:
        """The larger model says roughly where the main leaf is, and the small network follows its edge."""
        hint = patch_probabilities(patch_tokens(self.rgb, embedder), embedder.learned)
        return self._main_of(_by_prominence(whole_leaves(look(self.rgb, hint=hint))))


def _by_prominence(regions: list[Region]) -> list[Region]:
    """Large, central and surely a leaf."""

    def prominence(region: Region) -> float:
        left, top, right, bottom = region.box
        off_centre = math.hypot(left + right - 1, top + bottom - 1) / 2
        return math.sqrt(region.area) * region.leafiness**2 * math.exp(-CENTRE_PULL * off_centre**2)

    return sorted(regions, key=prominence, reverse=True)
