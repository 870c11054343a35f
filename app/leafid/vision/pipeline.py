"""From a file's bytes to its descriptors: the one way that the service, the commands and the studies take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import pi_heif
from threadpoolctl import threadpool_limits

from leafid.core.arrays import Mask
from leafid.core.descriptors import SERVED_VARIANT, TEXTURE_VARIANTS
from leafid.core.errors import ModelUnavailableError, NoLeafError
from leafid.core.types import Box, Method, Position
from leafid.vision.describe.embedding import combined_descriptor
from leafid.vision.describe.histograms import histogram_descriptors
from leafid.vision.describe.pose import find_pose
from leafid.vision.model.embedder import Embedder
from leafid.vision.scene import NO_LEAF, Scene
from leafid.vision.segment.patch_probes import logistic
from leafid.vision.segment.stalk import remove_stalk
from leafid.vision.segment.survey import Cutout
from leafid.vision.thumbnails import Outline, Thumbnails, outline_of, thumbnails_of

MIN_LEAF_PROBABILITY = 0.3
"""Below this, what was cut out is refused as something else than a leaf."""


@dataclass(frozen=True)
class Description:
    descriptors: dict[Method, bytes]
    size: tuple[int, int]
    position: Position | None
    leaves: int
    """How many were seen. The main one was described."""
    touches_frame: bool
    outline: Outline | None
    thumbnails: Thumbnails | None
    variants: dict[str, bytes] | None
    timing_ms: dict[str, float]


class _Posed:
    def __init__(self, leaf: Cutout) -> None:
        self.leaf = leaf
        self.blade = remove_stalk(leaf.mask)
        self.pose = find_pose(self.blade)

    def variants(self, names: Sequence[str]) -> dict[str, bytes]:
        return histogram_descriptors(self.leaf.rgb, self.blade, self.pose, names)

    @cached_property
    def histograms(self) -> bytes:
        return self.variants([SERVED_VARIANT])[SERVED_VARIANT]

    def combined(self, embedder: Embedder) -> bytes:
        return combined_descriptor(self.leaf, self.blade, self.pose, self.histograms, embedder)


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

    The outline and the thumbnails show the leaf as `combined` sees it, if that is among the methods. A
    picture in which only the model finds a leaf gets both descriptors from that leaf.
    """
    scene = Scene(data, crop)
    descriptors = {}
    shown = None
    with scene.timed("describe"):
        if Method.COMBINED in methods:
            if embedder is None:
                raise ModelUnavailableError("The method combined needs the model, which is not loaded.")
            shown = _Posed(scene.leaf(embedder))
            descriptors[Method.COMBINED] = shown.combined(embedder)
            if (
                leaf_probability(descriptors[Method.COMBINED], embedder.learned["gate"])
                < MIN_LEAF_PROBABILITY
            ):
                raise NoLeafError(NO_LEAF)
        if Method.HISTOGRAMS in methods or shown is None:
            plain = _without_model(scene, shown, paper_em=paper_em)
            descriptors[Method.HISTOGRAMS] = plain.histograms
            shown = shown or plain
    return Description(
        descriptors,
        scene.photo.size,
        scene.photo.position,
        shown.leaf.among,
        shown.leaf.touches_frame,
        outline_of(shown.leaf, scene.photo.size) if outline else None,
        thumbnails_of(scene.photo.rgb, shown.leaf) if thumbnails else None,
        plain.variants(TEXTURE_VARIANTS) if variants and Method.HISTOGRAMS in methods else None,
        scene.timing_ms,
    )


def _without_model(scene: Scene, found: _Posed | None, *, paper_em: bool) -> _Posed:
    try:
        leaf = scene.leaf(paper_em=paper_em)
    except NoLeafError:
        if found is None or paper_em:
            raise
        return found
    return found if found and found.leaf is leaf else _Posed(leaf)


def leaf_probability(descriptor: bytes, gate: np.ndarray) -> float:
    """That a `combined` descriptor is of a leaf and not of bark, a flower or a pen."""
    return float(logistic(np.frombuffer(descriptor, np.uint8).astype(np.float32), gate))


def leaf_mask(data: bytes, *, embedder: Embedder | None = None, paper_em: bool = False) -> Mask:
    """The main leaf's mask at the photo's size, stalk included."""
    scene = Scene(data)
    return scene.leaf(embedder, paper_em=paper_em).mask_at(scene.photo.size)


def leaf_masks(data: bytes, *, embedder: Embedder | None = None) -> list[Mask]:
    """Every leaf's mask at the photo's size, the main one first. Among foliage, only that one is found."""
    scene = Scene(data)
    main = scene.leaf(embedder)
    return [leaf.mask_at(scene.photo.size) for leaf in (main, *scene.leaves_beside(main))]


def warm_up(embedder: Embedder | None) -> None:
    """Keep this process to one thread, and run everything once so that the first photo is not slow."""
    cv2.setNumThreads(1)
    pi_heif.options.DECODE_THREADS = 1
    picture = np.full((96, 96, 3), 230, np.uint8)
    cv2.ellipse(picture, (48, 48), (36, 18), 30, 0, 360, (40, 110, 50), cv2.FILLED)
    posed = _Posed(Scene(cv2.imencode(".jpg", picture)[1].tobytes()).leaf())
    _ = posed.combined(embedder) if embedder else posed.histograms
    threadpool_limits(1)
