"""All weights, learned once without each group of species and once with everything."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from leafid.core.arrays import Floats
from leafid.core.types import Method
from leafid.search.confidence import Calibration
from leafid.search.projection import Projection
from training.calibration import SimulatedSearch, learn_calibration
from training.fusion import learn_fusion
from training.libraries import Datasets, trials
from training.material import GROUPS, Material, StepRunner


@dataclass(frozen=True)
class Weights:
    projection: Projection
    gate: Floats
    calibrations: dict[Method, Calibration]


def _without(
    group: int, material: Material
) -> tuple[Projection, Floats, dict[Method, list[SimulatedSearch]]]:
    """The group after the last holds nothing, and so gives the weights to ship."""
    projection, gate = learn_fusion([picture for picture in material.pictures if picture.group != group])
    datasets = Datasets(material.pictures)
    return (
        projection,
        gate,
        {each: trials(datasets, each, group, projection) if group < GROUPS else [] for each in Method},
    )


def _calibrated(
    group: int, learned: list[tuple[Projection, Floats, dict[Method, list[SimulatedSearch]]]]
) -> Weights:
    others = [each[2] for number, each in enumerate(learned) if number != group]
    calibrations = {
        method: learn_calibration([t for each in others for t in each[method]]) for method in Method
    }
    return Weights(*learned[group][:2], calibrations)


def learn(material: Material, runner: StepRunner) -> tuple[list[Weights], Weights]:
    """The weights that have not seen each group, and those that have seen all."""
    groups = range(GROUPS + 1)
    learned = runner.map("fusions", _without, groups, material=Material([], {}, material.pictures))
    *held_out, whole = runner.map("calibrations", _calibrated, groups, learned=learned)
    return held_out, whole


def ship(weights: Weights, probes: dict[str, Floats], app: Path) -> None:
    np.savez(app / "vision" / "weights.npz", gate=weights.gate, **probes)
    np.savez(
        app / "search" / "weights.npz",
        mean=weights.projection.mean,
        matrix=weights.projection.matrix.astype(np.float16),
        **{
            f"{method}_{part}": values
            for method, calibration in weights.calibrations.items()
            for part, values in vars(calibration).items()
        },
    )
