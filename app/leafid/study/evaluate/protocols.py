"""Which pictures are references and which are queries, with copies and specimens kept to one side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leafid.core.arrays import Ints
from leafid.study.evaluate.scorer import LabelledQuery

LEAVE_ONE_OUT = "leave-one-out"
SEPARATE = "references → queries"
CLEAN, NOISY, CLEAN_TO_NOISY = "clean", "noisy", "clean → noisy"


@dataclass(frozen=True)
class Protocol:
    """Rows of a corpus's table of pictures. A row's number is also its reference id."""

    name: str
    pictures: pd.DataFrame
    references: Ints
    queries: Ints
    known: NDArray[np.bool_]
    """For each query, whether its species has a reference outside the query's own group."""

    @classmethod
    def of(
        cls, name: str, pictures: pd.DataFrame, references: pd.DataFrame, queries: pd.DataFrame
    ) -> "Protocol":
        # An import keeps no picture without a leaf, and only the first of identical files.
        references = references[references["error"].isna()].drop_duplicates("sha256")
        groups = references.groupby("species_id")["group"].agg(frozenset).to_dict()
        known = [
            not groups.get(species, frozenset()) <= {group}
            for species, group in zip(queries["species_id"], queries["group"], strict=True)
        ]
        return cls(
            name, pictures, references.index.to_numpy(), queries.index.to_numpy(), np.array(known, bool)
        )

    @property
    def scored(self) -> pd.DataFrame:
        """The queries that count towards accuracy."""
        return self.pictures.loc[self.queries[self.known]]

    def ask(self, descriptors: Sequence[bytes | None]) -> list[LabelledQuery]:
        """Every query, given each row's descriptor, with its own group excluded from the references."""
        groups = self.pictures["group"].to_numpy()
        species = self.pictures["species_id"].tolist()
        members: dict[int, list[int]] = {}
        for row in self.references.tolist():
            members.setdefault(groups[row], []).append(row)
        return [
            LabelledQuery(
                [own] if (own := descriptors[row]) else [], species[row], members.get(groups[row], ())
            )
            for row in self.queries.tolist()
        ]

    def same_sides(self, other: "Protocol") -> bool:
        same_references = np.array_equal(self.references, other.references)
        return same_references and np.array_equal(self.queries, other.queries)

    def thinned(self, most: int) -> "Protocol":
        """With at most so many references a species, drawn at random. A smaller draw lies within a larger."""
        shuffled = self.pictures.loc[self.references].sample(frac=1, random_state=0)
        references = shuffled.groupby("species_id").head(most).sort_index()
        return Protocol.of(self.name, self.pictures, references, self.scored)

    def sampled(self, most: int) -> "Protocol":
        """With at most so many queries, all of them scored ones."""
        queries = np.sort(np.random.default_rng(0).permutation(self.queries[self.known])[:most])
        return replace(self, queries=queries, known=np.ones(len(queries), bool))


def among_references(pictures: pd.DataFrame) -> Protocol:
    references = pictures[~pictures["is_query"]]
    return Protocol.of(LEAVE_ONE_OUT, pictures, references, references)


def protocols(pictures: pd.DataFrame) -> list[Protocol]:
    """The main protocol and then, where there are both scans and photos, clean, noisy and clean → noisy."""
    is_query = pictures["is_query"]
    main = (
        Protocol.of(SEPARATE, pictures, pictures[~is_query], pictures[is_query])
        if is_query.any()
        else among_references(pictures)
    )
    scans, photos = (pictures[pictures["capture"] == kind] for kind in ("scan", "photo"))
    if scans.empty or photos.empty:
        return [main]
    sides = {CLEAN: (scans, scans), NOISY: (photos, photos), CLEAN_TO_NOISY: (scans, photos)}
    conditions = (Protocol.of(name, pictures, *pair) for name, pair in sides.items())
    return [main, *(protocol for protocol in conditions if protocol.known.any())]
