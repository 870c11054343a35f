"""The tests and models of Carranza-Rojas and Mata-Montero's study, on plain arrays.

Where the data cannot support one, it returns None or raises `UnsupportedError` with the reason.
"""

import string
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, stats
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint, proportions_ztest

ALPHA = 0.05
MIN_QUERIES = 5
"""A species with fewer queries in a condition gets no model of its own there."""
MIN_EXPECTED = 5
"""The normal approximation of a proportion test needs so many expected hits, and so many misses."""

Hits = NDArray[np.bool_]
Values = NDArray[np.float64]


class UnsupportedError(Exception):
    """The data cannot support the analysis. The message stands in the report in place of a number."""


class Share(NamedTuple):
    """A proportion with Wilson's 95% interval."""

    value: float
    low: float
    high: float


def share(hits: Hits) -> Share:
    """NaN for no trials."""
    if not len(hits):
        return Share(np.nan, np.nan, np.nan)
    value = float(np.mean(hits))
    low, high = proportion_confint(int(np.sum(hits)), len(hits), ALPHA, method="wilson")
    return Share(value, min(float(low), value), max(float(high), value))


def proportion_test(baseline: Hits, other: Hits) -> float | None:
    """One-sided p of the pooled two-sample z test; the alternative is that `other` is right more often."""
    counts, sizes = [int(baseline.sum()), int(other.sum())], [len(baseline), len(other)]
    if min(sum(counts), sum(sizes) - sum(counts)) * min(sizes) < MIN_EXPECTED * sum(sizes):
        return None
    return float(proportions_ztest(counts, sizes, alternative="smaller")[1])


def mcnemar_test(baseline: Hits, other: Hits) -> float | None:
    """Two-sided p of McNemar's exact test on paired answers; None if they never differ."""
    lost, won = int((baseline & ~other).sum()), int((other & ~baseline).sum())
    return float(mcnemar([[0, lost], [won, 0]], exact=True).pvalue) if lost + won else None


@dataclass(frozen=True)
class Effect:
    """One factor of a linear model, with Tukey's test of its levels."""

    f: float
    p: float
    means: Values
    margin: float
    """Tukey's honestly significant difference: two means further apart than this differ."""

    @property
    def best(self) -> list[int]:
        """The levels that cannot be told from the highest. Without a main effect, that is all of them."""
        return np.flatnonzero(self.means >= self.means.max() - self._gap).tolist()

    @property
    def letters(self) -> list[str]:
        """The usual grouping: levels that share no letter differ."""
        groups: list[set[int]] = []
        for top in np.sort(self.means)[::-1]:
            group = set(np.flatnonzero((self.means <= top) & (self.means >= top - self._gap)).tolist())
            if not groups or not group <= groups[-1]:
                groups.append(group)
        return [
            "".join(string.ascii_uppercase[number] for number, group in enumerate(groups) if level in group)
            for level in range(len(self.means))
        ]

    @property
    def _gap(self) -> float:
        return self.margin if self.p < ALPHA else np.inf


def main_effects(cells: Values) -> list[Effect | None]:
    """The general linear model with main effects only, for one observation in each cell of a full design.

    `cells` has an axis per factor. Returns an effect per axis, or None for a factor with one level.
    """
    levels = np.indices(cells.shape).reshape(cells.ndim, -1)
    dummies = [np.eye(size)[level][:, 1:] for size, level in zip(cells.shape, levels, strict=True)]
    factor_of_column = np.repeat(np.arange(-1, cells.ndim), [1, *(size - 1 for size in cells.shape)])
    fit = OLS(cells.ravel(), np.column_stack([np.ones(cells.size), *dummies])).fit()
    if fit.ssr < 1e-18:
        raise UnsupportedError("no residual variation to test against")
    effects: list[Effect | None] = []
    for axis, size in enumerate(cells.shape):
        if size == 1:
            effects.append(None)
            continue
        test = fit.f_test(np.eye(len(factor_of_column))[factor_of_column == axis])
        means = np.moveaxis(cells, axis, 0).reshape(size, -1).mean(axis=1)
        margin = _critical_range(size, int(fit.df_resid)) * np.sqrt(fit.mse_resid * size / cells.size)
        effects.append(Effect(float(test.fvalue), float(test.pvalue), means, float(margin)))
    return effects


@lru_cache
def _critical_range(levels: int, freedom: int) -> float:
    return float(stats.studentized_range.ppf(1 - ALPHA, levels, freedom))


class WeightCurve(NamedTuple):
    probabilities: Values
    """The fitted chance of a hit at each weight."""
    p: float
    """Likelihood-ratio test of the curve against a flat one."""


def weight_curve(weights: Values, hits: NDArray[Any], trials: int) -> WeightCurve:
    """Binary logistic regression of hits on the weight and its square, so that the best can lie inside.

    `hits` counts the successes among `trials` at each weight.
    """
    if (hits == hits[0]).all():
        reasons = {0: "never right", trials: "always right"}
        raise UnsupportedError(reasons.get(int(hits[0]), "equally right at every weight"))
    design = np.vander(weights, 3)
    if _separated(design, hits, trials):
        best = weights[hits == hits.max()]
        where = (
            f"weight {best[0]:g}" if len(best) == 1 else f"{len(best)} weights, {best[0]:g} to {best[-1]:g}"
        )
        raise UnsupportedError(f"no finite fit; right in {hits.max()} of {trials} at {where}")
    fit = GLM(np.column_stack([hits, trials - hits]), design, family=Binomial()).fit()
    flat = stats.binom.logpmf(hits, trials, hits.mean() / trials).sum()
    return WeightCurve(np.asarray(fit.fittedvalues), float(stats.chi2.sf(2 * (fit.llf - flat), 2)))


def _separated(design: Values, hits: NDArray[Any], trials: int) -> bool:
    """Whether some direction raises the likelihood without end, so that it has no maximum."""
    mixed = (hits > 0) & (hits < trials)
    if mixed.sum() >= design.shape[1]:
        return False
    signed = design[~mixed] * np.where(hits[~mixed] > 0, 1, -1)[:, None]
    best = optimize.linprog(
        -signed.sum(axis=0), -signed, np.zeros(len(signed)), design[mixed], np.zeros(mixed.sum()), (-1, 1)
    )
    return bool(best.fun < -1e-6)
