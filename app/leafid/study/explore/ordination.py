"""PCA and LDA of standardised traits, and how well the traits tell groups apart."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import gen_batches

FOLDS = 5
MIN_GROUP = 3
"""Independent leaves that a group needs for LDA, so that every training fold holds two of them."""
LEAVES_PER_INPUT = 3
PREDICTED_LEAVES = 1000
"""At a time, since each takes a score for every group."""


@dataclass(frozen=True)
class Ordination:
    scores: pd.DataFrame
    """Leaves × axes."""
    loadings: pd.DataFrame
    """Traits × axes. The sign of an axis is arbitrary; here its largest loading is positive."""
    shares: "pd.Series[float]"
    """Of the total variance for PCA, and of the variance between groups for LDA."""


def pca(traits: pd.DataFrame) -> Ordination:
    """On the correlation matrix. The loadings are its unit eigenvectors."""
    model = PCA(min(len(traits) - 1, traits.shape[1]), svd_solver="full")
    scores = model.fit_transform(StandardScaler().fit_transform(traits.to_numpy()))
    return _ordination("PC", traits, scores, model.components_.T, model.explained_variance_ratio_)


def lda(traits: pd.DataFrame, groups: "pd.Series[str]") -> Ordination:
    """The loadings are each trait's correlation with an axis.

    Unlike the coefficients, they stay readable where traits nearly repeat each other, as area and equivalent
    diameter do.
    """
    model = _fitted(traits, _numbered(groups)[0])
    scores = model.transform(traits.to_numpy())
    scale = StandardScaler().fit_transform
    loadings = scale(traits.to_numpy()).T @ scale(scores) / len(traits)
    return _ordination("LD", traits, scores, loadings, model[-1].explained_variance_ratio_[: scores.shape[1]])


def lda_inputs(traits: pd.DataFrame, groups: pd.Series) -> int:
    """How many principal components LDA is given. With too many, it would separate any labels perfectly."""
    return int(min(traits.shape[1], max(1, (len(traits) - groups.nunique()) // LEAVES_PER_INPUT)))


def cross_validated(
    traits: pd.DataFrame, groups: "pd.Series[str]", units: "pd.Series[int]"
) -> "pd.Series[str]":
    """Each leaf's group as told by an LDA, scaling included, that has seen no leaf of its unit."""
    # Deal the shuffled units of each group round the folds, which is stratified for any number of groups.
    order = groups.groupby(units).first().sample(frac=1, random_state=0).sort_values(kind="stable").index
    folds = units.map(pd.Series(np.arange(len(order)) % FOLDS, order))
    numbers, names = _numbered(groups)
    predicted, values = numbers.to_numpy(copy=True), traits.to_numpy()
    for fold in folds.unique():
        held = folds == fold
        model, rows = _fitted(traits[~held], numbers[~held]), np.flatnonzero(held)
        for batch in gen_batches(len(rows), PREDICTED_LEAVES):
            predicted[rows[batch]] = model.predict(values[rows[batch]])
    return pd.Series(names[predicted], groups.index, name=groups.name)


def separation(traits: pd.DataFrame, groups: "pd.Series[str]") -> pd.DataFrame:
    """One-way ANOVA of each trait, best first by the share of its variance between groups (η²)."""
    with warnings.catch_warnings(action="ignore"):  # a trait that is constant in each group has F = ∞
        test = stats.f_oneway(*(rows.to_numpy() for _, rows in traits.groupby(groups)))
    means = traits.groupby(groups).mean()
    table = pd.DataFrame(
        {
            "variance_between_groups": traits.groupby(groups).transform("mean").var() / traits.var(),
            "F": np.where(np.isfinite(test.statistic), test.statistic, np.nan),
            "anova_p": test.pvalue,
            "lowest_in": means.idxmin(),
            "highest_in": means.idxmax(),
        }
    )
    return table.sort_values("variance_between_groups", ascending=False).reset_index(names="trait")


def _numbered(groups: "pd.Series[str]") -> tuple["pd.Series[int]", pd.Index]:
    """Each leaf's group as a place among the names. LDA compares every leaf's label with every group's."""
    numbers, names = pd.factorize(groups, sort=True)
    return pd.Series(numbers, groups.index), names


def _fitted(traits: pd.DataFrame, groups: "pd.Series[int]") -> Pipeline:
    inputs = lda_inputs(traits, groups)
    reduction = [PCA(inputs, svd_solver="full")] if inputs < traits.shape[1] else []
    model = make_pipeline(StandardScaler(), *reduction, LinearDiscriminantAnalysis())
    return model.fit(traits.to_numpy(), groups.to_numpy())


def _ordination(
    prefix: str, traits: pd.DataFrame, scores: np.ndarray, loadings: np.ndarray, shares: np.ndarray
) -> Ordination:
    names = [f"{prefix}{number + 1}" for number in range(scores.shape[1])]
    signs = np.sign(loadings[np.abs(loadings).argmax(axis=0), np.arange(len(names))])
    return Ordination(
        pd.DataFrame(scores * signs, traits.index, names),
        pd.DataFrame(loadings * signs, traits.columns, names),
        pd.Series(shares, names),
    )
