import io
import json
import re
import subprocess
import sys

import pandas as pd
import pytest
from PIL import Image

from leafid.cli.main import main
from leafid.core.descriptors import PAPER_VARIANT, TEXTURE_VARIANTS
from tests.harness import identify, leaf
from tests.study.pages import browser_page, clipped_tables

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
        self.paper_page = (out / "carranza-rojas-2016.html").read_text()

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
        (f"{'a_long_name_' * 12}.jpg", picture("Salix", 50), "Unbroken".ljust(60, "n"), {}),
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
    assert study["unreferenced"].set_index("species")["queries"].to_dict() == {
        "Copied": 3,
        "One specimen": 2,
        "Unbroken".ljust(60, "n"): 1,
    }
    apart = study["queries"].query("not scored")
    assert len(apart) == 6 and (apart["answer"] != apart["species"]).all()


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
    assert f"'{HOSTILE}" in set(study["species"]["species"])
    with browser_page() as page:
        trouble, fetched = [], []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog), dialog.dismiss()))
        page.on("request", lambda request: fetched.append(request.url))
        page.goto((study.out / "report.html").as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.locator("main h2").first.inner_text() == "What to do next"
        page.get_by_role("listitem").filter(has_text="Check the label").get_by_role("link").click()
        assert page.get_by_role("region", name="Labels to check").is_visible()
        page.get_by_text("Every query and its answer").click()
        rows = page.get_by_role("region", name="Every query").locator("tbody tr:visible")
        assert rows.count() == 15
        page.get_by_role("button", name="Show 80 rows").click()
        assert rows.count() == 80
        page.get_by_label("Filter the rows of Every query").fill("<img")
        assert 10 <= rows.count() < 20
        page.get_by_role("region", name="Every query").get_by_role("button", name="File").click()
        assert rows.first.locator("td").all_inner_texts()[:2] == ["6-0.jpg", HOSTILE]
        page.locator(".card").first.click()
        assert page.locator("dialog img").first.is_visible()
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert len([url for url in fetched if not url.startswith("data:")]) == 1
        page.keyboard.press("Escape")
        page.get_by_role("link", name="Carranza-Rojas and Mata-Montero").click()
        page.get_by_role("heading", name="Every algorithm (Table 5)").wait_for()
        page.get_by_role("link", name="Back to the report").click()
        page.get_by_role("heading", name="What to do next").wait_for()
    assert not trouble


def test_no_table_is_clipped(study):
    assert clipped_tables(study.out) == []


def test_the_report_opens_with_what_to_do(study):
    steps = {step["action"]: step["detail"] for step in study.summary["next_steps"]}
    assert "broken.jpg" in steps["Replace or remove 2 pictures that could not be used"]
    assert "swapped.jpg (labelled Betula, looks like Carya)" in steps["Check the label of 2 pictures"]
    assert "Copied (1), One specimen (1)" in steps["Add pictures of 3 species with fewer than 5 references"]
    assert any(detail.startswith("Acer one and Acer two (") for detail in steps.values())
    assert list(study["unusable"]["file"]) == ["blank.jpg", "broken.jpg"]
    assert study["to_photograph"]["species"][0].startswith("Acer")
    assert study.page.index("What to do next</h2>") < study.page.index("95% interval")
    assert "(Table 5)" not in study.page and "(Table 5)" in study.paper_page
    assert "the paper" not in (study.page + study.paper_page).lower()


def test_scans_ask_for_photos_and_a_stranger_for_references(tmp_path):
    references = collection(tmp_path / "references", plain(range(5), ["Salix", "Betula"]))
    queries = collection(tmp_path / "queries", plain([9], ["Salix", "Carya"]))
    with (queries / "manifest.csv").open("a") as manifest:
        manifest.write("lost.jpg,Salix\n")
    result = Result(tmp_path / "out", references, "--queries", queries, "--capture", "scan")
    wanted = result["to_photograph"].set_index("species")["why"].to_dict()
    assert wanted == {"Carya": "no reference", "Betula": "scans only", "Salix": "scans only"}
    actions = [step["action"] for step in result.summary["next_steps"]]
    assert actions[0] == "Replace or remove 1 picture that could not be used"
    assert actions[-2:] == [
        "Add 1 species that the library lacks",
        "Add phone photos of 2 species with scans only",
    ]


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
        assert words in result.page + result.paper_page
    for page in (result.page, result.paper_page):
        assert not re.search(r">[^<]*\b(nan|NaN|inf)\b", page.split("<body>")[1].split("<script>")[0])
    assert result.summary["next_steps"][-1]["action"] == "Try it on phone photos"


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
