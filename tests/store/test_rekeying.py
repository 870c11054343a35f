"""Libraries whose names the first release's parser read."""

import hashlib
import json

import numpy as np
import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import text

from leafid.core.records import Taxon
from leafid.names.scientific import parse_name
from leafid.service.library import backups
from leafid.store import adding, merges, occurrences, references, species
from leafid.store.adding import Outcome
from leafid.store.database import connect
from leafid.store.schema import migrations_folder
from tests.harness import copy_of, leaf, temporary_store

# What that release stored, with each key the name in small letters. Never change these to suit a later one.
SPECIES = {  # name, authorship, family, common names, GBIF key, merged into
    1: ("Pinus pinaster Aiton", None, "Pinaceae", ["maritime pine"], 5285565, None),
    2: ("Pinus pinaster", None, None, ["cluster pine"], None, None),
    3: ("Platanus hispanica", None, None, [], None, None),
    4: ("Platanus × hispanica", "Münchh.", None, [], None, None),
    5: ("Acer palmatum cv. Bloodgood", None, None, [], None, None),
    6: ("Malus domestica", "Gala", None, [], None, None),
    7: ("Betula nigra", None, None, [], None, 8),
    8: ("Betula lenta", None, None, [], None, None),
    9: ("Quercus petraea", None, None, [], None, None),
    10: ("Quercus robur Linnaeus", None, None, [], None, None),
    11: ("Mentha × piperita", None, None, [], None, None),
    12: ("Salix cinerea Unlisted", "Unlisted", None, [], None, None),
}
SYNONYMS = {"Quercus robur": 9, "Mentha piperita": 11}
PICTURES = {  # by label: its key, its species, and the name of that after the upgrade
    "Pinus pinaster Aiton": ("pinus pinaster aiton", 1, "Pinus pinaster"),
    "Pinus pinaster": ("pinus pinaster", 2, "Pinus pinaster"),
    "Platanus hispanica": ("platanus hispanica", 3, "Platanus × hispanica"),
    "Platanus x hispanica": ("platanus × hispanica", 4, "Platanus × hispanica"),
    "Acer palmatum cv. Bloodgood": ("acer palmatum cv. bloodgood", 5, "Acer palmatum 'Bloodgood'"),
    "Malus domestica Gala": ("malus domestica", 6, "Malus domestica"),
    "Malus domestica Fuji": ("malus domestica", 6, "Malus domestica"),
    "Betula nigra": ("betula nigra", 8, "Betula lenta"),
    "Betula lenta": ("betula lenta", 8, "Betula lenta"),
    "Quercus robur": ("quercus robur", 9, "Quercus petraea"),
    "Quercus robur Linnaeus": ("quercus robur linnaeus", 10, "Quercus robur"),
    "Mentha piperita": ("mentha piperita", 11, "Mentha × piperita"),
    "Salix cinerea Unlisted": ("salix cinerea unlisted", 12, "Salix cinerea"),
}
CELLS = {
    "pinus pinaster aiton": [1, 2],
    "pinus pinaster": [2, 3],
    "platanus × hispanica": [4],
    "betula lenta uber": [5],
}


def picture(label):
    return copy_of(leaf("Drawn oval", 0), label)


def sha256(label):
    return hashlib.sha256(picture(label)).hexdigest()


def write_first_schema(store):
    def insert(table, **values):
        columns, places = ", ".join(values), ", ".join(f":{column}" for column in values)
        connection.execute(text(f"INSERT INTO {table} ({columns}) VALUES ({places})"), values)

    store.settings().data_dir.mkdir()
    with connect(store.settings()) as database, database.write() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(migrations_folder()))
        command.upgrade(config, "0001")
        for name, authorship, family, common_names, gbif_key, into in SPECIES.values():
            fields = {"authorship": authorship, "family": family, "gbif_key": gbif_key, "merged_into": into}
            fields["common_names"] = json.dumps(common_names)
            insert("species", name=name, key=name.lower(), revision=0, **fields)
        names = {row[0]: row[-1] or species_id for species_id, row in SPECIES.items()} | SYNONYMS
        for name, species_id in names.items():
            insert("species_names", key=name.lower(), name=name, species_id=species_id)
        for label, (key, species_id, _) in PICTURES.items():
            fields = {"state": "active", "width": 640, "height": 480, "created_at": 1e9, "revision": 0}
            insert("leaf_references", sha256=sha256(label), species_id=species_id, added_as=key, **fields)
        for key, cells in CELLS.items():
            insert("occurrences", name_key=key, cells=np.array(cells, "<i4").tobytes(), revision=0)


@pytest.fixture(params=["sqlite", "postgres", "backup"])
def upgraded(request, tmp_path):
    store = request.getfixturevalue("postgres_store" if request.param == "postgres" else "sqlite_store")
    if request.param == "backup":
        with temporary_store(tmp_path) as old:
            write_first_schema(old)
            backups.restore(store.settings(), old.settings().data_dir / "library.sqlite3")
    else:
        write_first_schema(store)
    return store


def test_both_spellings_become_one_species_with_nothing_lost(upgraded):
    with upgraded.open().read() as connection:
        known = {one.name: one for one in species.list_species(connection)}
        cells = occurrences.cells_by_species(connection)
    assert set(known) == {name for _, _, name in PICTURES.values()}
    pine = known["Pinus pinaster"]
    assert (pine.authorship, pine.family, pine.gbif_key) == ("Aiton", "Pinaceae", 5285565)
    assert pine.common_names == ("cluster pine", "maritime pine")
    assert {species_id: found.tolist() for species_id, found in cells.items()} == {
        2: [1, 2, 3],
        4: [4],
        8: [5],
    }


def test_every_old_label_finds_its_pictures(upgraded):
    taxa = [Taxon(parse_name(label)) for label in PICTURES]
    with upgraded.open().read() as connection:
        found = species.resolve(connection, taxa)
        labels = [
            (sha256(label), found[taxon].taxon.name) for label, taxon in zip(PICTURES, taxa, strict=True)
        ]
        placed = dict(zip(PICTURES, adding.seen_before(connection, labels), strict=True))
    assert [one.species for one in placed.values()] == [name for _, _, name in PICTURES.values()]
    assert {label: one.outcome for label, one in placed.items() if one.outcome is not Outcome.EXISTING} == {
        "Malus domestica Fuji": Outcome.SHORTENED,
        "Quercus robur": Outcome.RELABELLED,
    }


def test_importing_the_same_folder_again_changes_nothing(upgraded, tmp_path):
    def contents():
        with database.read() as connection:
            return species.list_species(connection), list(references.stream(connection))

    for label in PICTURES:
        (tmp_path / "leaves" / label).mkdir(parents=True)
        (tmp_path / "leaves" / label / "1.jpg").write_bytes(picture(label))
    database = upgraded.open()
    before = contents()
    imported = upgraded.run("import", tmp_path / "leaves")
    assert imported.returncode == 0 and "Added no pictures" in imported.stdout
    assert contents() == before


def test_the_upgrades_merges_and_earlier_ones_can_be_undone(upgraded, caplog):
    database = upgraded.open()
    with database.read() as connection:
        assert [(one.id, one.into) for one in merges.list_merges(connection)] == [(1, 2), (3, 4), (7, 8)]
    assert [merges.undo(database, species_id).name for species_id in (1, 7)] == [SPECIES[1][0], SPECIES[7][0]]
    with database.read() as connection:
        filed = {one.sha256: one.species_id for one in references.stream(connection)}
        assert species.get(connection, 2).common_names == ("cluster pine",)
    labels = ("Pinus pinaster Aiton", "Pinus pinaster", "Betula nigra", "Betula lenta")
    assert [filed[sha256(label)] for label in labels] == [1, 2, 7, 8]
    logged = " ".join(record.getMessage() for record in (*caplog.get_records("setup"), *caplog.records))
    assert "POST /admin/species/1/unmerge" in logged
