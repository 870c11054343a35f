"""Which pictures a manifest's rows get, and under which names."""

import random

import pytest

from leafid.core.errors import InputError
from tests.service.intake.test_sources import JPEG, folder, listed, zipped

MISSING = {
    "another year": ("2022/IMG_1.jpg", "2023/IMG_1.jpg", "2023/IMG_1.jpg"),
    "another photo id": ("https://example.org/1/m.jpg", "https://example.org/2/m.jpg", "2/m.jpg"),
    "another disk": ("D:\\a\\1.jpg", "D:\\b\\1.jpg", "b/1.jpg"),
    "another letter case": ("a.jpg", "A.jpg", "A.jpg"),
    "no suffix": ("7", "7.jpg", "7.jpg"),
    "a bare name": ("1.jpg", "b/1.jpg", "b/1.jpg"),
    "the other species' folder": ("1.jpg", "1.jpg", "Ash/1.jpg"),
}


def lines(listing):
    return [int(problem.where.split()[-1]) for problem in listing.problems]


@pytest.mark.parametrize(("missing", "present", "file"), MISSING.values(), ids=MISSING)
@pytest.mark.parametrize("order", [1, -1], ids=["missing first", "missing last"])
def test_a_row_without_its_picture_takes_no_other_rows(tmp_path, missing, present, file, order):
    rows = [f"{missing},Oak", f"{present},Ash"][::order]
    entries = {"manifest.csv": "\n".join(["file,species", *rows]), file: JPEG}
    found, listing = listed(zipped(tmp_path / "in.zip", entries))
    assert found == {file: "Ash"} and len(listing.pictures) == 1
    assert lines(listing) == [2 if order == 1 else 3]


@pytest.mark.parametrize(
    ("cells", "names", "unused"),
    [
        pytest.param(["2022/1.jpg"], ["2023/1.jpg"], [2], id="a picture in another folder"),
        pytest.param(["2022/1.jpg", "2023/1.jpg"], ["1.jpg"], [2, 3], id="two rows fit alike"),
        pytest.param(["/x/1/m.jpg", "/x/2/n.jpg"], ["3/m.jpg", "2/n.jpg"], [2], id="the folders were kept"),
        pytest.param(["1.jpg|gone.jpg"], ["1.jpg"], [2], id="one of two"),
    ],
)
def test_what_only_resembles_a_rows_picture_is_left(tmp_path, cells, names, unused):
    manifest = "file,species\n" + "".join(f"{cell},Plot {at}\n" for at, cell in enumerate(cells))
    assert lines(listed(folder(tmp_path, names, manifest=manifest))[1]) == unused


def test_no_loss_of_files_gives_a_picture_another_species(tmp_path):
    rng, matched = random.Random(0), 0
    paths = [f"{place}/{name}.jpg" for place in ("a", "b", "a/c") for name in ("1", "2", "1_2")]
    for _ in range(150):
        truth = {path: f"Plot {at}" for at, path in enumerate(rng.sample(paths, rng.randint(2, 9)))}
        start = rng.choice(["", "./", "C:/leaves/", "https://example.org/"])
        rows = [
            f"{start}{rng.choice([path, path.upper(), path[:-4]])},{name}" for path, name in truth.items()
        ]
        kept = rng.sample(sorted(truth), rng.randint(1, len(truth)))
        entries = {"manifest.csv": "\n".join(["file,species", *rows]), **dict.fromkeys(kept, JPEG)}
        _, listing = listed(zipped(tmp_path / "in.zip", entries))
        assert sorted((one.file.name, one.taxon.name.scientific) for one in listing.pictures) == sorted(
            (path, truth[path]) for path in kept
        )
        matched += len(kept)
    assert matched > 300


@pytest.mark.parametrize(
    "layout",
    [
        {"T1.jpg": "T1", "T1_lower.jpg": "T1", "T1_2.jpg": "T1_2", "T1_2 lower.jpg": "T1_2"},
        {"Bed 4/T1/IMG_1.jpg": "T1", "T1_2/upper/IMG_1.jpg": "T1_2"},
        {"1/1.jpg": "1", "1/2.jpg": "1", "2/1.jpg": "2"},
    ],
)
def test_pictures_go_to_the_specimen_that_fits_best(tmp_path, layout):
    rows = "".join(f"{specimen},Plot {specimen}\n" for specimen in dict.fromkeys(layout.values()))
    _, listing = listed(folder(tmp_path, layout, sheet="Acc. No.,Botanical name\n" + rows))
    assert {one.file.name: one.details.specimen_id for one in listing.pictures} == layout
    assert len(listing.pictures) == len(layout) and not listing.problems


def test_a_picture_that_fits_two_specimens_goes_to_neither(tmp_path):
    manifest = "specimen,species\n2023,Oak\n12,Ash\n7,Elm\n7,Yew\n"
    found, listing = listed(folder(tmp_path, ["2023/12.jpg", "7.jpg"], manifest=manifest))
    assert not found and lines(listing) == [2, 3, 4, 5]


@pytest.mark.parametrize(
    ("header", "row", "species"),
    [
        ("name,genus,epithet", "Collector 1,Acer,rubrum", "Acer rubrum"),
        ("label,genus,epithet", "Bog 45N,Acer,", "Acer"),
        ("label,genus,species", "Bog 45N,Acer,rubrum", "Acer rubrum"),
        ("label,genus", "Acer rubrum,Acer", "Acer rubrum"),
        ("label,genus", "Bog 45N,Acer", None),
        ("label,species", "Bog 45N,", None),
        ("label", "Red oak", "Red oak"),
        ("genus,species", "QUERCUS,ILEX", "Quercus ilex"),
        ("genus,species", "Quercus,Ilex L.", "Quercus ilex"),
        ("genus,species", "Quercus,Q. alba", "Quercus alba"),
        ("genus,species", ",alba", None),
        ("genus,species", "Platanus,x hispanica", "Platanus × hispanica"),
        ("genus,species", "Hedlundia,Sorbus ×thuringiaca", "Sorbus × thuringiaca"),
        ("genus,species", "Aria,Sorbus aria", "Sorbus aria"),
        ("genus,species", "Rosa,rosa-sinensis", "Rosa rosa-sinensis"),
        ("genus,species,variety", "Acer,rubrum,trilobum", "Acer rubrum var. trilobum"),
        ("genus,species,subspecies", "Pinus,nigra,subsp. laricio", "Pinus nigra subsp. laricio"),
        ("species,rank,infraspecificEpithet", "Pinus nigra,subspecies,nigra", "Pinus nigra subsp. nigra"),
        ("species,variety", "Vitis vinifera,Pinot Noir", "Vitis vinifera 'Pinot Noir'"),
        ("species,cultivar", "Acer palmatum 'Bloodgood',Bloodgood", "Acer palmatum 'Bloodgood'"),
        ("species,cultivar", "Salix alba,'Alba'", "Salix alba 'Alba'"),
    ],
)
def test_a_name_from_several_columns(tmp_path, header, row, species):
    found, _ = listed(folder(tmp_path, ["1.jpg"], manifest=f"file,{header}\n1.jpg,{row}\n"))
    assert found.get("1.jpg") == species


def test_an_inaturalist_export_credits_the_name_or_else_the_login(tmp_path):
    export = (
        "id,user_login,user_name,license,url,image_url,species_guess,scientific_name,common_name,taxon_id\n"
        "1,plot_a,Survey team,CC-BY,,https://example.org/11/medium.jpg,x,Acer rubrum,maple,4\n"
        "2,plot_b,,CC0,,https://example.org/22/medium.jpg,x,Quercus alba,,5\n"
    )
    _, listing = listed(folder(tmp_path, ["11/medium.jpg", "22/medium.jpg"], observations=export))
    credits = [(one.details.author, one.details.licence, one.taxon.gbif_key) for one in listing.pictures]
    assert credits == [("Survey team", "CC-BY", None), ("plot_b", "CC0", None)]


META = """<archive xmlns="http://rs.tdwg.org/dwc/text/">
<core encoding="windows-1252" fieldsTerminatedBy=";" fieldsEnclosedBy="'" ignoreHeaderLines="2">
  <files><location>a.txt</location><location>data/b.txt</location></files><id index="0"/>
  <field index="2" term="http://rs.tdwg.org/dwc/terms/scientificName"/>
  <field index="1" term="http://purl.org/dc/terms/license"/>
  <field term="http://rs.tdwg.org/dwc/terms/family" default="Fagaceae"/>
</core>
<extension fieldsTerminatedBy="\\t" fieldsEnclosedBy="" rowType="http://rs.tdwg.org/ac/terms/Multimedia">
  <files><location>{media}</location></files><coreid index="0"/>
  <field index="1" term="http://purl.org/dc/terms/identifier"/>
  <field index="2" term="http://rs.tdwg.org/ac/terms/accessURI"/>
  <field index="3" term="http://purl.org/dc/terms/rights"/>
  <field index="4" term="http://purl.org/dc/elements/1.1/rights"/>
</extension></archive>"""
ARCHIVE = {
    "set/meta.xml": META.format(media="media.txt"),
    "set/a.txt": "Title\nx;y;z\n1;CC0;'Quercus velutina Münchh.'\n3;CC0;Fagus\n".encode("cp1252"),
    "set/data/b.txt": "Title\nx;y;z\n2;CC0;Quercus robur\n",
    "set/media.txt": '1\tu1\t1.jpg\t\t"By" me\n1\tu2\t2.jpg\tCC BY\t\n2\tu3\t3.jpg\t\t\n9\tu4\t4.jpg\t\t\n',
    **dict.fromkeys(["set/1.jpg", "set/2.jpg", "set/images/3.jpg", "set/4.jpg"], JPEG),
}


def test_an_archive_is_read_as_its_descriptor_says(tmp_path):
    _, listing = listed(zipped(tmp_path / "dwca.zip", ARCHIVE))
    assert [
        (one.file.name, one.taxon.name.scientific, one.taxon.family, one.details.licence)
        for one in listing.pictures
    ] == [
        ("set/1.jpg", "Quercus velutina", "Fagaceae", '"By" me'),
        ("set/2.jpg", "Quercus velutina", "Fagaceae", "CC BY"),
        ("set/images/3.jpg", "Quercus robur", "Fagaceae", None),
    ]
    assert listing.pictures[0].taxon.name.authorship == "Münchh."
    assert listing.problems == [("set/media.txt, line 4", "No record has the id '9'.")]
    assert "Records without a picture: 1" in listing.notes


def test_an_archives_pictures_may_lie_elsewhere(tmp_path):
    archive = zipped(tmp_path / "dwca.zip", {name: ARCHIVE[name] for name in ARCHIVE if ".jpg" not in name})
    assert listed(archive, pictures=folder(tmp_path / "pictures", ["3.jpg"]))[0] == {"3.jpg": "Quercus robur"}


@pytest.mark.parametrize(
    ("meta", "cause"),
    [
        (META.format(media="https://example.org/media.txt"), "Nothing is downloaded"),
        (META.format(media="../../outside.txt"), "not beside it"),
        (META.replace("windows-1252", "zlib"), "not a readable description"),
        (META.replace('index="2"', 'index="-1"'), "no number of a column"),
        (ARCHIVE["set/meta.xml"].replace("windows-1252", "UTF-8"), "a.txt is not UTF-8 text"),
        (ARCHIVE["set/meta.xml"].replace('";"', '"|"'), "line 3: 1 cells, where meta.xml describes 3"),
    ],
)
def test_an_archive_that_is_not_as_described_is_refused(tmp_path, meta, cause):
    with pytest.raises(InputError, match=cause):
        listed(zipped(tmp_path / "dwca.zip", ARCHIVE | {"set/meta.xml": meta}))


@pytest.mark.parametrize("encoding", ["utf-8", "cp850"])
def test_a_zip_that_does_not_declare_its_names_is_read_as_utf8_or_refused(tmp_path, encoding):
    name = "Rödgran".encode(encoding)
    path = zipped(tmp_path / "in.zip", {f"{'Q' * len(name)}/1.jpg": JPEG})
    path.write_bytes(path.read_bytes().replace(b"Q" * len(name), name))
    if encoding == "utf-8":
        assert listed(path)[0] == {"Rödgran/1.jpg": "Rödgran"}
    else:
        with pytest.raises(InputError, match=r"not UTF-8.*Unpack it"):
            listed(path)
