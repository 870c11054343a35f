"""`leafid explore`: PCA and LDA of leaf traits, as a report."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from leafid.core.errors import InputError
from leafid.core.progress import Progress, no_progress
from leafid.core.settings import Settings
from leafid.service.measure.files import measuring_pool
from leafid.service.measure.frame import as_frame
from leafid.service.measure.pages import COLUMNS, measure_file, rows
from leafid.service.workers.batch import run_batch
from leafid.study.explore import ordination
from leafid.study.explore.ordination import FOLDS, MIN_GROUP, Ordination
from leafid.study.explore.outlines import mean_outlines, outlines_along
from leafid.study.explore.trait_table import (
    UNLABELLED,
    Leaves,
    add_labels,
    needs_species,
    read_table,
    select,
    with_folder_species,
)
from leafid.study.pictures import open_source
from leafid.study.report import plots
from leafid.study.report.page import Block, Note, Plot, Report, Section, Tile
from leafid.study.report.table import ReportTable
from leafid.study.report.wording import count, percent, some
from leafid.study.statistics import share
from leafid.tables.reading import TABLE_SUFFIXES

PCA_AXES, LDA_AXES = 5, 3
"""How many axes are drawn, as in Lakshika and Talagala's figures."""
LOADED_TRAITS = 20
BOXED_TRAITS = 5
CROWD_NAMED = 16
"""Among more groups than a plot can tell apart, so many get a colour."""


@dataclass
class _Findings:
    tiles: list[Tile] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    summary: dict[str, Any] = field(default_factory=dict)


def explore(
    path: Path | None,
    settings: Settings,
    *,
    by: str | None = None,
    labels: Path | None = None,
    traits: Sequence[str] = (),
    drop: Sequence[str] = (),
    shape: bool | None = None,
    species_level: int | None = None,
    progress: Progress = no_progress,
) -> Report:
    """`path` is a table of traits, labelled pictures, or None for the stored library."""
    measured: list[Block] = []
    notes: list[str] = []
    if path and path.suffix.lower() in TABLE_SUFFIXES and not path.is_dir():
        name, table = path.name, read_table(path)
        if needs_species(table, by, labels):
            table, notes = with_folder_species(table, species_level)
    else:
        name, table, notes = _measured(path, settings, by, labels, species_level, progress)
        caption = "Explore this file to try other options without measuring again."
        measured = [ReportTable("traits", "The measurements", table, caption, limit=100, folded=True)]
    leaves = select(
        add_labels(table, labels) if labels else table, by=by, traits=traits, drop=drop, shape=shape
    )

    size = leaves.traits.shape
    found = _Findings(
        summary={"source": name, "leaves": size[0], "traits": list(leaves.traits), "by": leaves.by}
    )
    found.tiles.append(Tile("Leaves", f"{size[0]:,}", f"with {count(size[1], 'trait')} each"))
    found.sections += mean_outlines(leaves)
    _discriminants(leaves, found)
    _components(leaves, found, measured)
    subtitle = f"Principal components and linear discriminants{f', by {leaves.by}' if leaves.by else ''}."
    notes += leaves.notes
    return Report(
        f"Leaf traits of {name}",
        subtitle,
        found.tiles,
        notes,
        found.sections,
        found.summary | {"notes": notes},
    )


def _measured(
    path: Path | None,
    settings: Settings,
    by: str | None,
    labels: Path | None,
    species_level: int | None,
    progress: Progress,
) -> tuple[str, pd.DataFrame, list[str]]:
    known = ("species", "family", "specimen", "side", "capture")
    if labels:
        read_table(labels)  # a fault in it should not wait for the measuring
    elif by and by.lower() not in (*known, *COLUMNS):
        raise InputError(f"--by: pictures have {', '.join(known)}, but no '{by}'. Add it with --labels.")
    table = []
    with (
        open_source(path, settings, species_level=species_level) as source,
        measuring_pool(len(source.pictures), settings.workers) as pool,
        progress(len(source.pictures), "picture") as advance,
    ):
        measured = run_batch(pool, source.pictures, lambda each: partial(measure_file, each.read()), advance)
        for picture, pages in measured:
            own = {name: getattr(picture, name) for name in known} | {"species": picture.species.scientific}
            table += [own | row for row in rows(picture.file, pages)]
    return source.name, as_frame(table, [*COLUMNS[:1], *known, *COLUMNS[1:]]), source.notes


def _components(leaves: Leaves, found: _Findings, extra: list[Block]) -> None:
    result = ordination.pca(leaves.traits)
    first = result.shares.head(PCA_AXES)
    detail = f"{percent(first.iloc[:2].sum())} in the first two"
    found.tiles.append(Tile(f"Variance in {len(first)} components", percent(first.sum()), detail))
    found.summary["pca"] = {
        "explained_variance": result.shares.tolist(),
        "cumulative_variance": result.shares.cumsum().tolist(),
    }
    intro = "The directions in which the standardised traits vary most. The groups only colour the points."
    blocks = [
        _scatter("Leaves on the first components", result, leaves.groups, PCA_AXES),
        *_axes_blocks("pca", result, leaves, "Unit eigenvectors of the correlation matrix."),
    ]
    found.sections.append(Section("Principal components", intro, [*blocks, *extra]))


def _discriminants(leaves: Leaves, found: _Findings) -> None:
    title = "Linear discriminants"
    sizes = leaves.units.groupby(leaves.groups).nunique().drop(UNLABELLED, errors="ignore")
    kept = leaves.groups.isin(sizes.index[sizes >= MIN_GROUP])
    traits, groups = leaves.traits[kept], leaves.groups[kept]
    traits = traits.loc[:, traits.nunique() > 1]
    if reason := _why_no_lda(leaves, traits, groups):
        found.summary["lda"] = {"unsupported": reason}
        found.sections.append(Section(title, "", [Note("Not possible", reason, wide=True)]))
        return
    if small := list(sizes.index[sizes < MIN_GROUP]):
        leaves.notes.append(f"In the PCA only, for having fewer than {MIN_GROUP} pictures: {some(small)}.")
    if unlabelled := int((leaves.groups == UNLABELLED).sum()):
        leaves.notes.append(
            f"In the PCA only, for having no {leaves.by}: {count(unlabelled, 'leaf', 'leaves')}."
        )

    result = ordination.lda(traits, groups)
    predicted = ordination.cross_validated(traits, groups, leaves.units[kept])
    right = predicted == groups
    accuracy, baseline = share(right.to_numpy()), float(groups.value_counts(normalize=True).iloc[0])
    ranking = ordination.separation(traits, groups)
    best = ranking.iloc[0]
    interval = f"Wilson’s 95% interval {percent(accuracy.low)} to {percent(accuracy.high)}"
    found.tiles += [
        Tile("Groups", f"{groups.nunique():,}", f"by {leaves.by}; the largest holds {percent(baseline)}"),
        Tile("Cross-validated LDA accuracy", percent(accuracy.value), interval),
        Tile(
            "Best single trait",
            percent(best["variance_between_groups"]),
            f"of {best['trait']} lies between groups",
        ),
    ]
    found.summary["lda"] = {
        "groups": groups.nunique(),
        "leaves": len(groups),
        "accuracy": accuracy._asdict(),
        "largest_group": baseline,
        "explained_variance": result.shares.tolist(),
        "best_traits": list(ranking["trait"].head(10)),
    }
    intro = (
        "The directions that best set the groups apart, with the groups' shares as priors. The picture is "
        f"fitted to every leaf and so flatters them. Trust the accuracy: in stratified {FOLDS}-fold "
        "cross-validation, each leaf is named by a model that has seen neither it nor its picture or "
        "specimen, even in scaling. Copies under another file name are not kept apart."
    )
    if (inputs := ordination.lda_inputs(traits, groups)) < traits.shape[1]:
        intro += f" With so few leaves, LDA is given only the first {count(inputs, 'principal component')}."
    heading = f"Leaves on the first discriminants: {percent(accuracy.value)} right in cross-validation"
    blocks = [
        _scatter(heading, result, groups, LDA_AXES),
        *_confusion_tables(groups, predicted),
        *_axes_blocks("lda", result, leaves, "Each trait's correlation with the axis.", predicted),
    ]
    found.sections += [Section(title, intro, blocks), _separation(traits, groups, ranking)]


def _why_no_lda(leaves: Leaves, traits: pd.DataFrame, groups: "pd.Series[str]") -> str | None:
    if not leaves.by:
        return "The leaves have no species. Name a column of labels with --by, or add one with --labels."
    if groups.nunique() < 2:
        return (
            f"LDA takes two groups of at least {MIN_GROUP} pictures, and {leaves.by} has {groups.nunique()}."
        )
    if not (traits.groupby(groups).nunique() > 1).any(axis=None):
        return "No trait varies within any group."
    return None


def _named(groups: "pd.Series[str]") -> tuple[list[str], str]:
    """The groups that get a colour, and a sentence if that is not all of them."""
    sizes = groups[groups != UNLABELLED].value_counts().sort_index()
    if len(sizes) <= plots.MAX_GROUPS:
        return sorted(sizes.index), ""
    largest = sizes.sort_values(ascending=False, kind="stable").index[:CROWD_NAMED]
    return sorted(largest), f"The {CROWD_NAMED} largest of the {len(sizes):,} groups are shown."


def _scatter(title: str, result: Ordination, groups: "pd.Series[str]", most: int) -> Plot:
    named, caption = _named(groups)
    points = result.scores.rename(columns=lambda axis: f"{axis} ({result.shares[axis]:.0%})")
    svg = plots.projection(points, groups, named, most=most if points.shape[1] >= most else min(most, 3))
    return Plot(title, svg, caption.replace("are shown", "have a colour"), wide=True)


def _axes_blocks(
    stem: str, result: Ordination, leaves: Leaves, meaning: str, predicted: "pd.Series[str] | None" = None
) -> list[Block]:
    first = result.loadings.iloc[:, :PCA_AXES]
    # Each axis's heaviest trait, then each axis's second, and so on.
    heaviest = first.abs().rank(ascending=False).min(axis=1).nsmallest(LOADED_TRAITS).index
    main_axes = first.loc[heaviest].abs().to_numpy().argmax(axis=1)
    drawn = first.loc[heaviest[main_axes.argsort(kind="stable")]]
    variance = pd.DataFrame({"share": result.shares, "cumulative": result.shares.cumsum()})
    labels = leaves.names.loc[result.scores.index].assign(group=leaves.groups)
    if predicted is not None:
        labels = labels.assign(cross_validated=predicted)
    later = list(result.scores.columns[10:])
    return [
        *outlines_along(result, leaves),
        Plot("Explained variance", plots.scree(result.shares.head(10))),
        Plot("Loadings", plots.heatmap(drawn), f"{meaning} The heaviest traits are shown."),
        ReportTable(
            f"{stem}_variance",
            "Explained variance, in figures",
            variance.reset_index(names="axis"),
            percents=variance.columns,
            folded=True,
        ),
        ReportTable(
            f"{stem}_loadings",
            "Every loading",
            result.loadings.reset_index(names="trait"),
            hidden=later,
            folded=True,
        ),
        ReportTable(
            f"{stem}_scores",
            "Every leaf's place",
            labels.join(result.scores),
            hidden=later,
            limit=100,
            folded=True,
        ),
    ]


def _confusion_tables(groups: "pd.Series[str]", predicted: "pd.Series[str]") -> list[Block]:
    pairs = pd.DataFrame({"group": groups, "taken_for": predicted})
    each = (predicted == groups).groupby(pairs["group"]).agg(leaves="size", right="mean")
    wrong = pairs[predicted != groups].value_counts().reset_index(name="times")
    return [
        ReportTable(
            "groups",
            "Cross-validated accuracy by group",
            each.sort_values("right", kind="stable").reset_index(),
            bars=["right"],
        ),
        ReportTable("confusions", "Confusions", wrong, empty="No leaf was taken for another group."),
    ]


def _separation(traits: pd.DataFrame, groups: "pd.Series[str]", ranking: pd.DataFrame) -> Section:
    named, caption = _named(groups)
    panels = {
        trait: {name: traits[trait][groups == name] for name in named}
        for trait in ranking["trait"].head(BOXED_TRAITS)
    }
    return Section(
        "Traits that separate",
        "Each trait by itself, ranked by the share of its variance that lies between the groups (η²).",
        [
            Plot("The best traits, by group", plots.boxes(panels, wide=True), caption, wide=True),
            ReportTable("separation", "Every trait", ranking, bars=["variance_between_groups"], wide=True),
        ],
    )
