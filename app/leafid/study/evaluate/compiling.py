"""The report of `leafid evaluate`, put together from a study."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from leafid.core.descriptors import VERSIONS
from leafid.service.intake.files import Rejection
from leafid.study.evaluate import advice, curator, suspects
from leafid.study.evaluate.protocols import CLEAN_TO_NOISY, LEAVE_ONE_OUT
from leafid.study.evaluate.trials import Study
from leafid.study.paper import algorithms
from leafid.study.paper.appendix import paper_page
from leafid.study.report.page import Note, Report, Section
from leafid.study.report.table import ReportTable
from leafid.study.report.wording import count, percent, some

METHOD_NOTES = (
    Note(
        "The answers",
        "Each query is one picture, without a position, put to the server's own pipeline and index. A query "
        "without a readable leaf is a miss. As in an import, such a picture is no reference, and identical "
        "files are one reference.",
    ),
    Note(
        "Copies and specimens",
        "A query is ranked as if its copies and the other pictures of its specimen were absent. A copy is "
        "the same picture resized, saved again, mirrored or turned by quarters. Crops, retouched copies and "
        "second shots of one leaf are not found: give them a specimen id, or the figures are too high.",
    ),
    Note(
        "The intervals",
        "They are Wilson's, at 95%. They treat queries as independent, so they are too narrow if many "
        "share a specimen.",
    ),
    Note(
        "Sharing this report",
        "It shows the whole frame of doubtful references, where a label may name the place. Treat it as you "
        "would an admin page.",
    ),
)


def compile_report(
    study: Study,
    name: str,
    notes: Sequence[str] = (),
    *,
    left_out: Sequence[Rejection] = (),
    paper_em: bool = False,
) -> Report:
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
    unusable, wanted = advice.unusable(study, left_out), advice.to_photograph(study, queries)
    steps = advice.next_steps(
        study,
        unusable=unusable,
        labels=labels.table,
        segmentations=segmentations.table,
        wanted=wanted,
        confusions=confusions.table,
    )
    every_species = ReportTable(
        "species", "Every species", species, bars=["top_1"], percents=curator.SHARES, folded=True
    )
    sections = [
        Section(
            "Where it fails",
            "",
            [wanted, curator.weakest(species), confusions, labels, segmentations, unusable],
        ),
        Section(
            "What helps, and what to trust",
            "",
            [
                *(curve, reliability, bands, verdicts, views, sides, curator.unreferenced(apart), overview),
                *(every_species, curator.every_query(queries), curve_table, calibration),
            ],
        ),
        Section("How this was measured", "", METHOD_NOTES),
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
        "next_steps": [{"action": step.action, "detail": step.detail} for step in steps],
    }
    subtitle = (
        f"{count(len(references), 'reference')} of {count(summary['species'], 'species', 'species')}; "
        f"{count(len(scored), 'query', 'queries')}"
        f"{', each left out in turn' if study.main.protocol.name == LEAVE_ONE_OUT else ''}; "
        f"method {study.method}{', segmented by EM alone' if paper_em else ''}."
    )
    tiles = curator.tiles(study, scored, len(probable), len(segmentations.table.frame))
    repeated = paper_page(study, accuracies, [time_plot, times], f"Repeated on {name}: {subtitle}")
    return Report(f"Evaluation of {name}", subtitle, tiles, notes, sections, summary, steps, repeated)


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
        else "Mark scans and photos as such to have each kind scored by itself, and photos against scans.",
        percents=curator.SHARES,
        wide=True,
    )


def _caveats(study: Study, scored: pd.DataFrame, apart: pd.DataFrame) -> list[str]:
    """What a reader must know to read the headline rightly."""
    notes = []
    pictures = study.corpus.pictures
    across = next((trial for trial in study.trials if trial.protocol.name == CLEAN_TO_NOISY), None)
    if study.main.protocol.name == LEAVE_ONE_OUT:
        remark = "Try users' own photos with --queries."
        if across:
            top_1 = percent((across.ranks[study.method] == 1).mean())
            remark = f"Photos against scans alone get a top-1 of {top_1}."
        notes.append(f"Pictures of one collection are alike, so expect less from another camera. {remark}")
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
