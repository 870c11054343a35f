import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leafid.core.records import Taxon
from leafid.names.resolving import Via, resolve_labels
from leafid.names.scientific import parse_name
from leafid.store import revisions, species


def taxon(label, *, common=(), synonyms=()):
    return Taxon(parse_name(label), common_names=tuple(common), synonyms=tuple(map(parse_name, synonyms)))


LIBRARY = [
    taxon("Acer rubrum L.", common=["red maple", "Érable rouge"], synonyms=["Rufacer rubrum"]),
    taxon("Acer pseudoplatanus", common=["sycamore"]),
    taxon("Platanus occidentalis", common=["Sycamore", "Acer rubrum"]),
    taxon("Magnolia grandiflora", common=["magnolia"]),
    taxon("Pinus nigra subsp. laricio"),
    taxon("Malus domestica 'Gala'"),
    Taxon(parse_name("Quercus faginea", "Unlisted")),
]


@pytest.fixture
def database(sqlite_store):
    database = sqlite_store.open()
    species.add_taxa(database, LIBRARY)
    return database


def test_each_way_to_a_species(database):
    expected = {
        "acer_rubrum": (Via.ACCEPTED_NAME, "Acer rubrum"),
        "Rufacer rubrum": (Via.SYNONYM, "Acer rubrum"),
        "Red-Maple": (Via.COMMON_NAME, "Acer rubrum"),
        "ERABLE ROUGE": (Via.COMMON_NAME, "Acer rubrum"),
        "Pinus nigra laricio": (Via.SPELLING, "Pinus nigra subsp. laricio"),
        "Malus domestica Gala": (Via.SPELLING, "Malus domestica 'Gala'"),
        "Quercus faginea Unlisted": (Via.SPELLING, "Quercus faginea"),
        "Sycamore": (Via.AMBIGUOUS, "Sycamore"),
        "Magnolia": (Via.AMBIGUOUS, "Magnolia"),
        "Malus domestica Fuji": (Via.NEW, "Malus domestica Fuji"),
    }
    with database.read() as connection:
        found = {label: species.resolve(connection, [taxon(label)])[taxon(label)] for label in expected}
    assert {label: (one.via, one.species) for label, one in found.items()} == expected
    assert [label for label, one in found.items() if not one.notices] == [
        "acer_rubrum",
        "Malus domestica Fuji",
    ]
    assert "Acer pseudoplatanus or Platanus occidentalis" in found["Sycamore"].notices[0]


@pytest.mark.parametrize("order", [1, -1], ids=["forwards", "backwards"])
def test_labels_that_come_together_are_weighed_against_each_other(order):
    rows = {
        taxon("silver birch"): "Betula pendula",
        taxon("Betula pendula", common=["silver birch"], synonyms=["Betula pubescens", "Betula alba"]): (
            "Betula pendula"
        ),
        taxon("Betula pubescens Ehrh."): "Betula pubescens",
        taxon("Betula pubescens tortuosa"): "Betula pubescens var. tortuosa",
        taxon("Betula pubescens var. tortuosa"): "Betula pubescens var. tortuosa",
        taxon("Betula pubescens Aurea"): "Betula pubescens Aurea",
    }
    found = resolve_labels(list(rows)[::order], [])
    assert {row: one.species for row, one in found.items()} == rows
    assert [name.scientific for one in found.values() for name in one.taxon.synonyms] == ["Betula alba"]
    told = " ".join(notice for one in found.values() for notice in one.notices)
    assert "'Betula pubescens' is not made a synonym of Betula pendula" in told
    assert "'Betula pubescens Aurea' is kept apart from Betula pubescens." in told


def test_a_species_that_may_be_there_under_a_longer_name_is_reported(database):
    species.add_taxa(database, [taxon("Salix cinerea Unlisted")])
    with database.read() as connection:
        (found,) = species.resolve(connection, [taxon("Salix cinerea")]).values()
    assert found.via is Via.NEW and "kept apart from Salix cinerea Unlisted" in found.notices[0]


def test_a_literal_label_is_not_taken_for_a_common_name():
    rows = [taxon("Quercus robur", common=["oak"]), taxon("Oak")]
    assert resolve_labels(rows, [], literal=True)[rows[1]].species == "Oak"


LABELS = (
    *(
        "Acer rubrum",
        "Acer rubrum Marshall",
        "Rufacer rubrum",
        "Red maple",
        "Sycamore",
        "Oak",
        "Quercus robur",
    ),
    *("Quercus robur s.l.", "Quercus robur L.", "Quercus robur fastigiata", "Quercus robur 'Fastigiata'"),
    *("Quercus robur f. fastigiata", "Platanus × hispanica", "Platanus hispanica", "Malus domestica Gala"),
)
SOME = st.lists(st.sampled_from(LABELS), max_size=2)
ROWS = st.lists(st.builds(taxon, st.sampled_from(LABELS), common=SOME, synonyms=SOME), max_size=6)


def test_storing_in_any_order_gives_the_species_that_were_foretold(database):
    @settings(derandomize=True, max_examples=80, deadline=None)
    @given(ROWS, st.randoms())
    def check(rows, random):
        with database.write() as connection:
            found = [
                one for one in species.resolve(connection, rows).values() if one.via is not Via.AMBIGUOUS
            ]
            random.shuffle(found)
            revision = revisions.bump(connection)
            ids = [species.ensure(connection, one.taxon, revision) for one in found]
            stored = [species.get(connection, species_id).name for species_id in ids]
            connection.rollback()
        assert stored == [one.species for one in found]

    check()


@settings(derandomize=True, max_examples=150, deadline=None)
@given(ROWS)
def test_two_labels_never_become_one_species_in_silence(rows):
    found = resolve_labels(rows, [])
    for first in rows:
        for second in rows:
            if first.name != second.name and found[first].species == found[second].species:
                assert found[first].notices or found[second].notices
