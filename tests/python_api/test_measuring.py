import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import leafid
from leafid.cli.main import main
from leafid.demo.drawings import draw
from tests.harness import leaf

OVAL, HEART = "Drawn oval", "Drawn heart"
BLANK = np.full((200, 300, 3), 240, np.uint8)


def test_the_table_is_the_commands(tmp_path):
    (tmp_path / "in").mkdir()
    for name, data in (("a.jpg", leaf(OVAL, 0)), ("b.jpg", b"?"), ("c.jpg", leaf(HEART, 0))):
        (tmp_path / "in" / name).write_bytes(data)
    assert main(["measure", str(tmp_path / "in"), "--dpi", "300", "--out", str(tmp_path / "t.csv")]) == 0
    table = leafid.measure(tmp_path / "in", dpi=300)
    written = pd.read_csv(tmp_path / "t.csv", dtype=table.dtypes.to_dict())
    pd.testing.assert_frame_equal(table.fillna({"flags": ""}), written.fillna({"flags": ""}))
    assert table["error"].notna().tolist() == [False, True, False]


def test_a_path_its_bytes_and_its_pixels_give_the_same_traits(tmp_path):
    data = leaf(OVAL, 0)
    (tmp_path / "a.jpg").write_bytes(data)
    forms = [str(tmp_path / "a.jpg"), data, np.asarray(Image.open(io.BytesIO(data)))]
    tables = [leafid.measure(form, px_per_mm=5) for form in forms]
    assert [table["file"][0] for table in tables] == ["a.jpg", "", ""]
    assert (
        len(pd.concat([*tables, leafid.measure(forms, px_per_mm=5)]).drop(columns="file").drop_duplicates())
        == 1
    )


def test_one_picture_without_a_leaf_raises_and_one_of_several_gets_a_row():
    for function in (leafid.measure, leafid.segment):
        with pytest.raises(leafid.NoLeafError):
            function(BLANK)
    table = leafid.measure([BLANK, leaf(OVAL, 0)])
    assert list(table["file"]) == ["0", "1"] and table["error"][0].startswith("no_leaf")


@pytest.mark.parametrize("method", ["combined", "histograms"])
def test_segment_gives_each_leaf_with_the_main_one_first(method):
    small, large = draw(OVAL, 0, size=(300, 480)), draw(HEART, 0)
    masks = leafid.segment(np.hstack([small.rgb, large.rgb]), method=method)
    truths = [np.hstack([0 * small.mask, large.mask]) > 0, np.hstack([small.mask, 0 * large.mask]) > 0]
    for mask, truth in zip(masks, truths, strict=True):
        assert mask.dtype == bool and (mask & truth).sum() / (mask | truth).sum() > 0.93


def test_a_corrected_mask_can_be_measured():
    rgb = draw(OVAL, 0).rgb
    (mask,) = leafid.segment(rgb, method="histograms")
    whole = leafid.measure(rgb, mask=mask)
    mask[:, 320:] = False
    half = leafid.measure(rgb, mask=mask)
    assert "user_mask" in half["flags"][0] and 0.25 < half["area"][0] / whole["area"][0] < 0.75
