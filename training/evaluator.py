"""Asking held-out weights about libraries of picked leaves."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from leafid.core.types import Method
from leafid.search.index import Index
from leafid.search.projection import unit
from leafid.search.rows import as_matrix
from leafid.study.evaluate.copies import linked
from leafid.study.evaluate.scorer import Outcomes, score
from training.folds import OTHER_SOURCES, Fold
from training.learning import Weights
from training.libraries import BySpecies, Datasets, everything, held_out_first, shuffled, spare
from training.material import GROUPS, Example
from training.sets import LAB, PHONE, source_of

Ask = tuple[list[Example], Sequence[int]]
"""Photos of one plant, and the references to hide from them."""
Case = Callable[[int], Iterator[tuple[list[Example], list[Ask]]]]
"""Libraries and what is asked of each, for one group of species."""
MOST_REFERENCES = 20


class Evaluator:
    def __init__(self, pictures: Sequence[Example], weights: Weights) -> None:
        self.weights = weights
        self.datasets = Datasets(pictures)
        self.lab, self.phone = shuffled(self.datasets.real[LAB]), shuffled(self.datasets.real[PHONE])

    def indexes(
        self,
        case: Case,
        method: Method = Method.COMBINED,
        groups: Sequence[int] = range(GROUPS),
        source: str = "",
    ) -> Iterator[tuple[Index, list[Ask]]]:
        """Each library with one group's queries, under weights that have not seen its species.

        The projection has not seen `source` either. With OTHER_SOURCES, the calibration leaves out the
        queries' source in place of their group.
        """
        for group in groups:
            projections = self.weights.projections
            projection = projections.get(Fold(group, source)) or projections[Fold(source=source)]
            for references, asks in case(group):
                if own := [ask for ask in asks if ask[0][0].group == group]:
                    calibrations = self.weights.calibrations
                    without = source_of(own[0][0][0].source) if source == OTHER_SOURCES else group
                    yield self.datasets.index(method, references, projection, calibrations[without]), own

    def run(
        self,
        case: Case,
        method: Method = Method.COMBINED,
        groups: Sequence[int] = range(GROUPS),
        source: str = "",
    ) -> Outcomes:
        return Outcomes.joined(
            score(index, [self.datasets.query(method, *ask) for ask in asks])
            for index, asks in self.indexes(case, method, groups, source)
        )

    def lab_to_phone(
        self, *, photos: int = 1, each: int = MOST_REFERENCES, accepted: int | None = None
    ) -> Case:
        """`accepted` photos a species join the scans. The first three and their bursts are not asked."""
        references, photos_of_each = everything(self.lab, each), list(self.phone.values())
        if accepted is not None:
            references += everything(self.phone, accepted)
            burst = dict(zip(everything(self.phone), self.bursts(), strict=True))
            photos_of_each = [
                [p for p in own if burst[p] not in {burst[first] for first in own[:3]}]
                for own in photos_of_each
            ]
        asks = [
            ((own * photos)[start : start + photos], ())
            for own in photos_of_each
            for start in range(len(own))
        ]
        return lambda group: iter([(references, asks)])

    def bursts(self) -> np.ndarray:
        """Chains of one species' photos that are more alike than 99% of photos are to any other species."""
        photos = everything(self.phone)
        places = np.array([place for place, photo in enumerate(photos) if photo.cutout])
        raw = as_matrix([photos[place].cutout for place in places]).astype(np.float32)
        alike = (vectors := unit(raw - raw.mean(axis=0))) @ vectors.T
        names = np.array([photos[place].species for place in places])
        same = names[:, None] == names
        limit = np.quantile(np.where(same, -1, alike).max(axis=1), 0.99)
        return linked(len(photos), places[np.argwhere(same & (alike > limit))].tolist())

    def five_fold(self, source: str, *, together: np.ndarray | None = None, absent: bool = False) -> Case:
        """`absent` hides the query's whole species."""
        pictures = everything(shuffled(self.datasets.real[source]))
        folds = (np.arange(len(pictures)) if together is None else together) % 5

        def libraries(group: int) -> Iterator[tuple[list[Example], list[Ask]]]:
            for fold in range(5):
                references = [picture for picture, own in zip(pictures, folds, strict=True) if own != fold]
                asked = [picture for picture, own in zip(pictures, folds, strict=True) if own == fold]
                yield (
                    references,
                    [([each], places_of(each.species, references) if absent else ()) for each in asked],
                )

        return libraries

    def one_left_out(self, source: str, changed: Sequence[Example] = (), *, hide: bool = True) -> Case:
        pictures = everything(self.datasets.real[source])
        place = {picture.path: number for number, picture in enumerate(pictures)}
        return lambda group: iter(
            [(pictures, [([each], [place[each.path]] * hide) for each in changed or pictures])]
        )

    def sized(self, by_species: BySpecies, species: int, each: int, *, absent: bool = False) -> Case:
        """Phone photos against random libraries of one size. `absent` hides the query's whole species."""

        def libraries(group: int) -> Iterator[tuple[list[Example], list[Ask]]]:
            random = np.random.default_rng([100, group])
            for _ in range(2 if species >= 20 else 8):
                names = held_out_first(by_species, group, random)[: species + absent]
                references = [picture for name in names for picture in spare(by_species[name], each, random)]
                used = {picture.path for picture in references}
                asks: list[Ask] = []
                for name in names:
                    hidden = places_of(name, references) if absent else ()
                    asks += [([picture], hidden) for picture in self.phone[name] if picture.path not in used]
                yield references, asks

        return libraries

    def uneven(self, own: int, others: int) -> Case:
        """The query's species has `own` photos, and every other up to `others`."""
        references = everything(self.phone, others)
        asks = [
            ([picture], places_of(name, references)[own:])
            for name, pictures in self.phone.items()
            for picture in pictures[own : own + 10]
        ]
        return lambda group: iter([(references, asks)])

    def without_leaves(self, others: Sequence[Example], by_species: BySpecies) -> Case:
        return lambda group: iter(
            [(everything(by_species, MOST_REFERENCES), [([each], ()) for each in others])]
        )


def places_of(species: str, references: Sequence[Example]) -> list[int]:
    return [place for place, picture in enumerate(references) if picture.species == species]


def one_library(references: list[Example], queries: Sequence[Example]) -> Case:
    return lambda group: iter([(references, [([each], ()) for each in queries])])
