"""The tables behind docs/accuracy.md on foliage, on cameras that the weights have not met, and on genera."""

from collections.abc import Sequence

import numpy as np

from leafid.core.descriptors import Combined
from leafid.core.types import Method, Verdict
from leafid.names.genera import known_genus
from leafid.search.confidence import WEIGHED
from leafid.search.genus import likely_genus
from leafid.study.evaluate.scorer import Outcomes
from training.evaluator import Case, Evaluator, one_library
from training.folds import LEAFSNAP, OTHER_SOURCES
from training.learning import other_sources
from training.libraries import everything
from training.material import Example
from training.sets import (
    CROPS,
    LAB,
    OUTDOOR_TEST_OTHERS,
    OUTDOOR_TEST_REFERENCES,
    SCORED_ONLY,
    STRANGERS,
    TREES,
)
from training.tables import called, interval, matches, table, tops

EACH = 5


class OutdoorTest:
    def __init__(self, evaluator: Evaluator) -> None:
        real = self.real = evaluator.datasets.real
        self.picked = [each for name in OUTDOOR_TEST_REFERENCES for each in everything(real[name], EACH)]
        self._names = {each.species for each in self.picked}
        others = (each for name in OUTDOOR_TEST_OTHERS for each in everything(real[name], EACH))
        self.mixed = self.picked + [each for each in others if each.species not in self._names]

    def queries(self, source: str, *, known: bool = True) -> list[Example]:
        return [each for each in everything(self.real[source]) if (each.species in self._names) == known]

    def cases(self) -> dict[str, Case]:
        trees, crops = self.queries(TREES), self.queries(CROPS)
        others = [
            each for name in OUTDOOR_TEST_OTHERS for own in self.real[name].values() for each in own[EACH:15]
        ]
        others = [each for each in others if each.species not in self._names]
        foliage = everything(self.real[CROPS], EACH)
        instead = [each for each in self.mixed if each.species not in self.real[CROPS]] + foliage
        return {
            "Trees": one_library(self.picked, trees),
            "Crops": one_library(self.picked, crops),
            "Trees, mixed library": one_library(self.mixed, trees),
            "Crops, mixed library": one_library(self.mixed, crops),
            "Its species with outdoor references": one_library(self.mixed, others),
            "Crops with outdoor references instead": one_library(
                instead, [each for each in crops if each not in foliage]
            ),
            "Picked crops against those": one_library(instead, everything(self.real["crops-picked"], 8)),
        }


def outdoor_table(evaluator: Evaluator) -> str:
    test, rows = OutdoorTest(evaluator), []
    for name, case in test.cases().items():
        found = evaluator.run(case)
        refused = f"{np.mean(found.species < 0):.1%}"
        rows.append((name, len(found), tops(found), interval(found.rank == 1), refused, matches(found)))
    known = {each.species for each in test.mixed}
    strangers = [each for each in test.queries(STRANGERS, known=False) if each.species not in known]
    for name, references in (("Absent species", test.picked), ("Absent species, mixed library", test.mixed)):
        found = evaluator.run(one_library(references, strangers))
        rows.append((name, len(found), "", "", f"{np.mean(found.species < 0):.1%}", f"– / {called(found)}"))
    return table(
        ("", "Queries", "Top-1 / top-5", "Top-1, 95%", "Refused", "`match` is right / called"), *rows
    )


def source_table(evaluator: Evaluator) -> str:
    real, lab, phone = evaluator.datasets.real, evaluator.lab, evaluator.phone
    halves = [each for at, name in enumerate(sorted(lab)) for each in (phone, lab)[at % 2][name][:EACH]]
    later = [each for own in phone.values() for each in own[EACH:]]
    found: dict[str, Outcomes] = {
        "Leafsnap's scans, 20 a species → phone": evaluator.run(evaluator.lab_to_phone(), source=LAB),
        "The same, 2 a species": evaluator.run(evaluator.lab_to_phone(each=2), source=LAB),
        "The same, half the species by phone photos": evaluator.run(one_library(halves, later), source=LAB),
        "All of Leafsnap, scans → phone": evaluator.run(evaluator.lab_to_phone(), source=LEAFSNAP),
    }
    sources = other_sources(evaluator.datasets)
    references = [each for name in sources for each in everything(real[name], 2)]
    for name in sources:
        queries = [each for own in real[name].values() for each in own[2:22]]
        found[f"`{name}`"] = evaluator.run(one_library(references, queries), source=OTHER_SOURCES)
    rows = [(name, len(each), tops(each), matches(each)) for name, each in found.items()]
    return table(("Source left out", "Queries", "Top-1 / top-5", "`match` is right / called"), *rows)


def genus_answers(evaluator: Evaluator, case: Case) -> np.ndarray:
    """For each query: 1 for the right genus, 0 for a wrong one, and NaN where none is given."""
    genera = [known_genus(name) for name in evaluator.datasets.number]
    answers = []
    for index, asks in evaluator.indexes(case):
        for photos, hidden in asks:
            given = None
            if descriptors := evaluator.datasets.query(Method.COMBINED, photos).descriptors:
                ranking = index.search(descriptors, k=WEIGHED, exclude=hidden)
                if ranking.verdict is not Verdict.MATCH:
                    given = likely_genus(ranking, [genera[each] for each in ranking.species_ids])
            answers.append(given[0] == photos[0].species.split()[0] if given else np.nan)
    return np.array(answers, float)


def genus_table(evaluator: Evaluator) -> str:
    test = OutdoorTest(evaluator)
    cases = {
        "Scans → phone": evaluator.lab_to_phone(),
        "Trees and crops outdoors": one_library(test.picked, test.queries(TREES) + test.queries(CROPS)),
        "Web photos named to genus": one_library(
            test.picked, [each for name in SCORED_ONLY for each in everything(test.real[name])]
        ),
    }
    rows = []
    for name, case in cases.items():
        answers = genus_answers(evaluator, case)
        given = answers[~np.isnan(answers)]
        rows.append((name, len(answers), len(given), f"{given.mean():.1%}", interval(given > 0)))
    return table(("`genus`", "Queries", "Given", "Right", "95%"), *rows)


def view_table(pictures: Sequence[Example]) -> str:
    rows = []
    for source in sorted({each.source for each in pictures if not each.copy}):
        own = [each.combined for each in pictures if each.source == source and not each.copy]
        seen = [Combined.unpack(each) for each in own if each]
        leaves = [each for each in seen if each.cutout]
        counts = (
            sum(each.clear for each in leaves),
            sum(not each.clear for each in leaves),
            len(seen) - len(leaves),
            len(own) - len(seen),
        )
        rows.append((f"`{source}`", len(own), *(f"{count / len(own):.0%}" for count in counts)))
    return table(("Set", "Pictures", "Clear leaf", "Leaf, second look", "Foliage", "Refused"), *rows)
