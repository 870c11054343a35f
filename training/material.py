"""The labelled pictures that the weights are learned from, and their descriptors."""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from leafid.core.arrays import Floats
from leafid.core.errors import NoLeafError
from leafid.core.types import Method
from leafid.demo.drawings import SPECIES, leaf_jpeg
from leafid.vision.decode.decoder import decode
from leafid.vision.decode.resize import resize
from leafid.vision.model.embedder import Embedder
from leafid.vision.model.weights import prepare_model
from leafid.vision.pipeline import Observed, describe, warm_up
from leafid.vision.scene import Scene
from leafid.vision.segment.patch_probes import patch_tokens
from leafid.vision.views import Subject
from training import degrade
from training.probes import PIXEL_SIDE, Masked, pasted
from training.runner import StepRunner
from training.sets import DRAWN, LEFT_OUT, MASKED, NOT_LEAVES, OUTDOORS, SCORED_ONLY, SHEETS, UNSEEN

GROUPS = 5
COPIES_PER_SPECIES = 32  # in each set
PASTED_SCENES = 300


@dataclass(frozen=True)
class Example:
    """A picture, with the `Observations` that have been made of it."""

    source: str
    """The set that it belongs to."""
    species: str
    """Empty for what is no leaf, or has no name."""
    path: Path | None
    copy: int = 0
    """Above 0, a picture that this package made."""
    is_plain: bool = False
    cutout: bytes = b""
    histograms: bytes = b""
    window: bytes = b""
    centre: bytes = b""
    combined: bytes = b""
    """As gates that have not seen its group put it together. Empty if they refuse it."""

    def __str__(self) -> str:
        return f"{self.source}/{self.species}/{self.path and self.path.name}#{self.copy}"

    @property
    def group(self) -> int:
        """Which fifth of the material it is held out with: by species, or else by the file it came from."""
        return group_of(self.species or (self.path.name if self.path else str(self.copy)))

    @property
    def mask_path(self) -> Path | None:
        """The file of the same name in `<set>-masks`."""
        if self.path is None:
            return None
        data = self.path.parents[1 if self.source == SHEETS else 2]
        return next((data / f"{self.source}-masks" / self.species).glob(f"{self.path.stem}.*"), None)

    @property
    def subject(self) -> Subject:
        if self.source in (NOT_LEAVES, UNSEEN):
            return Subject.NO_LEAVES
        return Subject.FOLIAGE if self.source in OUTDOORS else Subject.ONE_LEAF


def name_key(name: str) -> str:
    """The sets spell some epithets differently (soulangeana, soulangiana), so only their start counts."""
    genus, _, epithet = name.lower().partition(" ")
    return f"{genus} {epithet[:5]}"


def group_of(name: str) -> int:
    return zlib.crc32(name_key(name).encode()) % GROUPS


def list_pictures(data: Path) -> list[Example]:
    """Every `<set>/<species>/<file>`, in the order of their names."""
    paths = [path for path in data.glob("*/*/*") if not path.parts[-3].endswith(("-masks", *LEFT_OUT))]
    named = [
        Example(path.parts[-3], "" if path.parts[-3] == NOT_LEAVES else path.parts[-2], path)
        for path in sorted(paths)
    ]
    return named + [Example(SHEETS, "", path) for path in sorted(data.glob(f"{SHEETS}/*.jpg"))]


def first_of_each(examples: Iterable[Example], count: int) -> list[Example]:
    """Of each species in each set."""
    taken: Counter[tuple[str, str]] = Counter()
    chosen = []
    for example in examples:
        taken[example.source, example.species] += 1
        if taken[example.source, example.species] <= count:
            chosen.append(example)
    return chosen


def made_pictures(pictures: Sequence[Example]) -> list[Example]:
    shuffled = [pictures[place] for place in np.random.default_rng(0).permutation(len(pictures))]
    picked = (
        each for each in shuffled if each.subject is Subject.ONE_LEAF and each.source not in SCORED_ONLY
    )
    made = [replace(picture, copy=1) for picture in first_of_each(picked, COPIES_PER_SPECIES)]
    made += [replace(each, copy=copy) for each in pictures if each.source == NOT_LEAVES for copy in (1, 2, 3)]
    made += [Example(NOT_LEAVES, "", None, copy) for copy in range(1, 201)]
    return made + [Example(DRAWN, species, None, copy) for species in SPECIES for copy in range(1000, 1015)]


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


def observed(picture: Example, names: Sequence[str], probes: Mapping[str, Floats]) -> dict[str, Any]:
    """These observations, by the server's own pipeline."""
    embedder = embedder_with(probes)
    found: dict[str, Any] = {}
    with suppress(NoLeafError):
        data = _bytes_of(picture, embedder)
        seen = Observed(Scene(data), embedder)
        found = {name: getattr(seen, name) for name in names}
        if found.get("cutout"):
            found["histograms"] = seen.posed.histograms
            if not seen.is_plain:
                found["histograms"] = describe(data, [Method.HISTOGRAMS]).descriptors[Method.HISTOGRAMS]
    return found


def observe(
    pictures: Sequence[Example],
    wanted: Iterable[Example],
    names: Sequence[str],
    runner: StepRunner,
    probes: Mapping[str, Floats],
) -> list[Example]:
    """All the pictures, the wanted ones with more observations."""
    chosen = list({str(each): each for each in wanted}.values())
    results = runner.map(names[0], observed, chosen, names=names, probes=probes)
    found = dict(zip(map(str, chosen), results, strict=True))
    return [replace(each, **found.get(str(each), {})) for each in pictures]


def masked_scene(picture: Example) -> Masked:
    rgb = decode(picture.path.read_bytes(), max_side=PIXEL_SIDE).rgb
    mask = resize(decode(picture.mask_path.read_bytes()).rgb, *rgb.shape[1::-1])[..., 0] > 127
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
                coloured = np.ptp(leaf.rgb.mean(axis=(0, 1))) > 3
                if large and coloured and leaf.mask.mean() > 0.2 and not leaf.touches_frame:
                    leaves.append(leaf)
    rgb, mask = pasted(leaves, ground, random)
    return Masked(rgb, mask, patch_tokens(rgb, _model()), number % GROUPS)


def probe_scenes(pictures: Sequence[Example], runner: StepRunner) -> list[Masked]:
    masked = [picture for picture in pictures if picture.source in MASKED and picture.source in OUTDOORS]
    scenes = runner.map("masked", masked_scene, masked)
    plain = [
        each for each in pictures if each.subject is not Subject.FOLIAGE and each.source not in SCORED_ONLY
    ]
    return scenes + runner.map("pasted", pasted_scene, range(PASTED_SCENES), pictures=plain)
