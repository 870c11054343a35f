"""The tables of docs/accuracy.md. Every query meets weights that never saw its species."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_auc_score

from leafid.core.types import Method, Verdict
from leafid.search.projection import unit
from leafid.search.rows import as_matrix
from leafid.study.evaluate.copies import linked
from leafid.study.evaluate.scorer import Outcomes, calibration_error, score
from leafid.vision.pipeline import MIN_LEAF_PROBABILITY, leaf_probability
from training.learning import Weights
from training.libraries import LAB, PHONE, BySpecies, Datasets, held_out_first, spare
from training.material import GROUPS, Example

Ask = tuple[list[Example], Sequence[int]]
"""Photos of one plant, and the references to hide from them."""
Case = Callable[[int], Iterator[tuple[list[Example], list[Ask]]]]
"""Libraries and what is asked of each, for one group of species."""
MOST_REFERENCES = 20


def everything(by_species: BySpecies, each: int | None = None) -> list[Example]:
    return [picture for name in sorted(by_species) for picture in by_species[name][:each]]


class Evaluator:
    def __init__(self, pictures: Sequence[Example], held_out: Sequence[Weights]) -> None:
        self.weights = held_out
        self.datasets = Datasets(map(self.gated, pictures))
        self.lab, self.phone = self.datasets.real[LAB], self.datasets.real[PHONE]

    def gated(self, picture: Example) -> Example:
        refused = (
            picture.combined
            and leaf_probability(picture.combined, self.weights[picture.group].gate) < MIN_LEAF_PROBABILITY
        )
        return replace(picture, combined=None) if refused else picture

    def run(
        self, case: Case, method: Method = Method.COMBINED, groups: Sequence[int] = range(GROUPS)
    ) -> Outcomes:
        parts = []
        for group in groups:
            weights = self.weights[group]
            for references, asks in case(group):
                index = self.datasets.index(
                    method, references, weights.projection, weights.calibrations[method]
                )
                queries = [self.datasets.query(method, *ask) for ask in asks if ask[0][0].group == group]
                parts.append(score(index, queries))
        return Outcomes.joined(parts)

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
        places = np.array([place for place, photo in enumerate(photos) if photo.combined])
        raw = as_matrix([photos[place].combined for place in places]).astype(np.float32)
        alike = (vectors := unit(raw - raw.mean(axis=0))) @ vectors.T
        names = np.array([photos[place].species for place in places])
        same = names[:, None] == names
        limit = np.quantile(np.where(same, -1, alike).max(axis=1), 0.99)
        return linked(len(photos), places[np.argwhere(same & (alike > limit))].tolist())

    def five_fold(self, source: str, *, together: np.ndarray | None = None, absent: bool = False) -> Case:
        """`absent` hides the query's whole species."""
        pictures = everything(self.datasets.real[source])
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
            [(everything(by_species, MOST_REFERENCES), [([self.gated(each)], ()) for each in others])]
        )


def places_of(species: str, references: Sequence[Example]) -> list[int]:
    return [place for place, picture in enumerate(references) if picture.species == species]


def tops(outcomes: Outcomes) -> str:
    return f"{outcomes.accuracy(1):.3f} / {outcomes.accuracy(5):.3f}"


def called(outcomes: Outcomes) -> str:
    return f"{np.mean(outcomes.verdict == Verdict.MATCH):.1%}"


def matches(outcomes: Outcomes) -> str:
    sure = outcomes[outcomes.verdict == Verdict.MATCH]
    return f"{sure.accuracy(1):.1%} / {called(outcomes)}" if len(sure) else "none called"


def table(*rows: Sequence[object]) -> str:
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines) + "\n"


def ranking_table(evaluator: Evaluator) -> str:
    cases = {
        "Scans → phone": evaluator.lab_to_phone(),
        "Scans → phone, three photos a query": evaluator.lab_to_phone(photos=3),
        "Scans → phone, one scan a species": evaluator.lab_to_phone(each=1),
        "Phone → phone, five-fold": evaluator.five_fold(PHONE),
        "The same, near-duplicates in one fold": evaluator.five_fold(PHONE, together=evaluator.bursts()),
        "Flavia, five-fold": evaluator.five_fold("flavia-grey"),
        "Swedish, five-fold": evaluator.five_fold("swedish"),
        "Two photos of the species, two of the others": evaluator.uneven(2, 2),
        "Two photos of the species, all of the others": evaluator.uneven(2, 999),
    } | {
        f"Scans and {count} accepted photos a species → other photos": evaluator.lab_to_phone(accepted=count)
        for count in (0, 1, 3)
    }
    rows = []
    for name, case in cases.items():
        tuned, aside = evaluator.run(case, groups=range(GROUPS - 1)), evaluator.run(case, groups=[GROUPS - 1])
        both = Outcomes.joined([tuned, aside])
        rows.append((name, len(both), tops(both), tops(aside), tops(evaluator.run(case, Method.HISTOGRAMS))))
    return table(("Top-1 / top-5", "Queries", "`combined`", "The group kept aside", "`histograms`"), *rows)


def confidence_table(evaluator: Evaluator, others: Sequence[Example]) -> str:
    columns = []
    for method in Method:
        phone, lab = (
            evaluator.run(evaluator.five_fold(PHONE), method),
            evaluator.run(evaluator.lab_to_phone(), method),
        )
        absent = evaluator.run(evaluator.five_fold(PHONE, absent=True), method)
        truth = np.arange(len(phone) + len(absent)) < len(phone)
        leaves = [
            picture for by_species in evaluator.datasets.real.values() for picture in everything(by_species)
        ]
        area = roc_auc_score(truth, np.append(phone.score, absent.score))
        fooled = [
            evaluator.run(evaluator.without_leaves(others, by_species), method)
            for by_species in (evaluator.phone, evaluator.lab)
        ]
        refused = np.mean([not getattr(each, method) for each in leaves])
        columns.append(
            {
                "Phone → phone: `match` is right / share called `match`": matches(phone),
                "Scans → phone: the same": matches(lab),
                "Species left out, called `match`": called(absent),
                "Calibration error, phone → phone": f"{calibration_error(phone):.3f}",
                "Calibration error, scans → phone": f"{calibration_error(lab):.3f}",
                "Known against left-out species, AUROC of the top score": f"{area:.3f}",
                f"{len(others)} pictures without a leaf, called `match`": called(Outcomes.joined(fooled)),
                f"{len(leaves)} real leaves refused as `no_leaf`": f"{refused:.2%}",
            }
        )
    return table(
        ("", *(f"`{method}`" for method in Method)),
        *((name, *(each[name] for each in columns)) for name in columns[0]),
    )


def size_table(evaluator: Evaluator) -> str:
    rows = []
    for kind, by_species in (("Photos", evaluator.phone), ("Scans", evaluator.lab)):
        for species in (1, 5, 20, len(by_species)):
            for each in (2, MOST_REFERENCES):
                known, absent = (
                    evaluator.run(evaluator.sized(by_species, species, each, absent=flag))
                    for flag in (False, True)
                )
                rows.append(
                    (
                        kind,
                        species,
                        each,
                        f"{known.accuracy(1):.3f}",
                        matches(known),
                        f"{calibration_error(known):.3f}",
                        called(absent),
                    )
                )
    head = (
        "References",
        "Species",
        "Each",
        "Top-1",
        "`match` is right / called",
        "Calibration error",
        "Left out, called `match`",
    )
    return table(head, *rows)


def histogram_table(evaluator: Evaluator, changed: dict[str, list[Example]]) -> str:
    cases = {
        source: evaluator.one_left_out(source) for source in ("flavia-grey", "swedish", "leafsnap-field")
    }
    cases |= {
        f"swedish, the query {how}": evaluator.one_left_out("swedish", each) for how, each in changed.items()
    }
    cases["The same, the unhalved leaf left in"] = evaluator.one_left_out(
        "swedish", changed["halved"], hide=False
    )
    return table(
        ("Leave-one-out", "`histograms`, top-1 / top-5"),
        *((name, tops(evaluator.run(case, Method.HISTOGRAMS))) for name, case in cases.items()),
    )
