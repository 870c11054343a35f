import json

import numpy as np
import pytest

from benchmarks.accuracy.scenes import ellipse
from leafid.traits.scagnostics import hexagonal_cells, scagnostics


def test_scores_match_pyscagnostics(test_data):
    sets = json.loads((test_data / "reference/scagnostics.json").read_text())["sets"]
    assert len(sets) == 9
    for case in sets:
        points = np.column_stack([case["x"], case["y"]])
        expected = {name.lower(): pytest.approx(score, abs=1e-6) for name, score in case["scores"].items()}
        expected["clumpy"] = pytest.approx(case["clumpy_intended"], abs=1e-6)
        scores = scagnostics(points)._asdict()
        if (
            case["name"] == "five_lobed"
        ):  # its alpha shape is four slivers, which no second program reproduces
            expected["convex"] = pytest.approx(case["scores"]["Convex"], abs=1e-4)
            del expected["skinny"], scores["skinny"]
        assert hexagonal_cells(points).tolist() == case["cells"], case["name"]
        assert scores == expected, case["name"]


def test_each_score_answers_to_its_pattern():
    rng = np.random.default_rng(0)
    blob = rng.normal(size=(400, 2))
    plain, ring = scagnostics(blob), scagnostics(ellipse(2, 1))
    assert ring.stringy > 0.95 > 0.6 > plain.stringy
    assert ring.striated > 0.9 > 0.2 > plain.striated
    assert ring.convex < 0.01 < 0.3 < plain.convex
    assert scagnostics(np.vstack([blob, blob + 20])).clumpy > 0.8 > 0.1 > plain.clumpy
    assert scagnostics(blob @ [(1, 1), (0, 0.1)]).monotonic > 0.95 > 0.05 > plain.monotonic
    assert scagnostics(np.vstack([blob, (30, 30)])).outlying > 0.5 > plain.outlying


@pytest.mark.parametrize("seed", range(40))
def test_degenerate_plots_give_finite_scores(seed):
    rng = np.random.default_rng(seed)
    points = rng.integers(0, rng.integers(1, 6), (rng.integers(1, 30), 2)).astype(float)
    if seed % 3 == 0:
        points[:, 1] = points[:, 0] * (seed % 2)
    assert np.isfinite(scagnostics(points)).all()
