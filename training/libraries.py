"""The pictures by set and species, and indexes of them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from leafid.core.types import Method
from leafid.search.combined import CombinedIndex
from leafid.search.confidence import Basis, Calibration
from leafid.search.histograms import HistogramIndex
from leafid.search.index import Index
from leafid.search.projection import Projection
from leafid.study.evaluate.scorer import LabelledQuery
from training.material import Example

BySpecies = dict[str, list[Example]]


class Datasets:
    def __init__(self, pictures: Iterable[Example]) -> None:
        self.real: dict[str, BySpecies] = defaultdict(lambda: defaultdict(list))
        """In the order of the files' names."""
        self.made: dict[str, BySpecies] = defaultdict(lambda: defaultdict(list))
        self.number: dict[str, int] = {}
        for picture in pictures:
            if picture.species and picture.path:
                (self.made if picture.copy else self.real)[picture.source][picture.species].append(picture)
                self.number.setdefault(picture.species, len(self.number))

    def index(
        self,
        method: Method,
        references: Sequence[Example],
        projection: Projection,
        calibrations: Mapping[Basis, Calibration],
    ) -> Index:
        """Its reference ids are places in `references`."""
        if method is Method.COMBINED:
            index = CombinedIndex(projection, calibrations)
        else:
            index = HistogramIndex(calibrations[Basis.HISTOGRAMS])
        species = [self.number[picture.species] for picture in references]
        index.add(range(len(references)), species, [getattr(picture, method) for picture in references])
        return index

    def query(self, method: Method, photos: Sequence[Example], exclude: Sequence[int] = ()) -> LabelledQuery:
        descriptors = [getattr(photo, method) for photo in photos if getattr(photo, method)]
        return LabelledQuery(descriptors, self.number.get(photos[0].species, -2), exclude)


def everything(by_species: BySpecies, each: int | None = None) -> list[Example]:
    return [picture for name in sorted(by_species) for picture in by_species[name][:each]]


def shuffled(by_species: BySpecies) -> BySpecies:
    random = np.random.default_rng(0)
    return {name: some(pictures, len(pictures), random) for name, pictures in by_species.items()}


def some(items: Sequence, count: int, random: np.random.Generator) -> list:
    return [items[place] for place in random.permutation(len(items))[:count]]


def spare(pictures: Sequence[Example], count: int, random: np.random.Generator) -> list[Example]:
    """Some of a species' pictures as references, leaving a fifth to ask with."""
    return some(pictures, min(count, max(1, len(pictures) * 4 // 5)), random)


def held_out_first(by_species: BySpecies, group: int, random: np.random.Generator) -> list[str]:
    """All species at random, those of the group before the others."""
    return sorted(
        some(sorted(by_species), len(by_species), random), key=lambda name: by_species[name][0].group != group
    )
