"""Made-up libraries of many kinds and sizes, and searches in them, for the calibration."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from types import SimpleNamespace

import numpy as np
from numpy.random import Generator

from leafid.core.types import Method
from leafid.search.confidence import WEIGHED, Basis
from leafid.search.projection import Projection
from training.calibration import SimulatedSearch
from training.folds import Fold
from training.libraries import BySpecies, Datasets, some, spare
from training.material import Example
from training.sets import LAB, OUTDOORS, PHONE, SCORED_ONLY, STRANGERS, source_of

LEAF_LIBRARIES = 260
FOLIAGE_LIBRARIES = 260
QUERIES_PER_LIBRARY = 24
UNKNOWN_SHARE = {1: 0.5, 5: 0.25, 20: 0.17, 70: 0.04}
"""By the number of species: the smaller a library, the likelier that a leaf is of none of them."""
MIN_UNKNOWN_OUTDOORS = 0.1
"""Whatever grows beside the path gets photographed."""

Library = tuple[list[Example], list[list[Example]]]
"""References, and the photos of each query."""


def searches(datasets: Datasets, method: Method, fold: Fold, projection: Projection) -> list[SimulatedSearch]:
    """For species that the fold's projection has not seen."""
    random = np.random.default_rng([fold.group, len(fold.source)])
    libraries = [_leaf_library(datasets, fold, random) for _ in range(LEAF_LIBRARIES)]
    if method is Method.COMBINED and not fold.source:
        libraries += [_foliage_library(datasets, fold, random) for _ in range(FOLIAGE_LIBRARIES)]
    # With this in the place of each calibration, a search answers with its evidence.
    uncalibrated = dict.fromkeys(Basis, SimpleNamespace(rank=lambda evidence, k: evidence))
    found = []
    for references, queries in libraries:
        index = datasets.index(method, references, projection, uncalibrated)
        known = {each.species for each in references if getattr(each, method)}
        for photos in queries:
            query = datasets.query(method, photos)
            if not (len(index) and query.descriptors):
                continue
            evidence = index.search(query.descriptors, k=1)
            if len(evidence.species_ids):
                places = [*np.flatnonzero(evidence.species_ids == query.species), WEIGHED]
                place = int(places[0]) if photos[0].species in known else -1
                found.append(SimulatedSearch(evidence, place, photos[0].group, source_of(photos[0].source)))
    return found


def _leaf_library(datasets: Datasets, fold: Fold, random: Generator) -> Library:
    """Picked leaves: within one camera, across two, or with some species from each."""
    real = datasets.real
    picked = [name for name in sorted(real) if name not in (*OUTDOORS, *SCORED_ONLY)]
    source = random.choice([name for name in picked if fold.hides(name) or not fold.source])
    mixed = {name: real[random.choice([LAB, PHONE])][name] for name in real[LAB]}
    kinds = [
        (0.30, real[LAB], real[PHONE]),
        (0.05, real[PHONE], real[LAB]),
        (0.15, mixed, real[PHONE]),
        (0.25 * (fold.source != LAB), real[PHONE], real[PHONE]),
        (0.15, real[source], real[source]),
        (0.10, real[source], datasets.made[source]),
    ]
    if fold.source and not fold.hides(LAB):
        kinds = kinds[-2:]
    shares = np.array([share for share, *_ in kinds])
    _, offered, asked = kinds[random.choice(len(kinds), p=shares / shares.sum())]

    names = sorted(
        some(sorted(offered), len(offered), random), key=lambda name: not fold.has_not_seen(offered[name][0])
    )
    unseen = [name for name in names if fold.has_not_seen(offered[name][0])]
    absent = unseen[: max(1, len(unseen) // 6)]
    species = names[len(absent) :][: random.choice([1, 2, 5, 5, 10, 20, 20, 40, 99, 99, 99])]
    references = _references(offered, species, [1, 2, 2, 3, 5, 10, 20, 20, 60], random)
    known = [name for name in species if name in unseen]
    return references, list(_queries(references, asked, known, absent, _unknown_share(len(species)), random))


def _foliage_library(datasets: Datasets, fold: Fold, random: Generator) -> Library:
    """Picked leaves, foliage or both, asked about with either."""
    picked, outdoors = _with_pictures(datasets, random)
    outdoor_share = random.choice([0, 0.1, 0.5, 1], p=[0.4, 0.25, 0.2, 0.15])
    decoys = random.random() < 0.4  # foliage of other species, which looks like the queries
    asked = outdoors
    if not (of_foliage := random.random() < 0.75):
        asked = {
            name: own[:8] for each in ("crops-picked", PHONE) for name, own in datasets.real[each].items()
        }
        outdoor_share = max(outdoor_share, 0.1)

    offered = picked if outdoor_share < 1 else {}
    for name in outdoors:
        if random.random() < outdoor_share or (decoys and name not in picked):
            offered[name] = outdoors[name] + offered.get(name, []) * (random.random() < 0.3)
    unseen = some([name for name in asked if asked[name] and asked[name][0].group == fold.group], 99, random)
    held = [name for name in unseen if name in offered]
    known = held[len(held) // 4 :]
    others = some([name for name in sorted(offered) if name not in unseen], 999, random)
    others.sort(key=lambda name: not (decoys and name in outdoors))
    species = [*known, *others][: random.choice([1, 3, 8, 20, 20, 50, 120, 120, 200])]
    references = _references(offered, species, [1, 2, 3, 5, 5, 8], random)

    absent = [name for name in unseen if name not in species]
    if of_foliage:
        strangers = datasets.real[STRANGERS]
        absent += some(
            [name for name in strangers if strangers[name][0].group == fold.group and name not in species],
            8,
            random,
        )
        asked = {**strangers, **asked}
    share = max(_unknown_share(len(species)), MIN_UNKNOWN_OUTDOORS * of_foliage)
    return references, list(
        _queries(references, asked, [name for name in known if name in species], absent, share, random)
    )


def _with_pictures(datasets: Datasets, random: Generator) -> tuple[BySpecies, BySpecies]:
    """Each species' picked leaves from one of its sets, and its photos outdoors."""
    picked: BySpecies = {}
    outdoors: BySpecies = defaultdict(list)
    for source in some(sorted(set(datasets.real) - {STRANGERS, *SCORED_ONLY}), 99, random):
        for name, own in datasets.real[source].items():
            if source in OUTDOORS:
                outdoors[name] += own
            else:
                picked[name] = [each for each in own if each.window]
    return picked, outdoors


def _unknown_share(species: int) -> float:
    return float(np.interp(species, list(UNKNOWN_SHARE), list(UNKNOWN_SHARE.values())))


def _references(
    offered: BySpecies, species: Sequence[str], depths: Sequence[int], random: Generator
) -> list[Example]:
    """As many of each species, or in a quarter of the libraries any number."""
    drawn = np.resize(random.choice(depths, len(species) if random.random() < 0.25 else 1), len(species))
    return [
        picture
        for name, depth in zip(species, drawn, strict=True)
        for picture in spare(offered[name], depth, random)
    ]


def _queries(
    references: Sequence[Example],
    asked: BySpecies,
    known: Sequence[str],
    absent: Sequence[str],
    unknown_share: float,
    random: Generator,
) -> Iterator[list[Example]]:
    used = {picture.path for picture in references}
    for _ in range(QUERIES_PER_LIBRARY if known else 0):
        name = random.choice(absent if absent and random.random() < unknown_share else known)
        photos = [picture for picture in asked.get(name, ()) if picture.path not in used]
        if photos := some(photos, random.choice([1, 2, 3, 5], p=[0.76, 0.08, 0.1, 0.06]), random):
            yield photos
