"""Carranza-Rojas and Mata-Montero's models of a species: by algorithm, noise and k, and by fusion weight."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from leafid.core.arrays import Ints
from leafid.study.evaluate.trials import KS, WEIGHTS, Study, Trial, fusion_name
from leafid.study.paper.algorithms import noise_levels
from leafid.study.report import plots
from leafid.study.report.page import Block, Note, Plot
from leafid.study.report.table import ReportTable
from leafid.study.report.wording import count
from leafid.study.statistics import ALPHA, MIN_QUERIES, Effect, UnsupportedError, main_effects, weight_curve

MODELLED_WEIGHTS = (0.0, 0.1, 0.5, 0.9, 1.0)
"""The five algorithms of their Table 3."""
BENCHMARK_K = 5
EVERY_SPECIES = "(all species)"
TOO_FEW = f"fewer than {MIN_QUERIES} queries"
PER_SPECIES = (
    *("species", "queries", "max_accuracy", "median_accuracy", "mean_accuracy", "cluster", "best_algorithms"),
    *("effect_of_noise", "sufficient_k", "algorithm_p", "noise_p", "k_p", "remark"),
)
TUKEY = ("species", "factor", "F", "factor_p", "level", "mean_accuracy", "grouping", "significant_difference")


def linear_models(study: Study) -> list[Block]:
    """Tables 9 and 10, and Figures 14 and 15."""
    trials = noise_levels(study)
    algorithms = [fusion_name(weight, study.texture) for weight in MODELLED_WEIGHTS]
    ranks = {trial.protocol.name: _ranks_by_species(trial, algorithms) for trial in trials}
    rows, levels = [], []
    for species in sorted({species for each in ranks.values() for species in each}):
        own = {condition: each[species] for condition, each in ranks.items() if species in each}
        row, tukey = _species_model(own, algorithms)
        rows.append({"species": species, **row})
        levels += [(species, *level) for level in tukey]
    table = pd.DataFrame(rows, columns=PER_SPECIES).sort_values("mean_accuracy", ascending=False)
    sizes = table["best_algorithms"].value_counts()
    numbers = {best: number for number, best in enumerate(sizes.index, 1)}
    table["cluster"] = table["best_algorithms"].map(numbers).astype("Int64")
    table["sufficient_k"] = table["sufficient_k"].astype("Int64")
    clusters = (
        table.groupby("cluster")
        .agg(
            best_algorithms=("best_algorithms", "first"),
            species=("species", "size"),
            mean_accuracy=("mean_accuracy", "mean"),
        )
        .reset_index()
    )
    none = "No species has enough queries, and enough misses among them, for a model."
    one_condition = len(trials) == 1
    hidden = ["best_algorithms", *(["effect_of_noise", "noise_p"] if one_condition else [])]
    return [
        Note("Effect of noise", _noise_in_words(table, one_condition), wide=True),
        ReportTable(
            "species_models",
            "Each species (Table 9)",
            table,
            caption="Accuracies are over the model's cells. The sufficient k is the smallest that Tukey's "
            "test cannot tell from k = 10. The cells share their queries, so the p-values are optimistic.",
            percents=PER_SPECIES[2:5],
            hidden=hidden,
            wide=True,
        ),
        ReportTable(
            "clusters",
            "Clusters of best algorithms (Table 10, Figure 15)",
            clusters,
            caption="The algorithms that Tukey's test cannot tell from a species' best.",
            empty=none,
            percents=["mean_accuracy"],
        ),
        _cluster_plot(table, none),
        ReportTable(
            "tukey",
            "F tests and Tukey's tests",
            pd.DataFrame(levels, columns=TUKEY),
            caption="Levels of a factor that share no letter differ at the 5% level.",
            empty=none,
            percents=["mean_accuracy", "significant_difference"],
            folded=True,
        ),
    ]


def best_weights(study: Study) -> list[Block]:
    """Tables 11 and 12, and Figures 16 and 17."""
    algorithms = [fusion_name(weight, study.texture) for weight in WEIGHTS]
    rows = []
    for trial in noise_levels(study):
        ranks = _ranks_by_species(trial, algorithms)
        trivial = study.corpus.pictures["species_id"][trial.protocol.references].nunique() <= BENCHMARK_K
        for species, own in {EVERY_SPECIES: np.hstack(list(ranks.values())), **ranks}.items():
            fit = {"remark": f"the first {BENCHMARK_K} hold every species"} if trivial else _best_weight(own)
            rows.append({"species": species, "protocol": trial.protocol.name, "queries": own.shape[1], **fit})
    columns = ["best_weight", "chance", "second_weight", "second_chance", "weight_p"]
    table = pd.DataFrame(rows, columns=["species", "protocol", "queries", *columns, "remark"])
    table = table.astype(dict.fromkeys(columns, float))
    fitted = table[(table["species"] != EVERY_SPECIES) & table["best_weight"].notna()]
    title = "Species by their best weight (Figures 16 and 17)"
    plot: Block = Note(
        title, "The regression has a fit for no species; the table gives each one's reason.", wide=True
    )
    if len(fitted):
        counts = pd.crosstab(fitted["best_weight"], fitted["protocol"]).reindex(WEIGHTS, fill_value=0)
        plot = Plot(title, plots.bars(counts, x="weight of HCoS", y="species"), wide=True)
    order = (table["species"] != EVERY_SPECIES).astype(int) + table["best_weight"].isna()
    return [
        ReportTable(
            "best_weights",
            f"Best weight of HCoS at k = {BENCHMARK_K} (Tables 11 and 12)",
            table.loc[order.sort_values(kind="stable").index],
            caption="Logistic regression of a hit on the weight and its square. Where p is large, the weight "
            "hardly matters to that species. Without --paper, the weight is a request's shape_weight.",
            percents=["chance", "second_chance"],
            hidden=["protocol"] if table["protocol"].nunique() == 1 else [],
            wide=True,
        ),
        plot,
    ]


def _ranks_by_species(trial: Trial, algorithms: Sequence[str]) -> dict[str, Ints]:
    """Algorithms × queries for each species."""
    ranks = np.array([trial.ranks[algorithm] for algorithm in algorithms])
    columns = trial.protocol.scored.groupby("species").indices
    return {str(species): ranks[:, columns[species]] for species in sorted(columns, key=str)}


def _species_model(
    ranks: dict[str, Ints], algorithms: list[str]
) -> tuple[dict[str, Any], list[tuple[Any, ...]]]:
    """A species' row of Table 9 and its rows of Tukey's tests, from its ranks in each condition."""
    usable = {condition: own for condition, own in ranks.items() if own.shape[1] >= MIN_QUERIES}
    row: dict[str, Any] = {"queries": sum(own.shape[1] for own in (usable or ranks).values()), "remark": ""}
    if not usable:
        return row | {"remark": TOO_FEW}, []
    # Conditions × algorithms × k.
    cells = np.array([(own[:, :, None] <= np.array(KS)).mean(axis=1) for own in usable.values()])
    row |= {"max_accuracy": cells.max(), "median_accuracy": np.median(cells), "mean_accuracy": cells.mean()}
    try:
        noise, algorithm, k = main_effects(cells)
    except UnsupportedError as reason:
        return row | {"remark": {0: "never right", 1: "always right"}.get(cells.mean(), str(reason))}, []
    assert algorithm and k
    factors = {
        "algorithm": (algorithm, algorithms),
        "noise": (noise, list(usable)),
        "k": (k, list(map(str, KS))),
    }
    best = "; ".join(algorithms[level] for level in algorithm.best)
    row |= {
        "best_algorithms": "no algorithm differs" if len(algorithm.best) == len(algorithms) else best,
        "effect_of_noise": _noise_effect(noise),
        "sufficient_k": KS[k.best[0]],
    }
    tukey = []
    for factor, (effect, names) in factors.items():
        if effect:
            row[f"{factor}_p"] = effect.p
            levels = zip(names, effect.means, effect.letters, strict=True)
            tukey += [(factor, effect.f, effect.p, *level, effect.margin) for level in levels]
    return row, tukey


def _noise_effect(noise: Effect | None) -> str:
    if noise is None:
        return "one condition"
    if noise.p >= ALPHA:
        return "none"
    return "worse" if noise.means[1] < noise.means[0] else "better"


def _noise_in_words(table: pd.DataFrame, one_condition: bool) -> str:
    if one_condition:
        return (
            "Not tested: there is one condition, so the models cover algorithm and k only. The test needs "
            "several scans and several photos of a species, marked as such by a manifest, the library or "
            "--capture."
        )
    effects = table["effect_of_noise"].value_counts()
    worse, same, better = (int(effects.get(effect, 0)) for effect in ("worse", "none", "better"))
    if not worse + same + better:
        return f"Not tested: no species has misses and {MIN_QUERIES} queries in both conditions."
    return (
        f"Photos do worse than scans in {count(worse, 'species', 'species')}, no differently in {same}, and "
        f"better in {better}. {len(table) - worse - same - better} could not be tested."
    )


def _cluster_plot(table: pd.DataFrame, none: str) -> Block:
    title = "Accuracy by cluster (Figure 14)"
    groups = {
        f"cluster {cluster} ({len(own)} species)": 100 * own["mean_accuracy"]
        for cluster, own in table.groupby("cluster")
    }
    if not groups:
        return Note(title, none)
    return Plot(title, plots.boxes({"": groups}, x="mean accuracy of a species, %"))


def _best_weight(ranks: Ints) -> dict[str, Any]:
    if ranks.shape[1] < MIN_QUERIES:
        return {"remark": TOO_FEW}
    try:
        curve = weight_curve(np.array(WEIGHTS), (ranks <= BENCHMARK_K).sum(axis=1), ranks.shape[1])
    except UnsupportedError as reason:
        return {"remark": str(reason)}
    best, second = np.argsort(-curve.probabilities, kind="stable")[:2]
    return {
        "best_weight": WEIGHTS[best],
        "chance": curve.probabilities[best],
        "second_weight": WEIGHTS[second],
        "second_chance": curve.probabilities[second],
        "weight_p": curve.p,
        "remark": "",
    }
