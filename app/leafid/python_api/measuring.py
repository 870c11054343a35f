"""`leafid.measure` and `leafid.segment`, which need no library."""

from collections.abc import Iterable
from functools import cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from leafid.core.errors import InputError
from leafid.core.measuring import BAR_MM, MeasureOptions, RulerUnit
from leafid.core.settings import load_settings
from leafid.core.types import Box, MethodName
from leafid.python_api.images import ImageSource, file_bytes, is_one, listed, path_of
from leafid.service.measure.files import MeasureJob, measure_jobs, plan
from leafid.service.measure.pages import measure_upload
from leafid.service.measure.scales import read_scales
from leafid.service.workers.pool import model_for
from leafid.service.workers.worker import load_embedder
from leafid.vision.model.networks import SMALL
from leafid.vision.pipeline import leaf_masks

if TYPE_CHECKING:
    import pandas as pd

_embedder = cache(load_embedder)


def measure(
    images: ImageSource | Iterable[ImageSource],
    *,
    dpi: float | None = None,
    px_per_mm: float | None = None,
    dots_mm: float | None = None,
    ruler: Literal["mm", "inch"] | None = None,
    scale_points: tuple[float, float, float, float] | None = None,
    scale_mm: float | None = None,
    scales: str | PathLike[str] | None = None,
    bar_mm: float = BAR_MM,
    paper: bool = False,
    all_objects: bool = False,
    outlines: bool = False,
    crop: tuple[float, float, float, float] | None = None,
    mask: ImageSource | None = None,
    workers: int | None = None,
) -> "pd.DataFrame":
    """A row of traits for each leaf, with the columns and options of `leafid measure`.

    `images` is a picture, a folder, or a list of pictures. One picture without a leaf raises its error. Of
    several, one that fails gets a row with its `error`. `mask` is one picture's mask, or a folder of masks.
    `crop` is left, top, right and bottom in pixels, and `scale_points` is x1, y1, x2 and y2. `outlines` adds
    the column `outline`, with an array of points for each leaf.
    """
    from leafid.service.measure.frame import frame_of_files  # `segment` does without pandas

    if ruler not in (None, *RulerUnit):
        raise InputError(f"ruler must be 'mm' or 'inch', not {ruler!r}.")
    options = MeasureOptions(
        dpi=dpi,
        px_per_mm=px_per_mm,
        dots_mm=dots_mm,
        ruler=RulerUnit(ruler) if ruler else None,
        scale_points=scale_points,
        scale_mm=scale_mm,
        outlines=outlines,
        bar_mm=bar_mm,
        paper=paper,
        all_objects=all_objects,
        crop=Box(*crop) if crop else None,
    )
    workers = load_settings(workers=workers).workers
    sources, path, masks = listed(images), path_of(images), path_of(mask)
    if is_one(images) and not any(each and each.is_dir() for each in (path, masks)):
        data, name = file_bytes(sources[0]), path.name if path else ""
        own_mask = None if mask is None else file_bytes(mask)
        if scales:
            options = read_scales(Path(scales), [MeasureJob(path or data, name)], options)[name]
        pages = measure_upload(data, options, own_mask, max_pages=None)
        return frame_of_files([(name, pages)], outlines=outlines)

    paths = [each for each in map(path_of, sources) if each]
    if paths and len(paths) == len(sources) and (mask is None or masks):
        jobs = plan(paths, masks)
    elif mask is None:
        jobs = [_numbered_job(number, source) for number, source in enumerate(sources)]
    else:
        raise InputError("Masks are matched to several pictures by name. Give paths, and a folder of masks.")
    own_scales = read_scales(Path(scales), jobs, options) if scales else {}
    measured = measure_jobs(jobs, options, scales=own_scales, workers=workers)
    return frame_of_files([(job.name, pages) for job, pages in measured], outlines=outlines)


def _numbered_job(number: int, source: ImageSource) -> MeasureJob:
    path = path_of(source)
    return MeasureJob(path, str(path)) if path else MeasureJob(file_bytes(source), str(number))


def segment(image: ImageSource, *, method: MethodName | None = None) -> list[NDArray[np.bool_]]:
    """A height × width mask for each leaf in the upright picture, stalk included, the main one first.

    `histograms` needs no download, and is poorer among foliage. The default is LEAFID_METHOD.
    """
    data = file_bytes(image)
    embedder = _embedder(model_for(load_settings(method=method), [SMALL]))
    return [mask.view(np.bool_) for mask in leaf_masks(data, embedder=embedder)]
