"""Reading occurrence files."""

import contextlib
import random
import zipfile

import openpyxl
import pytest

from leafid.core.errors import InputError
from leafid.search.location import cells_of
from leafid.service.intake import occurrences
from leafid.service.intake.occurrences import read_records

PLAIN = """species,latitude,longitude
Acer rubrum,42.36,-71.06
Acer rubrum,42.37,-71.07
Tilia cordata,52.5,13.4
"""
EXPECTED = {"acer rubrum": [cells_of(42.36, -71.06)], "tilia cordata": [cells_of(52.5, 13.4)]}
# As GBIF writes it: tabs, and quotation marks that mean nothing.
GBIF = """\
gbifID|genus|species|scientificName|locality|occurrenceStatus|decimalLatitude|decimalLongitude|basisOfRecord
1|Acer|Acer rubrum|Acer rubrum L.|"Old mill|PRESENT|42.36|-71.06|OCCURRENCE
2|Tilia|Tilia cordata|Tilia cordata Mill.|5" tall|PRESENT|52.5|13.4|
3|Acer|Acer rubrum|Acer rubrum L.||ABSENT|-33.9|151.2|OCCURRENCE
4|Acer||Acer L.||PRESENT|10|10|OCCURRENCE
5|Acer|Acer rubrum|Acer rubrum L.||PRESENT|||OCCURRENCE
6|Acer|Acer rubrum|Acer rubrum L.||PRESENT|0.0|0.0|OCCURRENCE
7|Acer|Acer rubrum|Acer rubrum L.||PRESENT|79|-90|FOSSIL_SPECIMEN
""".replace("|", "\t")
META = '<archive xmlns="http://rs.tdwg.org/dwc/text/"><core><files><location>{}</location></files></core></archive>'
ARCHIVE = {
    "meta.xml": META.format("occurrence.txt"),
    "occurrence.txt": GBIF,
    "verbatim.txt": "x",
    "rights.txt": "x",
}


def cells(path):
    return {key: found.tolist() for key, found in read_records(path).cells.items()}


def text_file(folder, text, name="records.csv"):
    (folder / name).write_text(text, encoding="utf-8", newline="")
    return folder / name


def zipped(folder, files):
    with zipfile.ZipFile(folder / "download.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return folder / "download.zip"


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(PLAIN, id="plain"),
        pytest.param(GBIF, id="GBIF simple"),
        pytest.param(PLAIN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"), id="German Excel"),
        pytest.param("\ufeffSurvey 2026\n\n" + PLAIN.upper() + ",,\n", id="title, capitals, empty row"),
        pytest.param(
            "Lon,Lat,scientific_name\n-71.06,42.36,Acer rubrum L.\n13.4,52.5,tilia_cordata\n",
            id="other names",
        ),
        pytest.param(
            "genus,species,lat,long\nAcer,rubrum,42.36,-71.06\nTilia,cordata,52.5,13.4\n", id="epithet apart"
        ),
        pytest.param(
            "species,lat,lon\nAcer rubrum,42°21.6'N,71°3.6'W\nTilia cordata,52.5 N,13.4 E\n", id="minutes"
        ),
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    assert cells(text_file(tmp_path, text)) == EXPECTED


@pytest.mark.parametrize(
    "files",
    [
        pytest.param({"0012345-260101.csv": GBIF}, id="simple"),
        pytest.param(ARCHIVE, id="Darwin Core"),
        pytest.param(
            {"meta.xml": META.format("seen.csv"), "seen.csv": PLAIN, "media.csv": "x"},
            id="core named otherwise",
        ),
        pytest.param({"a/records.csv": PLAIN, "__MACOSX/a/._records.csv": "x"}, id="zipped on a Mac"),
    ],
)
def test_downloads_zipped_and_unpacked(tmp_path, files):
    path = zipped(tmp_path, files)
    with zipfile.ZipFile(path) as archive:
        archive.extractall(tmp_path / "unpacked")
    assert cells(path) == cells(tmp_path / "unpacked") == EXPECTED


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ("Species", "Latitude", "Longitude"),
        ("Acer rubrum", 42.36, -71.06),
        ("Tilia cordata", 52.5, 13.4),
    ]:
        book.active.append(row)
    book.save(tmp_path / "records.xlsx")
    assert cells(tmp_path / "records.xlsx") == EXPECTED


def test_every_row_is_accounted_for(tmp_path):
    records = read_records(text_file(tmp_path, GBIF))
    assert records.used == 2
    assert records.skipped == {
        "recorded as absent": 1,
        "without a species": 1,
        "without a position": 2,
        "fossil": 1,
    }


def test_a_variety_counts_for_its_species_and_a_synonym_for_both_names(tmp_path):
    text = "species,scientificName,lat,lon\nAcer rubrum var. trilobum,,1,1\nAria edulis,Sorbus aria,2,2\n"
    assert set(cells(text_file(tmp_path, text))) == {
        "acer rubrum",
        "acer rubrum trilobum",
        "acer rubrum var. trilobum",
        "aria edulis",
        "sorbus aria",
    }


def test_a_slip_is_reported_by_line_and_the_rest_is_used(tmp_path):
    records = read_records(text_file(tmp_path, PLAIN + "Acer rubrum,423.6,-71.06\nAcer rubrum,nan,inf\n"))
    assert (records.used, records.skipped["unreadable"]) == (3, 2)
    assert "line 5: latitude '423.6'" in records.faults[0]


def test_chunks_do_not_change_the_result(tmp_path, monkeypatch):
    rng = random.Random(0)
    rows = [
        f"Acer {rng.choice(['rubrum', 'nigrum'])},{rng.uniform(40, 41)},{rng.uniform(3, 4)}"
        for _ in range(300)
    ]
    path = text_file(tmp_path, "\n".join(["species,lat,lon", *rows]))
    whole = cells(path)
    monkeypatch.setattr(occurrences, "CHUNK_ROWS", 7)
    assert cells(path) == whole
    assert all(10 < len(found) == len(set(found)) < 25 for found in whole.values())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("species,latitude,longitude\n", "no row with a species and a position"),
        ("species,easting,northing\nAcer rubrum,1,2\n", "no column named 'latitude'"),
        ("species,latitude,longitude\nAcer rubrum,151.2,-33.9\n", "swapped"),
        ("species,latitude,longitude\nAcer rubrum,,\n", "1 without a position"),
    ],
)
def test_an_unusable_table_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_records(text_file(tmp_path, text))


def test_an_unusable_path_is_refused_with_its_cause(tmp_path):
    with pytest.raises(InputError, match="exactly one table"):
        read_records(zipped(tmp_path, {"a.csv": PLAIN, "b.csv": PLAIN}))
    with pytest.raises(InputError, match="cut short"):
        read_records(text_file(tmp_path, "PK", "half.zip"))
    with pytest.raises(InputError, match="Cannot read"):
        read_records(tmp_path / "missing.csv")


@pytest.mark.parametrize("kind", ["plain", "gbif", "zip"])
def test_damaged_files_are_read_or_refused_but_never_crash(tmp_path, kind):
    whole = (
        zipped(tmp_path, ARCHIVE).read_bytes()
        if kind == "zip"
        else {"plain": PLAIN, "gbif": GBIF}[kind].encode()
    )
    rng, read = random.Random(kind), 0
    for _ in range(300):
        data = bytearray(whole)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.choice([0, 1, 1, 1, 9])] = rng.choice(
                [rng.randbytes(1), b'"', b"\t", b"\n", b"9", b"_"]
            )
        (tmp_path / "damaged").write_bytes(data)
        with contextlib.suppress(InputError):
            found = read_records(tmp_path / "damaged").cells
            assert all(
                len(some) and 0 <= some.min() <= some.max() <= cells_of(90, 0) for some in found.values()
            )
            read += 1
    assert 0 < read < 300


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("dwca-no-header", {"acer rubrum": [cells_of(42.4, -71.1)], "quercus robur": [cells_of(50.1, 8.6)]}),
        ("dwca-latin1", {"quercus velutina": [cells_of(42.4, -71.1)]}),
    ],
)
def test_an_archive_is_read_as_its_descriptor_says(test_data, name, expected):
    assert cells(test_data / "cases/files" / name) == expected


def test_an_inaturalist_export(test_data):
    records = read_records(test_data / "cases/files/inat-occurrences.csv")
    assert records.cells["acer saccharum"].tolist() == [cells_of(42.4, -71.1)]
    assert (records.used, records.skipped) == (2, {"cultivated": 1, "uncertain by more than 100 km": 1})


def test_gbif_says_cultivated_and_uncertain_in_its_own_words(tmp_path):
    text = (
        "genus,species,lat,lon,basisOfRecord,degreeOfEstablishment,coordinateUncertaintyInMeters\n"
        "QUERCUS,ALBA,1,1,,,30000.0\nQuercus,Quercus alba × robur,2,2,,,\nAcer,rubrum,1,1,LIVING_SPECIMEN,,\n"
        "Acer,rubrum,1,1,,Cultivated,\nAcer,rubrum,1,1,,,250000\n"
    )
    records = read_records(text_file(tmp_path, text))
    assert records.cells["quercus alba"].tolist() == [cells_of(1, 1)]
    assert records.skipped == {"cultivated": 2, "uncertain by more than 100 km": 1}
