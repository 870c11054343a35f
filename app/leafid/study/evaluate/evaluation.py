"""`leafid evaluate`: describe the pictures once, score them, and put the report together."""

import re
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from leafid.core.descriptors import PAPER_VARIANT, SERVED_VARIANT, VERSIONS
from leafid.core.errors import InputError
from leafid.core.progress import Progress, no_progress
from leafid.core.settings import Settings
from leafid.service.intake.tree import LEVEL_OPTION
from leafid.service.library.describing import picture_hash
from leafid.service.workers.batch import run_batch
from leafid.service.workers.cpus import usable_cpus
from leafid.service.workers.pool import EMBEDDER, open_pool
from leafid.study.evaluate import curator, suspects
from leafid.study.evaluate.corpus import Corpus, DescribedPicture
from leafid.study.evaluate.protocols import CLEAN_TO_NOISY, LEAVE_ONE_OUT
from leafid.study.evaluate.textures import RINGS
from leafid.study.evaluate.trials import Study, run_trials
from leafid.study.paper import algorithms, species_models
from leafid.study.pictures import Source, StudyPicture, open_source
from leafid.study.report.page import Report, ReportTable, Section, count, percent, some
from leafid.vision.pipeline import Description, describe


@dataclass(frozen=True)
class EvaluationOptions:
    queries: Path | None = None
    paper: bool = False
    """Segment by EM alone and fuse HCoS with the paper's texture, as published."""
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
            level, option = options.query_species_level, "--query-species-level" if path else LEVEL_OPTION
            level = options.species_level if level is None else level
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
        report = compile_report(
            study, name, [note for each in sources for note in each.notes], paper_em=options.paper
        )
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


def compile_report(study: Study, name: str, notes: Sequence[str] = (), *, paper_em: bool = False) -> Report:
    queries = curator.answers(study, study.main)
    scored, apart = queries[queries["scored"]], queries[~queries["scored"]]
    species = curator.by_species(study, scored)
    confusions = curator.confusions(study, scored)
    labels = suspects.mislabelled(study)
    probable = labels.table.frame.query("probable").index
    segmentations = suspects.badly_segmented(study, probable)
    curve, bands, curve_table = curator.by_references(study, scored, species)
    reliability, calibration, calibration_error = curator.calibration(
        study.main.served[study.main.protocol.known]
    )
    verdicts, sides, overview = curator.verdicts(scored), curator.by_side(scored), _overview(study)
    views = curator.by_view(scored)
    accuracies = algorithms.accuracies(study)
    time_plot, times = algorithms.timing(study)
    every_species = ReportTable(
        "species", "Every species", species, bars=["top_1"], percents=curator.SHARES, folded=True
    )
    sections = [
        Section("Where it fails", "", [curator.weakest(species), confusions, labels, segmentations]),
        Section(
            "What helps, and what to trust",
            "",
            [
                *(curve, reliability, bands, verdicts, views, sides, curator.unreferenced(apart), overview),
                *(every_species, curator.every_query(queries), curve_table, calibration),
            ],
        ),
        Section(
            "Algorithms",
            "From here on, the study of Carranza-Rojas and Mata-Montero, on these pictures; the "
            "numbers of tables and figures are theirs. HCoS describes the outline. It is fused with the "
            f"texture {study.texture}.",
            [*algorithms.accuracy_blocks(study, accuracies), *algorithms.proportion_tests(study)],
        ),
        Section(
            "Models per species",
            "A general linear model of each species' accuracy, over five algorithms, noise and k.",
            species_models.linear_models(study),
        ),
        Section("Best weight", "", species_models.best_weights(study)),
        Section("Time", "", [time_plot, times]),
    ]
    pictures, references = study.corpus.pictures, study.main.protocol.references

    headline = curator.accuracy(scored["rank"])
    notes = [*notes, *_caveats(study, scored, apart)]
    summary = {
        "source": name,
        "protocol": study.main.protocol.name,
        "method": study.method,
        "pipeline_version": VERSIONS[study.method],
        "paper_em": paper_em,
        "fused_texture": study.texture,
        "pictures": len(pictures),
        "references": len(references),
        "species": pictures["species_id"][references].nunique(),
        **headline,
        "failed_queries": int(scored["error"].notna().sum()),
        "unreferenced_queries": len(apart),
        "pictures_with_copies": int(pictures["copy_of"].duplicated(keep=False).sum()),
        "expected_calibration_error": calibration_error,
        "probably_mislabelled": len(probable),
        "doubtful_segmentations": len(segmentations.table.frame),
        "verdicts": _records(verdicts.frame),
        "views": _records(views.frame),
        "weakest_species": _records(curator.weakest(species).frame),
        "confusions": _records(confusions.table.frame.head(10)),
        "protocols": _records(overview.frame),
        "accuracy_by_k": {
            protocol: {
                algorithm: list(rows["accuracy"]) for algorithm, rows in own.groupby("algorithm", sort=False)
            }
            for protocol, own in accuracies.groupby("protocol", sort=False)
        },
        "median_ms": _records(times.frame[["protocol", "stage", "median_ms"]]),
        "notes": notes,
    }
    subtitle = (
        f"{count(len(references), 'reference')} of {count(summary['species'], 'species', 'species')}; "
        f"{count(len(scored), 'query', 'queries')}"
        f"{', each left out in turn' if study.main.protocol.name == LEAVE_ONE_OUT else ''}; "
        f"method {study.method}{', segmented by the paper’s EM' if paper_em else ''}."
    )
    tiles = curator.tiles(study, scored, len(probable), len(segmentations.table.frame))
    return Report(f"Evaluation of {name}", subtitle, tiles, notes, sections, summary)


def _overview(study: Study) -> ReportTable:
    rows = [
        {"protocol": trial.protocol.name, "method": str(method), "references": len(trial.protocol.references)}
        | curator.accuracy(trial.ranks[method])
        for trial in study.trials
        for method in study.corpus.methods
    ]
    return ReportTable(
        "protocols",
        "Protocols and methods",
        pd.DataFrame(rows),
        caption="Clean is scans among scans, noisy is photos among photos, and clean → noisy is photos "
        "against scans."
        if len(study.trials) > 1
        else "Mark scans and photos as such to get the paper's clean and noisy protocols too.",
        percents=curator.SHARES,
        wide=True,
    )


def _caveats(study: Study, scored: pd.DataFrame, apart: pd.DataFrame) -> list[str]:
    """What a reader must know to read the headline rightly."""
    notes = []
    pictures = study.corpus.pictures
    across = next((trial for trial in study.trials if trial.protocol.name == CLEAN_TO_NOISY), None)
    if study.main.protocol.name == LEAVE_ONE_OUT:
        advice = "Try users' own photos with --queries."
        if across:
            top_1 = percent((across.ranks[study.method] == 1).mean())
            advice = f"Photos against scans alone get a top-1 of {top_1}."
        notes.append(f"Pictures of one collection are alike, so expect less from another camera. {advice}")
    if failed := int(scored["error"].notna().sum()):
        notes.append(f"No leaf was read from {count(failed, 'query', 'queries')}; each counts as a miss.")
    if len(apart):
        names = some(sorted(set(apart["species"])), 3)
        notes.append(
            f"Reported apart, for having no reference: {count(len(apart), 'query', 'queries')} ({names})."
        )
    if related := int(pictures["group"].duplicated(keep=False).sum()):
        notes.append(
            f"{related:,} pictures have a copy or share a specimen. These were kept apart in matching."
        )
    return notes


def _records(frame: pd.DataFrame) -> list[Any]:
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))
