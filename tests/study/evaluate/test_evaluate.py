import io
import json
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from PIL import Image

from leafid.cli.main import main
from leafid.core.descriptors import PAPER_VARIANT, TEXTURE_VARIANTS
from tests.harness import identify, leaf

HOSTILE = "=<img src=x onerror=alert(1)> $^$"
# Two labels for one kind of leaf, so that there are misses.
DRAWN_AS = {
    "Acer one": "Drawn oval",
    "Acer two": "Drawn oval",
    "Betula": "Drawn heart",
    "Carya": "Drawn compound",
    "Salix": "Drawn lance",
    "Ginkgo": "Drawn fan",
    HOSTILE: "Drawn star",
}


def picture(species, number):
    return leaf(DRAWN_AS[species], number + 100 * (species == "Acer two"), size=(320, 240))


def resaved(data, change=lambda image: image):
    file = io.BytesIO()
    change(Image.open(io.BytesIO(data))).save(file, "JPEG", quality=70)
    return file.getvalue()


def blank():
    file = io.BytesIO()
    Image.new("RGB", (320, 240), "white").save(file, "JPEG")
    return file.getvalue()


def collection(folder, rows):
    """Rows of name, bytes, species and other manifest columns."""
    folder.mkdir(parents=True)
    for name, data, *_ in rows:
        (folder / name).write_bytes(data)
    manifest = pd.DataFrame([{"file": name, "species": species, **more} for name, _, species, more in rows])
    manifest.to_csv(folder / "manifest.csv", index=False)
    return folder


def plain(numbers, species=DRAWN_AS):
    return [(f"{at}-{n}.jpg", picture(name, n), name, {}) for at, name in enumerate(species) for n in numbers]


class Result:
    def __init__(self, out, *arguments):
        assert main(["evaluate", *map(str, arguments), "--method", "histograms", "--out", str(out)]) == 0
        self.out = out
        self.summary = json.loads((out / "summary.json").read_text())
        self.page = (out / "report.html").read_text()

    def __getitem__(self, table):
        return pd.read_csv(self.out / f"{table}.csv")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Five scans and five photos of each species, and every kind of trouble."""
    folder = tmp_path_factory.mktemp("study")
    rows = [
        (name, data, species, {"capture": ("scan", "photo")[at % 2], "side": ("upper", "lower")[at % 5 > 2]})
        for at, (name, data, species, _) in enumerate(plain(range(10)))
    ]
    lobed, needle = (leaf(f"Drawn {kind}", 0, size=(320, 240)) for kind in ("lobed", "needle"))
    rows += [
        ("swapped.jpg", picture("Carya", 50), "Betula", {}),
        ("twin.jpg", picture("Salix", 0), "Ginkgo", {}),
        ("blank.jpg", blank(), "Salix", {}),
        ("broken.jpg", picture("Salix", 1)[:300], "Salix", {}),
        ("copy-1.jpg", lobed, "Copied", {}),
        ("copy-2.jpg", resaved(lobed, lambda image: image.reduce(2)), "Copied", {}),
        (
            "copy-3.jpg",
            resaved(lobed, lambda image: image.transpose(Image.Transpose.TRANSPOSE)),
            "Copied",
            {},
        ),
        ("sheet-1.jpg", needle, "One specimen", {"specimen": "NY 12"}),
        ("sheet-2.jpg", leaf("Drawn needle", 1, size=(320, 240)), "One specimen", {"specimen": "ny 12"}),
    ]
    return Result(folder / "out", collection(folder / "pictures", rows))


def test_copies_and_specimens_never_answer_for_each_other(study):
    assert study["unreferenced"].set_index("species")["queries"].to_dict() == {"Copied": 3, "One specimen": 2}
    apart = study["queries"].query("not scored")
    assert len(apart) == 5 and (apart["answer"] != apart["species"]).all()


def test_failures_are_misses(study):
    queries = study["queries"].query("scored").set_index("file")
    assert list(queries.loc[["blank.jpg", "broken.jpg"], "verdict"]) == ["no answer"] * 2
    assert (study.summary["queries"], study.summary["failed_queries"]) == (74, 2)
    assert study.summary["top_1"] == pytest.approx((queries["rank"] == 1).sum() / 74)
    assert study.summary["top_1_low"] < study.summary["top_1"] < study.summary["top_1_high"]
    assert set(study["segmentation"]["file"][:2]) == {"blank.jpg", "broken.jpg"}


def test_wrong_labels_head_the_list(study):
    suspects = study["mislabelled"].head(2)
    assert list(suspects["file"]) == ["twin.jpg", "swapped.jpg"]
    assert list(suspects["looks_like"]) == ["Salix", "Carya"]
    assert list(suspects["same_picture"]) == [True, False] and suspects["probable"].all()
    assert "4-0.jpg" not in set(study["mislabelled"]["file"])  # the twin with the right label


def test_the_curator_sees_what_fails(study):
    assert {*study["confusions"].loc[0, ["species", "taken_for"]]} == {"Acer one", "Acer two"}
    assert study["weakest_species"]["species"][0].startswith("Acer")
    sides = study["accuracy_by_side"].set_index("side")["queries"].to_dict()
    assert sides == {"upper": 42, "lower": 28, "not given": 4}
    assert list(study["learning_curve"]["references_at_most"]) == [1, 2, 5, 10, 11]
    assert study["calibration"]["queries"].sum() == 72


def test_every_algorithm_under_every_protocol(study):
    accuracy = study.summary["accuracy_by_k"]
    assert list(accuracy) == ["leave-one-out", "clean", "noisy", "clean → noisy"]
    fusions = {f"0.{n} HCoS + 0.{10 - n} texture" for n in range(1, 10)}
    for algorithms in accuracy.values():
        assert set(algorithms) == {"HCoS", "histograms", *TEXTURE_VARIANTS, *fusions}
        assert all(len(by_k) == 10 and by_k == sorted(by_k) for by_k in algorithms.values())
    assert list(study["protocols"]["queries"]) == [74, 35, 35, 35]
    tests = study["proportion_tests"]
    queries = tests["protocol"].map(study["protocols"].set_index("protocol")["queries"])
    assert list(tests["won"] - tests["lost"]) == pytest.approx(list(tests["gain"] * queries), abs=1e-5)
    assert set(study["timing"]["stage"]) == {"decode", "segment", "describe", "search", "total"}


def test_species_are_modelled_or_the_reason_is_given(study):
    models = study["species_models"].set_index("species")
    assert models.loc["Acer one", "effect_of_noise"] in ("worse", "none", "better")
    assert models.loc["Acer one", "sufficient_k"] > 1
    assert (models["sufficient_k"].isna() == models["remark"].notna()).all()
    assert study["clusters"]["species"].sum() == models["cluster"].notna().sum()
    weights = study["best_weights"]
    assert (weights["best_weight"].isna() == weights["remark"].notna()).all()
    assert "always right" in set(weights["remark"])


def test_the_page_works_in_a_browser_and_keeps_names_as_text(study):
    from playwright.sync_api import sync_playwright

    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    assert f"'{HOSTILE}" in set(study["species"]["species"])
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        trouble, fetched = [], []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog), dialog.dismiss()))
        page.on("request", lambda request: fetched.append(request.url))
        page.goto((study.out / "report.html").as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.get_by_role("heading", name="Labels to check").bounding_box()["y"] < 900
        page.get_by_text("Every query and its answer").click()
        page.get_by_label("Filter the rows of Every query").fill("<img")
        rows = page.get_by_role("region", name="Every query").locator("tbody tr:visible")
        assert 10 <= rows.count() < 20
        page.get_by_role("region", name="Every query").get_by_role("button", name="File").click()
        assert rows.first.locator("td").all_inner_texts()[:2] == ["6-0.jpg", HOSTILE]
        page.locator(".card").first.click()
        assert page.locator("dialog img").first.is_visible()
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert not trouble and len([url for url in fetched if not url.startswith("data:")]) == 1


def test_the_answers_are_the_servers(tmp_path, sqlite_store, pool, monkeypatch):
    references = collection(tmp_path / "references", plain(range(3)))
    assert sqlite_store.run("import", references).returncode == 0
    rows = [*plain(range(5, 9)), ("blank.jpg", blank(), "Salix", {})]
    client = sqlite_store.client(pool)
    answers = {name: identify(client, data).json() for name, data, *_ in rows}
    right = sum(
        answers[name].get("results", [{}])[0].get("species") == species for name, _, species, _ in rows
    )

    monkeypatch.setenv("LEAFID_DATA_DIR", str(sqlite_store.settings().data_dir))
    result = Result(tmp_path / "out", "--queries", collection(tmp_path / "queries", rows))
    assert result.summary["top_1"] == right / len(rows)
    for row in result["queries"].dropna(subset="answer").itertuples():
        answer = answers[row.file]
        assert (row.answer.lstrip("'"), row.verdict) == (answer["results"][0]["species"], answer["verdict"])
        assert row.score == pytest.approx(answer["results"][0]["score"], abs=1e-3)


def test_a_tiny_library_gets_reasons_instead_of_numbers(tmp_path):
    pictures = collection(tmp_path / "pictures", plain(range(3), ["Salix", "Betula"]))
    result = Result(tmp_path / "out", pictures, "--paper", "--specimen", r"^(\d)-[01]")
    assert (result.summary["paper_em"], result.summary["fused_texture"]) == (True, PAPER_VARIANT)
    assert result.summary["expected_calibration_error"] is None
    assert result["proportion_tests"]["proportion_p"].isna().all()
    for words in (
        "there is one condition",
        "fewer than 5 queries",
        "says nothing with 2",
        "4 pictures have a copy",
    ):
        assert words in result.page
    assert not re.search(r">[^<]*\b(nan|NaN|inf)\b", result.page.split("<body>")[1].split("<script>")[0])


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (lambda: plain([0], ["Salix", "Betula"]), [], "a species needs two"),
        (lambda: plain([0], ["Salix"]), ["--queries", "pictures"], "No query can be scored"),
        (lambda: [("a.jpg", blank(), "Salix", {})], [], "None of the references"),
        (lambda: plain([0], ["Salix"]), ["--specimen", "xyz"], "matches no file name"),
        (lambda: plain([0], ["Salix"]), ["--queries", "missing"], "does not exist"),
        (lambda: plain([0], ["Salix"]), ["--out", "pictures/0-0.jpg"], "Cannot write"),
    ],
)
def test_what_cannot_be_studied_is_refused(tmp_path, monkeypatch, capsys, rows, options, message):
    monkeypatch.chdir(tmp_path)
    collection(tmp_path / "pictures", rows())
    assert (
        main(["evaluate", "pictures", "--method", "histograms", "--workers", "1", "--out", "out", *options])
        == 1
    )
    assert message in capsys.readouterr().err


def test_the_server_loads_no_plotting_or_statistics():
    code = (
        "import sys, leafid.api.factory, leafid.cli.main;"
        "print(*{'matplotlib', 'statsmodels', 'pandas', 'leafid.study'} & set(sys.modules))"
    )
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
        == "\n"
    )
