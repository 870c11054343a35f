"""`leafid evaluate`: describe the pictures once, score them, and put the report together."""

import re
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from leafid.core.descriptors import PAPER_VARIANT, SERVED_VARIANT
from leafid.core.errors import InputError
from leafid.core.progress import Progress, no_progress
from leafid.core.settings import Settings
from leafid.service.intake.tree import LEVEL_OPTION
from leafid.service.library.describing import picture_hash
from leafid.service.workers.batch import run_batch
from leafid.service.workers.cpus import usable_cpus
from leafid.service.workers.pool import EMBEDDER, open_pool
from leafid.study.evaluate.compiling import compile_report
from leafid.study.evaluate.corpus import Corpus, DescribedPicture
from leafid.study.evaluate.textures import RINGS
from leafid.study.evaluate.trials import run_trials
from leafid.study.pictures import Source, StudyPicture, open_source
from leafid.study.report.page import Report
from leafid.vision.pipeline import Description, describe


@dataclass(frozen=True)
class EvaluationOptions:
    queries: Path | None = None
    paper: bool = False
    """Segment by EM alone and fuse HCoS with the texture of Carranza-Rojas and Mata-Montero, as they did."""
    capture: str | None = None
    query_capture: str | None = None
    """These two are for pictures that do not say whether they are a scan or a photo."""
    specimen: re.Pattern[str] | None = None
    """Finds the specimen in the name of a file that has none."""
    species_level: int | None = None
    query_species_level: int | None = None
    """Which folders name the species, where that is not evident."""
    progress: Progress = no_progress

    @property
    def texture(self) -> str:
        return PAPER_VARIANT if self.paper else SERVED_VARIANT


def evaluate(path: Path | None, settings: Settings, options: EvaluationOptions) -> Report:
    """Study the labelled pictures at `path`, or the stored library, with the settings' method."""
    start = time.perf_counter()
    with ExitStack() as stack:
        sources = [stack.enter_context(open_source(path, settings, species_level=options.species_level))]
        if options.queries:
            own_level = options.query_species_level
            level = options.species_level if own_level is None else own_level
            option = "--query-species-level" if path else LEVEL_OPTION
            queries = open_source(
                options.queries, settings, known=sources[0].species, species_level=level, level_option=option
            )
            sources.append(stack.enter_context(queries))
        corpus = stack.enter_context(_described(sources, settings, options))
        seconds = time.perf_counter() - start
        workers = settings.workers or usable_cpus()
        study = run_trials(
            corpus, settings.method, options.texture, workers=workers, progress=options.progress
        )
        name = " → ".join(source.name for source in sources)
        notes = [note for each in sources for note in each.notes]
        left_out = [entry for each in sources for entry in each.left_out]
        report = compile_report(study, name, notes, left_out=left_out, paper_em=options.paper)
    rest = time.perf_counter() - start - seconds
    report.summary["seconds"] = {"describing": round(seconds, 1), "scoring_and_statistics": round(rest, 1)}
    return report


def _described(sources: Sequence[Source], settings: Settings, options: EvaluationOptions) -> Corpus:
    pictures = [
        _completed(picture, capture, options.specimen)
        for source, capture in zip(sources, (options.capture, options.query_capture), strict=False)
        for picture in source.pictures
    ]
    if options.specimen and not any(options.specimen.search(Path(each.file).name) for each in pictures):
        raise InputError(f"--specimen matches no file name. The first is {Path(pictures[0].file).name}.")
    hashes: dict[int, str] = {}

    def job_for(picture: StudyPicture) -> partial[Description]:
        data = picture.read()
        hashes[id(picture)] = picture_hash(data)
        job = partial(describe, data, settings.methods, embedder=EMBEDDER)
        return partial(job, thumbnails=True, variants=True, paper_em=options.paper)

    with (
        open_pool(settings, jobs=len(pictures)) as pool,
        options.progress(len(pictures), "picture") as advance,
    ):
        results = run_batch(pool, pictures, job_for, advance)
        entries = (
            DescribedPicture(picture, number >= len(sources[0].pictures), hashes.get(id(picture)), result)
            for number, (picture, result) in enumerate(results)
        )
        return Corpus(entries, settings.methods, [*RINGS, options.texture])


def _completed(picture: StudyPicture, capture: str | None, specimen: re.Pattern[str] | None) -> StudyPicture:
    found = specimen.search(Path(picture.file).name) if specimen else None
    return replace(
        picture,
        capture=picture.capture or capture,
        specimen=picture.specimen or (found and found[1 if found.re.groups else 0]),
    )
