import csv
import io
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pytest import approx

from benchmarks.accuracy.scenes import ellipse, only_leaf, paint, placed, saved, scan
from leafid.cli.main import main
from leafid.service.measure import pages
from leafid.service.measure.pages import COLUMNS

LEAF = scan([placed(ellipse(60, 30), 40, 30, 20)], dpi=150, size=(80, 60))
BLANK = np.full_like(LEAF, 250)


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def disc(radius):
    return saved(
        paint(np.zeros_like(LEAF), [placed(ellipse(2 * radius, 2 * radius), 236, 177)], 1, (255,) * 3)
    )


@pytest.fixture
def measure(capsys):
    def run(*arguments):
        assert main(["measure", *map(str, arguments)]) == 0
        return list(csv.DictReader(io.StringIO(capsys.readouterr().out)))

    return run


def test_a_folder_gives_a_table_that_pandas_opens_and_bad_files_get_a_row(tmp_path, capsys):
    write(tmp_path / "in/Érable, rouge/scan.png", saved(LEAF, dpi=(150, 150)))
    write(tmp_path / "in/=1+1.jpg", saved(LEAF, "JPEG"))
    write(tmp_path / "in/blank.png", saved(BLANK))
    write(tmp_path / "in/cut.jpg", saved(LEAF, "JPEG")[:700])
    write(tmp_path / "in/empty.jpg", b"")
    write(tmp_path / "in/notes.txt", b"no picture")
    assert main(["measure", str(tmp_path / "in"), "--out", str(tmp_path / "new/traits.csv")]) == 0
    table = pd.read_csv(tmp_path / "new/traits.csv")
    assert tuple(table.columns) == COLUMNS
    assert list(table.file) == ["'=1+1.jpg", "blank.png", "cut.jpg", "empty.jpg", "Érable, rouge/scan.png"]
    assert list(table.error[1:4].str.split(":").str[0]) == ["no_leaf", "unreadable_image", "unreadable_image"]
    assert (table.dtypes[COLUMNS.index("version") + 1 :] == "float64").all()
    photo, tagged = table.iloc[0], table.iloc[4]
    assert (photo.unit, photo.scale_source, tagged.unit, tagged.scale_source) == (
        "px",
        "none",
        "mm",
        "resolution_tag",
    )
    assert np.isnan(photo.length_mm) and tagged.length_mm == approx(60, rel=0.01)
    assert photo.length == approx(tagged.length, rel=0.01)
    assert "not measured: 3" in capsys.readouterr().err


def test_every_page_of_a_tiff_is_read_with_its_own_scale(tmp_path, measure):
    from PIL.TiffImagePlugin import AppendingTiffWriter

    pages = [
        (LEAF, {"dpi": (150, 150)}),
        (LEAF[::4, ::4], {"tiffinfo": {254: 1}}),  # a thumbnail
        (BLANK, {}),
        (LEAF, {"dpi": (300, 300)}),
        (LEAF, {}),
    ]
    with AppendingTiffWriter(str(tmp_path / "book.tif"), new=True) as file:
        for pixels, settings in pages:
            Image.fromarray(pixels).save(file, "TIFF", **settings)
            file.newFrame()
    rows = measure(tmp_path / "book.tif", "--overlays", tmp_path / "seen")
    assert [(row["page"], row["unit"]) for row in rows] == [("1", "mm"), ("2", ""), ("3", "mm"), ("4", "px")]
    assert [float(rows[page]["length_mm"]) for page in (0, 2)] == approx([60, 30], rel=0.01)
    assert len(list((tmp_path / "seen").iterdir())) == 3


def test_worker_processes_give_the_same_rows(tmp_path, measure):
    for name in ("a/1.png", "b/1.png"):
        write(tmp_path / name, saved(LEAF))
    write(tmp_path / "b/2.png", b"broken")
    rows = measure(tmp_path / "a", tmp_path / "b", "--workers", 2, "--dpi", 150)
    assert [row["file"] for row in rows] == ["a/1.png", "b/1.png", "b/2.png"]
    assert rows == measure(tmp_path, "--workers", 1, "--dpi", 150)


def test_masks_are_saved_corrected_and_given_back_and_corrections_survive(tmp_path, measure):
    for name in ("a/1.png", "b/1.png"):
        write(tmp_path / name, saved(LEAF))
    options = "--save-masks", tmp_path / "masks", "--overlays", tmp_path
    first = measure(tmp_path, *options)
    write(tmp_path / "masks/b/1.png.mask.png", disc(60))
    assert measure(tmp_path, *options) == first
    kept, corrected = measure(tmp_path, "--masks", tmp_path / "masks")
    assert float(kept["area"]) == approx(float(first[0]["area"]), rel=0.002)
    assert (float(corrected["length"]), corrected["flags"]) == (approx(120, rel=0.01), "user_mask")


def test_a_mask_named_by_the_stem_is_used_only_where_it_can_mean_one_photo(tmp_path, measure):
    for name in ("a/1.jpg", "b/1.jpg", "b/2.jpg"):
        write(tmp_path / "in" / name, saved(LEAF, "JPEG"))
    for name in ("1.png", "2.png"):
        write(tmp_path / "masks" / name, disc(60))
    assert [row["flags"] for row in measure(tmp_path / "in", "--masks", tmp_path / "masks")] == [
        "",
        "",
        "user_mask",
    ]
    assert measure(tmp_path / "in/a/1.jpg", "--masks", tmp_path / "masks/2.png")[0]["flags"] == "user_mask"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["missing", "--out", "old.csv"], "does not exist"),
        (["in", "--out", "old.csv", "--dpi", "0"], "dpi must be"),
        (["in", "--out", "old.csv", "--masks", "old.csv"], "One mask fits one photo"),
        (["in", "--out", "old.csv", "--masks", "in"], "No mask"),
        (["in", "--out", "in/1.png"], "CSV"),
    ],
)
def test_a_mistake_is_explained_and_destroys_nothing(tmp_path, monkeypatch, capsys, arguments, words):
    monkeypatch.chdir(tmp_path)
    files = [write(tmp_path / name, saved(LEAF)) for name in ("in/1.png", "in/2.png", "old.csv")]
    assert main(["measure", *arguments]) == 1
    assert words in capsys.readouterr().err
    assert {file.read_bytes() for file in files} == {saved(LEAF)}


def test_the_command_fails_when_nothing_was_measured(tmp_path, capsys):
    assert main(["measure", str(write(tmp_path / "blank.png", saved(BLANK)))]) == 1
    assert "no_leaf" in capsys.readouterr().out


def test_the_printed_sheet_has_its_papers_size_and_is_recognised(tmp_path):
    assert main(["marker-sheet", "--out", str(tmp_path / "sheet.pdf"), "--size", "Letter"]) == 0
    box = re.search(rb"MediaBox \[([^]]+)]", (tmp_path / "sheet.pdf").read_bytes())[1]
    assert [float(points) for points in box.split()] == approx([0, 0, 612, 792], abs=0.1)
    assert main(["marker-sheet", "--out", str(tmp_path / "sheet.png")]) == 0
    page = np.array(Image.open(tmp_path / "sheet.png").convert("RGB").reduce(4))
    leaf = only_leaf(saved(paint(page, [placed(ellipse(60, 30), 100, 120)], 5)))
    assert leaf.traits["length_mm"] == approx(60, rel=0.005)


def test_an_interrupted_batch_leaves_the_older_table(tmp_path, monkeypatch):
    for name in "ab":
        write(tmp_path / f"in/{name}.png", saved(LEAF))
    out = write(tmp_path / "out/traits.csv", b"older")
    real_rows = pages.rows

    def rows_until_interrupted(name, measured):
        if name == "b.png":
            raise KeyboardInterrupt
        return real_rows(name, measured)

    monkeypatch.setattr(pages, "rows", rows_until_interrupted)
    assert main(["measure", str(tmp_path / "in"), "--out", str(out)]) == 130
    assert [(path, path.read_bytes()) for path in out.parent.iterdir()] == [(out, b"older")]
