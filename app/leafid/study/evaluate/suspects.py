"""References that a curator should look at: probably mislabelled, or badly segmented."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from leafid.core.arrays import Floats
from leafid.core.descriptors import SHAPE_BYTES
from leafid.core.types import Method, View
from leafid.study.evaluate.intersections import counts_of, distances, intersections, root_matrix
from leafid.study.evaluate.scorer import Outcomes
from leafid.study.evaluate.trials import BATCH, Study
from leafid.study.report.page import MAX_CARDS, Card, Gallery, Thumbnail
from leafid.study.report.table import ReportTable

PROBABLE_RATIO = 4
"""A label is probably wrong where a slip explains the picture so many times better."""
MIN_WITNESSES = 2
"""Other references of the label. Against a single one, either of the two may be the odd one."""
OUTLIER = 3.5
"""Robust z-score beyond which a shape is unlike its species (Iglewicz and Hoaglin's rule)."""
MIN_PEERS = 5
"""Independent references that a species needs for that score."""
MAD_TO_DEVIATION = 1.4826
"""A normal distribution's standard deviation, in median absolute deviations."""


def slip_ratios(predictions: Outcomes, species: int) -> Floats:
    """For each reference, how much better a slip explains the others' answer than its label does.

    A slip is as likely to give any species. So a label is not in doubt for losing to a similar species, as
    it may across cameras, but only for fitting far worse than one picked at random would.
    """
    own = predictions.true_score
    at_random = (1 - own) / max(species - 1, 1)
    return np.asarray(at_random / np.maximum(own, 1e-9), np.float32)


def mislabelled(study: Study) -> Gallery:
    """References that the others name differently, the likeliest slips first."""
    protocol, predictions = study.check
    corpus, pictures = study.corpus, study.corpus.pictures
    rows = pictures.loc[protocol.queries]
    species = pictures["species_id"][protocol.references].nunique()
    rows = rows.assign(
        nearest=predictions.reference,
        score=predictions.score,
        label_score=predictions.true_score,
        ratio=slip_ratios(predictions, species),
        disputed=protocol.known & (predictions.species >= 0) & (predictions.rank > 1),
        twin=False,
    )
    for _, copies in rows[rows.groupby("copy_of")["species_id"].transform("nunique") > 1].groupby("copy_of"):
        for number, label in copies["species_id"].items():
            other = copies.index[copies["species_id"] != label][0]
            # Of two labels for one picture, the one that the other references bear out is not in doubt.
            if rows.at[number, "disputed"] or not copies["disputed"].any():
                rows.loc[number, ["nearest", "twin", "disputed"]] = [other, True, True]
    witnesses = rows.groupby("species_id")["group"].transform("nunique") - 1
    rows["probable"] = rows["twin"] | (rows["ratio"].ge(PROBABLE_RATIO) & witnesses.ge(MIN_WITNESSES))
    rows = rows[rows["disputed"]].sort_values(["twin", "probable", "ratio"], ascending=False)
    nearest = pictures.loc[rows["nearest"]].set_index(rows.index)
    table = pd.DataFrame(
        {
            "file": rows["file"],
            "labelled": rows["species"],
            "looks_like": nearest["species"],
            "probable": rows["probable"],
            "score": rows["score"].mask(rows["twin"]),
            "score_of_label": rows["label_score"],
            "same_picture": rows["twin"],
            "nearest_reference": nearest["file"],
        }
    )
    trusted = pictures.loc[np.setdiff1d(protocol.references, rows.index)].drop_duplicates("species")
    typical = dict(zip(trusted["species"], trusted.index, strict=True))
    cards = []
    for number, row in table.head(MAX_CARDS).to_dict("index").items():
        odds = f"score {row['score']:.2f}, its label {row['score_of_label']:.2f}"
        shown: list[Thumbnail] = [
            corpus.cutout(number, "this one"),
            corpus.cutout(rows.at[number, "nearest"], "nearest"),
        ]
        if row["labelled"] in typical:
            shown.append(corpus.cutout(typical[row["labelled"]], "its label"))
        heading = f"{row['labelled']} looks like {row['looks_like']}"
        cards.append(
            Card(heading, "the same picture has both labels" if row["same_picture"] else odds, shown)
        )
    return Gallery(
        ReportTable(
            "mislabelled",
            "Labels to check",
            table,
            caption="Each reference was identified by the others. The surest disagreements come first. A "
            f"wrong label is probable if it scores under 1/{PROBABLE_RATIO} of what a random species does "
            f"and has {MIN_WITNESSES} other references, or if one picture has two labels.",
            empty="The other references bear out every label that they can judge.",
            hidden=["same_picture"],
        ),
        cards,
    )


def badly_segmented(study: Study, mislabelled: pd.Index) -> Gallery:
    """References without a leaf, with a shape unlike their species', or with a warning from the segmenter.

    A wrong label explains an odd shape, so those rows are not listed again for that.
    """
    corpus = study.corpus
    rows = corpus.pictures[~corpus.pictures["is_query"]]
    failed = rows["error"].notna()
    judged = rows[(rows["view"] == View.LEAF) & ~rows.index.isin(mislabelled)]
    oddness = _oddness(study, judged).reindex(rows.index)
    signs = {
        "shape unlike its species": oddness > OUTLIER,
        "several leaves": rows["leaves"] > 1,
        "touches the frame": rows["touches_frame"],
    }
    protocol, predictions = study.check
    missed = pd.Series(protocol.known & (predictions.rank > 1), protocol.queries)
    # A warning is common in sound pictures, so it takes another, or a miss. An odd shape counts twice.
    weight = sum(sign.astype(int) for sign in signs.values()) + signs["shape unlike its species"].astype(int)
    doubtful = failed | (weight + missed >= 2)
    reasons = pd.DataFrame({**signs, "not recognised": missed}).loc[doubtful]
    table = rows.loc[doubtful, ["file", "species"]].assign(
        reason=rows["error"].fillna(
            pd.Series([", ".join(reasons.columns[each]) for each in reasons.to_numpy()], reasons.index, str)
        ),
        shape_oddness=oddness,
    )
    table = table.loc[oddness.mask(failed, np.inf)[doubtful].sort_values(ascending=False).index]
    cards = [
        Card(row["species"], row["reason"].split(". ")[0], [corpus.frame(number)])
        for number, row in table.head(MAX_CARDS).to_dict("index").items()
    ]
    return Gallery(
        ReportTable(
            "segmentation",
            "Segmentations to check",
            table,
            caption="The line shows what was taken for the leaf. Listed are references without a leaf, "
            f"with an outline far from their species' (robust z above {OUTLIER}), or with two of: several "
            "leaves, touches the frame, not recognised.",
            empty="A leaf was found in every reference, and none stands out.",
        ),
        cards,
    )


def _oddness(study: Study, rows: pd.DataFrame) -> "pd.Series[float]":
    """Robust z-score, within the species, of the log distance to the most similar shape in it."""
    descriptors = study.corpus.descriptors(Method.HISTOGRAMS)
    parts = [pd.Series([], dtype=float)]
    for _, own in rows.groupby("species_id"):
        if own["group"].nunique() >= MIN_PEERS:
            distance = np.log(np.maximum(_nearest_shapes(own, descriptors), 1e-3))
            parts.append(pd.Series(distance - np.median(distance), own.index))
    deviations = pd.concat(parts)
    sizes = deviations.abs()
    spread = sizes.groupby(rows["species_id"]).transform("median").clip(lower=sizes.median())
    return deviations / (MAD_TO_DEVIATION * spread.clip(lower=0.01))


def _nearest_shapes(rows: pd.DataFrame, descriptors: Sequence[bytes | None]) -> Floats:
    """Each row's HCoS distance to the nearest of the others that is not of its group."""
    shapes = counts_of(root_matrix((descriptors[row] for row in rows.index), len(rows))[:, :SHAPE_BYTES])
    references, groups = np.ascontiguousarray(shapes.T), rows["group"].to_numpy()
    nearest = []
    for start in range(0, len(rows), BATCH):
        batch = slice(start, start + BATCH)
        shared = intersections(shapes[batch], references, np.array([0, SHAPE_BYTES]))[:, 0]
        apart = distances(shared, shapes[batch].sum(axis=1, dtype=np.int64))
        nearest.append(np.where(groups[batch, None] == groups, np.inf, apart).min(axis=1))
    return np.concatenate(nearest)
