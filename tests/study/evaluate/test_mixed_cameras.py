import json
import shutil

from leafid.cli.main import main

SETS = {
    "Quercus robur": ("uci", "trees-outdoors"),
    "Vitis": ("crops-picked", "crops-outdoors"),
    "Ulmus pumila": ("leafsnap-field", "leafsnap-small-lab"),
    "Salix alba": ("swedish", "trees-outdoors"),
    "Juglans regia": ("trees-outdoors",),
}


def test_only_the_swapped_label_is_accused_and_both_views_are_reported(test_data, tmp_path):
    for name, sources in SETS.items():
        (tmp_path / "in" / name).mkdir(parents=True)
        for source, count in zip(sources, (3, 1), strict=False):
            for path in sorted((test_data / "data" / source / name).iterdir())[:count]:
                shutil.copyfile(path, tmp_path / "in" / name / f"{source}-{path.name}")
    stray = sorted((test_data / "data" / "uci" / "Quercus robur").iterdir())[-1]
    shutil.copyfile(stray, tmp_path / "in" / "Salix alba" / "stray.jpg")

    assert (
        main(["evaluate", str(tmp_path / "in"), "--method", "combined", "--out", str(tmp_path / "out")]) == 0
    )
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert summary["probably_mislabelled"] == 1
    assert (
        (tmp_path / "out" / "mislabelled.csv").read_text().splitlines()[1].startswith("Salix alba/stray.jpg")
    )
    assert [row["view"] for row in summary["views"]] == ["foliage", "leaf"]
    assert sum(row["queries"] for row in summary["views"]) == 20
