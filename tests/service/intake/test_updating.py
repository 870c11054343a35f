"""Importing into a library that has the species or the pictures already."""

import pytest

from leafid.core.records import Taxon, Visibility
from leafid.names.scientific import parse_name
from leafid.store import references
from leafid.study.pictures import open_source
from tests.harness import leaf
from tests.service.intake.test_import import OVAL, contents, put


@pytest.fixture
def sheet(tmp_path):
    """Writes the manifest of the pictures 1 to 4."""
    for number in range(1, 5):
        put(tmp_path / f"{number}.jpg", leaf(OVAL, number))

    def write(*lines):
        (tmp_path / "manifest.csv").write_text("\n".join(lines), encoding="utf-8")
        return tmp_path

    return write


def filed(store):
    return [name for name, _, _ in contents(store)[0]]


def test_an_update_applies_what_its_dry_run_shows(store, leafid, sheet):
    header = "file,species,common names,family,author,lat,lon"
    leafid(store, "import", sheet(header, "1,Acer rubrum,red mapel,Aceraceae,A,1,2", "2,Acer rubrum,,,B,,"))
    before = contents(store)
    changed = sheet(
        header, "1,Acer rubrum,red maple,,,0,3", "2,Acer saccharum,,,C,,", "3,Acer rubrum,érable,,,,"
    )
    assert "--update moves it" in leafid(store, "import", "--dry-run", changed)[1]

    _, foreseen = leafid(store, "import", "--update", "--dry-run", changed)
    assert contents(store) == before and "Acer saccharum  (new)" in foreseen
    status, output = leafid(store, "import", "--update", changed)

    changes = (
        " 5:\n  1.jpg, latitude: 1.0 -> 0.0\n  1.jpg, longitude: 2.0 -> 3.0\n"
        "  2.jpg, species: Acer rubrum -> Acer saccharum\n  2.jpg, author: B -> C\n"
        "  Acer rubrum, common_names: red mapel -> red maple | érable\n"
    )
    assert f"Would change{changes}Would add 1 picture" in foreseen
    assert status == 0 and f"Changed{changes}Added 1 picture" in output and "Could not" not in output
    pictures, (maple, _) = contents(store)
    assert [(name, one.author, one.latitude) for name, one, _ in pictures] == [
        ("Acer rubrum", "A", 0),
        ("Acer saccharum", "C", None),
        ("Acer rubrum", None, None),
    ]
    assert (maple.common_names, maple.family) == (("red maple", "érable"), "Aceraceae")
    assert "Changed" not in leafid(store, "import", "--update", changed)[1]


def test_a_determination_can_be_taken_back(sqlite_store, leafid, sheet):
    for name in ("Betula nigra", "Betula lenta", "Betula nigra"):
        leafid(sqlite_store, "import", "--update", sheet("file,species", f"1,{name}"))
        assert filed(sqlite_store) == [name]


def test_an_update_undoes_nothing_that_a_curator_did(sqlite_store, leafid, sheet):
    leafid(sqlite_store, "import", sheet("file,species", "1,Oak", "2,Oak", "3,Oak", "4,Oak"))
    database = sqlite_store.open()
    references.edit(database, 1, taxon=Taxon(parse_name("Ash")), changes={})
    references.edit(database, 2, taxon=None, changes={"visibility": Visibility.HIDDEN})
    references.set_deleted(database, 3, deleted=True)
    curated = contents(sqlite_store)

    rows = ["1,Oak,", "2,Oak,published", "3,Elm,", "4,Elm,", "4,Yew,"]
    _, output = leafid(sqlite_store, "import", "--update", sheet("file,species,visibility", *rows))

    assert contents(sqlite_store) == curated
    assert (
        "Skipped 1: relabelled" in output and "Skipped 1: deleted" in output and "Could not use 2" in output
    )


def test_what_is_filed_under_another_name_is_reported_alike_in_a_dry_run(sqlite_store, leafid, sheet):
    header = "file,species,synonyms,common names"
    first = ["1,Aria edulis,Sorbus aria,whitebeam | rowan", "2,Sorbus aucuparia,,rowan | mountain ash"]
    leafid(sqlite_store, "import", sheet(header, *first))
    source = sheet(header, "3,Sorbus aria,,", "4,Mountain Ash,,", "1,rowan,,")

    for options in (["--dry-run"], []):
        _, output = leafid(sqlite_store, "import", *options, source)
        assert "'Sorbus aria' is filed under Aria edulis, as a synonym" in output
        assert "is filed under Sorbus aucuparia, as a common name" in output
        assert "1.jpg: 'Rowan' may mean Aria edulis or Sorbus aucuparia" in output
        assert "2 pictures of 2 species" in output and "(new)" not in output
    assert filed(sqlite_store)[2:] == ["Aria edulis", "Sorbus aucuparia"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_synonym_that_is_another_rows_species_merges_nothing(sqlite_store, leafid, sheet, order):
    rows = ["1,Betula pendula,Betula pubescens | Betula verrucosa", "2,Betula pubescens,"][::order]
    _, output = leafid(sqlite_store, "import", sheet("file,species,synonyms", *rows))
    assert "'Betula pubescens' is not made a synonym of Betula pendula" in output
    assert {one.name: list(one.synonyms.values()) for one in contents(sqlite_store)[1]} == {
        "Betula pendula": ["Betula verrucosa"],
        "Betula pubescens": [],
    }


def test_rows_that_disagree_about_a_species_are_reported(sqlite_store, leafid, sheet):
    source = sheet(
        "file,species,taxonKey", "1,Acer rubrum,12", "2,ACER RUBRUM,https://www.gbif.org/species/4R5YN"
    )
    assert (
        "Acer rubrum has the GBIF keys 12 and 4R5YN" in leafid(sqlite_store, "import", "--dry-run", source)[1]
    )


def test_a_study_reads_labels_as_an_import_does(sqlite_store, sheet):
    settings = sqlite_store.settings()
    rows = ["1,Pinus pinaster Aiton,Pinus maritima,cluster pine", "2,Pinus pinaster,,"]
    with open_source(sheet("file,species,synonyms,common names", *rows), settings) as first:
        assert any("taken for one species" in note for note in first.notes)
    queries = sheet("file,species", "3,Pinus maritima", "4,Cluster pine")
    with open_source(queries, settings, known=first.species) as second:
        assert [one.species.scientific for one in second.pictures] == ["Pinus pinaster"] * 2
