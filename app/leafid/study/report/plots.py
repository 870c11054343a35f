"""The reports' plots. Each takes plain data and returns SVG, in which text stays text."""

import io
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from itertools import combinations
from typing import Any, ParamSpec

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter
from numpy.typing import ArrayLike, NDArray

# Paul Tol's "muted" and "vibrant" colours, which stay apart for colour-blind readers.
COLOURS = ("#117733", "#EE7733", "#0077BB", "#CC3311", "#33BBEE", "#AA4499", "#999933", "#332288")
MARKERS = ("o", "^", "s", "x", "D")
MAX_GROUPS = len(COLOURS) * len(MARKERS)
"""How many groups a plot tells apart."""
HALF, FULL = 6.8, 14.0
"""Widths in inches of a plot that takes half the page, or all of it."""
GREY = "#b9c0ba"
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,  # a name may hold dollar signs
    "svg.fonttype": "none",
    "svg.hashsalt": "leafid",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#7d877f",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "grid.color": "#e9ede8",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}

P = ParamSpec("P")


def _svg(draw: Callable[P, Figure]) -> Callable[P, bytes]:
    @wraps(draw)
    def render(*args: P.args, **kwargs: P.kwargs) -> bytes:
        with mpl.rc_context(STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw the text
            file = io.BytesIO()
            draw(*args, **kwargs).savefig(file, format="svg", dpi=150, metadata={"Date": None})
        return file.getvalue()

    return render


@_svg
def curves(panels: Mapping[str, pd.DataFrame], *, x: str, y: str, wide: bool = False) -> Figure:
    """Shares against each frame's index: a line per column, and a panel per frame."""
    figure = Figure((FULL if wide else HALF, 3.9))
    grid = figure.subplots(1, len(panels), squeeze=False, sharey=True)[0]
    for axes, (title, frame) in zip(grid, panels.items(), strict=True):
        for number, column in enumerate(frame):
            axes.plot(frame.index, frame[column], **_look(number), markersize=4, clip_on=False)
        axes.set(xlabel=x, xticks=frame.index, title=title)
    _shares(grid[0], y)
    names = list(next(iter(panels.values())))
    if len(names) > 1:
        figure.legend(grid[0].lines, names, loc="outside lower center", ncols=7 if wide else 3)
    return figure


@_svg
def intervals(x_values: ArrayLike, series: Mapping[str, NDArray[Any]], *, x: str, y: str) -> Figure:
    """Shares against counts on a log scale. Each series is n × 3: the share, its low and its high end."""
    figure = Figure((HALF, 3.2))
    axes = figure.subplots()
    counts = np.asarray(x_values)
    for number, (name, values) in enumerate(series.items()):
        axes.plot(counts, values[:, 0], **_look(number), label=name, clip_on=False)
        axes.fill_between(counts, values[:, 1], values[:, 2], color=COLOURS[number], alpha=0.15, linewidth=0)
    axes.set(xscale="log", xlabel=x)
    axes.set_xticks(counts, [f"{value:.0f}" for value in counts])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.legend(loc="best")
    _shares(axes, y)
    return figure


@_svg
def reliability(scores: ArrayLike, right: NDArray[Any]) -> Figure:
    """`right` is n × 3: the share of right answers in each bin of scores, its low and its high end."""
    figure = Figure((HALF, 3.2))
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], "--", color=GREY, label="an honest score")
    errors = np.abs(right[:, 1:] - right[:, :1]).T
    axes.errorbar(scores, right[:, 0], errors, fmt="o", color=COLOURS[0], label="this library", clip_on=False)
    axes.set(xlabel="score of the first species", xlim=(0, 1), ylim=(0, 1))
    axes.legend(loc="upper left")
    _shares(axes, "first species is right")
    return figure


@_svg
def boxes(
    panels: Mapping[str, Mapping[str, ArrayLike]], *, x: str = "", wide: bool = False, log: bool = False
) -> Figure:
    """Horizontal box plots. Every panel has the same rows."""
    names = list(next(iter(panels.values())))
    figure = Figure((FULL if wide else HALF, max(2.0, 0.9 + len(names) * (0.2 if len(names) > 12 else 0.34))))
    grid = figure.subplots(1, len(panels), squeeze=False, sharey=True, sharex=bool(x))[0]
    for axes, (title, groups) in zip(grid, panels.items(), strict=True):
        axes.boxplot(
            [np.asarray(values) for values in groups.values()],
            orientation="horizontal",
            widths=0.6,
            patch_artist=True,
            manage_ticks=False,
            boxprops={"facecolor": "#d9ecdc", "edgecolor": COLOURS[0]},
            medianprops={"color": COLOURS[0], "linewidth": 2},
            whiskerprops={"color": COLOURS[0]},
            capprops={"color": COLOURS[0]},
            # As pixels, outliers do not make the page grow with their number.
            flierprops={"marker": ".", "markersize": 3, "markeredgecolor": "#7d877f", "rasterized": True},
        )
        axes.set(title=_cut(title), xlabel=x)
        if log:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("")
        else:
            axes.xaxis.set_major_locator(MaxNLocator(4))
    grid[0].set_yticks(range(1, len(names) + 1), [_cut(name, 44) for name in names])
    grid[0].set_ylim(len(names) + 0.6, 0.4)
    return figure


@_svg
def bars(frame: pd.DataFrame, *, x: str, y: str) -> Figure:
    """Counts: a group of bars for each row, and a colour for each column."""
    figure = Figure((FULL, 2.6))
    axes = figure.subplots()
    places, width = np.arange(len(frame)), 0.8 / frame.shape[1]
    for number, column in enumerate(frame):
        left = places - 0.4 + number * width
        axes.bar(left, frame[column], width, align="edge", color=COLOURS[number], label=column)
    axes.set_xticks(places, [str(name) for name in frame.index])
    axes.set(xlabel=x, ylabel=y)
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    if frame.shape[1] > 1:
        axes.legend()
    return figure


@_svg
def scree(shares: "pd.Series[float]") -> Figure:
    figure = Figure((HALF, 4.6))
    axes = figure.subplots()
    names, totals = list(shares.index), shares.cumsum()
    axes.bar(names, shares, color=COLOURS[0], label="each")
    axes.plot(names, totals, "o-", color=COLOURS[1], markersize=4, label="cumulative")
    for name, total in zip(names, totals, strict=True):
        axes.annotate(f"{total:.0%}", (name, total), (0, 6), textcoords="offset points", ha="center")
    axes.set_ylim(0, 1)
    figure.legend(loc="outside lower center", ncols=2)
    _shares(axes, "share of variance")
    return figure


@_svg
def heatmap(frame: pd.DataFrame) -> Figure:
    """Signed values, each written in its cell."""
    figure = Figure((HALF, max(1.6, 0.5 + 0.21 * len(frame))))
    axes = figure.subplots()
    values = frame.to_numpy()
    limit = np.abs(values).max()
    axes.pcolormesh(values, cmap="RdBu_r", vmin=-limit, vmax=limit, edgecolors="white", linewidth=0.5)
    for (row, column), value in np.ndenumerate(values):
        colour = "white" if abs(value) > 0.6 * limit else "black"
        axes.text(column + 0.5, row + 0.55, f"{value:z.2f}", ha="center", va="center", color=colour, size=8)
    axes.set_xticks(np.arange(frame.shape[1]) + 0.5, list(frame.columns))
    axes.set_yticks(np.arange(len(frame)) + 0.5, [_cut(name) for name in frame.index])
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    axes.grid(False)
    axes.invert_yaxis()
    return figure


@_svg
def projection(points: pd.DataFrame, groups: "pd.Series[str]", named: Sequence[str], *, most: int) -> Figure:
    """The first `most` columns against each other. Groups that are not `named` are grey."""
    pairs = sorted(combinations(points.columns[:most], 2), key=lambda pair: points.columns.get_loc(pair[1]))
    columns = 5 if len(pairs) > 6 else min(3, max(1, len(pairs)))
    rows = max(1, math.ceil(len(pairs) / columns))
    others = ~groups.isin(named)
    legend_height = 0.2 * math.ceil((len(named) + 1) / 6)
    figure = Figure((FULL, rows * (2.7 if columns == 5 else 4.3) + legend_height))
    size = float(np.clip(28 / len(points) ** 0.25, 2.5, 6)) * (0.7 if columns == 5 else 1)
    if not pairs:  # one axis: spread the points sideways, a band for each group
        bands = groups.map({name: number for number, name in enumerate(named)}).fillna(-1)
        points = points.assign(**{"": np.random.default_rng(0).uniform(-0.3, 0.3, len(points)) - bands})
        pairs = [(points.columns[0], "")]
    layers = [(points[others], {"color": GREY, "marker": "o"})]
    layers += [(points[groups == name], _look(number, by_colour=True)) for number, name in enumerate(named)]
    for axes, (x, y) in zip(figure.subplots(rows, columns, squeeze=False).flat, pairs, strict=True):
        for own, look in layers:
            edge = 0.9 if look["marker"] == "x" else 0
            axes.plot(own[x], own[y], ls="", ms=size, mew=edge, alpha=0.75, rasterized=True, **look)
        axes.set(xlabel=x, ylabel=y, **({} if y else {"yticks": []}))
    handles = [Line2D([], [], linestyle="", **_look(number, by_colour=True)) for number in range(len(named))]
    labels = [_cut(name, 28) for name in named]
    if others.any():
        handles.append(Line2D([], [], linestyle="", marker="o", color=GREY))
        labels.append("all others")
    if named:
        figure.legend(handles, labels, loc="outside lower center", ncols=6, handletextpad=0.2)
    return figure


@_svg
def silhouettes(cells: Sequence[tuple[str, NDArray[Any], Sequence[NDArray[Any]]]], *, columns: int) -> Figure:
    """A grid of outlines. Each cell has a title, an outline that fills it, and faint ones behind that."""
    rows = math.ceil(len(cells) / columns)
    figure = Figure((FULL, FULL / max(columns, 8) * rows))
    axes = figure.subplots()
    for number, (title, filled, faint) in enumerate(cells):
        low, high = filled.min(axis=0), filled.max(axis=0)
        place, zoom = np.array([number % columns, -(number // columns)]), 0.72 / max(*(high - low), 1e-9)
        front, *behind = ((each - (low + high) / 2) * zoom + place for each in (filled, *faint))
        axes.add_collection(LineCollection(behind, colors=GREY, linewidths=0.5))
        axes.fill(*front.T, facecolor="#d9ecdcc0", edgecolor=COLOURS[0], zorder=3)
        axes.text(place[0], place[1] + 0.47, _cut(title, 28), ha="center", va="center", zorder=4)
    axes.set(aspect="equal", xlim=(-0.5, columns - 0.5), ylim=(0.55 - rows, 0.55))
    axes.set_axis_off()
    return figure


def _look(number: int, *, by_colour: bool = False) -> dict[str, Any]:
    """With `by_colour`, the marker changes only once the colours have run out."""
    marker = number // len(COLOURS) if by_colour else number
    return {"color": COLOURS[number % len(COLOURS)], "marker": MARKERS[marker % len(MARKERS)]}


def _shares(axes: Axes, label: str) -> None:
    low, high = axes.get_ylim()
    if high - low < 0.05:
        low = high - 0.05
    axes.set(ylabel=label, ylim=(max(low, 0), min(high, 1)))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _cut(text: str, limit: int = 34) -> str:
    """Short, and without the control characters that XML forbids."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= limit else text[: limit - 1] + "…"
