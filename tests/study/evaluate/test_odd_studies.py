"""Small, lopsided inputs: each must give a whole report or a refusal that names the cause."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from leafid.core.descriptors import SERVED_VARIANT
from leafid.core.errors import InputError, NoLeafError
from leafid.core.settings import Settings
from leafid.core.types import Method
from leafid.demo.drawings import SPECIES
from leafid.names.scientific import parse_name
from leafid.study.evaluate.compiling import compile_report
from leafid.study.evaluate.corpus import Corpus, DescribedPicture
from leafid.study.evaluate.textures import RINGS
from leafid.study.evaluate.trials import run_trials
from leafid.study.explore.exploration import explore
from leafid.study.pictures import StudyPicture
from leafid.vision.pipeline import describe
from tests.harness import leaf

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


@pytest.fixture(autouse=True)
def unrendered(monkeypatch):
    """Plots are built but not drawn, which is most of a small report's time."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *args, **kwargs: None)


@pytest.fixture(scope="module")
def descriptions():
    pictures = [leaf(name, seed, size=(320, 240)) for name in SPECIES[:4] for seed in range(4)]
    return [describe(data, [Method.HISTOGRAMS], thumbnails=True, variants=True) for data in pictures]


def check(report, folder):
    report.write(folder)
    for page in folder.glob("*.html"):
        body = page.read_text().split("<body>")[1].split("<script>")[0]
        assert not re.search(r">[^<]*\b(nan|inf)\b", body)
    return json.loads((folder / "summary.json").read_text())


@pytest.mark.parametrize("seed", range(8))
def test_evaluate(tmp_path, descriptions, seed):
    random = np.random.default_rng(seed)
    species, failing, querying = random.choice([1, 2, 8]), random.choice([0, 0.5]), random.choice([0, 0.2])
    entries = []
    for number in range(random.choice([3, 8, 24])):
        kinds = [("A", "B", None, None), ("upper", None), ("scan", "photo", None)[: 2 + seed % 2]]
        known = [each[random.integers(len(each))] for each in kinds]
        picture = StudyPicture(
            f"{number}.jpg", bytes, parse_name(f"Kind {random.integers(species)}"), None, *known
        )
        which = random.integers(len(descriptions))
        result = NoLeafError("No leaf.") if random.random() < failing else descriptions[which]
        entries.append(
            DescribedPicture(picture, number > 0 and random.random() < querying, str(which), result)
        )
    with Corpus(entries, [Method.HISTOGRAMS], [*RINGS, SERVED_VARIANT]) as corpus:
        try:
            study = run_trials(corpus, Method.HISTOGRAMS, SERVED_VARIANT, workers=2)
        except InputError as error:
            assert re.match("No (picture|query) can be scored|None of the references", str(error))
            return
        summary = check(compile_report(study, "odd"), tmp_path)
    queries = sum(entry.is_query for entry in entries) or len(entries)
    assert summary["queries"] + summary["unreferenced_queries"] == queries
    assert summary["top_1"] <= summary["top_5"] <= 1 - summary["failed_queries"] / summary["queries"] + 1e-9


@pytest.mark.parametrize("seed", range(8, 18))
def test_explore(tmp_path, seed):
    random = np.random.default_rng(seed)
    leaves, traits = random.choice([3, 7, 14]), random.choice([2, 3, 20])
    frame = pd.DataFrame(random.integers(0, random.choice([2, 100]), (leaves, traits))).add_prefix("trait ")
    frame["species"] = random.choice(["a", "b", "c", ""][: random.integers(1, 5)], leaves)
    if random.random() < 0.5:
        frame["tells all"], frame["repeats"] = pd.factorize(frame["species"])[0], 2 * frame["trait 0"]
    if random.random() < 0.3:
        frame["specimen"] = random.choice(list("pqrstu"), leaves)
    frame.to_csv(tmp_path / "leaves.csv", index=False)
    try:
        summary = check(explore(tmp_path / "leaves.csv", Settings()), tmp_path)
    except InputError as error:
        assert "2 traits that vary" in str(error)
        return
    assert summary["leaves"] == leaves and summary["pca"]["cumulative_variance"][-1] == pytest.approx(1)
    assert "unsupported" in summary["lda"] or 0 <= summary["lda"]["accuracy"]["value"] <= 1
