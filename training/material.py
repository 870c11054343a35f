"""The labelled pictures that the weights are learned from, and their descriptors."""

import hashlib
import pickle
import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from tqdm import tqdm

from leafid.core.arrays import Floats
from leafid.core.descriptors import COMBINED_BYTES
from leafid.core.errors import NoLeafError
from leafid.core.types import Method
from leafid.demo.drawings import SPECIES, leaf_jpeg
from leafid.vision.decode.decoder import decode
from leafid.vision.decode.resize import resize
from leafid.vision.model.embedder import Embedder
from leafid.vision.model.weights import prepare_model
from leafid.vision.pipeline import describe, warm_up
from leafid.vision.scene import Scene
from leafid.vision.segment.patch_probes import PIXEL_SIDE, patch_tokens
from leafid.vision.segment.survey import survey
from training import degrade
from training.probes import Masked, learn_probes, pasted

NOT_LEAVES = "not-a-leaf"
DRAWN = "drawn"
GROUPS = 5
COPIES_PER_SPECIES = 32  # in each set
PASTED_SCENES = 300

T = TypeVar("T")


@dataclass(frozen=True)
class Example:
    source: str
    """The set that it belongs to."""
    species: str
    """Empty for what is no leaf."""
    path: Path | None
    copy: int = 0
    """Above 0, a picture that this package made."""
    combined: bytes | None = None
    histograms: bytes | None = None
    miniature: bytes | None = None

    @property
    def group(self) -> int:
        """Which fifth of the material it is held out with: by species, or else by the file it came from."""
        return group_of(self.species or (self.path.name if self.path else str(self.copy)))


def group_of(name: str) -> int:
    # The sets spell some epithets differently (soulangeana, soulangiana), so only their start counts.
    genus, _, epithet = name.lower().partition(" ")
    return zlib.crc32(f"{genus} {epithet[:5]}".encode()) % GROUPS


def list_pictures(data: Path) -> list[Example]:
    """Every `<set>/<species>/<file>`, in a fixed shuffled order."""
    paths = sorted(path for path in data.glob("*/*/*") if not path.parts[-3].endswith("-masks"))
    paths = [paths[each] for each in np.random.default_rng(0).permutation(len(paths))]
    return [
        Example(path.parts[-3], "" if path.parts[-3] == NOT_LEAVES else path.parts[-2], path)
        for path in paths
    ]


def made_pictures(pictures: Sequence[Example]) -> list[Example]:
    taken: dict[tuple[str, str], int] = defaultdict(int)
    made = []
    for picture in pictures:
        taken[picture.source, picture.species] += 1
        if not picture.species:
            made += [replace(picture, copy=copy) for copy in (1, 2, 3)]
        elif taken[picture.source, picture.species] <= COPIES_PER_SPECIES:
            made.append(replace(picture, copy=1))
    made += [Example(NOT_LEAVES, "", None, copy) for copy in range(1, 201)]
    return made + [Example(DRAWN, species, None, copy) for species in SPECIES for copy in range(1000, 1015)]


def mask_of(picture: Example) -> Path | None:
    """The file of the same name in `<set>-masks`."""
    if picture.path is None:
        return None
    folder = picture.path.parents[2] / f"{picture.source}-masks" / picture.species
    return next(folder.glob(f"{picture.path.stem}.*"), None)


class StepRunner:
    """Runs jobs on every core, and keeps their results in a folder."""

    def __init__(self, folder: Path, workers: int | None) -> None:
        self._folder, self._workers = folder, workers
        folder.mkdir(parents=True, exist_ok=True)
        prepare_model()

    def map(self, name: str, job: Callable[..., T], items: Sequence[Any], **arguments: Any) -> list[T]:
        path = self._folder / f"{name}-{hashlib.sha256(repr(items).encode()).hexdigest()[:8]}.pickle"
        if not path.exists():
            with ProcessPoolExecutor(self._workers, get_context("spawn")) as pool:
                results = pool.map(partial(job, **arguments), items, chunksize=1 + len(items) // 200)
                path.write_bytes(pickle.dumps(list(tqdm(results, name, len(items), disable=None))))
        return pickle.loads(path.read_bytes())


@cache
def _model() -> Embedder:
    embedder = Embedder(prepare_model(), {})
    warm_up(embedder)
    return embedder


def embedder_with(learned: Mapping[str, Floats]) -> Embedder:
    _model().learned = learned
    return _model()


def _bytes_of(picture: Example, embedder: Embedder) -> bytes:
    random = np.random.default_rng(
        [zlib.crc32(picture.path.name.encode()) if picture.path else 0, picture.copy]
    )
    if picture.path is None:
        return leaf_jpeg(picture.species, picture.copy) if picture.species else degrade.clutter(random)
    data = picture.path.read_bytes()
    if not picture.copy:
        return data
    if not picture.species:
        return degrade.cropped(decode(data).rgb, random)
    return degrade.rephotographed(Scene(data).leaf(embedder), random)


def described(picture: Example, probes: Mapping[str, Floats]) -> Example:
    """By the server's own pipeline, with a gate that refuses nothing."""
    embedder = embedder_with({**probes, "gate": np.zeros(COMBINED_BYTES + 1, np.float32)})
    with suppress(NoLeafError):
        found = describe(
            _bytes_of(picture, embedder), list(Method), embedder=embedder, thumbnails=not picture.copy
        )
        miniature = found.thumbnails.miniature if found.thumbnails else None
        return replace(
            picture, miniature=miniature, **{str(method): each for method, each in found.descriptors.items()}
        )
    return picture


def masked_scene(picture: Example) -> Masked | None:
    """A masked photo, if its backdrop is cluttered."""
    rgb = decode(picture.path.read_bytes(), max_side=PIXEL_SIDE).rgb
    if survey(rgb).is_plain:
        return None
    mask = resize(decode(mask_of(picture).read_bytes()).rgb, *rgb.shape[1::-1])[..., 0] > 127
    return Masked(rgb, mask.astype(np.uint8), patch_tokens(rgb, _model()), picture.group)


def pasted_scene(number: int, pictures: Sequence[Example]) -> Masked:
    """Leaves of one group, on bark or on patches of colour."""
    random = np.random.default_rng(number)
    own = [picture for picture in pictures if picture.group == number % GROUPS]
    bark = [picture for picture in own if picture.path.parent.name == "bark"]
    if bark and random.random() < 0.65:
        ground = decode(bark[random.integers(len(bark))].path.read_bytes()).rgb
        ground = ground[: len(ground) * 2 // 3]
    else:
        ground = (random.integers(0, 128, (5, 5, 3)) + random.integers(0, 128, (5, 5, 1))).astype(np.uint8)
    leaves, wanted = [], random.choice([1, 1, 4, 8])
    for place in random.permutation(len(own)):
        if own[place].species and len(leaves) < wanted:
            with suppress(NoLeafError):
                scene = Scene(own[place].path.read_bytes())
                leaf = scene.leaf()
                large = (leaf.box[2] - leaf.box[0]) * scene.photo.size[0] > 100
                leaves += (
                    [leaf]
                    if large
                    and leaf.mask.mean() > 0.2
                    and not leaf.touches_frame
                    and np.ptp(leaf.rgb.mean(axis=(0, 1))) > 3
                    else []
                )
    rgb, mask = pasted(leaves, ground, random)
    return Masked(rgb, mask, patch_tokens(rgb, _model()), number % GROUPS)


@dataclass(frozen=True)
class Material:
    scenes: list[Masked]
    probes: dict[str, Floats]
    pictures: list[Example]


def gather(data: Path, runner: StepRunner) -> Material:
    pictures = list_pictures(data)
    masked = [picture for picture in pictures if picture.species and mask_of(picture)]
    found = runner.map("masked", masked_scene, masked)
    scenes = [scene for scene in found if scene]
    cluttered = {picture.path for picture, scene in zip(masked, found, strict=True) if scene}
    plain = [picture for picture in pictures if picture.path not in cluttered]
    scenes += runner.map("pasted", pasted_scene, range(PASTED_SCENES), pictures=plain)
    probes = learn_probes(scenes)
    real = runner.map("real", described, pictures, probes=probes)
    return Material(
        scenes, probes, real + runner.map("made", described, made_pictures(pictures), probes=probes)
    )
