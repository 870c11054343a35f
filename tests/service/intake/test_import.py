import io
import os
import random
import signal
import subprocess
import time
import zipfile
from contextlib import nullcontext
from dataclasses import replace

import pytest
from PIL import ExifTags, Image
from sqlalchemy import func, select

from leafid.core.records import Taxon, Visibility
from leafid.demo.drawings import SPECIES, write_library
from leafid.demo.library import demo_settings
from leafid.names.scientific import parse_name
from leafid.service.intake.exporter import export_library
from leafid.store import references, species, tables
from tests.harness import LEAFID, identify, leaf, temporary_store

OVAL, HEART, LANCE = SPECIES[:3]


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def contents(store):
    """Everything that a user can see of a library, but for ids and times."""
    with store.open().read() as connection:
        pictures = [
            (one.species, one.details, references.original(connection, one.id))
            for one in references.stream(connection)
        ]
        known = sorted(
            (replace(one, id=0) for one in species.list_species(connection)), key=lambda one: one.key
        )
    return pictures, known


def test_imported_leaves_name_a_new_photo_and_bad_files_are_listed(store, pool, leafid, tmp_path):
    write_library(tmp_path, per_species=2, species=[OVAL, HEART])
    blank = io.BytesIO()
    Image.new("RGB", (300, 200), "white").save(blank, "PNG")
    put(tmp_path / "drawn_OVAL/again.jpg", leaf(OVAL, 0))
    put(tmp_path / "Wrong one/copy.jpg", leaf(HEART, 0))
    put(tmp_path / OVAL / "blank.png", blank.getvalue())
    put(tmp_path / OVAL / "cut\x1b[2J.jpg", leaf(OVAL, 5)[:2000])
    put(tmp_path / OVAL / "empty.jpg", b"")
    put(tmp_path / OVAL / "._0.jpg", b"litter")

    status, output = leafid(store, "import", tmp_path)

    assert status == 0
    assert "Added 4 pictures of 2 species.\nSkipped 1: already in the library.\nCould not use 4:" in output
    for line in (
        "blank.png: No leaf",
        "cut\\x1b[2J.jpg: The picture is damaged",
        "empty.jpg: The file is empty",
    ):
        assert line in output
    assert f"copy.jpg: It is labelled Wrong one, but the same picture is filed under {HEART}" in output
    assert [one.name for one in contents(store)[1]] == [HEART, OVAL]
    assert identify(store.client(pool), leaf(HEART, 9)).json()["results"][0]["species"] == HEART


def test_importing_again_undoes_nothing_that_a_curator_did(store, leafid, tmp_path):
    write_library(tmp_path, per_species=3, species=[HEART, OVAL])
    leafid(store, "import", tmp_path)
    database = store.open()
    references.edit(database, 1, taxon=Taxon(parse_name(LANCE)), changes={})
    for deleted in (2, 3):
        references.set_deleted(database, deleted, deleted=True)
    references.purge(database, 3)
    with database.read() as connection:
        oval = references.get(connection, 4).species_id
    species.edit(database, oval, {"name": parse_name("Drawn egg")})
    curated = contents(store)

    status, output = leafid(store, "import", tmp_path)

    assert status == 0 and contents(store) == curated
    for line in ("Added no pictures", "Skipped 1: relabelled", "Skipped 2: deleted", "Skipped 3: already"):
        assert line in output


def test_a_dry_run_tells_what_would_happen_and_writes_nothing(sqlite_store, leafid, tmp_path):
    for seed in range(4):
        put(tmp_path / f"{seed}.jpg", leaf(OVAL, seed))
    rows = ["0,Acer rubrum", "1,ACER_RUBRUM L.", "2,Acer rubrun", "3,Acer rubra", "9,Tilia", "0,Tilia"]
    (tmp_path / "sheet.csv").write_text("\n".join(["image,species", *rows]))

    status, output = leafid(sqlite_store, "import", "--dry-run", tmp_path / "sheet.csv")

    assert status == 0 and not sqlite_store.settings().data_dir.exists()
    for line in (
        "2       2  Acer rubrum  (new)",
        "Acer rubrum / Acer rubrun",
        "Acer rubra / Acer rubrum",
        "sheet.csv, line 6: No picture named '9'",
        "0.jpg: It is labelled Tilia",
        "Disk space needed: about 0.",
        "Would add 4 pictures of 3 species",
    ):
        assert line in output


def test_a_source_with_nothing_usable_fails(sqlite_store, leafid, tmp_path):
    assert leafid(sqlite_store, "import", tmp_path / "absent") == (
        1,
        f"leafid: {tmp_path}/absent does not exist.\n",
    )
    assert "no labelled pictures" in leafid(sqlite_store, "import", tmp_path)[1]
    put(tmp_path / "Oak/1.jpg", b"text")
    assert leafid(sqlite_store, "import", tmp_path)[0] == 1


def test_an_export_imports_as_the_same_library(store, leafid, tmp_path):
    exif, located = Image.Exif(), io.BytesIO()
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (45.0, 0.0, 0.0), 3: "E", 4: (7.0, 0.0, 0.0)}
    Image.open(io.BytesIO(leaf(OVAL, 0))).save(located, "JPEG", exif=exif)
    for number, picture in enumerate([located.getvalue(), *(leaf(OVAL, seed) for seed in range(1, 6))]):
        put(tmp_path / f"in/{number}.jpg", picture)
    (tmp_path / "in/manifest.csv").write_text(
        "file,species,family,common names,gbif key,specimen,side,capture,author,licence,lat,lon\n"
        "0,Acer rubrum L.,Sapindaceae,red maple | érable,3189883,007,upper,scan,=HYPERLINK(1),CC0,,\n"
        '1,../../x,,,,,lower,photo,"A, ""B""",,-33.123456789,-70.5\n'
        "2,=1+1\n3,CON\n4,Old name\n5,Gone entirely,Fagaceae\n",
        encoding="utf-8",
    )
    assert "Added 6" in leafid(store, "import", tmp_path / "in")[1]
    database = store.open()
    assert contents(store)[0][0][1].latitude == 45
    references.edit(
        database, 1, taxon=None, changes={"latitude": None, "longitude": None, "specimen_id": "NA"}
    )
    for number, visibility in ((2, Visibility.HIDDEN), (3, Visibility.PUBLISHED)):
        references.edit(database, number, taxon=None, changes={"visibility": visibility})
    references.set_deleted(database, 6, deleted=True)
    species.edit(database, 5, {"name": parse_name("None"), "common_names": ("a | b; c", "d\\", "Con")})

    archive = tmp_path / "out/library.zip"
    assert leafid(store, "export", archive) == (0, f"Wrote 5 pictures of 6 species to {archive}.\n")

    assert "exists" in leafid(store, "export", archive)[1]
    assert os.listdir(archive.parent) == ["library.zip"] and archive.stat().st_mode & 0o077 == 0
    with zipfile.ZipFile(archive) as exported:
        assert all(name.count("/") <= 1 and name[0] not in "./" for name in exported.namelist())
        assert "_Con_/3-4.jpg" in exported.namelist()
        assert ",=" not in exported.read("manifest.csv").decode()
        exported.extractall(tmp_path / "unpacked")
    with temporary_store(tmp_path / "copy") as copy:
        assert "Could not use" not in leafid(copy, "import", archive)[1]
        assert contents(copy) == contents(store)
        assert "Skipped 5: already" in leafid(copy, "import", tmp_path / "unpacked")[1]


def test_a_cutout_that_no_curator_has_seen_is_not_published(sqlite_store, leafid, tmp_path):
    put(tmp_path / "1.jpg", leaf(OVAL, 0))
    (tmp_path / "manifest.csv").write_text(
        "file,species,visibility,cutout_sha256\n1.jpg,Oak,published,0a1b\n"
    )
    assert "1.jpg is not published" in leafid(sqlite_store, "import", tmp_path)[1]
    assert contents(sqlite_store)[0][0][1].visibility is Visibility.AUTO


def test_an_interrupted_export_leaves_the_old_file(sqlite_store, leafid, tmp_path):
    put(tmp_path / "in/Oak/1.jpg", leaf(OVAL, 0))
    leafid(sqlite_store, "import", tmp_path / "in")
    put(tmp_path / "out/library.zip", b"old")

    def interrupt(count):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        export_library(
            sqlite_store.settings(),
            tmp_path / "out/library.zip",
            replace=True,
            progress=lambda *_: nullcontext(interrupt),
        )
    assert [path.read_bytes() for path in (tmp_path / "out").iterdir()] == [b"old"]


def test_exporting_no_library_creates_nothing(sqlite_store, leafid, tmp_path):
    assert leafid(sqlite_store, "export", tmp_path / "library.zip")[0] == 1
    assert not os.listdir(tmp_path) and not sqlite_store.settings().data_dir.exists()


def test_the_demo_stays_out_of_the_users_library(store, warm_worker):
    demo, sample = demo_settings(store.settings())
    assert contents(store) == ([], [])
    with temporary_store(store.folder, f"sqlite:///{demo.data_dir}/library.sqlite3") as drawn:
        pictures, known = contents(drawn)
    assert {one.name for one in known} == set(SPECIES)
    assert sample.read_bytes() not in [original for *_, original in pictures]


def whole_references(database):
    """How many there are, after checking that each has all its parts and that no part is left over."""
    with database.read() as connection:
        parts = (tables.references, tables.originals, tables.thumbnails, tables.descriptors)
        counts = {connection.scalar(select(func.count()).select_from(table)) for table in parts}
    assert len(counts) == 1
    return counts.pop()


def test_a_killed_import_leaves_whole_references_and_carries_on(store, leafid, tmp_path, full):
    kills = 20 if full else 1
    small = io.BytesIO()
    Image.open(io.BytesIO(leaf(OVAL, 0))).resize((160, 120)).save(small, "JPEG")
    pictures = [small.getvalue() + str(number).encode() for number in range(500 * kills)]
    for number, picture in enumerate(pictures):
        put(tmp_path / OVAL / f"{number:05}.jpg", picture)
    database, rng, kept = store.open(), random.Random(0), 0
    for round_ in range(kills + 1):
        command = [*LEAFID, "import", tmp_path]
        process = subprocess.Popen(
            command, env=store.environment(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        store.stack.callback(process.kill)
        while whole_references(database) == kept and process.poll() is None:
            time.sleep(0.05)
        time.sleep(rng.uniform(0, 1.1) if full else 0.05)
        process.send_signal(signal.SIGKILL if round_ else signal.SIGINT)
        output = process.communicate(timeout=60)[0]  # the pipe ends only once the workers are gone too
        assert b"Traceback" not in output
        kept = whole_references(database)
        assert kept < len(pictures), "it was stopped in mid-import"

    del pictures[kept + 10 :]  # the rest only kept the imports busy
    for path in sorted((tmp_path / OVAL).iterdir())[len(pictures) :]:
        path.unlink()
    assert f"Added 10 pictures of 1 species.\nSkipped {kept}: already" in leafid(store, "import", tmp_path)[1]
    assert whole_references(database) == len(pictures)
    assert {original for *_, original in contents(store)[0]} == set(pictures)
