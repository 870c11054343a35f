"""The indexes at full size on one core, and whether they rank as a plain search in floats does."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from statistics import median
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.speed.harness import plain_search
from benchmarks.speed.harness.bench import Bench
from benchmarks.speed.harness.processes import on_cores
from benchmarks.speed.harness.synthetic import (
    Flora,
    RealLeaves,
    as_bytes,
    as_descriptors,
    as_floats,
    both_views,
    combined_of,
)
from benchmarks.speed.harness.table import Row, ms
from leafid.core.descriptors import Combined
from leafid.core.records import Species
from leafid.core.types import Method, Position
from leafid.search.combined import CombinedIndex
from leafid.search.index import Index, new_index
from leafid.search.location import EARTH_RADIUS_KM, Ranges, cells_of
from leafid.search.projection import STORED, shipped_projection
from leafid.search.vectors import EXACT_ROWS
from leafid.service.access import Links
from leafid.service.identify.answers import Prediction
from leafid.service.identify.photos import Query, predict
from leafid.service.library.mirror import Contents

SEED = 2
LATITUDES, LONGITUDES = (30, 49), (-120, -72)
"""Of a continent the size of the United States."""
RADII_KM = (300, 1500)
RECORDS = 2000
UNRECORDED = 0.1
"""The share of the species that have no records."""
SAME_SCORE = 0.00015
"""Scores are rounded to four digits."""


class Asked(NamedTuple):
    name: str
    descriptors: list[bytes]
    exact: np.ndarray
    """Queries × 5: the best species of the plain search."""


def search(bench: Bench) -> Iterator[Row]:
    leaves = RealLeaves(bench.real)
    outdoors = [combined_of(one).picture for one in bench.real_outdoors]
    with on_cores(bench.one_core), threadpool_limits(1):
        ranges = simulated_ranges(5000)
        for method, references, species, build in (
            (Method.COMBINED, 100_000, 5000, partial(combined, leaves, outdoors, queries=400)),
            (Method.HISTOGRAMS, 100_000, 5000, partial(histograms, leaves, queries=100)),
            (Method.COMBINED, 1_000_000, 50_000, partial(combined, leaves, outdoors, queries=1000)),
        ):
            index, kinds = build(species, references)
            for asked in kinds:
                case = f"`{method}` search{asked.name}, {references:,} references of {species:,} species"
                yield Row(case, against_plain(index, asked))
                if species == 5000:
                    contents = contents_of(method, index, species, ranges)
                    yield Row("The same with a position", with_position(contents, asked.descriptors[:200]))
            del index


def against_plain(index: Index, asked: Asked) -> str:
    runs = [timed(partial(index.search, [query], k=5)) for query in asked.descriptors]
    agreeing = sum(
        set(found.species_ids) == set(best) for (_, found), best in zip(runs, asked.exact, strict=True)
    )
    return (
        f"{ms(median(took for took, _ in runs))}; the exact top five in {agreeing:,} of {len(runs):,} queries"
    )


def with_position(contents: Contents, descriptors: list[bytes]) -> str:
    """Through `predict`. The answers are held against a ranking of every species by every reference."""
    places = np.random.default_rng(SEED).uniform(
        *zip(LATITUDES, LONGITUDES, strict=True), (len(descriptors), 2)
    )
    positions = [Position(*place) for place in places.tolist()]

    def ask(at: int, position: Position | None) -> Prediction:
        return predict(contents, [descriptors[at]], Query(position=position), Links())

    # By turns, but never one photo twice in a row, which would find its references in the processor's cache.
    turns = [
        (timed(partial(ask, at - len(descriptors) // 2, None)), timed(partial(ask, at, position)))
        for at, position in enumerate(positions)
    ]
    without, located = (median(took for took, _ in runs) for runs in zip(*turns, strict=True))
    (index,) = contents.indexes.values()
    same = 0
    with every_reference(index):
        for descriptor, position, (_, (_, found)) in zip(descriptors, positions, turns, strict=True):
            whole = contents.ranges.apply(index.search([descriptor], k=len(contents.species)), position, k=5)
            same += (
                found.verdict is whole.verdict
                and [one.species_id for one in found.results] == whole.ranking.species_ids.tolist()
                and np.allclose([one.score for one in found.results], whole.ranking.scores, 0, SAME_SCORE)
            )
    return (
        f"{located / without:.2f}×: {ms(located)} against {ms(without)} without; "
        f"the answer of ranking every species in {same} of {len(turns)} queries"
    )


@contextmanager
def every_reference(index: Index) -> Iterator[None]:
    if isinstance(index, CombinedIndex):
        index.compare_all_up_to(len(index))
    yield
    if isinstance(index, CombinedIndex):
        index.compare_all_up_to(EXACT_ROWS)


def timed(call: Callable) -> tuple[float, object]:
    """Its milliseconds of CPU, and its result."""
    start = time.thread_time()
    result = call()
    return 1000 * (time.thread_time() - start), result


def combined(
    leaves: RealLeaves, outdoors: list[bytes], species: int, references: int, *, queries: int
) -> tuple[Index, list[Asked]]:
    """The references are mixed after the projection, which spares a million of them that step."""
    projection, index = shipped_projection(), new_index(Method.COMBINED)

    def projected(descriptors: np.ndarray) -> np.ndarray:
        return (descriptors - projection.mean) @ projection.matrix

    whole, cutouts, pictures = (
        Flora(rows, leaves.labels, species, references)
        for rows in (leaves.cutouts, projected(leaves.cutouts), leaves.pictures)
    )
    for ids in cutouts.batches():
        short = projection.rounded(cutouts.references(ids)).astype(STORED)
        index.add(ids.tolist(), cutouts.owners[ids].tolist(), both_views(short, pictures.references(ids)))

    asked_cutouts, asked_pictures = as_bytes(whole.queries(queries, SEED)), pictures.queries(queries, SEED)
    if outdoors:  # a real photo of foliage takes the place of what all picked leaves have in common
        scenes = as_floats(outdoors)[np.arange(queries) % len(outdoors)]
        asked_pictures += scenes - leaves.pictures.mean(axis=0)
    by_cutout = plain_search.by_cutouts(cutouts, projected(asked_cutouts), projection.length)
    by_picture = plain_search.by_pictures(pictures, asked_pictures)
    photos = list(zip(as_descriptors(asked_cutouts), as_descriptors(asked_pictures), strict=True))
    doubtful = [Combined(*photo, clear=False).pack() for photo in photos]
    return index, [
        Asked(" for a leaf", [cutout for cutout, _ in photos], top_five(by_cutout)),
        Asked(" for foliage", [Combined(b"", picture).pack() for _, picture in photos], top_five(by_picture)),
        Asked(" for a leaf in both views", doubtful, top_five(by_cutout + by_picture)),
    ]


def histograms(
    leaves: RealLeaves, species: int, references: int, *, queries: int
) -> tuple[Index, list[Asked]]:
    flora, index = Flora(leaves.histograms, leaves.labels, species, references), new_index(Method.HISTOGRAMS)
    for ids in flora.batches():
        index.add(ids.tolist(), flora.owners[ids].tolist(), as_descriptors(flora.references(ids)))
    asked = flora.queries(queries, SEED)
    return index, [Asked("", as_descriptors(asked), top_five(plain_search.by_histograms(flora, asked)))]


def top_five(strengths: np.ndarray) -> np.ndarray:
    return np.array([np.argpartition(each, -5)[-5:] for each in strengths])


def simulated_ranges(species: int) -> Ranges:
    """Each species' records fill a disc somewhere on the continent."""
    random, cells = np.random.default_rng(0), {}
    for one in np.flatnonzero(random.random(species) >= UNRECORDED).tolist():
        radius = np.degrees(np.exp(random.uniform(*np.log(RADII_KM))) / EARTH_RADIUS_KM)
        offsets = radius * np.sqrt(random.random(RECORDS)) * np.exp(2j * np.pi * random.random(RECORDS))
        latitudes = random.uniform(*LATITUDES) + offsets.imag
        longitudes = random.uniform(*LONGITUDES) + offsets.real / np.cos(np.radians(latitudes))
        cells[one] = np.unique(cells_of(latitudes, longitudes))
    return Ranges(cells)


def contents_of(method: Method, index: Index, species: int, ranges: Ranges) -> Contents:
    contents = Contents([method])
    contents.indexes[method], contents.ranges = index, ranges
    for one in range(species):
        name = f"Acer species{one}"
        contents.species[one] = Species(one, name, name.lower(), None, None, (), None, {}, None)
    return contents
