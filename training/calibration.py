"""Fitting the network that turns a search's evidence into probabilities."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from leafid.search.confidence import WEIGHED, Calibration, Evidence

RIGHT, OTHER, UNKNOWN = range(3)


@dataclass(frozen=True)
class SimulatedSearch:
    evidence: Evidence
    place: int
    """Of the true species in the evidence; WEIGHED if further down; -1 if it is not in the library."""

    @property
    def outcome(self) -> int:
        return UNKNOWN if self.place < 0 else OTHER if self.place else RIGHT


def learn_calibration(trials: Sequence[SimulatedSearch]) -> Calibration:
    inputs = np.array([trial.evidence.inputs() for trial in trials])
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
    network = MLPClassifier(
        (32,), "tanh", alpha=0.3, batch_size=256, learning_rate_init=0.002, max_iter=40, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit((inputs - mean) / spread, [trial.outcome for trial in trials])
    first = network.coefs_[0] / spread[:, None]
    hidden = np.vstack([first, network.intercepts_[0] - mean @ first])
    output = np.vstack([network.coefs_[1], network.intercepts_[1]])

    behind = [trial for trial in trials if 0 < trial.place < WEIGHED][:3000]

    def loss(sharpness: float) -> float:
        return -sum(log_softmax(sharpness * each.evidence.strengths[1:])[each.place - 1] for each in behind)

    sharpness = minimize_scalar(loss, bounds=(0.1, 60), options={"xatol": 0.1}).x
    return Calibration(*(np.asarray(each, np.float32) for each in (hidden, output, sharpness)))
