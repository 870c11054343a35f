"""The curator's part of an evaluation: how often the library is right, and where it fails."""

import numpy as np
import pandas as pd

from leafid.core.types import Verdict
from leafid.search.confidence import WEIGHED
from leafid.study.evaluate.scorer import MISS, SCORE_BINS, Outcomes, calibration_error, score_bins
from leafid.study.evaluate.trials import THINNED_QUERIES, Study, Trial
from leafid.study.report import plots
from leafid.study.report.page import MAX_CARDS, Block, Card, Gallery, Note, Plot, Tile
from leafid.study.report.table import ReportTable
from leafid.study.report.wording import count, percent
from leafid.study.statistics import share

WEAKEST = 6
"""Species in the table of the weakest."""
MIN_CALIBRATION = 30
"""Answers needed before the score is judged."""
SHARES = ("top_1", "top_1_low", "top_1_high", "top_5", "top_5_low", "top_5_high")


def answers(study: Study, trial: Trial) -> pd.DataFrame:
    """A row per query, indexed like the corpus, with the server's answer."""
    pictures, served = study.corpus.pictures, trial.served
    rows = pictures.loc[trial.protocol.queries]
    answered = served.species >= 0
    return rows.assign(
        scored=trial.protocol.known,
        rank=served.rank,
        answer=pictures["species"].reindex(served.reference).to_numpy(),
        reference=served.reference,
        score=np.where(answered, served.score, np.nan),
        verdict=np.where(answered, served.verdict, "no answer"),
    )


def accuracy(ranks: "np.ndarray | pd.Series[int]") -> dict[str, float]:
    first, five = (share(np.asarray(ranks <= k)) for k in (1, 5))
    return {"queries": len(ranks), **dict(zip(SHARES, (*first, *five), strict=True))}


def tiles(study: Study, scored: pd.DataFrame, suspects: int, doubtful: int) -> list[Tile]:
    def tile(label: str, hits: "pd.Series[bool]") -> Tile:
        value, low, high = share(hits.to_numpy())
        return Tile(label, percent(value), f"95% interval {percent(low)} to {percent(high)}")

    species = study.corpus.pictures["species"][study.main.protocol.references].nunique()
    matches = scored[scored["verdict"] == Verdict.MATCH]
    top_5 = tile("Top-5: among the first five", scored["rank"] <= 5)
    if species <= 5:
        top_5 = Tile(top_5.label, "–", f"says nothing with {count(species, 'species', 'species')}")
    return [
        tile("Top-1: first is right", scored["rank"] == 1),
        top_5,
        Tile(
            "Right when called “match”",
            percent((matches["rank"] == 1).mean()) if len(matches) else "–",
            f"{percent(len(matches) / len(scored))} of queries are called that",
        ),
        Tile("Probably mislabelled", f"{suspects:,}", "references to look at"),
        Tile("Doubtful segmentation", f"{doubtful:,}", "references to look at"),
    ]


def by_species(study: Study, scored: pd.DataFrame) -> pd.DataFrame:
    """Weakest first. Among equals, the species with more evidence of failing comes first."""
    references = study.corpus.pictures["species"][study.main.protocol.references].value_counts()
    rows = []
    for species, own in scored.groupby("species"):
        wrong = own["answer"][own["rank"] > 1].fillna("(no leaf found)")
        taken_for = wrong.mode()[0] if len(wrong) else ""
        rows.append(
            {"species": species, "references": references[species], **accuracy(own["rank"])}
            | {"most_often_taken_for": taken_for}
        )
    return pd.DataFrame(rows).sort_values(["top_1", "top_1_high", "top_5"], ignore_index=True)


def weakest(species: pd.DataFrame) -> ReportTable:
    """Chosen by the high end of the interval: 3 of 30 is surer to be weak than 0 of 1."""
    failing = species[species["top_1"] < 1]
    return ReportTable(
        "weakest_species",
        "Weakest species",
        failing.nsmallest(WEAKEST, "top_1_high").sort_index(),
        caption="Those whose top-1 is surest to be low, by the upper end of its interval.",
        empty="Every species is always named first.",
        bars=["top_1"],
        percents=["top_5"],
        hidden=[name for name in SHARES if name.endswith(("low", "high"))],
    )


def confusions(study: Study, scored: pd.DataFrame) -> Gallery:
    wrong = scored[(scored["rank"] > 1) & scored["answer"].notna()].sort_values("score", ascending=False)
    examples = wrong.drop_duplicates(["species", "answer"]).copy()
    examples["times"] = wrong.groupby(["species", "answer"])["rank"].transform("size")
    queries = examples["species"].map(scored["species"].value_counts())
    examples["share_of_species"] = examples["times"] / queries
    examples = examples.sort_values(["times", "share_of_species"], ascending=False)
    corpus = study.corpus
    cards = [
        Card(
            f"{row['species']} → {row['answer']}",
            f"{count(row['times'], 'time')}, {row['share_of_species']:.0%} of its queries",
            [corpus.cutout(number, "query"), corpus.cutout(row["reference"], "matched")],
        )
        for number, row in examples.head(MAX_CARDS).to_dict("index").items()
    ]
    table = examples[["species", "answer", "times", "share_of_species", "file"]].set_axis(
        ["species", "taken_for", "times", "share_of_species", "example"], axis=1
    )
    table["matched_reference"] = corpus.pictures["file"][examples["reference"]].to_numpy()
    caption = "Each with its surest wrong answer, and the reference that this matched."
    empty = "No species was taken for another."
    return Gallery(
        ReportTable(
            "confusions", "Commonest confusions", table, caption, empty, percents=["share_of_species"]
        ),
        cards,
    )


def by_side(scored: pd.DataFrame) -> ReportTable:
    sides = scored.groupby(scored["side"].fillna("not given")) if scored["side"].notna().any() else []
    rows = [{"side": side, **accuracy(own["rank"])} for side, own in sides]
    return ReportTable(
        "accuracy_by_side",
        "Accuracy by leaf side",
        pd.DataFrame(rows, columns=["side", "queries", *SHARES]),
        empty="No query says which side of the leaf it shows. A manifest can, in a column named side.",
        percents=SHARES,
    )


def by_view(scored: pd.DataFrame) -> ReportTable:
    rows = []
    for view, own in scored.groupby(scored["view"].fillna("refused")):
        matches = own["rank"][own["verdict"] == Verdict.MATCH]
        verdicts = {"called_match": len(matches) / len(own), "match_is_right": (matches == 1).mean()}
        rows.append({"view": view, **accuracy(own["rank"]), **verdicts})
    return ReportTable(
        "accuracy_by_view",
        "Accuracy by view",
        pd.DataFrame(rows),
        caption="A query is seen as one leaf, which is cut out, or as foliage.",
        percents=(*SHARES, "called_match", "match_is_right"),
        wide=True,
    )


def by_references(
    study: Study, scored: pd.DataFrame, species: pd.DataFrame
) -> tuple[Block, ReportTable, ReportTable]:
    """What more references buy: as an experiment, and as the species stand."""
    curve = pd.DataFrame(
        [
            {"references_at_most": most, **accuracy(each.rank)}
            for most, each in study.thinned.items()
            if len(each)
        ]
    )
    title = "Accuracy against references per species"
    plot: Block = Note(title, "No species has more than one reference, so there is nothing to compare.")
    if len(curve) > 1:
        series = {"top-1": curve[list(SHARES[:3])].to_numpy(), "top-5": curve[list(SHARES[3:])].to_numpy()}
        plot = Plot(
            title,
            plots.intervals(
                curve["references_at_most"], series, x="references a species, at most", y="accuracy"
            ),
            f"The library thinned at random, on a random sample of at most {THINNED_QUERIES:,} queries, "
            "with 95% intervals. While the line still rises, more pictures help.",
        )
    held = scored["species"].map(species.set_index("species")["references"])
    bands = pd.cut(
        held, [0, 2, 5, 10, 20, 50, np.inf], labels=["1–2", "3–5", "6–10", "11–20", "21–50", "51+"]
    )
    rows = [
        {"references": band, "species": own["species"].nunique(), **accuracy(own["rank"])}
        for band, own in scored.groupby(bands, observed=True)
    ]
    return (
        plot,
        ReportTable(
            "accuracy_by_references",
            "Species with few references, and with many",
            pd.DataFrame(rows),
            percents=SHARES,
        ),
        ReportTable("learning_curve", "The thinned library, in figures", curve, percents=SHARES, folded=True),
    )


def verdicts(scored: pd.DataFrame) -> ReportTable:
    rows = []
    for verdict in (*Verdict, "no answer"):
        own = scored[scored["verdict"] == verdict]
        rows.append((str(verdict), len(own), len(own) / len(scored), *share(own["rank"].to_numpy() == 1)))
    columns = ["verdict", "queries", "share", "right", "right_low", "right_high"]
    return ReportTable(
        "verdicts",
        "Verdicts",
        pd.DataFrame(rows, columns=columns),
        caption="How often each is given, and how often the first species is then right.",
        percents=columns[2:],
    )


def calibration(outcomes: Outcomes) -> tuple[Block, ReportTable, float | None]:
    """The reliability plot, its table and the expected calibration error."""
    answered = outcomes[outcomes.species >= 0]
    enough = len(answered) >= MIN_CALIBRATION
    bins, rows = score_bins(answered.score), []
    for each in np.unique(bins) if enough else ():
        own = answered[bins == each]
        span = f"{each / SCORE_BINS:.1f}–{(each + 1) / SCORE_BINS:.1f}"
        rows.append((span, len(own), float(own.score.mean()), *share(own.rank == 1)))
    frame = pd.DataFrame(rows, columns=["score", "queries", "mean_score", "right", "right_low", "right_high"])
    title = "How far the score can be trusted"
    too_few = f"This takes {MIN_CALIBRATION} answers; there are fewer."
    table = ReportTable(
        "calibration", "Scores, in figures", frame, empty=too_few, percents=frame.columns[2:], folded=True
    )
    if not enough:
        return Note(title, too_few), table, None
    error = calibration_error(answered)
    caption = (
        f"The score averages {percent(answered.score.mean())}, and {percent(answered.accuracy())} of "
        f"answers are right. It is off by {100 * error:.1f} points on average (expected calibration error). "
        "Points below the diagonal are overconfident."
    )
    svg = plots.reliability(frame["mean_score"], frame[["right", "right_low", "right_high"]].to_numpy())
    return Plot(title, svg, caption), table, error


def unreferenced(apart: pd.DataFrame) -> ReportTable:
    rows = [
        (
            species,
            len(own),
            *(int((own["verdict"] == verdict).sum()) for verdict in Verdict),
            next(iter(own["answer"].mode()), ""),
        )
        for species, own in apart.groupby("species")
    ]
    columns = ["species", "queries", *(f"called_{verdict}" for verdict in Verdict), "most_often_taken_for"]
    return ReportTable(
        "unreferenced",
        "Queries of species without a reference",
        pd.DataFrame(rows, columns=columns).sort_values(["called_match", "queries"], ascending=False),
        caption="These count in no accuracy. The right verdict for them is “unknown”, and “match” is the "
        "worst.",
        empty="There are none: every query's species has a reference besides the query's own copies and "
        "specimen.",
    )


def every_query(queries: pd.DataFrame) -> ReportTable:
    frame = queries[["file", "species", "view", "scored", "rank", "answer", "score", "verdict", "error"]]
    frame = frame.assign(
        rank=frame["rank"].astype("Int64").mask(frame["rank"] == MISS), error=frame["error"].fillna("")
    )
    return ReportTable(
        "queries",
        "Every query and its answer",
        frame.sort_values(["scored", "rank"], ascending=False, na_position="first"),
        caption="Worst first. The rank is that of the query's own species, if it is among the first "
        f"{WEIGHED}.",
        folded=True,
    )
