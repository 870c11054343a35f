"""Which folders name the species."""

import os
import random

import pytest

from leafid.core.errors import InputError
from tests.harness import ADMIN
from tests.service.intake.test_sources import JPEG, folder, listed, zipped

EVIDENT = {
    "sites above": (2, {"Oxford/Quercus robur": "Quercus robur", "Costa Rica/Inga vera": "Inga vera"}),
    "sites named like genera": (
        2,
        {
            "Victoria Park/Cornus mas": "Cornus mas",
            "Phoenix/Acer rubrum": "Acer rubrum",
            "Victoria Park/Red oak": "Red oak",
        },
    ),
    "sites above, trees below": (
        2,
        {
            "Kew/Picea abies/north": "Picea abies",
            "Oxford/Cornus mas/K12": "Cornus mas",
            "Kew/Ilex/K1": "Ilex",
        },
    ),
    "small letters under a site": (
        2,
        {
            "Victoria/inga_vera": "Inga vera",
            "Victoria/ilex_crenata": "Ilex crenata",
            "Victoria/red_oak": "Red oak",
        },
    ),
    "sites above genera": (2, {"Oxford/Quercus": "Quercus", "Kew/Acer": "Acer"}),
    "genera above": (2, {"Quercus/Quercus robur": "Quercus robur", "Quercus/Quercus suber": "Quercus suber"}),
    "capitals": (2, {"QUERCUS/QUERCUS ROBUR": "Quercus robur", "QUERCUS/QUERCUS SUBER": "Quercus suber"}),
    "epithets": (
        2,
        {
            "Quercus/alba": "Quercus alba",
            "Morus/alba": "Morus alba",
            "Cornus/mas": "Cornus mas",
            "Ilex": "Ilex",
        },
    ),
    "initials": (2, {"Quercus/Q. alba": "Quercus alba", "Morus/M. alba": "Morus alba"}),
    "trees below": (1, {"Picea abies/tree 1": "Picea abies", "Picea abies/tree 2": "Picea abies"}),
    "trees below common names": (1, {"Oak/tree 1": "Oak", "Oak/tree 2": "Oak", "Ash/tree 1": "Ash"}),
    "sides below genera": (1, {"Acer/upper": "Acer", "Acer/lower": "Acer", "Ilex/upper": "Ilex"}),
    "numbered subfolders": (1, {"Acer rubrum/Acer rubrum 1": "Acer rubrum", "Inga vera": "Inga vera"}),
    "a variety below": (
        2,
        {"Acer rubrum": "Acer rubrum", "Acer rubrum/Acer rubrum var. trilobum": "Acer rubrum var. trilobum"},
    ),
    "a wrapper named after a genus": (
        2,
        {"Quercus study/Quercus robur": "Quercus robur", "Quercus study/Quercus suber": "Quercus suber"},
    ),
    "a genus that is not listed": (1, {"Sphagnum palustre": "Sphagnum palustre", "Plot 7": "Plot 7"}),
}
DOUBTFUL = {
    "no Latin name": ["Oxford/Oak", "Kew/Ash"],
    "common names under genera": ["Quercus/Red oak", "Quercus/White oak", "Acer/Red maple"],
    "one Latin name among sites": ["Oak/Victoria", "Ash/Kew"],
    "two levels of species": ["Acer rubrum/tree 1", "Oxford/Quercus robur"],
    "a species inside another": ["Acer rubrum/Quercus robur", "Tilia cordata"],
    "a site beside species": ["Acer rubrum", "Tilia cordata", "Oxford/Red oak"],
    "sites or epithets": ["Acer/Canada", "Quercus/Virginia"],
    "a wrapper that reads as Latin": ["Magnolia plantation/Oak", "Magnolia plantation/Ash"],
    "only sorting": ["train", "test"],
}


def pictures_in(folders):
    return [f"{path}/1.jpg" for path in folders]


def asked(client, folders):
    return client.post("/admin/folders", json={"folders": list(folders)}, headers=ADMIN).json()


@pytest.mark.parametrize(("level", "layout"), EVIDENT.values(), ids=EVIDENT)
def test_the_evident_level_is_used_and_named(tmp_path, level, layout):
    found, listing = listed(folder(tmp_path / "tree", pictures_in(layout)))
    assert found == dict(zip(pictures_in(layout), layout.values(), strict=True))
    assert f"folder level {level}" in listing.notes[0]


@pytest.mark.parametrize("folders", DOUBTFUL.values(), ids=DOUBTFUL)
def test_in_doubt_nothing_is_listed_and_the_option_is_named(tmp_path, folders):
    with pytest.raises(InputError, match=r"in doubt.*--species-level 1 for"):
        listed(zipped(tmp_path / "tree.zip", dict.fromkeys(pictures_in(folders), JPEG)))


def test_the_option_settles_it(tmp_path):
    tree = folder(tmp_path / "Elm", pictures_in(["Oxford/Oak", "Kew/Ash"]))
    found = [sorted(set(listed(tree, species_level=level)[0].values())) for level in (0, 1, 2)]
    assert found == [["Elm"], ["Kew", "Oxford"], ["Ash", "Oak"]]
    with pytest.raises(InputError, match="no folder level 3"):
        listed(tree, species_level=3)


@pytest.mark.parametrize(
    ("root", "layout"),
    [
        ("Picea abies", {"tree 1/1.jpg": "Picea abies", "2.jpg": "Picea abies"}),
        ("Acer", {"rubrum/1.jpg": "Acer rubrum", "saccharum/1.jpg": "Acer saccharum"}),
    ],
)
def test_the_given_folders_own_name_counts(tmp_path, root, layout):
    assert listed(folder(tmp_path / root, layout))[0] == layout


def test_pictures_above_the_species_are_reported(tmp_path):
    names = ["Victoria/stray.jpg", "Victoria/Acer rubrum/1.jpg", "Kew/Inga vera/1.jpg", "top.jpg"]
    found, listing = listed(folder(tmp_path, names))
    assert set(found.values()) == {"Acer rubrum", "Inga vera"}
    assert [problem.where for problem in listing.problems] == ["Victoria/stray.jpg", "top.jpg"]


def test_a_folder_name_that_is_not_utf8_is_no_species(tmp_path):
    found, listing = listed(folder(tmp_path, [os.fsdecode(b"R\xf6dgran/1.jpg"), "Oak/1.jpg"]))
    assert list(found) == ["Oak/1.jpg"] and "not text" in listing.problems[0].why


def test_any_tree_gives_its_species_or_is_refused(tmp_path):
    species = ["Acer rubrum", "Cornus mas", "Quercus robur", "picea_abies", "Inga vera", "Rosa canina"]
    others = ["Oxford", "Costa Rica", "Victoria", "Phoenix Park", "Main Campus", "2021", "tree 2", "K-12"]
    rng, refused = random.Random(0), 0
    for _ in range(200):
        above, below = rng.randint(0, 2), rng.randint(0, 2)
        layout = {
            "/".join(
                [*rng.choices(others, k=above), name, *rng.choices(others, k=rng.randint(0, below)), "1.jpg"]
            ): name
            for name in rng.choices(species, k=rng.randint(1, 6))
        }
        try:
            found, _ = listed(zipped(tmp_path / "tree.zip", dict.fromkeys(layout, JPEG)))
        except InputError:
            refused += 1
        else:
            assert found == {path: name.replace("_", " ").capitalize() for path, name in layout.items()}
    assert refused < 40


def test_the_server_reads_folders_as_the_import_does(sqlite_store, pool):
    client = sqlite_store.client(pool)
    for level, layout in EVIDENT.values():
        assert asked(client, layout)["species_level"] == level
    for folders in DOUBTFUL.values():
        assert asked(client, folders)["species_level"] is None
    answer = asked(client, ["Acer/rubrum", "__MACOSX/Acer/rubrum", "Acer/nigrum"])
    assert answer["levels"][1]["species"] == ["Acer rubrum", None, "Acer nigrum"]
    assert asked(client, ["a/" * 30])["code"] == "invalid_input"
