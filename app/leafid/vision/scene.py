"""One photo on its way through the pipeline: decoded and surveyed once, however many methods ask."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from leafid.core.arrays import Mask, Rgb
from leafid.core.boxes import crop_within
from leafid.core.errors import NoLeafError
from leafid.core.types import Box
from leafid.vision.decode.decoder import Decoder
from leafid.vision.decode.resize import resize, shrink
from leafid.vision.masks import frame_contact
from leafid.vision.model.embedder import Embedder
from leafid.vision.segment.em import em_mask
from leafid.vision.segment.patch_probes import patch_tokens, probed_mask
from leafid.vision.segment.survey import Cutout, Survey, clip, find_leaves, survey, trace

WORK_SIDE = 1024
PAPER_SIDE = 700
SMALL_LEAF = 128  # a leaf shorter than this at the working size is decoded again, larger
MAX_DECODE_SIDE = 4200
MIN_LEAF_AREA = 50
AGREEMENT = 0.8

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
            return self._survey.is_plain

    def leaf(self, embedder: Embedder | None = None, *, paper_em: bool = False) -> Cutout:
        """The main leaf, by the way that suits the picture. Without `embedder` the model is not used."""
        with self.timed("segment"):
            if paper_em:
                leaf = self._by_em()
            elif self._survey.is_plain:
                leaf = self._on_backdrop
            else:
                leaf = self._by_model(embedder) if embedder else self._without_model()
        if leaf is None or cv2.countNonZero(leaf.mask) < MIN_LEAF_AREA:
            raise NoLeafError(NO_LEAF)
        return leaf

    def leaves_beside(self, main: Cutout) -> list[Cutout]:
        """The other leaves on the main one's backdrop, the largest first."""
        if main is not self._on_backdrop:
            return []
        taken = main.mask_at((self.rgb.shape[1], self.rgb.shape[0]))
        masks = (mask for mask in find_leaves(self.rgb) if 2 * np.sum(mask & taken) < np.sum(mask))
        return [self._in_photo(clip(self.rgb, mask)) for mask in masks]

    def _enlarged(self, factor: float) -> Rgb:
        """The view with up to `factor` times the working resolution, where the file has it."""
        rgb = self.photo.rgb
        if factor > 1.3 and max(self.photo.size) > 1.3 * max(rgb.shape):
            with self.timed("decode"):
                rgb = self._decoder.photo(min(int(factor * max(rgb.shape)), MAX_DECODE_SIDE)).rgb
        left, top, right, bottom = np.rint(self._view * (rgb.shape[1::-1] * 2)).astype(int)
        left, top = min(left, rgb.shape[1] - 1), min(top, rgb.shape[0] - 1)
        return rgb[top : max(bottom, top + 1), left : max(right, left + 1)]

    def _in_photo(self, leaf: Cutout) -> Cutout:
        corner, far = self._view.reshape(2, 2)
        return replace(
            leaf, box=tuple((corner + np.reshape(leaf.box, (2, 2)) * (far - corner)).ravel().tolist())
        )

    def _clipped(self, mask: Mask) -> Cutout | None:
        return self._in_photo(clip(self.rgb, mask)) if mask.any() else None

    @cached_property
    def _survey(self) -> Survey:
        return survey(self.rgb)

    @cached_property
    def _on_backdrop(self) -> Cutout | None:
        if not self._survey.leaves:
            return None
        main, *others = self._survey.leaves
        length = max(cv2.boundingRect(main.mask)[2:]) * max(self.rgb.shape[:2]) / max(main.mask.shape)
        rgb = self._enlarged(2 * SMALL_LEAF / length) if length < SMALL_LEAF else self.rgb
        among = 1 + sum(other.area > 0.03 * main.area for other in others)
        return self._in_photo(replace(trace(rgb, self._survey, main), among=among))

    def _by_em(self) -> Cutout | None:
        return self._clipped(em_mask(shrink(self.rgb, PAPER_SIDE)))

    def _without_model(self) -> Cutout | None:
        """Where nothing on the backdrop looks like a leaf, EM may still find one that keeps off the frame."""
        if not self._survey.leaves or self._survey.leaves[0].likeness < 0.15:
            mask = em_mask(shrink(self.rgb, max(self._survey.contrast.shape)))
            if mask.mean() > 0.03 and frame_contact(mask) < 0.25 * max(mask.shape):
                return self._by_em()
        return self._on_backdrop

    def _by_model(self, embedder: Embedder) -> Cutout | None:
        mask, seen = probed_mask(self.rgb, patch_tokens(self.rgb, embedder), embedder.learned)
        if self._survey.leaves:
            main = self._survey.leaves[0]
            both = resize(mask, *main.mask.shape[::-1]) + main.mask
            # Where the two agree the backdrop gives the finer edge, and only it sees needles.
            if np.sum(both == 2) > AGREEMENT * np.sum(both > 0) or (
                mask.mean() < 0.02 and main.likeness > 0.5
            ):
                return self._on_backdrop
        leaf = self._clipped(mask)
        return leaf and replace(leaf, among=seen)
