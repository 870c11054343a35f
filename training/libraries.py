"""Made-up libraries and queries, drawn from the material."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from types import SimpleNamespace

import numpy as np

from leafid.core.types import Method
from leafid.search.combined import CombinedIndex
from leafid.search.confidence import WEIGHED, Calibration
from leafid.search.histograms import HistogramIndex
from leafid.search.index import Index
from leafid.search.projection import Projection
from leafid.study.evaluate.scorer import LabelledQuery
from training.calibration import SimulatedSearch
from training.material import Example

LAB, PHONE = "leafsnap-small-lab", "leafsnap-small-field"
LIBRARIES_PER_GROUP = 320
QUERIES_PER_LIBRARY = 30

BySpecies = dict[str, list[Example]]
"""Pictures by species."""


class Datasets:
    def __init__(self, pictures: Iterable[Example]) -> None:
        self.real: dict[str, BySpecies] = defaultdict(lambda: defaultdict(list))
        self.made: dict[str, BySpecies] = defaultdict(lambda: defaultdict(list))
        self.number: dict[str, int] = {}
        for picture in pictures:
            if picture.species and picture.path:
                (self.made if picture.copy else self.real)[picture.source][picture.species].append(picture)
                self.number.setdefault(picture.species, len(self.number))

    def index(
        self, method: Method, references: Sequence[Example], projection: Projection, calibration: Calibration
    ) -> Index:
        """Its reference ids are places in `references`."""
        index = (
            CombinedIndex(projection, calibration)
            if method is Method.COMBINED
            else HistogramIndex(calibration)
        )
        places = [place for place, picture in enumerate(references) if getattr(picture, method)]
        species = [self.number[references[place].species] for place in places]
        index.add(places, species, [getattr(references[place], method) for place in places])
        return index

    def query(self, method: Method, photos: Sequence[Example], exclude: Sequence[int] = ()) -> LabelledQuery:
        descriptors = [getattr(photo, method) for photo in photos if getattr(photo, method)]
        return LabelledQuery(descriptors, self.number.get(photos[0].species, -2), exclude)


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


def trials(datasets: Datasets, method: Method, group: int, projection: Projection) -> list[SimulatedSearch]:
    """Searches for the species of one group, in libraries of many kinds and sizes."""
    random = np.random.default_rng(group)
    uncalibrated = SimpleNamespace(rank=lambda evidence, k: evidence)
    sources = sorted(datasets.real)
    found = []
    for _ in range(LIBRARIES_PER_GROUP):
        source = sources[random.integers(len(sources))]
        by_species, asked = [
            (datasets.real[LAB], datasets.real[PHONE]),
            (datasets.real[PHONE], datasets.real[PHONE]),
            (datasets.real[source], datasets.real[source]),
            (datasets.real[source], datasets.made[source]),
        ][random.choice(4, p=[0.36, 0.36, 0.16, 0.12])]
        size = random.choice([1, 2, 5, 5, 10, 20, 20, 40, 99, 99, 99])
        names = held_out_first(by_species, group, random)
        left_out = names[: max(1, sum(by_species[name][0].group == group for name in names) // 6)]
        species = names[len(left_out) :][:size]
        known = [name for name in species if by_species[name][0].group == group]
        if not known:
            continue
        depths = random.choice([1, 2, 2, 3, 5, 10, 20, 20, 60], len(species) if random.random() < 0.25 else 1)
        references = [
            picture
            for name, depth in zip(species, np.resize(depths, len(species)), strict=True)
            for picture in spare(by_species[name], depth, random)
        ]
        index = datasets.index(method, references, projection, uncalibrated)
        used = {picture.path for picture in references}
        # The smaller a library, the likelier that a leaf is of none of its species.
        unknown_share = np.interp(len(species), [1, 5, 20, 70], [0.5, 0.25, 0.17, 0.04])
        for _ in range(QUERIES_PER_LIBRARY):
            name = random.choice(left_out if random.random() < unknown_share else known)
            photos = [picture for picture in asked[name] if picture.path not in used]
            photos = some(photos, random.choice([1, 2, 3, 5], p=[0.76, 0.08, 0.1, 0.06]), random)
            if len(index) and photos and (query := datasets.query(method, photos)).descriptors:
                evidence = index.search(query.descriptors, k=1)
                places = [*np.flatnonzero(evidence.species_ids == query.species), WEIGHED]
                found.append(SimulatedSearch(evidence, -1 if name in left_out else int(places[0])))
    return found
