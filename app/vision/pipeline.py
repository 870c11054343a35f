"""From a file's bytes to its descriptors: the one way that the service, the commands and the studies take."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from app.core.arrays import Mask, Rgb
from app.core.descriptors import SERVED_VARIANT, TEXTURE_VARIANTS
from app.core.errors import InputError, ModelUnavailableError, NoLeafError
from app.core.types import Box, Method, Position
from app.vision.decode import decode, shrink
from app.vision.em import em_mask
from app.vision.histograms import histogram_descriptors
from app.vision.model import Embedder
from app.vision.pictures import Outline, Thumbnails, fingerprint_of, outline_of, thumbnails_of
from app.vision.pose import find_pose
from app.vision.segment import Leaf, Survey, clip, survey, trace
from app.vision.stalk import remove_stalk

WORK_SIDE = 1024
PAPER_SIDE = 700
SMALL_LEAF = 160  # a leaf shorter than this at the working size is decoded again, larger
MAX_DECODE_SIDE = 4200
MIN_LEAF_AREA = 50

_NO_LEAF = (
    "No leaf was found in the picture. Lay one whole leaf on a plain sheet of paper, in even light, "
    "and let it fill most of the frame."
)


@dataclass(frozen=True)
class Description:
    descriptors: dict[Method, bytes]
    size: tuple[int, int]
    position: Position | None
    leaves: int
    """How many were seen. The main one was described."""
    touches_frame: bool
    fingerprint: int
    outline: Outline | None
    thumbnails: Thumbnails | None
    variants: dict[str, bytes] | None
    timing_ms: dict[str, float]


class _Scene:
    """One photo, decoded and surveyed once for all methods."""

    def __init__(self, data: bytes, crop: Box | None) -> None:
        self.timing_ms = {"decode": 0.0, "segment": 0.0, "describe": 0.0}
        self._data = data
        with self.timed("decode"):
            self.photo = decode(data, max_side=WORK_SIDE, slack=0.4)
        self._view = np.array([0.0, 0.0, 1.0, 1.0])
        self.rgb = self.photo.rgb
        if crop is not None:
            self._view = np.divide(crop, self.photo.size * 2).clip(0, 1)
            across, down = (self._view[2:] - self._view[:2]) * self.photo.size
            if not (across >= 8 and down >= 8):
                raise InputError(
                    "The crop box must cover at least 8×8 pixels of the photo, which is {}×{}. "
                    "Give it as left, top, right, bottom.".format(*self.photo.size)
                )
            self.rgb = self._enlarged(max(self.photo.size) / max(across, down) / 2)
        self._survey: Survey | None = None
        self._plain: Leaf | None = None

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        """Time spent in an inner stage is not counted twice."""
        start = time.perf_counter() * 1000 - sum(self.timing_ms.values())
        yield
        spent = time.perf_counter() * 1000 - sum(self.timing_ms.values()) - start
        self.timing_ms[stage] = self.timing_ms.get(stage, 0) + spent

    def _enlarged(self, factor: float) -> Rgb:
        """The view with up to `factor` times the working resolution, where the file has it."""
        rgb = self.photo.rgb
        if factor > 1.3 and max(self.photo.size) > 1.3 * max(rgb.shape):
            with self.timed("decode"):
                rgb = decode(self._data, max_side=min(int(factor * max(rgb.shape)), MAX_DECODE_SIDE)).rgb
        left, top, right, bottom = np.rint(self._view * (rgb.shape[1::-1] * 2)).astype(int)
        return rgb[min(top, bottom - 1) : bottom, min(left, right - 1) : right]

    @property
    def survey(self) -> Survey:
        self._survey = self._survey or survey(self.rgb)
        return self._survey

    def leaf(self, embedder: Embedder | None, *, paper_em: bool = False) -> Leaf:
        """The main leaf, its window given in the whole photo. Each picture gets the way that suits it."""
        with self.timed("segment"):
            leaf = self._by_paper() if paper_em else self._on_backdrop()
            if leaf is None or cv2.countNonZero(leaf.mask) < MIN_LEAF_AREA:
                raise NoLeafError(_NO_LEAF)
        corner, far = self._view.reshape(2, 2)
        return replace(
            leaf, box=tuple((corner + np.reshape(leaf.box, (2, 2)) * (far - corner)).ravel().tolist())
        )

    def _by_paper(self) -> Leaf | None:
        mask = em_mask(shrink(self.rgb, PAPER_SIDE))
        return clip(self.rgb, mask) if mask.any() else None

    def _on_backdrop(self) -> Leaf | None:
        if self._plain is None and self.survey.leaves:
            main = self.survey.leaves[0]
            length = max(cv2.boundingRect(main.mask)[2:]) * max(self.rgb.shape) / max(main.mask.shape)
            rgb = self._enlarged(2 * SMALL_LEAF / length) if length < SMALL_LEAF else self.rgb
            self._plain = replace(trace(rgb, self.survey, main), among=len(self.survey.leaves))
        return self._plain


def describe(
    data: bytes,
    methods: Sequence[Method],
    *,
    embedder: Embedder | None = None,
    crop: Box | None = None,
    outline: bool = False,
    thumbnails: bool = False,
    paper_em: bool = False,
    variants: bool = False,
) -> Description:
    """Describe the main leaf. `paper_em` and `variants` apply to `histograms` alone.

    The outline and the thumbnails show the leaf as `combined` sees it, if that is among the methods.
    """
    if Method.COMBINED in methods:
        raise ModelUnavailableError("The method combined needs the model.")
    scene = _Scene(data, crop)
    descriptors = {}
    leaf = scene.leaf(None, paper_em=paper_em)
    with scene.timed("describe"):
        blade = remove_stalk(leaf.mask)
        pose = find_pose(blade)
        served = histogram_descriptors(leaf.rgb, blade, pose, [SERVED_VARIANT])
        descriptors[Method.HISTOGRAMS] = served[SERVED_VARIANT]
    return Description(
        descriptors,
        scene.photo.size,
        scene.photo.position,
        leaf.among,
        leaf.touches_frame,
        fingerprint_of(scene.photo.rgb),
        outline_of(leaf, scene.photo.size) if outline else None,
        thumbnails_of(scene.photo.rgb, leaf) if thumbnails else None,
        histogram_descriptors(leaf.rgb, blade, pose, TEXTURE_VARIANTS) if variants else None,
        scene.timing_ms,
    )


def leaf_mask(data: bytes, *, embedder: Embedder | None = None, paper_em: bool = False) -> Mask:
    """The main leaf's mask at the photo's size, stalk included."""
    scene = _Scene(data, None)
    return scene.leaf(embedder, paper_em=paper_em).mask_at(scene.photo.size)


def warm_up(embedder: Embedder | None) -> None:
    """Keep this process to one thread, and run everything once so that the first photo is not slow."""
    cv2.setNumThreads(1)
    picture = np.full((96, 96, 3), 230, np.uint8)
    cv2.ellipse(picture, (48, 48), (36, 18), 30, 0, 360, (40, 110, 50), cv2.FILLED)
    describe(cv2.imencode(".jpg", picture)[1].tobytes(), [Method.HISTOGRAMS], embedder=embedder)
    threadpool_limits(1)
