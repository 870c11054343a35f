import io
import os
import random
import struct
import subprocess
import sys
import unicodedata
import zipfile

import openpyxl
import pytest

from leafid.core.errors import InputError, TooLargeError
from leafid.core.records import Details
from leafid.service.intake import files
from leafid.service.intake.files import list_photos
from leafid.service.intake.sources import open_labelled

JPEG = b"\xff\xd8\xff\xe0 enough for a listing"


def folder(root, names, **texts):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(JPEG)
    for stem, text in texts.items():
        (root / f"{stem}.csv").write_text(text, encoding="utf-8")
    return root


def zipped(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def listed(path, **options):
    with open_labelled(path, **options) as listing:
        assert all(picture.file.read() == JPEG for picture in listing.pictures)
        return {picture.file.name: picture.taxon.name.scientific for picture in listing.pictures}, listing


@pytest.mark.parametrize(
    "layout",
    [
        {"acer_rubrum/1.JPG": "Acer rubrum", "Quercus/2": "Quercus"},
        {"My leaves/oak/1.jpg": "Oak", "My leaves/ash/1.jpg": "Ash"},
        {"Costa Rica/Inga vera/1.jpg": "Inga vera", "Costa Rica/Ficus/1.jpg": "Ficus"},
        {"Acer rubrum/tree 1/1.jpg": "Acer rubrum", "Acer rubrum/tree 2/upper/1.jpg": "Acer rubrum"},
        {"Sapindaceae/Acer/Acer rubrum/1.jpg": "Acer rubrum", "Fagaceae/Quercus/1.jpg": "Quercus"},
        {"Acer/rubrum/1.jpg": "Acer rubrum", "Acer/saccharum/1.jpg": "Acer saccharum", "Ilex/a.jpg": "Ilex"},
        {"train/oak/1.jpg": "Oak", "test/oak/1.jpg": "Oak", "train/ash/spring/1.jpg": "Ash"},
        {"oak/1.jpg": "Oak"},
    ],
)
def test_species_come_from_folders_in_a_tree_or_a_zip(tmp_path, layout):
    assert listed(folder(tmp_path / "tree", layout))[0] == layout
    assert listed(zipped(tmp_path / "tree.zip", dict.fromkeys(layout, JPEG)))[0] == layout


def test_one_species_folder_is_a_source_but_a_heap_of_pictures_is_not(tmp_path):
    assert listed(folder(tmp_path / "Acer rubrum", ["1.jpg"]))[0] == {"1.jpg": "Acer rubrum"}
    found, listing = listed(folder(tmp_path / "Downloads", ["1.jpg"]))
    assert not found and "no species" in listing.problems[0].why


def test_litter_is_ignored_and_other_files_are_reported(tmp_path):
    litter = ["Oak/._1.jpg", "Oak/.DS_Store", "Oak/Thumbs.db", "__MACOSX/Oak/1.jpg", "Oak/@eaDir/1.jpg"]
    folder(tmp_path, ["Oak/1.jpg", *litter])
    (tmp_path / "Oak/notes.pdf").write_text("%PDF")
    (tmp_path / "Oak/loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "Oak/pipe.jpg")
    found, listing = listed(tmp_path)
    assert found == {"Oak/1.jpg": "Oak"}
    assert [problem.where for problem in listing.problems] == ["Oak/notes.pdf"]
    assert list_photos([tmp_path, tmp_path / "Oak/1.jpg"]) == [tmp_path / "Oak/1.jpg"]


def test_darwin_core_columns(tmp_path):
    manifest = (
        "associatedMedia;scientificName;family;vernacularName;taxonKey;catalogNumber;side;capture;recordedBy;"
        "license;decimalLatitude;decimalLongitude;habitat\n"
        "https://example.org/m/a%201.jpg?size=full | b.jpg;Acer rubrum L.;Sapindaceae;"
        "red maple | érable rouge;3189883;K1;abaxial;Scan;Survey team;CC0;45,5;-73,25;bog\n"
    )
    _, listing = listed(folder(tmp_path, ["x/y/a 1.jpg", "b.jpg"], dwc=manifest) / "dwc.csv")
    first, second = listing.pictures
    assert first.taxon == second.taxon
    assert first.taxon.name[:2] == ("Acer rubrum", "L.")
    assert (first.taxon.family, first.taxon.gbif_key) == ("Sapindaceae", 3189883)
    assert first.taxon.common_names == ("red maple", "érable rouge")
    assert first.details == Details("x/y/a 1.jpg", "K1", "lower", "scan", "Survey team", "CC0", 45.5, -73.25)
    assert listing.notes == ["Columns not used: habitat"]


def test_a_manifest_finds_pictures_at_any_depth_and_never_guesses(tmp_path):
    accented = unicodedata.normalize("NFD", "deep/é.jpg")
    names = ["a/1.jpg", "b/1.jpg", "deep/er/IMG_2.JPG", "deep/3.png", "b/4.jpg", accented, "b/unlisted.jpg"]
    cells = ["C:\\scans\\a\\1.jpg", "img_2.jpg", "3", "é.jpg", "1.jpg", "a/4.jpg", "gone.jpg", ""]
    manifest = "file,species\n" + "".join(f"{cell},Oak\n" for cell in cells)
    found, listing = listed(folder(tmp_path, names, manifest=manifest))
    assert list(found) == ["a/1.jpg", "deep/er/IMG_2.JPG", "deep/3.png", accented]
    assert [problem.where for problem in listing.problems] == [
        f"manifest.csv, line {n}" for n in (6, 7, 8, 9)
    ]
    assert "may be a/1.jpg or b/1.jpg" in listing.problems[0].why
    assert "left out: 3" in listing.notes[-1]


def test_a_table_under_any_name_labels_pictures_whose_folders_do_not(tmp_path):
    labels = "image,species\n1.jpg,Acer rubrum\n2.jpg,Tilia\n"
    entries = {"set/labels.csv": labels, "set/README.txt": "hello", "set/a/1.jpg": JPEG, "set/b/2.jpg": JPEG}
    assert listed(zipped(tmp_path / "set.zip", entries))[0] == {
        "set/a/1.jpg": "Acer rubrum",
        "set/b/2.jpg": "Tilia",
    }
    found, listing = listed(folder(tmp_path / "tree", ["Ulmus minor/1.jpg"], labels=labels))
    assert found == {"Ulmus minor/1.jpg": "Ulmus minor"} and "labels.csv" in listing.notes[1]


def test_the_species_folder_tells_files_of_one_name_apart(tmp_path):
    manifest = "file,species\n1.jpg,Tilia\n1.jpg,Acer rubrum L.\n"
    found, _ = listed(folder(tmp_path, ["acer_rubrum/1.jpg", "Tilia/1.jpg"], manifest=manifest))
    assert found == {"acer_rubrum/1.jpg": "Acer rubrum", "Tilia/1.jpg": "Tilia"}


def test_a_workbook_matches_by_specimen_with_pictures_elsewhere(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["Herbarium"], ["Catalog number", "Genus", "Species"], [12, "Acer", "rubrum"]):
        workbook.active.append(row)
    workbook.save(tmp_path / "sheet.xlsx")
    pictures = zipped(tmp_path / "p.zip", dict.fromkeys(["12.jpg", "12_lower.jpg", "123.jpg"], JPEG))
    found, _ = listed(tmp_path / "sheet.xlsx", pictures=pictures)
    assert found == {"12.jpg": "Acer rubrum", "12_lower.jpg": "Acer rubrum"}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1.jpg,,,,", "species name is empty"),
        ("1.jpg,Oak,left,,", "side 'left'"),
        ("1.jpg,Oak,,95,10", "latitude '95'"),
        ("1.jpg,Oak,,45,", "longitude ''"),
    ],
)
def test_a_bad_row_costs_only_itself(tmp_path, row, cause):
    manifest = f"file,species,side,lat,lon\n{row}\n2.jpg,Ash,,,\n"
    found, listing = listed(folder(tmp_path, ["1.jpg", "2.jpg"], manifest=manifest))
    assert found == {"2.jpg": "Ash"}
    assert cause in listing.problems[0].why


def test_a_zip_reads_and_writes_nothing_outside_itself(tmp_path):
    outside = folder(tmp_path, ["private.jpg"]) / "private.jpg"
    link = zipfile.ZipInfo("Oak/link.jpg")
    link.external_attr = 0o120777 << 16
    manifest = f"file,species\n{outside},Oak\n../private.jpg,Oak\nprivate.jpg,Oak\nlink.jpg,Oak\n1.jpg,Oak\n"
    entries = {"manifest.csv": manifest, "Oak/1.jpg": JPEG, link: str(outside)}
    entries |= dict.fromkeys(["../up.jpg", "..\\up.jpg", str(tmp_path / "absolute.jpg")], JPEG)
    found, listing = listed(zipped(tmp_path / "in.zip", entries))
    assert found == {"Oak/1.jpg": "Oak"}
    assert len(listing.problems) == 8
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.zip", "private.jpg"]


def with_declared_size(path, size):
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, size)
    path.write_bytes(content)
    return path


def test_zips_past_the_limits_are_refused_under_a_memory_cap(tmp_path):
    bomb = with_declared_size(zipped(tmp_path / "bomb.zip", {"Oak/1.jpg": JPEG}), 2**31)
    crowded = tmp_path / "crowded.zip"
    record = struct.pack("<4sQ2H2L4Q", b"PK\x06\x06", 44, 45, 45, 0, 0, 10**7, 10**7, 0, 0)
    crowded.write_bytes(record + struct.pack("<4sLQL", b"PK\x06\x07", 0, 0, 1) + b"PK\x05\x06" + bytes(18))
    script = (
        "import resource, sys; from pathlib import Path; from leafid.service.intake.files import open_zip;"
        "resource.setrlimit(resource.RLIMIT_DATA, (2**27, 2**27)); open_zip(Path(sys.argv[1]))"
    )
    for path, cause in ((bomb, "would unpack to 2048 MiB"), (crowded, "10000000 entries")):
        assert (
            cause
            in subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True).stderr
        )


def test_an_entry_that_understates_its_size_is_not_unpacked(tmp_path):
    liar = with_declared_size(zipped(tmp_path / "liar.zip", {"Oak/1.jpg": bytes(10**7)}), 100)
    with open_labelled(liar) as listing, pytest.raises(InputError, match="cannot be read"):
        listing.pictures[0].file.read()


def test_a_file_past_the_limit_is_not_read(tmp_path):
    os.truncate(folder(tmp_path, ["Oak/1.jpg"]) / "Oak/1.jpg", files.MAX_FILE_BYTES + 1)
    with open_labelled(tmp_path) as listing, pytest.raises(TooLargeError):
        listing.pictures[0].file.read()


def mutated(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(content))
        piece = rng.choice([b"", b'"', b",", b"\n", b"|", b"\\", b"/", b"..", b"9" * 30, rng.randbytes(1)])
        content[at : at + rng.choice([0, 1, 1, 1, len(piece)])] = piece
    return bytes(content)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "zip"])
def test_a_damaged_source_is_listed_or_refused(tmp_path, suffix, full):
    rows = [
        ["file", "species", "gbif_key", "synonyms", "side", "latitude", "longitude"],
        ["a/1.jpg", "Acer rubrum L.", "12", "Acer a | Acer b", "upper", "45°30'N", "3.5"],
    ]
    text = "\n".join(",".join(row) for row in rows)
    workbook, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        workbook.active.append(row)
    workbook.save(saved)
    path = folder(tmp_path, ["a/1.jpg"]) / f"manifest.{suffix}"
    archive = zipped(tmp_path / "whole.zip", {"manifest.csv": text, "a/1.jpg": JPEG})
    whole = {"csv": text.encode(), "xlsx": saved.getvalue(), "zip": archive.read_bytes()}[suffix]
    rng, outcomes = random.Random(0), set()
    for _ in range(3000 if full else 200):
        path.write_bytes(mutated(whole, rng))
        try:
            with open_labelled(path) as listing:
                outcomes |= {picture.file.read() for picture in listing.pictures}
        except InputError:
            outcomes.add("refused")
    assert outcomes == {JPEG, "refused"}
