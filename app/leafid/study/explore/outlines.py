"""The report's pictures of shape: each group's mean outline, and how the outline changes along an axis."""

import numpy as np
import pandas as pd

from leafid.study.explore.ordination import Ordination
from leafid.study.explore.trait_table import MIN_LEAVES, Leaves
from leafid.study.report import plots
from leafid.study.report.page import Block, Plot, Section
from leafid.study.report.table import ReportTable
from leafid.traits.fourier import outline_from

MAX_GROUPS, FAINT_LEAVES, COLUMNS = 120, 5, 8
AXES = 3
PERCENTILES = (5, 25, 50, 75, 95)
"""Of the leaves' scores on an axis."""


def mean_outlines(leaves: Leaves) -> list[Section]:
    if leaves.outlines.empty:
        return []
    groups = leaves.outlines.groupby(leaves.groups)
    means, sizes = groups.mean(), groups.size()
    cells = [
        (
            str(name) if leaves.by else "All leaves",
            outline_from(means.loc[name].to_numpy()),
            [outline_from(each) for each in groups.get_group(name).to_numpy()[:FAINT_LEAVES]],
        )
        for name in sizes.nlargest(MAX_GROUPS).sort_index().index
    ]
    caption = (
        f"In grey, its first {FAINT_LEAVES} leaves. Lobes and teeth that vary in place are averaged away."
    )
    if len(sizes) > MAX_GROUPS:
        caption += f" The {MAX_GROUPS} largest of the {len(sizes):,} groups are shown."
    points = pd.concat(
        {
            name: pd.DataFrame(outline_from(row.to_numpy())[:-1], columns=["x", "y"])
            for name, row in means.iterrows()
        },
        names=["group", "point"],
    ).reset_index()
    blocks: list[Block] = [
        Plot(
            "Each group's mean outline",
            plots.silhouettes(cells, columns=min(len(cells), COLUMNS)),
            caption,
            wide=True,
        ),
        ReportTable(
            "mean_outlines", "Their points", points.assign(point=points["point"] + 1), limit=20, folded=True
        ),
    ]
    return [
        Section("Outlines", "From the Fourier coefficients: drawn to one size, with the base down.", blocks)
    ]


def outlines_along(result: Ordination, leaves: Leaves) -> list[Block]:
    """By regression of the coefficients on each of the first axes."""
    scores, outlines = result.scores.iloc[:, :AXES].align(leaves.outlines, join="inner", axis=0)
    if len(outlines) < MIN_LEAVES:
        return []
    cells = []
    for axis, own in scores.items():
        slopes, intercepts = np.linalg.lstsq(np.vander(own.to_numpy(), 2), outlines.to_numpy())[0]
        cells += [
            (f"{axis}, {percentile}th percentile", outline_from(intercepts + slopes * score), ())
            for percentile, score in zip(PERCENTILES, np.percentile(own, PERCENTILES), strict=True)
        ]
    caption = "The outline that goes with each score, by linear regression."
    return [
        Plot(
            "Outlines along the first axes",
            plots.silhouettes(cells, columns=len(PERCENTILES)),
            caption,
            wide=True,
        )
    ]
