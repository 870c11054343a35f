"""Measuring files, one or a batch. The pipeline is imported only in the process that does the work."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from app.core.errors import InputError, LeafidError, TooLargeError
from app.core.measuring import DEFAULTS, Options, Page, PaperSize
from app.service.cpus import usable_cpus
from app.service.intake.files import File, list_photos
from app.service.pool import Pool
from app.traits.table import TRAIT_COLUMNS, VERSION

COLUMNS = (
    *("file", "page", "leaf", "flags", "error", "unit", "scale_source", "mm_per_px", "version"),
    *TRAIT_COLUMNS,
)
OVERLAY_SUFFIX, MASK_SUFFIX = ".overlay.jpg", ".mask.png"
MAX_UPLOAD_PAGES = 20
FILE_SECONDS = 3600
"""For all the pages of one file in a batch."""
FILES_PER_WORKER = 16
"""Starting a process takes about as long as measuring this many."""

Row = dict[str, str | float | None]
Pages = list[Page | LeafidError]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    path: Path
    name: str
    """Relative to the folder that holds all the given paths, with forward slashes."""
    masks: Path | None = None
    """The folder of the user's masks."""
    first_mask: Path | None = None


def measure_file(
    data: bytes, options: Options, mask_of: Callable[[int], bytes | None], *, max_pages: int | None = None
) -> Pages:
    """Each page, or why it gave no leaf. `mask_of` gives the user's mask for a page, counted from 1."""
    from app.traits.page import measure_page
    from app.traits.tags import page_numbers

    frames = page_numbers(data, limit=max_pages)
    pages: Pages = []
    for number, frame in enumerate(frames, 1):
        try:
            pages.append(measure_page(data, frame, options, mask_of(number)))
        except LeafidError as error:
            pages.append(error)
    return pages


def measure_upload(data: bytes, options: Options, mask: bytes | None) -> Pages:
    """Raises the first page's error if no page has a leaf. The mask is for the first page."""
    pages = measure_file(data, options, {1: mask}.get, max_pages=MAX_UPLOAD_PAGES)
    errors = [page for page in pages if isinstance(page, LeafidError)]
    if len(errors) == len(pages):
        raise errors[0]
    return pages


def marker_sheet(size: PaperSize, file_format: str = "PDF") -> bytes:
    from app.traits.sheet import printable

    return printable(size, file_format)


def rows(name: str, pages: Pages | LeafidError) -> list[Row]:
    """A row for each leaf, and one for each page or file that has none. Every row has all `COLUMNS`."""
    blank: Row = {**dict.fromkeys(COLUMNS), "file": name, "version": VERSION}
    if isinstance(pages, LeafidError):
        return [blank | {"error": f"{pages.code}: {pages}"}]
    table = []
    for number, page in enumerate(pages, 1):
        if isinstance(page, LeafidError):
            table.append(rows(name, page)[0] | {"page": number})
            continue
        scale: Row = {"unit": page.unit, "scale_source": page.scale_source.value, "mm_per_px": page.mm_per_px}
        for leaf in page.leaves:
            place: Row = {"page": number, "leaf": leaf.number, "flags": ";".join(leaf.flags)}
            table.append(blank | place | scale | leaf.traits)
    return table


def measure_rows(name: str, data: bytes, options: Options = DEFAULTS) -> list[Row]:
    return rows(name, _guarded(name, lambda: measure_file(data, options, lambda page: None)))


def plan(paths: Sequence[Path], masks: Path | None = None) -> list[Job]:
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
        return [Job(photo, name) for photo, name in zip(photos, names, strict=True)]
    if masks.is_file():
        if len(photos) > 1:
            raise InputError("One mask fits one photo. For several photos, give a folder of masks.")
        return [Job(photos[0], names[0], None, masks)]
    jobs = [
        Job(*job)
        for job in zip(photos, names, [masks] * len(names), _masks(photos, names, masks), strict=True)
    ]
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


def measure_jobs(
    jobs: Sequence[Job], options: Options, *, workers: int | None = None
) -> Iterator[tuple[Job, Pages | LeafidError]]:
    """In order, on as many cores as pay off."""
    workers = min(workers or min(usable_cpus(), len(jobs) // FILES_PER_WORKER), len(jobs))
    with Pool(workers if workers > 1 else 0, timeout=FILE_SECONDS) as pool:
        yield from pool.map(run_job, jobs, options)


def run_job(job: Job, options: Options) -> Pages | LeafidError:
    def mask_of(page: int) -> bytes | None:
        path = (
            job.first_mask if page == 1 else job.masks and page_file(job.masks, job.name, page, MASK_SUFFIX)
        )
        return _read(path) if path and path.is_file() else None

    return _guarded(job.name, lambda: measure_file(_read(job.path), options, mask_of))


def _read(path: Path) -> bytes:
    try:
        return File(path.name, path.stat().st_size, path).read()
    except OSError as error:
        raise InputError(f"The file cannot be read ({error.strerror}).") from None


def _guarded(name: str, measure: Callable[[], Pages]) -> Pages | LeafidError:
    """Nothing that goes wrong with one file may end a batch."""
    try:
        return measure()
    except LeafidError as error:
        return error
    except MemoryError:
        return TooLargeError("There is not enough memory for this picture.")
    except Exception as error:
        log.exception("Measuring %r failed.", name)
        return LeafidError(f"A fault in leafid stopped this file ({type(error).__name__}). Please report it.")
