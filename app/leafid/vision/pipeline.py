"""From a file's bytes to its descriptors: the one way that the service, the commands and the studies take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from leafid.core.arrays import Mask
from leafid.core.descriptors import SERVED_VARIANT, TEXTURE_VARIANTS
from leafid.core.errors import ModelUnavailableError, NoLeafError
from leafid.core.types import Box, Method, Position, View
from leafid.vision.describe.embedding import cutout_descriptor
from leafid.vision.describe.histograms import histogram_descriptors
from leafid.vision.describe.picture import centre_descriptor, window_descriptor
from leafid.vision.describe.pose import find_pose
from leafid.vision.model.embedder import Embedder
from leafid.vision.model.networks import PATCH
from leafid.vision.scene import Scene
from leafid.vision.segment.anatomy import find_anatomy
from leafid.vision.segment.cutouts import Cutout
from leafid.vision.thumbnails import Outline, Thumbnails, outline_of, thumbnails_of
from leafid.vision.views import DOUBTFUL_LEAF, choose_view, leaf_probability


@dataclass(frozen=True)
class Description:
    descriptors: dict[Method, bytes]
    """That of `histograms` is empty for foliage in which no single leaf was found."""
    view: View
    size: tuple[int, int]
    position: Position | None
    leaves: int
    """How many were seen, of which the main one was described. Foliage is not counted, and has 0."""
    touches_frame: bool
    outline: Outline | None
    thumbnails: Thumbnails | None
    variants: dict[str, bytes] | None
    timing_ms: dict[str, float]


class _Posed:
    def __init__(self, leaf: Cutout) -> None:
        self.leaf = leaf
        anatomy = find_anatomy(leaf.rgb, leaf.mask)
        self.blade = anatomy.blade
        self.among = leaf.among + anatomy.several
        self.pose = find_pose(self.blade)

    def variants(self, names: Sequence[str]) -> dict[str, bytes]:
        return histogram_descriptors(self.leaf.rgb, self.blade, self.pose, names)

    @cached_property
    def histograms(self) -> bytes:
        return self.variants([SERVED_VARIANT])[SERVED_VARIANT]

    def descriptor(self, embedder: Embedder) -> bytes:
        return cutout_descriptor(self.leaf, self.blade, self.pose, self.histograms, embedder)


class Observed:
    """The `Observations` of a scene, each made when it is first asked for."""

    def __init__(self, scene: Scene, embedder: Embedder) -> None:
        self._scene, self._embedder = scene, embedder

    @property
    def is_plain(self) -> bool:
        return self._scene.is_plain

    @cached_property
    def posed(self) -> _Posed | None:
        try:
            return _Posed(self._scene.leaf(self._embedder))
        except NoLeafError:
            return None

    @cached_property
    def cutout(self) -> bytes:
        return self.posed.descriptor(self._embedder) if self.posed else b""

    @cached_property
    def window(self) -> bytes:
        return window_descriptor(self._scene.around(self.posed.leaf), self._embedder) if self.posed else b""

    @cached_property
    def centre(self) -> bytes:
        return centre_descriptor(self._scene.rgb, self._embedder)


def describe(
    data: bytes,
    methods: Sequence[Method],
    *,
    embedder: Embedder | None = None,
    with_picture: bool = True,
    crop: Box | None = None,
    outline: bool = False,
    thumbnails: bool = False,
    paper_em: bool = False,
    variants: bool = False,
) -> Description:
    """Describe the main leaf, or the foliage. `paper_em` and `variants` apply to `histograms` alone.

    A query can do without `with_picture`, and be several times faster, where every species has a cut-out.
    The outline and the thumbnails show the leaf as `combined` sees it, if that is among the methods. A
    picture in which only the model finds a leaf gets both descriptors from that leaf.
    """
    scene = Scene(data, crop)
    descriptors = {}
    view, shown, plain = View.LEAF, None, None
    with scene.timed("describe"):
        if Method.COMBINED in methods:
            if embedder is None:
                raise ModelUnavailableError("The method combined needs the model, which is not loaded.")
            seen = Observed(scene, embedder)
            combined = choose_view(seen, embedder.learned, with_picture=with_picture)
            descriptors[Method.COMBINED], view = combined.pack(), combined.view
            # A reference's foliage may hold one good leaf, for the public picture and for `histograms`.
            if view is View.LEAF or (
                thumbnails and leaf_probability(seen.cutout, embedder.learned) >= DOUBTFUL_LEAF
            ):
                shown = seen.posed
        if Method.HISTOGRAMS in methods:
            if shown or view is View.LEAF:
                plain = _without_model(scene, shown, paper_em=paper_em)
            descriptors[Method.HISTOGRAMS] = plain.histograms if plain else b""
            shown = shown or plain
    leaf = shown.leaf if shown else None
    used = leaf if view is View.LEAF else None
    return Description(
        descriptors=descriptors,
        view=view,
        size=scene.photo.size,
        position=scene.photo.position,
        leaves=shown.among if shown and used else 0,
        touches_frame=bool(used and used.touches_frame),
        outline=(outline_of(used, scene.photo.size) if used else []) if outline else None,
        thumbnails=thumbnails_of(scene.photo.rgb, leaf) if thumbnails else None,
        variants=plain.variants(TEXTURE_VARIANTS) if variants and plain else None,
        timing_ms=scene.timing_ms,
    )


def _without_model(scene: Scene, found: _Posed | None, *, paper_em: bool) -> _Posed:
    try:
        leaf = scene.leaf(paper_em=paper_em)
    except NoLeafError:
        if found is None or paper_em:
            raise
        return found
    return found if found and found.leaf is leaf else _Posed(leaf)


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
    picture = np.full((96, 96, 3), 230, np.uint8)
    cv2.ellipse(picture, (48, 48), (36, 18), 30, 0, 360, (40, 110, 50), cv2.FILLED)
    posed = _Posed(Scene(cv2.imencode(".jpg", picture)[1].tobytes()).leaf())
    _ = posed.histograms
    if embedder:
        posed.descriptor(embedder)
    if embedder and embedder.has_base:
        embedder.base.tokens(picture[:PATCH, :PATCH])
    threadpool_limits(1)
