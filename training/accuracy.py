"""The tables behind docs/accuracy.md. A query meets a projection and gates that never saw its species."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from leafid.core.types import Method
from leafid.study.evaluate.scorer import Outcomes, calibration_error
from training.evaluator import MOST_REFERENCES, Evaluator
from training.libraries import everything
from training.material import GROUPS, Example
from training.sets import OUTDOORS, PHONE
from training.tables import called, matches, table, tops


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
            picture
            for name, by_species in evaluator.datasets.real.items()
            if name not in OUTDOORS
            for picture in everything(by_species)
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
                f"{len(leaves)} picked leaves refused as `no_leaf`": f"{refused:.2%}",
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
