import io

import pandas as pd
import pytest
from pytest import approx

import leafid
from benchmarks.accuracy.rulers import beside_a_leaf, with_ruler
from benchmarks.accuracy.scenes import saved
from leafid.cli.main import main
from tests.cli.test_measure import LEAF, write

NAMES = ("Érable/a.png", "b.png", "c.png", "d.png", "e.png", "f.png")


@pytest.fixture
def scans(tmp_path):
    for name in NAMES:
        write(tmp_path / "scans" / name, saved(LEAF))
    return tmp_path / "scans"


def run(capsys, *arguments):
    status = main(["measure", *map(str, arguments)])
    out, err = capsys.readouterr()
    return pd.read_csv(io.StringIO(out)).set_index("file") if status == 0 else None, err


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ","), ("\t", ".")])
def test_a_table_gives_each_file_its_scale_and_the_rest_keep_the_option(scans, capsys, separator, mark):
    rows = [
        "Scales of May",
        "File Name|DPI|px_per_mm|mm_per_px|pixels|mm|x1|y1|x2|y2",
        "érable\\A.PNG|254||||||||",
        "b||2.5|||||||",
        "",
        "scans/c.png|||0.125||||||",
        "d.png||||300|60||||",
        "e.png|||||25|0|0|30|40",
        "f.png|||||||||",
        "gone.png|300||||||||",
    ]
    text = "\n".join(rows).replace("|", separator).replace("2.5", f"2{mark}5").replace("0.1", f"0{mark}1")
    table, err = run(capsys, scans, "--scales", write(scans / "scales.csv", text.encode()), "--px-per-mm", 1)
    assert list(table.mm_per_px[list(NAMES)]) == approx([0.1, 0.4, 0.125, 0.2, 0.5, 1])
    assert "lacks: 1, such as f.png" in err
    assert leafid.measure(scans / "b.png", scales=scans / "scales.csv").mm_per_px[0] == 0.4


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("file,dpi\nb.png,300\nB.png,600", "line 3: 'B.png' has another scale"),
        ("file,dpi,px_per_mm\nb.png,300,4", "line 2: Give one scale"),
        ("file,pixels,mm\nb.png,300,0", "above 0"),
        ("file,dpi\nb.png,high", "not a number"),
        ("file,size\nb.png,3", "no column named for a scale"),
        ("file,dpi\nother.png,300", "No row"),
        ("file,dpi\nelsewhere/b.png,300", "No row"),
        ("file,dpi\na.png,300", "could be any of 2"),
    ],
)
def test_a_table_in_doubt_is_refused_with_the_cause(scans, capsys, text, words):
    write(scans / "Tilia/a.png", saved(LEAF))
    table, err = run(capsys, scans, "--scales", write(scans / "scales.csv", text.encode()))
    assert table is None and words in err


def test_no_table_replaces_another(scans, capsys):
    scales = write(scans / "scales.csv", b"file,dpi\nb.png,300")
    assert "different files" in run(capsys, scans, "--scales", scales, "--out", scales)[1]
    assert scales.read_bytes() == b"file,dpi\nb.png,300"


def test_outlines_are_a_long_table_with_the_points_that_python_gives(scans, tmp_path, capsys):
    write(scans / "broken.png", b"?")
    run(capsys, scans, "--dpi", 150, "--outlines", tmp_path / "outlines.csv")
    points = pd.read_csv(tmp_path / "outlines.csv")
    assert list(points.groupby("id").size()) == [200] * 6 and set(points.unit) == {"mm"}
    frame = leafid.measure(scans, dpi=150, outlines=True).set_index("file")
    assert points[points.file == "c.png"][["x", "y"]].to_numpy() == approx(frame.outline["c.png"])
    assert points.y.max() == approx(60, rel=0.01) and pd.isna(frame.outline["broken.png"])


def test_the_ruler_is_read_by_the_command_and_by_python(tmp_path, capsys):
    path = write(tmp_path / "a.png", saved(with_ruler(beside_a_leaf(5), 5, "mm", (75, 100, 3))))
    table, _ = run(capsys, path, "--ruler", "MM")
    assert [*table.length_mm, *leafid.measure(path, ruler="mm").length_mm] == approx([50, 50], rel=0.005)
    assert "Flagged no_dots: 1" in run(capsys, path, "--dots-mm", 170)[1]
