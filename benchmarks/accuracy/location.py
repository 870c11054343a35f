"""What the location prior gains on SIMULATED ranges, and what a garden plant outside its range loses.

    python -m benchmarks.accuracy.location REFERENCES QUERIES [--each 10] [--worlds 20]

The pictures and their visual scores are real; the geography is made up. Each species gets a round range on
a continent the size of the United States. With the same folder twice, each picture is left out in turn.
The method is `histograms`, since the weights of `combined` may have been learned on the same pictures.
docs/location.md gives the range of two runs: `leafsnap-small-field` against `leafsnap-small-lab`, and against
itself.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from leafid.core.errors import LeafidError
from leafid.core.types import Method, Position, Verdict
from leafid.search.index import new_index
from leafid.search.location import EARTH_RADIUS_KM, Ranges, cells_of
from leafid.search.ranking import Ranking
from leafid.service.intake.sources import open_labelled
from leafid.service.workers.batch import run_batch
from leafid.service.workers.cpus import usable_cpus
from leafid.service.workers.pool import Pool
from leafid.vision.pipeline import describe

METHOD = Method.HISTOGRAMS
CONTINENT = ((28, -122), (48, -72))  # where the centres of ranges lie, in degrees
RADII_KM = (300, 1500)
RECORDS = 300  # of each species
UNRECORDED = 0.1  # the share of species without any
GARDEN_KM = 300  # how far outside its range a garden plant is, at least
ROWS = ("No position", "Wild, inside its range", "Garden plant, outside its range", "Species without records")


def described(folder: Path, each: int, pool: Pool) -> list[tuple[str, bytes | None]]:
    """Species and descriptor of up to `each` pictures a species, drawn at random. None: no leaf was found."""
    with open_labelled(folder) as listing:
        by_species = defaultdict(list)
        for at in np.random.default_rng(0).permutation(len(listing.pictures)):
            picture = listing.pictures[at]
            by_species[picture.taxon.name.key].append(picture.file)
        chosen = ((name, file) for name, files in by_species.items() for file in files[:each])
        return [
            (name, None if isinstance(found, LeafidError) else found.descriptors[METHOD])
            for (name, _), found in run_batch(
                pool, chosen, lambda one: partial(describe, one[1].read(), [METHOD])
            )
        ]


def visual_rankings(args: argparse.Namespace) -> tuple[int, list[tuple[int, Ranking | None]]]:
    """The number of species, and each query's species with its ranking of them all."""
    same = args.references == args.queries
    with Pool(usable_cpus()) as pool:
        references = described(args.references, args.each, pool)
        queries = references if same else described(args.queries, args.each, pool)
    ids = {name: at for at, name in enumerate(sorted({name for name, _ in references}))}
    index = new_index(METHOD)
    index.add(*zip(*((at, ids[name], one) for at, (name, one) in enumerate(references) if one), strict=True))
    return len(ids), [
        (ids[name], index.search([one], k=len(ids), exclude=[at] if same else []) if one else None)
        for at, (name, one) in enumerate(queries)
        if name in ids
    ]


class World:
    def __init__(self, species: int, seed: int) -> None:
        self.rng = rng = np.random.default_rng(seed)
        self.centres = np.radians(rng.uniform(*CONTINENT, (species, 2)))
        self.radii = np.exp(rng.uniform(*np.log(RADII_KM), species)) / EARTH_RADIUS_KM
        self.recorded = rng.random(species) >= UNRECORDED
        recorded = np.flatnonzero(self.recorded).tolist()
        self.ranges = Ranges({one: cells_of(*self._inside(one, RECORDS)) for one in recorded})

    def wild(self, species: int) -> Position:
        return Position(*np.ravel(self._inside(species, 1)))

    def garden(self, species: int) -> Position:
        """Among other species, and well outside its own range."""
        centre, east = self.centres[species]
        while True:
            position = self.wild(int(self.rng.integers(len(self.radii))))
            latitude, longitude = np.radians(position)
            across = np.cos(centre) * np.cos(latitude) * np.cos(longitude - east)
            angle = np.arccos(np.sin(centre) * np.sin(latitude) + across)
            if angle > self.radii[species] + GARDEN_KM / EARTH_RADIUS_KM:
                return position

    def _inside(self, species: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        centre, east = self.centres[species]
        angle = self.radii[species] * np.sqrt(self.rng.random(count))
        bearing = self.rng.uniform(0, 2 * np.pi, count)
        sine = np.sin(centre) * np.cos(angle) + np.cos(centre) * np.sin(angle) * np.cos(bearing)
        turn = np.arctan2(
            np.sin(bearing) * np.sin(angle) * np.cos(centre), np.cos(angle) - np.sin(centre) * sine
        )
        return np.degrees(np.arcsin(sine)), np.degrees(east + turn)


def marks(truth: int, ranking: Ranking, verdict: Verdict) -> tuple[bool, bool, bool, bool]:
    first, match = ranking.species_ids[0] == truth, verdict is Verdict.MATCH
    return first, truth in ranking.species_ids[:5], match and first, match and not first


def trials(world: World, truth: int, visual: Ranking | None) -> Iterator[tuple[str, tuple[bool, ...]]]:
    places = {ROWS[1]: world.wild, ROWS[2]: world.garden} if world.recorded[truth] else {ROWS[3]: world.wild}
    if visual is None:
        yield from ((row, (False,) * 4) for row in (ROWS[0], *places))
        return
    yield ROWS[0], marks(truth, visual, visual.verdict)
    for row, place in places.items():
        located = world.ranges.apply(visual, place(truth), k=5)
        yield row, marks(truth, located.ranking, located.verdict)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("references", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--each", type=int, default=10, help="pictures a species, from each folder")
    parser.add_argument("--worlds", type=int, default=20, help="simulated geographies")
    args = parser.parse_args()
    species, rankings = visual_rankings(args)
    results = defaultdict(list)
    for seed in range(args.worlds):
        world = World(species, seed)
        for truth, visual in rankings:
            for row, marked in trials(world, truth, visual):
                results[row].append(marked)

    print(f"{species} species, {len(rankings)} queries, {args.worlds} simulated geographies\n")
    print("| Query | Top-1 | Top-5 | Right `match` | Wrong `match` |\n|---|---|---|---|---|")
    for row in filter(results.get, ROWS):
        print("|", " | ".join([row, *(f"{share:.3f}" for share in np.mean(results[row], axis=0))]), "|")


if __name__ == "__main__":
    main()
