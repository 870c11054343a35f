import asyncio
import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import leafid
from leafid import errors
from leafid.demo.drawings import SPECIES, write_library
from tests.harness import ADMIN, add, fill, identify, leaf

OVAL, HEART, LANCE = SPECIES[:3]


@pytest.fixture
def library(store):
    with leafid.Library(store.database_url or store.folder / "data", method="histograms") as library:
        yield library


def test_the_answer_is_the_servers(library, client):
    fill(client)
    photos, crops = [leaf(HEART, 8), leaf(HEART, 9)], [None, (0, 0, 630, 470)]
    own = library.identify(photos, k=2, crop=crops, outline=True, similarities=True)
    served = identify(client, *photos, k=2, crop=["", "0,0,630,470"], outline=True, similarities=True)
    served = leafid.Answer.model_validate_json(served.text.replace("http://testserver", ""))
    assert own.results[0].species == HEART
    assert own.model_dump(exclude={"timing_ms"}) == served.model_dump(exclude={"timing_ms"})


def test_it_shares_a_library_with_a_server(library, client, tmp_path):
    (tmp_path / "a.jpg").write_bytes(leaf(OVAL, 0))
    added = library.add(tmp_path / "a.jpg", "acer_rubrum L.", common_names="red maple", side="upper")
    assert library.add(leaf(OVAL, 0), "Acer rubrum") == added
    record = client.get(f"/admin/references/{added.id}", headers=ADMIN).json()
    assert (record["species"], record["filename"], record["side"]) == ("Acer rubrum", "a.jpg", "upper")
    add(client, HEART, leaf(HEART, 0))
    assert library.identify(leaf(HEART, 1)).results[0].species == HEART
    assert library.identify(leaf(OVAL, 1)).results[0].common_names == ["red maple"]
    with pytest.raises(errors.ConflictError, match="already in the library"):
        library.add(leaf(OVAL, 0), HEART)


def test_an_import_accounts_for_every_file(tmp_path):
    write_library(tmp_path / "leaves", per_species=1, species=[OVAL, HEART])
    (tmp_path / "leaves" / OVAL / "broken.jpg").write_bytes(b"?")
    with leafid.Library(tmp_path / "library", method="histograms", workers=1) as library:
        report = library.import_from(tmp_path / "leaves")
        assert report.added == {OVAL: 1, HEART: 1}
        assert [problem.where for problem in report.problems] == [f"{OVAL}/broken.jpg"]
        pixels = np.asarray(Image.open(io.BytesIO(leaf(HEART, 5))))
        assert library.identify(pixels).results[0].species == HEART
        for path in (tmp_path / "leaves").glob("*/0.jpg"):
            path.write_bytes(b"?")
        with pytest.raises(leafid.InputError, match="Could not use 3"):
            library.import_from(tmp_path / "leaves")


def test_it_works_inside_an_event_loop_and_from_threads(tmp_path):
    async def notebook_cell():
        with leafid.Library(tmp_path, method="histograms") as library, ThreadPoolExecutor(3) as threads:
            list(threads.map(lambda name: library.add(leaf(name, 0), name), SPECIES[:3]))
            return library.identify(leaf(LANCE, 1)).results[0].species

    assert asyncio.run(notebook_cell()) == LANCE


def test_the_location_wins_over_the_settings_which_are_the_default(tmp_path, monkeypatch):
    monkeypatch.setenv("LEAFID_METHOD", "histograms")
    monkeypatch.setenv("LEAFID_DATABASE_URL", f"sqlite:///{tmp_path}/usual.db")
    with leafid.Library() as usual, leafid.Library(tmp_path / "other") as other:
        with pytest.raises(errors.EmptyLibraryError):
            other.identify(leaf(OVAL, 0))
        assert not list(tmp_path.iterdir())
        usual.add(leaf(OVAL, 0), OVAL)
        other.add(leaf(HEART, 0), HEART)
        assert [one.species for one in other.identify(leaf(OVAL, 0)).results] == [HEART]
    assert (tmp_path / "usual.db").exists()


@pytest.mark.parametrize(
    ("images", "options", "hint"),
    [
        pytest.param("missing.jpg", {}, "missing.jpg", id="no such file"),
        pytest.param(b"text", {}, "not a picture", id="not a picture"),
        pytest.param(np.zeros((9, 9, 3)), {}, "float64", id="floats"),
        pytest.param(np.zeros((3, 9, 9), np.uint8), {}, "shape", id="channels first"),
        pytest.param(7, {}, "not int", id="a number"),
        pytest.param([], {}, "one to 5", id="no photo"),
        pytest.param([leaf(OVAL, 0)] * 6, {}, "one to 5", id="six photos"),
        pytest.param(leaf(OVAL, 0), {"k": 0}, "`k`", id="k"),
        pytest.param(leaf(OVAL, 0), {"method": "magic"}, "`method`", id="method"),
        pytest.param(leaf(OVAL, 0), {"latitude": 3}, "longitude", id="half a position"),
        pytest.param(leaf(OVAL, 0), {"crop": (1, 2, 3)}, "left,top", id="crop"),
    ],
)
def test_bad_input_raises_the_projects_errors(tmp_path, images, options, hint):
    with leafid.Library(tmp_path, method="histograms") as library:
        library.add(leaf(OVAL, 1), OVAL)
        with pytest.raises(leafid.InputError, match=hint):
            library.identify(images, **options)
