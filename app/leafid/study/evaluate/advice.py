"""What a curator should do next, in plain words. Mending comes first, since it changes the other findings."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from leafid.service.intake.files import Rejection
from leafid.study.evaluate.protocols import LEAVE_ONE_OUT
from leafid.study.evaluate.trials import Study
from leafid.study.report.page import Step
from leafid.study.report.table import ReportTable
from leafid.study.report.wording import count, some

NAMED = 3
"""Examples in a step. Its table has them all."""
FEW_PLANTS = 5
"""A species wants so many references that are neither copies nor of one specimen."""
WEAK_SHARE = 0.9
"""A species is often missed if it is named first for less than this share of its readable queries."""
MIN_MISSES = 2
"""Queries. One miss, or one confusion, may be the picture's fault."""

ABSENT, MISSED, FEW, SCANS_ONLY = "no reference", "often missed", "few references", "scans only"


def unusable(study: Study, left_out: Sequence[Rejection]) -> ReportTable:
    """Pictures without a readable leaf, and then the entries that were no labelled picture."""
    failed = study.corpus.pictures.dropna(subset="error")
    roles = np.where(failed["is_query"], "query", "reference")
    rows = list(zip(failed["file"], failed["species"], roles, failed["error"], strict=True))
    rows += [(where, None, "left out", why) for where, why in left_out]
    return ReportTable(
        "unusable",
        "Pictures that could not be used",
        pd.DataFrame(rows, columns=["file", "species", "role", "reason"]),
        empty="Every picture could be used.",
    )


def to_photograph(study: Study, queries: pd.DataFrame) -> ReportTable:
    """The species that want pictures, the most urgent first. `queries` has the server's answers."""
    pictures = study.corpus.pictures
    references = pictures.loc[study.main.protocol.references]
    readable = queries[queries["scored"] & queries["error"].isna()]
    counts = {
        "references": references.groupby("species")["group"].nunique(),
        "queries": readable.groupby("species").size(),
        "missed": (readable["rank"] > 1).groupby(readable["species"]).sum(),
    }
    table = pd.DataFrame(counts, sorted(set(pictures["species"]))).fillna(0).astype(int)
    right = 1 - table["missed"] / table["queries"].clip(lower=1)
    scans_only = (references["capture"] == "scan").groupby(references["species"]).all()
    wants = pd.DataFrame(
        {
            ABSENT: table["references"] == 0,
            MISSED: (table["missed"] >= MIN_MISSES) & (right < WEAK_SHARE),
            FEW: table["references"].between(1, FEW_PLANTS - 1),
            SCANS_ONLY: scans_only.reindex(table.index, fill_value=False),
        }
    )
    table["why"] = [", ".join(wants.columns[own]) for own in wants.to_numpy()]
    urgency = table.assign(first=wants.to_numpy().argmax(axis=1), right=right.where(wants[MISSED], 1))
    order = urgency[wants.any(axis=1)].sort_values(["first", "right", "references"]).index
    return ReportTable(
        "to_photograph",
        "Species to photograph",
        table.loc[order].reset_index(names="species"),
        caption=f"Often missed: named first for under {WEAK_SHARE:.0%} of its readable queries, with at "
        f"least {MIN_MISSES} misses. Few references: under {FEW_PLANTS}. Copies and pictures of one specimen "
        "count as one reference here.",
        empty="No species stands out as wanting more pictures.",
    )


def next_steps(
    study: Study,
    *,
    unusable: ReportTable,
    labels: ReportTable,
    segmentations: ReportTable,
    wanted: ReportTable,
    confusions: ReportTable,
) -> list[Step]:
    """One step for each kind of finding, with a few examples from its table."""
    steps = [
        *_replacing(unusable),
        *_relabelling(labels),
        *_checking_outlines(segmentations, unusable),
        *_photographing(wanted),
        *_telling_apart(confusions),
    ]
    if not steps:
        steps.append(Step("Nothing stands out", "No picture, label or species was found wanting."))
    if study.main.protocol.name == LEAVE_ONE_OUT and not (study.corpus.pictures["capture"] == "photo").any():
        detail = (
            "These pictures were only tried against each other, and none is marked as a photo. Run again "
            "with --queries and labelled photos like those that your users will take."
        )
        steps.append(Step("Try it on phone photos", detail))
    return steps


def _replacing(table: ReportTable) -> list[Step]:
    rows = table.frame
    if rows.empty:
        return []
    causes = rows["reason"].str.split(". ", regex=False).str[0].str.rstrip(".")
    examples = [f"{file} ({cause})" for file, cause in zip(rows["file"], causes, strict=True)]
    action = f"Replace or remove {count(len(rows), 'picture')} that could not be used"
    return [Step(action, f"{some(examples, NAMED)}.", table.name)]


def _relabelling(table: ReportTable) -> list[Step]:
    rows = table.frame[table.frame["probable"]]
    if rows.empty:
        return []
    examples = [
        f"{row.file} (labelled {row.labelled}, looks like {row.looks_like})" for row in rows.itertuples()
    ]
    detail = f"Probably under the wrong name, or badly cut out: {some(examples, NAMED)}."
    return [Step(f"Check the label of {count(len(rows), 'picture')}", detail, table.name)]


def _checking_outlines(table: ReportTable, unusable: ReportTable) -> list[Step]:
    files = table.frame["file"]
    files = files[~files.isin(unusable.frame.query("role == 'reference'")["file"])]
    if files.empty:
        return []
    detail = f"{some(list(files), NAMED)}. Where the line misses the leaf, crop the picture or take it again."
    return [Step(f"Check what was taken for the leaf in {count(len(files), 'picture')}", detail, table.name)]


def _photographing(table: ReportTable) -> list[Step]:
    def having(why: str) -> pd.DataFrame:
        return table.frame[[why in reasons for reasons in table.frame["why"]]]

    def step(action: str, examples: Sequence[str], reason: str) -> list[Step]:
        species = count(len(examples), "species", "species")
        detail = f"{some(examples, NAMED)}. {reason}"
        return [Step(action.format(species), detail, table.name)] if examples else []

    if table.frame.empty:
        return []
    missed = [f"{row.species} (missed {row.missed} of {row.queries})" for row in having(MISSED).itertuples()]
    few = [f"{row.species} ({row.references})" for row in having(FEW).sort_values("references").itertuples()]
    return [
        *step(
            "Add {} that the library lacks",
            list(having(ABSENT)["species"]),
            "Without a usable reference, a species is never the answer.",
        ),
        *step("Add pictures of {} often missed", missed, "Take leaves from other plants."),
        *step(
            f"Add pictures of {{}} with fewer than {FEW_PLANTS} references",
            few,
            "More shots of the same leaf help little.",
        ),
        *step(
            "Add phone photos of {} with scans only",
            list(having(SCANS_ONLY)["species"]),
            "A photo is recognised best by other photos.",
        ),
    ]


def _telling_apart(table: ReportTable) -> list[Step]:
    rows = table.frame
    if rows.empty:
        return []
    names = np.sort(rows[["species", "taken_for"]].to_numpy(), axis=1)
    times = rows["times"].groupby([names[:, 0], names[:, 1]]).sum()
    times = times[times >= MIN_MISSES].sort_values(ascending=False, kind="stable")
    if times.empty:
        return []
    examples = [f"{one} and {other} ({number:,} times)" for (one, other), number in times.items()]
    detail = f"{some(examples, NAMED)}. If their labels are right, add leaves that show the difference."
    return [Step(f"Compare {count(len(times), 'pair')} of confused species", detail, table.name)]
