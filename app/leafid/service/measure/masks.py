"""Writing leaf masks as picture files."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import cv2

from leafid.core.errors import InputError, LeafidError
from leafid.core.outputs import whole_file
from leafid.core.progress import Advance
from leafid.core.settings import Settings
from leafid.service.intake.files import read_file
from leafid.service.workers.batch import run_batch
from leafid.service.workers.pool import EMBEDDER, open_pool
from leafid.vision.model.networks import SMALL
from leafid.vision.pipeline import leaf_mask

if TYPE_CHECKING:
    from leafid.vision.model.embedder import Embedder


def write_masks(
    settings: Settings, photos: Sequence[Path], folder: Path, advance: Advance, *, paper_em: bool
) -> Iterator[tuple[Path, Path | LeafidError]]:
    """Each photo with its mask's file: white on black, at the upright photo's size."""
    targets = dict(zip(photos, _targets(photos, folder), strict=True))
    if overwritten := {photo.resolve() for photo in photos} & {path.resolve() for path in targets.values()}:
        raise InputError(f"A mask would overwrite the photo {min(overwritten)}. Choose another --out folder.")
    folder.mkdir(parents=True, exist_ok=True)

    def job_for(photo: Path) -> partial[Path]:
        return partial(_write_mask, photo, targets[photo], embedder=EMBEDDER, paper_em=paper_em)

    with open_pool(settings, jobs=len(photos), networks=[SMALL]) as pool:
        yield from run_batch(pool, photos, job_for, advance)


def _targets(photos: Sequence[Path], folder: Path) -> list[Path]:
    """`<stem>.png`. Photos that share a stem keep their folders, and then their suffixes, to stay apart."""
    stems = Counter(photo.stem.casefold() for photo in photos)
    shared = [Path(os.path.abspath(photo)) for photo in photos if stems[photo.stem.casefold()] > 1]
    root = Path(os.path.commonpath([photo.parent for photo in shared])) if shared else Path()
    places = Counter(str(photo.with_suffix("")).casefold() for photo in shared)

    def target(photo: Path) -> Path:
        if stems[photo.stem.casefold()] == 1:
            return folder / f"{photo.stem}.png"
        name = photo.stem if places[str(photo.with_suffix("")).casefold()] == 1 else photo.name
        return folder / photo.parent.relative_to(root) / f"{name}.png"

    return [target(Path(os.path.abspath(photo))) for photo in photos]


def _write_mask(photo: Path, target: Path, *, embedder: "Embedder | None", paper_em: bool) -> Path:
    mask = leaf_mask(read_file(photo), embedder=embedder, paper_em=paper_em)
    with whole_file(target) as draft:
        draft.write_bytes(cv2.imencode(".png", mask * 255)[1].tobytes())
    return target
