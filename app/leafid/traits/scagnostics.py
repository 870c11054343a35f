"""The nine scagnostics of a scatter plot (Wilkinson, Anand and Grossman 2006, IEEE TVCG 12(6)).

Binning, ties and quantiles follow pyscagnostics 0.1.0a4, so that scores can be compared with it. Clumpy is
the measure as it is defined: that package computes it from uninitialised variables.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.spatial import Delaunay, QhullError

from leafid.core.arrays import Ints
from leafid.traits.outline import Doubles

GRID = 50
MAX_CELLS = 250
SPAN = 1000
"""Cells have integer coordinates from 0 to this."""
MAX_ALPHA = 100
STRAIGHT_COSINE = -0.7


class Scagnostics(NamedTuple):
    outlying: float
    skewed: float
    clumpy: float
    sparse: float
    striated: float
    convex: float
    skinny: float
    stringy: float
    monotonic: float


def scagnostics(points: Doubles) -> Scagnostics:
    """The nine unitless scores, each from 0 to 1, of n × 2 finite points.

    Each axis is scaled to its own range first. The definitions are Wilkinson, Anand and Grossman's (2006).
    """
    cells = hexagonal_cells(points)
    nodes = cells[:, :2].astype(np.float64)
    nodes[:, 0] += np.trunc(8 * (np.arange(len(cells)) / len(cells) - 0.5))
    if len(cells) < 3:
        return Scagnostics(0, 0, 0, 0, 0, 1, 1, 0, 0)

    edges, lengths = _spanning_tree(nodes)
    first_lengths = np.sort(lengths)
    peeled = 0.0
    while (outliers := _outliers(edges, lengths)).any() and np.count_nonzero(~outliers) >= 3:
        peeled += float(outliers[edges].sum(axis=1) @ lengths)
        nodes, cells = nodes[~outliers], cells[~outliers]
        edges, lengths = _spanning_tree(nodes)

    q10, q50, q90 = (float(first_lengths[len(edges) * tenths // 10]) for tenths in (1, 5, 9))
    correction = 0.7 + 0.3 / (1 + (len(points) / 500) ** 2)
    area, perimeter, hull_area = _alpha_shape(nodes, min(q90, MAX_ALPHA))
    degrees = np.bincount(edges.ravel())
    return Scagnostics(
        outlying=peeled / float(first_lengths.sum()),
        skewed=1 - correction * (1 - ((q90 - q50) / (q90 - q10) if q90 > q10 else 0)),
        clumpy=_clumpy(edges, lengths, np.argsort(lengths), cells[:, 2].copy()),
        sparse=correction * min(q90 / SPAN, 1),
        striated=_striated(nodes, edges, lengths, degrees),
        convex=correction * area / hull_area if hull_area else 1,
        skinny=1 - math.sqrt(4 * math.pi * area) / perimeter if perimeter else 1,
        stringy=float(np.sum(degrees == 2) / np.sum(degrees > 1)) ** 3,
        monotonic=_monotonic(cells),
    )


def hexagonal_cells(points: Doubles) -> Ints:
    """Rows of x, y and count: the mean of each occupied hexagon, on a grid that leaves at most 250."""
    span = np.ptp(points, axis=0)
    unit = (points - points.min(axis=0)) / np.where(span > 0, span, 1)
    grid = GRID
    while np.count_nonzero((cells := _bin(unit, grid))[:, 2]) > MAX_CELLS:
        grid //= 2
    return np.trunc(cells[cells[:, 2] > 0] * (SPAN, SPAN, 1)).astype(np.int64)


@njit(cache=True)
def _bin(unit: Doubles, grid: int) -> Doubles:
    cells = np.zeros((2 * grid * (grid + 1), 3))
    for point in range(len(unit)):
        x, y = unit[point, 0], unit[point, 1]
        u, v = (grid - 1) * x, (grid - 1) * y / math.sqrt(3)
        column, row = int(u + 0.5), int(v + 0.5)
        key = 2 * grid * row + column
        if (u - column) ** 2 + 3 * (v - row) ** 2 > (u - int(u) - 0.5) ** 2 + 3 * (v - int(v) - 0.5) ** 2:
            key = 2 * grid * int(v) + int(u) + grid
        cells[key, 2] += 1
        cells[key, 0] += (x - cells[key, 0]) / cells[key, 2]
        cells[key, 1] += (y - cells[key, 1]) / cells[key, 2]
    return cells


@njit(cache=True)
def _spanning_tree(nodes: Doubles) -> tuple[Ints, Doubles]:
    """Prim's method. Of equally short edges, the one that leaves the earliest node of the tree wins."""
    count = len(nodes)
    edges, lengths = np.empty((count - 1, 2), np.int64), np.empty(count - 1)
    joined_at, parent = np.full(count, -1), np.zeros(count, np.int64)
    gap = np.full(count, np.inf)
    newest = 0
    for step in range(count - 1):
        joined_at[newest] = step
        best = -1
        for node in range(count):
            if joined_at[node] >= 0:
                continue
            squared = (nodes[node, 0] - nodes[newest, 0]) ** 2 + (nodes[node, 1] - nodes[newest, 1]) ** 2
            if squared < gap[node]:
                gap[node], parent[node] = squared, newest
            if best < 0 or (gap[node], joined_at[parent[node]]) < (gap[best], joined_at[parent[best]]):
                best = node
        edges[step, 0], edges[step, 1] = parent[best], best
        lengths[step] = max(math.sqrt(gap[best]), 1e-9)  # two cells can be shifted onto one spot
        newest = best
    return edges, lengths


def _outliers(edges: Ints, lengths: Doubles) -> np.typing.NDArray[np.bool_]:
    """Nodes whose edges all reach Tukey's fence."""
    ordered, half = np.sort(lengths), len(lengths) // 2
    low, high = ordered[half // 2], ordered[half + half // 2]
    outliers = np.ones(len(edges) + 1, bool)
    outliers[edges[lengths < high + 1.5 * (high - low)]] = False
    return outliers


def _striated(nodes: Doubles, edges: Ints, lengths: Doubles, degrees: Ints) -> float:
    directions = (nodes[edges[:, 1]] - nodes[edges[:, 0]]) / lengths[:, None]
    pull = np.zeros_like(nodes)
    np.add.at(pull, edges[:, 0], directions)
    np.subtract.at(pull, edges[:, 1], directions)
    cosines = (pull**2).sum(axis=1) / 2 - 1  # |a + b|² = 2 + 2 cos, for two unit vectors
    return float(((degrees == 2) & (cosines < STRAIGHT_COSINE))[edges].all(axis=1).mean())


@njit(cache=True)
def _clumpy(edges: Ints, lengths: Doubles, order: Ints, counts: Ints) -> float:
    """Join clusters from the shortest edge up; each edge is judged by the clusters of shorter edges."""
    cluster, size, longest = np.arange(len(counts)), counts.copy(), np.zeros(len(counts))
    best, joined = 0.0, 0
    for edge in order:
        while lengths[order[joined]] < lengths[edge]:
            kept, merged = cluster[edges[order[joined], 0]], cluster[edges[order[joined], 1]]
            for node in range(len(cluster)):
                if cluster[node] == merged:
                    cluster[node] = kept
            size[kept] += size[merged]
            longest[kept] = lengths[order[joined]]
            joined += 1
        one, other = cluster[edges[edge, 0]], cluster[edges[edge, 1]]
        runt = one if (size[one], longest[one]) < (size[other], longest[other]) else other
        if longest[runt] > 0:
            best = max(best, size[runt] * (1 - longest[runt] / lengths[edge]))
    return float(2 * best / counts.sum())


def _alpha_shape(nodes: Doubles, alpha: float) -> tuple[float, float, float]:
    """Area and perimeter of the alpha shape, and area of the convex hull."""
    try:
        mesh = Delaunay(nodes)
    except QhullError:  # all on one line
        return 0, 0, 0
    corners = nodes[mesh.simplices]
    sides = corners[:, [2, 0, 1]] - corners[:, [1, 2, 0]]  # side k faces corner k, as neighbour k does
    lengths = np.hypot(sides[..., 0], sides[..., 1])
    areas = np.abs(sides[:, 0, 0] * sides[:, 1, 1] - sides[:, 0, 1] * sides[:, 1, 0]) / 2
    kept = np.append(lengths.max(axis=1) <= 2 * alpha, False)  # the extra entry is neighbour -1: none
    starts, adjacent = mesh.vertex_neighbor_vertices
    _erode(nodes, mesh.simplices, mesh.neighbors, starts, adjacent, kept, alpha)
    boundary = kept[:-1, None] & ~kept[mesh.neighbors]
    return float(areas[kept[:-1]].sum()), float(lengths[boundary].sum()), float(areas.sum())


@njit(cache=True)
def _erode(
    nodes: Doubles,
    triangles: Ints,
    across: Ints,
    starts: Ints,
    adjacent: Ints,
    kept: np.typing.NDArray[np.bool_],
    alpha: float,
) -> None:
    """Discard triangles with a boundary edge that no empty circle of radius alpha touches."""
    changed = True
    while changed:
        changed = False
        for triangle in range(len(triangles)):
            for side in range(3):
                if not kept[triangle] or kept[across[triangle, side]]:
                    continue
                one, other = triangles[triangle, (side + 1) % 3], triangles[triangle, (side + 2) % 3]
                dx, dy = nodes[other, 0] - nodes[one, 0], nodes[other, 1] - nodes[one, 1]
                rise = math.sqrt(max(alpha**2 / (dx**2 + dy**2) - 0.25, 0.0))
                exposed = False
                for sign in (-1, 1):
                    x = nodes[one, 0] + dx / 2 + sign * rise * dy
                    y = nodes[one, 1] + dy / 2 - sign * rise * dx
                    nearest = np.inf
                    for end in (one, other):
                        for node in adjacent[starts[end] : starts[end + 1]]:
                            nearest = min(nearest, math.hypot(nodes[node, 0] - x, nodes[node, 1] - y))
                    exposed |= nearest >= 0.999 * alpha
                if not exposed:
                    kept[triangle], changed = False, True


def _monotonic(cells: Ints) -> float:
    """Weighted r², from running sums that start at the origin as the reference's do."""
    weights = cells[:, 2:]
    means = np.cumsum(cells[:, :2] * weights, axis=0) / np.cumsum(weights, axis=0)
    steps = cells[:, :2] - np.vstack([(0, 0), means[:-1]])
    (xx, xy), (_, yy) = steps.T @ (steps * weights)
    return float(xy**2 / (xx * yy)) if xx * yy else 0
