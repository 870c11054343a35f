"""Measuring a batch of files, each with the masks that the user made for it."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from leafid.core.errors import InputError, LeafidError
from leafid.core.measuring import MeasureOptions
from leafid.core.outputs import whole_file
from leafid.core.progress import Advance, no_advance
from leafid.service.intake.files import list_photos, read_file
from leafid.service.measure.pages import Pages, measure_file
from leafid.service.workers.batch import run_batch
from leafid.service.workers.cpus import usable_cpus
from leafid.service.workers.pool import Pool

OVERLAY_SUFFIX, MASK_SUFFIX = ".overlay.jpg", ".mask.png"
FILE_SECONDS = 3600
"""For all the pages of one file in a batch."""
FILES_PER_WORKER = 16
"""Starting a process takes about as long as measuring this many."""


@dataclass(frozen=True)
class MeasureJob:
    source: Path | bytes
    name: str
    """Relative to the folder that holds all the given paths, with forward slashes."""
    masks: Path | None = None
    """The folder of the user's masks."""
    first_mask: Path | None = None


def plan(paths: Sequence[Path], masks: Path | None = None) -> list[MeasureJob]:
    """The pictures to measure, each with its mask. Overlays and masks in a given folder are not pictures."""
    if masks and not masks.exists():
        raise InputError(f"{masks} does not exist.")
    named = {Path(os.path.abspath(path)) for path in paths if path.is_file()}
    photos = list(dict.fromkeys(Path(os.path.abspath(photo)) for photo in list_photos(paths)))
    root = os.path.commonpath([os.path.abspath(path if path.is_dir() else path.parent) for path in paths])
    photos = [p for p in photos if p in named or not p.name.endswith((OVERLAY_SUFFIX, MASK_SUFFIX))]
    if masks and not Path(root).is_relative_to(folder := os.path.abspath(masks)):
        photos = [photo for photo in photos if not photo.is_relative_to(folder)]
    if not photos:
        raise InputError("There are only masks and overlays there. Give the photos.")
    names = [photo.relative_to(root).as_posix() for photo in photos]
    if masks is None:
        return [MeasureJob(photo, name) for photo, name in zip(photos, names, strict=True)]
    if masks.is_file():
        if len(photos) > 1:
            raise InputError("One mask fits one photo. For several photos, give a folder of masks.")
        return [MeasureJob(photos[0], names[0], first_mask=masks)]
    found = zip(photos, names, _masks(photos, names, masks), strict=True)
    jobs = [MeasureJob(photo, name, masks, mask) for photo, name, mask in found]
    if not any(job.first_mask for job in jobs) and not any(masks.rglob(f"*.page*{MASK_SUFFIX}")):
        example = PurePosixPath(names[0])
        raise InputError(
            f"No mask in {masks} is named after a photo. "
            f"For {example}, name it {example}{MASK_SUFFIX} or {example.with_suffix('.png')}."
        )
    return jobs


def _masks(photos: Sequence[Path], names: Sequence[str], folder: Path) -> Iterator[Path | None]:
    """Named as `--save-masks` does, or else as `leafid segment` does where that fits one photo alone."""
    short = [
        (PurePosixPath(name).with_suffix(".png").as_posix(), f"{photo.stem}.png", f"{name}.png")
        for photo, name in zip(photos, names, strict=True)
    ]
    claims = Counter(candidate for candidates in short for candidate in set(candidates))
    pictures = set(photos)
    for name, candidates in zip(names, short, strict=True):
        paths = [folder / (name + MASK_SUFFIX), *(folder / each for each in candidates if claims[each] == 1)]
        yield next((p for p in paths if p.is_file() and Path(os.path.abspath(p)) not in pictures), None)


def page_file(folder: Path, name: str, page: int, suffix: str) -> Path:
    """Where the overlay or the mask of a page lies."""
    return folder / f"{name}{f'.page{page}' if page > 1 else ''}{suffix}"


def write_pictures(name: str, pages: Pages, *, overlays: Path | None, masks: Path | None) -> None:
    for number, page in enumerate(pages, 1):
        if isinstance(page, LeafidError):
            continue
        for folder, suffix, data in (
            (overlays, OVERLAY_SUFFIX, page.overlay),
            (masks, MASK_SUFFIX, page.mask),
        ):
            if folder and data:
                path = page_file(folder, name, number, suffix)
                if suffix == OVERLAY_SUFFIX or not path.exists():  # a mask may hold someone's corrections
                    with whole_file(path) as draft:
                        draft.write_bytes(data)


def measure_jobs(
    jobs: Sequence[MeasureJob],
    options: MeasureOptions,
    advance: Advance = no_advance,
    *,
    scales: Mapping[str, MeasureOptions],
    workers: int | None = None,
) -> Iterator[tuple[MeasureJob, Pages | LeafidError]]:
    """In order. `scales` has the options of the files that have a scale of their own, by name."""
    with measuring_pool(len(jobs), workers) as pool:
        yield from run_batch(
            pool, jobs, lambda job: partial(_measure, job, scales.get(job.name, options)), advance
        )


def measuring_pool(files: int, workers: int | None) -> Pool:
    """By default, as many processes as pay off."""
    workers = min(workers or min(usable_cpus(), files // FILES_PER_WORKER), files)
    return Pool(workers if workers > 1 else 0, timeout=FILE_SECONDS)


def _measure(job: MeasureJob, options: MeasureOptions) -> Pages:
    def mask_of(page: int) -> bytes | None:
        path = job.first_mask
        if page > 1:
            path = job.masks and page_file(job.masks, job.name, page, MASK_SUFFIX)
        return read_file(path) if path and path.is_file() else None

    data = read_file(job.source) if isinstance(job.source, Path) else job.source
    return measure_file(data, options, mask_of)
