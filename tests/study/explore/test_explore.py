import csv
import json
import re

import numpy as np
import pandas as pd
import pytest

from leafid.cli.main import main
from leafid.core.errors import InputError
from leafid.demo.drawings import SPECIES, write_library
from leafid.study.explore import ordination
from leafid.study.explore.trait_table import add_labels, needs_species, read_table, select
from tests.study.pages import clipped_tables

HOSTILE = "=<script>alert(1)</script> $x^$"


def table(groups=("Acer rubrum", "Tilia cordata", "Salix alba"), each=12):
    """Only `teeth` tells the groups apart."""
    random = np.random.default_rng(0)
    rows = [
        (f"{number}-{leaf}", group, 10 * number + random.normal(), *random.normal(50, 5, 3))
        for number, group in enumerate(groups)
        for leaf in range(each)
    ]
    return pd.DataFrame(rows, columns=["id", "Species", "teeth", "lobes", "gloss", "hair"]).round(4)


def saved(folder, frame, name="leaves.csv", **options):
    frame.to_csv(folder / name, **{"index": False, **options})
    return folder / name


def chosen(path, by=None, traits=(), drop=()):
    return select(read_table(path), by=by, traits=traits, drop=drop)


def explore(out, *arguments):
    assert main(["explore", *map(str, arguments), "--out", str(out)]) == 0
    return json.loads((out / "summary.json").read_text())


def test_the_report_is_whole_and_keeps_names_as_text(tmp_path):
    out = tmp_path / "out"
    summary = explore(out, saved(tmp_path, table(("Acer rubrum", "_Tilia 椴", HOSTILE))))
    assert summary["lda"]["accuracy"]["value"] == 1
    assert summary["lda"]["best_traits"][0] == "teeth"
    page = (out / "report.html").read_text()
    assert "<script>alert" not in page and "&lt;script&gt;alert" in page
    links = set(re.findall(r'(?:src|href)="(?!data:|#)([^"]*)"', page))
    assert {"pca_loadings.csv", "lda_scores.csv"} < links <= {path.name for path in out.glob("*.csv")}
    with (out / "groups.csv").open() as file:
        assert f"'{HOSTILE}" in [row["group"] for row in csv.DictReader(file)]


def test_no_table_is_clipped_by_long_names_or_many_traits(tmp_path):
    frame = table([f"Liriodendron tulipifera var. {letter * 60}" for letter in "abcdefghijkl"], each=4)
    noise = np.random.default_rng(0).normal(0, 1e6, (len(frame), 15))
    frame = frame.join(pd.DataFrame(noise).add_prefix("LongTraitName" * 4))
    frame = frame.assign(file="folder_" * 20 + frame["id"], page=1, leaf=1)
    explore(tmp_path / "out", saved(tmp_path, frame))
    assert clipped_tables(tmp_path / "out") == []
    assert "LD11" in pd.read_csv(tmp_path / "out" / "lda_scores.csv")


def test_pca_of_two_traits_is_worked_by_hand():
    # Their correlation is 0.8, so the eigenvalues are 1.8 and 0.2.
    result = ordination.pca(pd.DataFrame({"a": [1.0, 2, 3, 4], "b": [100.0, 300, 200, 400]}))
    assert list(result.shares) == pytest.approx([0.9, 0.1])
    assert list(result.loadings["PC1"]) == pytest.approx([0.5**0.5] * 2)


def test_separation_is_worked_by_hand():
    # Means 2 and 6: 24 between the groups and 4 within.
    traits = pd.DataFrame({"flat": [1.0, 2, 3, 1, 2, 3], "apart": [1.0, 2, 3, 5, 6, 7]})
    best = ordination.separation(traits, pd.Series(list("aaabbb"))).iloc[0]
    assert list(best[["trait", "lowest_in", "highest_in"]]) == ["apart", "a", "b"]
    assert list(best[["variance_between_groups", "F"]]) == pytest.approx([24 / 28, 24])


def test_noise_is_not_separable_even_with_more_traits_than_leaves_or_repeated_specimens():
    random = np.random.default_rng(0)
    traits = pd.DataFrame(
        np.repeat(random.normal(size=(30, 50)), 4, axis=0) + random.normal(0, 0.01, (120, 50))
    )
    groups, units = pd.Series(np.repeat(list("abc"), 40)), pd.Series(np.arange(120) // 4)
    assert (ordination.cross_validated(traits, groups, units) == groups).mean() < 0.55
    assert (ordination.cross_validated(traits, groups, pd.Series(range(120))) == groups).mean() > 0.7


@pytest.mark.parametrize(
    "groups", [("Acer",), ("Acer", "Tilia"), tuple(f"Kind {n}" for n in range(60))], ids=len
)
def test_any_number_of_groups(tmp_path, groups):
    summary = explore(tmp_path / "out", saved(tmp_path, table(groups, each=4)))
    assert summary["pca"]["cumulative_variance"][-1] == pytest.approx(1)
    if len(groups) == 1:
        assert "two groups" in summary["lda"]["unsupported"]
    else:
        assert summary["lda"]["groups"] == len(groups)


@pytest.mark.parametrize("options", [{"sep": ";", "decimal": ","}, {"sep": "\t"}, {"index": True}], ids=str)
def test_tables_as_people_save_them(tmp_path, options):
    frame = table()
    frame.loc[0, "Species"] = "ACER  RUBRUM"
    path = saved(tmp_path, frame, **options)
    path.write_text("Leaves of the east wood\n\n" + path.read_text() + "\n\n")
    leaves = chosen(path)
    assert leaves.traits.to_numpy() == pytest.approx(frame.iloc[:, 2:].to_numpy())
    assert list(leaves.groups) == list(table()["Species"])


def test_gaps_and_constants_are_left_out_and_named(tmp_path):
    frame = table().assign(fixed=1.0, rare=[1.0] + [0.0] * 35, gappy=[np.nan, 1.0, 2.0] * 12)
    frame.loc[3, "gloss"] = np.nan
    leaves = chosen(saved(tmp_path, frame), drop=["Hair"])
    assert list(leaves.traits) == ["teeth", "lobes", "gloss"] and len(leaves.traits) == 35
    assert all(word in " ".join(leaves.notes) for word in ("fixed", "rare", "gappy", "line 5"))
    assert list(chosen(tmp_path / "leaves.csv", traits=["teeth", "rare"]).traits) == ["teeth", "rare"]


@pytest.mark.parametrize(("scaled", "sizes"), [(36, ["area_mm2"]), (20, []), (0, ["area"])])
def test_pixels_and_millimetres_are_never_mixed(tmp_path, scaled, sizes):
    frame = table().set_axis(["file", "folder", "area", "circularity", "aspect_ratio", "centre_x"], axis=1)
    frame["file"] = frame.pop("folder") + "/" + frame["file"]
    frame["area_mm2"] = frame["area"].head(scaled) / 4
    leaves = select(read_table(saved(tmp_path, frame)), by=None, traits=(), drop=(), shape=False)
    assert set(leaves.traits) == {"circularity", "aspect_ratio", *sizes}


def measured(folder, groups, path):
    """A table without species, whose files have this path."""
    frame = table(groups)
    files = [path.format(species=row.Species, tree=at % 2, id=row.id) for at, row in frame.iterrows()]
    return saved(folder, frame.drop(columns=["id", "Species"]).assign(file=files))


@pytest.mark.parametrize("path", ["{species}/tree {tree}/{id}.jpg", "Site {tree}\\{species}\\{id}.jpg"])
def test_a_measured_table_takes_its_species_from_folders_as_an_import_does(tmp_path, path):
    summary = explore(tmp_path / "out", measured(tmp_path, ["Picea abies", "Cornus mas", "Inga vera"], path))
    assert summary["lda"]["groups"] == 3 and "Cornus mas, Inga vera, Picea abies" in summary["notes"][0]


def test_folders_in_doubt_stop_it_only_if_the_species_is_needed(tmp_path, capsys):
    path = measured(tmp_path, ["Oak", "Ash", "Elm"], "Site {tree}/{species}/{id}.jpg")
    assert main(["explore", str(path), "--out", str(tmp_path / "out")]) == 1
    assert "--species-level 2 for Ash, Elm, Oak" in capsys.readouterr().err
    assert not needs_species(read_table(path), "gloss", None)
    assert explore(tmp_path / "out", path, "--species-level", "2")["lda"]["groups"] == 3


def test_labels_that_are_taken_for_one_species_are_named(tmp_path):
    leaves = chosen(saved(tmp_path, table(["Pinus pinaster", "Pinus pinaster Aiton", "Salix alba"])))
    assert leaves.notes == ["Taken for one species: Pinus pinaster, Pinus pinaster Aiton."]


def test_labels_are_joined_by_species_and_may_be_numbers(tmp_path):
    labels = pd.DataFrame({"scientificName": ["acer_rubrum", "Tilia cordata Mill."], "Shape class": [1, 2]})
    joined = add_labels(read_table(saved(tmp_path, table())), saved(tmp_path, labels, "labels.csv"))
    leaves = select(joined, by="shape_class", traits=(), drop=())
    assert leaves.groups.value_counts().to_dict() == {"1": 12, "2": 12, "(no label)": 12}
    assert leaves.traits.shape[1] == 4


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda frame: frame, {"by": "shape"}, "no column 'shape'"),
        (lambda frame: frame, {"traits": ["id", "teeth"]}, "does not hold measurements"),
        (lambda frame: frame.head(2), {}, "at least 3 leaves"),
        (lambda frame: frame.head(0), {}, "no rows"),
        (lambda frame: frame[["id", "Species"]], {}, "2 traits"),
        (
            lambda frame: frame.astype(str).replace({"hair": {str(frame["hair"][4]): "ca. 5"}}),
            {},
            "line 6: hair",
        ),
    ],
)
def test_bad_tables_are_refused_with_the_cause(tmp_path, change, options, message):
    with pytest.raises(InputError, match=message):
        chosen(saved(tmp_path, change(table())), **options)


@pytest.mark.parametrize(
    ("name", "published"),
    [("flavia", [0.21, 0.36, 0.49, 0.58, 0.64]), ("swedish", [0.24, 0.43, 0.54, 0.61, 0.66])],
)
def test_the_published_cumulative_variance(test_data, name, published):
    leaves = chosen(test_data / "data" / "feature-tables" / f"{name}.csv", "Shape_label")
    assert list(ordination.pca(leaves.traits).shares.cumsum().head(5).round(2)) == published
    assert leaves.groups.nunique() == 5


def test_rows_of_totals_and_means_are_no_leaves(tmp_path):
    frame = table()
    numbers = frame.select_dtypes("number")
    leaves = chosen(
        saved(tmp_path, pd.concat([frame, pd.DataFrame([numbers.sum(), numbers.mean().round(2)])]))
    )
    assert len(leaves.traits) == 36 and "summing up" in leaves.notes[0]


def test_pictures_their_measured_table_and_the_library_agree(tmp_path, sqlite_store, monkeypatch):
    folder = tmp_path / "pictures"
    write_library(folder, per_species=4, species=SPECIES[:3])
    (folder / SPECIES[0] / "broken.jpg").write_bytes(b"\xff\xd8\xff")
    direct = explore(tmp_path / "direct", folder)
    assert (direct["leaves"], direct["lda"]["groups"]) == (12, 3)
    assert any("broken.jpg" in note for note in direct["notes"])
    assert clipped_tables(tmp_path / "direct") == []

    assert main(["measure", str(folder), "--out", str(tmp_path / "measured.csv")]) in (0, 1)
    sqlite_store.run("import", folder)
    monkeypatch.setenv("LEAFID_DATA_DIR", str(sqlite_store.settings().data_dir))
    for other in (explore(tmp_path / "table", tmp_path / "measured.csv"), explore(tmp_path / "library")):
        assert other["traits"] == direct["traits"]
        assert other["pca"]["explained_variance"] == pytest.approx(
            direct["pca"]["explained_variance"], abs=1e-3
        )
        assert other["lda"]["groups"] == 3


def test_without_a_scale_shape_alone_is_explored_and_outlines_are_drawn(tmp_path):
    write_library(tmp_path / "pictures", per_species=3, species=SPECIES[:3])
    for name, options in (("px", []), ("mm", ["--dpi", "300"])):
        assert (
            main(["measure", str(tmp_path / "pictures"), "--out", str(tmp_path / f"{name}.csv"), *options])
            == 0
        )
    shape = explore(tmp_path / "shape", tmp_path / "px.csv")["traits"]
    assert {"circularity", "efd_a1"} <= set(shape)
    assert not {"area", "mean_green", "texture_entropy", "contour_correlation", "efd_a20"} & set(shape)
    assert {"area", "mean_green"} <= set(
        explore(tmp_path / "all", tmp_path / "px.csv", "--all-traits")["traits"]
    )
    assert "area_mm2" in chosen(tmp_path / "mm.csv").traits and len(chosen(tmp_path / "mm.csv").traits) == 9
    assert explore(tmp_path / "asked", tmp_path / "mm.csv", "--shape-only")["traits"] == shape

    page = (tmp_path / "shape" / "report.html").read_text()
    assert "mean outline" in page and page.count("Outlines along the first axes</") == 2
    means = pd.read_csv(tmp_path / "shape" / "mean_outlines.csv").groupby("group")
    assert means.size().to_dict() == dict.fromkeys(SPECIES[:3], 200)
