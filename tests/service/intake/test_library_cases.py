"""Collections as curators have them, in `cases/` of the test data."""

import csv
import re
from collections import Counter
from hashlib import sha256

import pytest

from tests.harness import leaf
from tests.service.intake.test_import import contents

# What the summary must say, and what the library must hold besides each picture's species.
CASES = {
    "sites-above-species": (["folder level 2"], {}),
    "genus-above-species": (["folder level 2"], {}),
    "trees-below-species": (["folder level 1"], {}),
    "cultivars": ([], {}),
    "one-species-two-spellings": (["'Pinus pinaster Aiton'", "'Platanus hispanica'"], {}),
    "capital-epithets": ([], {}),
    "cultivar-column": ([], {}),
    "label-column": (["Columns not used: label"], {"common_names": {()}}),
    "synonym-is-another-row": ([], {}),
    "gbif-keys-with-letters": ([], {"gbif_key": {"9QX2", 2878688}}),
    "folder-not-copied": (["line 2: No picture named"], {}),
    "same-name-in-urls": (["line 2: No picture named"], {"author": {"plot_b"}}),
    "specimen-id-is-a-prefix": ([], {"specimen_id": {"T1", "T1_2", "T1-B"}}),
    "a-folder-per-accession": ([], {"specimen_id": {"1970-0100 A", "1984-0212 B"}}),
    "darwin-core-archive": ([], {"author": {"Example Herbarium"}, "licence": {"CC BY 4.0"}}),
}


def expected_rows(test_data):
    with (test_data / "cases/library/expected.csv").open(encoding="utf-8") as table:
        return list(csv.DictReader(table))


def test_no_case_is_left_out(test_data):
    assert {row["case"] for row in expected_rows(test_data)} == set(CASES)


@pytest.mark.parametrize("case", CASES)
def test_a_case_and_its_dry_run_give_the_right_species(test_data, sqlite_store, leafid, case):
    source, (said, held) = test_data / "cases/library" / case, CASES[case]
    rows = [row for row in expected_rows(test_data) if row["case"] == case]

    _, foreseen = leafid(sqlite_store, "import", "--dry-run", source)
    status, output = leafid(sqlite_store, "import", source)

    pictures, known = contents(sqlite_store)
    assert status == 0
    assert {sha256(original).digest(): name for name, _, original in pictures} == {
        sha256((source / row["file"]).read_bytes()).digest(): row["species"] for row in rows
    }
    table = {name: int(count) for count, name in re.findall(r"^ +\d+ +(\d+)  (.+)  \(new\)$", foreseen, re.M)}
    assert table == Counter(row["species"] for row in rows)
    assert all(text in output and text in foreseen for text in said)
    records = [*known, *(details for _, details, _ in pictures)]
    for field, values in held.items():
        assert {getattr(one, field) for one in records if hasattr(one, field)} == values


def test_a_zip_with_names_in_a_windows_code_page_is_refused(test_data, sqlite_store, leafid):
    status, output = leafid(sqlite_store, "import", test_data / "cases/files/windows-cp850.zip")
    assert status == 1 and "not UTF-8" in output and "Unpack it" in output
    assert not sqlite_store.settings().data_dir.exists()


def test_a_tree_in_doubt_is_imported_once_its_level_is_given(sqlite_store, leafid, tmp_path):
    for number, folder in enumerate(("Oxford/Oak", "Kew/Ash")):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "1.jpg").write_bytes(leaf("Drawn oval", number))

    status, output = leafid(sqlite_store, "import", tmp_path)
    assert status == 1 and "--species-level 2 for Ash, Oak" in output
    assert leafid(sqlite_store, "import", tmp_path, "--species-level", "2")[0] == 0
    assert {name for name, _, _ in contents(sqlite_store)[0]} == {"Oak", "Ash"}
