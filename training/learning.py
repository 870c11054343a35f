"""The search's weights: learned once for each fold, to be scored, and once from everything, to be shipped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from leafid.core.arrays import Floats
from leafid.core.types import Method
from leafid.search.confidence import Basis, Calibration
from leafid.search.projection import Projection
from training.calibration import SimulatedSearch, learn_calibration
from training.folds import HELD_OUT, OTHER_SOURCES, SHIPPED, Fold
from training.fusion import learn_projection
from training.libraries import Datasets
from training.material import GROUPS, Example
from training.runner import StepRunner
from training.sets import OUTDOORS, SCORED_ONLY, source_of
from training.simulation import searches

Calibrations = dict[Basis, Calibration]


@dataclass(frozen=True)
class Weights:
    projections: dict[Fold, Projection]
    calibrations: dict[int | str, Calibrations]
    """By the group or the source whose queries they were fitted without."""


def other_sources(datasets: Datasets) -> list[str]:
    """The sets of picked leaves that are not Leafsnap's."""
    picked = set(datasets.real) - {*OUTDOORS, *SCORED_ONLY}
    return sorted(filter(Fold(source=OTHER_SOURCES).hides, picked))


def _projection(fold: Fold, pictures: Sequence[Example]) -> Projection:
    return learn_projection(fold.teaching(pictures))


def _searches(
    fold: Fold, pictures: Sequence[Example], projections: Mapping[Fold, Projection]
) -> list[SimulatedSearch]:
    methods = [Method.COMBINED] if fold.source else list(Method)
    return [
        each for method in methods for each in searches(Datasets(pictures), method, fold, projections[fold])
    ]


def _calibrations(without: int | str, found: Sequence[SimulatedSearch]) -> Calibrations:
    kept = [each for each in found if without not in (each.group, each.source)]
    bases = [Basis.CUTOUTS, Basis.PICTURES] if isinstance(without, str) else list(Basis)
    return {
        basis: learn_calibration([each for each in kept if each.evidence.basis is basis]) for basis in bases
    }


def learn(pictures: Sequence[Example], runner: StepRunner) -> Weights:
    folds = [*HELD_OUT, SHIPPED]
    projections = dict(
        zip(folds, runner.map("projections", _projection, folds, pictures=pictures), strict=True)
    )
    by_fold = runner.map("searches", _searches, HELD_OUT, pictures=pictures, projections=projections)
    left_out = [*range(GROUPS + 1), *sorted(set(map(source_of, other_sources(Datasets(pictures)))))]
    calibrations = runner.map(
        "calibrations", _calibrations, left_out, found=[each for own in by_fold for each in own]
    )
    return Weights(projections, dict(zip(left_out, calibrations, strict=True)))


def ship(weights: Weights, probes_and_gates: Mapping[str, Floats], package: Path) -> None:
    np.savez(package / "vision" / "weights.npz", **probes_and_gates)
    projection = weights.projections[SHIPPED]
    np.savez(
        package / "search" / "weights.npz",
        mean=projection.mean,
        matrix=projection.matrix.astype(np.float16),
        **{
            f"{basis}_{part}": values
            for basis, calibration in weights.calibrations[GROUPS].items()
            for part, values in vars(calibration).items()
        },
    )
