"""The tables and figures of Carranza-Rojas and Mata-Montero's study that compare whole algorithms."""

import numpy as np
import pandas as pd

from leafid.study.evaluate.protocols import CLEAN, NOISY
from leafid.study.evaluate.trials import HCOS, KS, WEIGHTS, Study, Trial, fusion_name
from leafid.study.report import plots
from leafid.study.report.page import Block, Note, Plot
from leafid.study.report.table import ReportTable
from leafid.study.statistics import ALPHA, MIN_EXPECTED, mcnemar_test, proportion_test, share

STAGES = ("decode", "segment", "describe", "search")


def conditions(study: Study) -> list[Trial]:
    """The trials that compare the algorithms, without the main one where it is clean → noisy again."""
    repeated = any(study.main.protocol.same_sides(trial.protocol) for trial in study.trials[1:])
    return study.trials[1:] if repeated or HCOS not in study.main.ranks else study.trials


def noise_levels(study: Study) -> list[Trial]:
    """The clean and the noisy trial where there are both, or else the main one."""
    levels = [trial for trial in study.trials if trial.protocol.name in (CLEAN, NOISY)]
    return levels if len(levels) == 2 else [study.main]


def accuracies(study: Study) -> pd.DataFrame:
    rows = [
        (trial.protocol.name, algorithm, k, len(ranks), *share(ranks <= k))
        for trial in study.trials
        for algorithm, ranks in trial.ranks.items()
        for k in KS
    ]
    return pd.DataFrame(
        rows, columns=["protocol", "algorithm", "k", "queries", "accuracy", "accuracy_low", "accuracy_high"]
    )


def accuracy_blocks(study: Study, table: pd.DataFrame) -> list[Block]:
    """Table 5 and Figure 11."""
    by_k = {
        trial.protocol.name: table[table["protocol"] == trial.protocol.name]
        .pivot(index="k", columns="algorithm", values="accuracy")
        .reindex(columns=list(trial.ranks))
        for trial in conditions(study)
    }
    shown = [fusion_name(weight, study.texture) for weight in (1, 0.9, 0.5, 0.1, 0)]
    shown += [str(method) for method in study.corpus.methods]
    fused = [fusion_name(weight, study.texture) for weight in WEIGHTS]
    by_weight = {
        name: frame.loc[[1, 5, 10], fused].T.set_axis(WEIGHTS).add_prefix("k = ")
        for name, frame in by_k.items()
    }
    wide = len(by_k) > 1
    grid = pd.concat({name: frame.T.add_prefix("top_") for name, frame in by_k.items()}, names=["protocol"])
    return [
        Plot(
            "Accuracy by k (Figure 11)",
            plots.curves(
                {name: frame[shown] for name, frame in by_k.items()}, x="k", y="accuracy", wide=wide
            ),
            "The share of queries whose species is among the first k.",
            wide,
        ),
        Plot(
            "Accuracy by fusion weight",
            plots.curves(by_weight, x="weight of HCoS", y="accuracy", wide=wide),
            f"0 is {study.texture} alone, and 1 is HCoS alone.",
            wide,
        ),
        ReportTable(
            "accuracy_by_k",
            "Every algorithm (Table 5)",
            grid.reset_index(),
            caption="A method's name stands for that method with its default settings. Where the model of "
            "combined is in use, it decides for every algorithm which pictures hold a leaf.",
            percents=grid.columns,
            hidden=[] if wide else ["protocol"],
            wide=True,
        ),
        ReportTable(
            "accuracy", "The same with 95% intervals", table, percents=table.columns[4:], folded=True
        ),
    ]


def proportion_tests(study: Study) -> list[Block]:
    """Tables 6 to 8."""
    rows = []
    for trial in conditions(study):
        for algorithm, ranks in trial.ranks.items():
            for k in KS if algorithm != HCOS else ():
                alone, other = trial.ranks[HCOS] <= k, ranks <= k
                unpaired, paired = proportion_test(alone, other), mcnemar_test(alone, other)
                remarks = {
                    "too few hits or misses for the z test": unpaired is None,
                    "the answers never differ": paired is None,
                }
                rows.append(
                    {
                        "protocol": trial.protocol.name,
                        "algorithm": algorithm,
                        "k": k,
                        "HCoS": alone.mean(),
                        "accuracy": other.mean(),
                        "gain": other.mean() - alone.mean(),
                        "proportion_p": np.nan if unpaired is None else unpaired,
                        "better": None if unpaired is None else unpaired < ALPHA,
                        "won": int((other & ~alone).sum()),
                        "lost": int((alone & ~other).sum()),
                        "McNemar_p": np.nan if paired is None else paired,
                        "remark": "; ".join(remark for remark, applies in remarks.items() if applies),
                    }
                )
    table = pd.DataFrame(rows)
    featured = [fusion_name(weight, study.texture) for weight in (0.1, 0.5, 0.9)] + [str(study.method)]
    percents = ["HCoS", "accuracy", "gain"]
    hidden = ["protocol"] if table["protocol"].nunique() == 1 else []
    return [
        ReportTable(
            "proportion_tests_in_brief",
            "Is it better than HCoS alone? (Tables 6 to 8)",
            table[table["algorithm"].isin(featured) & table["k"].isin([1, 5])],
            caption="The one-sided z test of Carranza-Rojas and Mata-Montero treats the two sets of answers "
            f"as independent, and needs {MIN_EXPECTED} expected hits and as many misses. McNemar's exact, "
            "two-sided test uses that they are paired: it weighs the queries won against those lost. "
            "Neither is corrected for the number of tests.",
            percents=percents,
            hidden=hidden,
            wide=True,
        ),
        ReportTable(
            "proportion_tests", "Every algorithm and k", table, percents=percents, hidden=hidden, folded=True
        ),
    ]


def timing(study: Study) -> tuple[Block, ReportTable]:
    """Figure 12."""
    panels, rows = {}, []
    for trial in noise_levels(study):
        times = study.corpus.timing_ms.loc[trial.protocol.queries].assign(search=trial.served.search_ms)
        times = times[list(STAGES)].dropna()
        times["total"] = times.sum(axis=1)
        if len(times):
            panels[trial.protocol.name] = {stage: times[stage].clip(lower=0.01) for stage in times}
            rows += [
                (trial.protocol.name, stage, *times[stage].quantile([0, 0.25, 0.5, 0.75, 1]))
                for stage in times
            ]
    columns = ["protocol", "stage", "min_ms", "lower_quartile_ms", "median_ms", "upper_quartile_ms", "max_ms"]
    title, empty = "Recognition time by stage (Figure 12)", "No query was answered."
    table = ReportTable("timing", "In milliseconds", pd.DataFrame(rows, columns=columns), empty=empty)
    if not panels:
        return Note(title, empty), table
    caption = "On the machine that made this report, with its workers all busy. The scale is logarithmic."
    if len(study.corpus.methods) > 1:
        caption += " Describing covers both methods, where a request needs one."
    return Plot(title, plots.boxes(panels, x="milliseconds", log=True), caption), table
