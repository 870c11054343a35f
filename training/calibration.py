"""Fitting the network that turns a search's evidence into probabilities."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from leafid.core.arrays import Floats
from leafid.search.confidence import WEIGHED, Basis, Calibration, Evidence

RIGHT, OTHER, UNKNOWN = range(3)
BOUND = 6
"""In standard deviations."""

Layers = tuple[Floats, Floats, Floats]
"""The first layer's weights and constants, and the second layer with its constants."""


@dataclass(frozen=True)
class SimulatedSearch:
    evidence: Evidence
    place: int
    """Of the true species in the evidence; WEIGHED if further down; -1 if it is not in the library."""
    group: int
    source: str
    """Both are the query's."""

    @property
    def outcome(self) -> int:
        return UNKNOWN if self.place < 0 else OTHER if self.place else RIGHT


def learn_calibration(trials: Sequence[SimulatedSearch]) -> Calibration:
    inputs = np.array([trial.evidence.inputs() for trial in trials])
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
    # Few species have been photographed both ways, and a network would learn those by heart.
    fit = _logistic if trials[0].evidence.basis is Basis.PICTURES else _network
    first, bias, output = fit((inputs - mean) / spread, [trial.outcome for trial in trials])
    first = first / spread[:, None]
    hidden = np.vstack([first, bias - mean @ first])

    behind = [trial for trial in trials if 0 < trial.place < WEIGHED]
    behind = behind[:: 1 + len(behind) // 3000]

    def loss(sharpness: float) -> float:
        return -sum(log_softmax(sharpness * each.evidence.strengths[1:])[each.place - 1] for each in behind)

    sharpness = minimize_scalar(loss, bounds=(0.1, 60), options={"xatol": 0.1}).x
    return Calibration(*(np.asarray(each, np.float32) for each in (hidden, output, sharpness)))


def _network(inputs: Floats, outcomes: Sequence[int]) -> Layers:
    network = MLPClassifier(
        (32,), "tanh", alpha=0.3, batch_size=256, learning_rate_init=0.002, max_iter=25, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(inputs, outcomes)
    return network.coefs_[0], network.intercepts_[0], np.vstack([network.coefs_[1], network.intercepts_[1]])


def _logistic(inputs: Floats, outcomes: Sequence[int]) -> Layers:
    """The hidden layer only keeps each input within bounds."""
    count = inputs.shape[1]
    model = LogisticRegression(C=0.1 * BOUND**2, max_iter=500).fit(np.tanh(inputs / BOUND), outcomes)
    return np.eye(count) / BOUND, np.zeros(count), np.vstack([model.coef_.T, model.intercept_])
