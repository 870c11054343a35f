"""All weights, learned once without each group of species and once with everything."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app.core.arrays import Floats
from app.core.types import Method
from app.search.confidence import Calibration
from app.search.projection import Projection
from training.calibration import Trial, learn_calibration
from training.fusion import learn_fusion
from training.libraries import Stock, trials
from training.material import GROUPS, Material, Workshop


@dataclass(frozen=True)
class Weights:
    projection: Projection
    gate: Floats
    calibrations: dict[Method, Calibration]


def _without(group: int, material: Material) -> tuple[Projection, Floats, dict[Method, list[Trial]]]:
    """The group after the last holds nothing, and so gives the weights to ship."""
    projection, gate = learn_fusion([picture for picture in material.pictures if picture.group != group])
    stock = Stock(material.pictures)
    return (
        projection,
        gate,
        {each: trials(stock, each, group, projection) if group < GROUPS else [] for each in Method},
    )


def _calibrated(group: int, learned: list[tuple[Projection, Floats, dict[Method, list[Trial]]]]) -> Weights:
    others = [each[2] for number, each in enumerate(learned) if number != group]
    calibrations = {
        method: learn_calibration([t for each in others for t in each[method]]) for method in Method
    }
    return Weights(*learned[group][:2], calibrations)


def learn(material: Material, workshop: Workshop) -> tuple[list[Weights], Weights]:
    """The weights that have not seen each group, and those that have seen all."""
    groups = range(GROUPS + 1)
    learned = workshop.map("fusions", _without, groups, material=Material([], {}, material.pictures))
    *held_out, whole = workshop.map("calibrations", _calibrated, groups, learned=learned)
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
