import io
import math
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leafid.core.errors import InputError, TooLargeError
from leafid.tables.delimited import MAX_LINE_LENGTH
from leafid.tables.reading import open_table
from leafid.tables.workbook import MAX_WORKBOOK_BYTES
from leafid.tables.writing import write_csv

EXPECTED = [["Acer rubrum", "a.jpg"], ["Tilia × europaea", "b.jpg"]]
CLEAN = "file,species\na.jpg,Acer rubrum\nb.jpg,Tilia × europaea\n"


def opened(content, **options):
    return open_table(io.BytesIO(content.encode() if isinstance(content, str) else content), **options)


def read(content):
    with opened(content, required=["species"], aliases={"species": ["scientificName"]}) as table:
        return [cells for _, cells in table.rows("species", "file")]


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN, id="clean"),
        pytest.param("\ufeff" + CLEAN.replace("\n", "\r\n"), id="windows"),
        pytest.param(CLEAN.replace("\n", "\r"), id="old mac"),
        pytest.param("sep=;\n" + CLEAN.replace(",", ";"), id="semicolons"),
        pytest.param(CLEAN.replace(",", "\t"), id="tabs"),
        pytest.param(CLEAN.replace(",", " | "), id="pipes"),
        pytest.param("Leaves, spring 2024,\n,\n" + CLEAN, id="title"),
        pytest.param("Species\n" + CLEAN, id="title like a column"),
        pytest.param(CLEAN.replace("\n", "\n\n,\n"), id="empty rows"),
        pytest.param(CLEAN.replace("\n", ",,\n"), id="empty columns"),
        pytest.param(CLEAN.replace("file,species", " FILE , dwc:Scientific_Name"), id="other header"),
        pytest.param(CLEAN.replace("\nb", "\nfile,species\n# more\nb"), id="joined files"),
        pytest.param(CLEAN.replace("Acer rubrum", ' "Acer rubrum"'), id="quoted"),
    ],
)
def test_a_table_reads_alike_however_it_was_saved(content):
    assert read(content) == EXPECTED


def test_the_sheet_with_the_columns_is_found_in_a_workbook():
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    workbook.active.append(["Notes", "on", "this", "survey"])
    sheet = workbook.create_sheet()
    for row in (["Survey"], [], [None, "Species", "File"], [None, "Acer rubrum", 12.0]):
        sheet.append(row)
    workbook.save(file)
    assert read(file.getvalue()) == [["Acer rubrum", "12"]]


def test_quotation_marks_are_ordinary_in_unquoted_tab_separated_files():
    content = 'file\tspecies\n"big\tAcer\n5" wide\tTilia\n"a ""b"""\tUlmus\n'
    assert read(content) == [["Acer", '"big'], ["Tilia", '5" wide'], ["Ulmus", 'a "b"']]


def test_rows_keep_their_line_numbers_after_a_cell_of_several_lines():
    with opened('a,b\n"x\ny",1\n\nz,2\n') as table:
        assert list(table.rows()) == [(2, ["x\ny", "1"]), (5, ["z", "2"])]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        ("file,kind\na,b\n", "no column named 'species'"),
        ("species,file,Species\na,b,c\n", "two columns"),
        ("file,species\na.jpg,Acer rubrum L., 1753\n", "line 2: 3 cells"),
        ('file,species\n"a.jpg,Acer\nb.jpg,Tilia\n', "line 2: a quotation mark"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (b"\xd0\xcf\x11\xe0 old workbook", "Save it as xlsx"),
        (b"PK\x03\x04 cut short", "not a readable xlsx"),
    ],
)
def test_a_refusal_names_its_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_an_endless_line_is_refused():
    with pytest.raises(TooLargeError):
        read("x" * 2 * MAX_LINE_LENGTH)


def test_a_workbook_that_unpacks_past_the_limit_is_refused():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.infolist()[0].file_size = MAX_WORKBOOK_BYTES + 1
    with pytest.raises(TooLargeError):
        read(file.getvalue())


def test_damage_inside_a_zip_is_reported():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t.csv", CLEAN * 50)
    file.getbuffer()[40:50] = bytes(10)
    with pytest.raises(InputError, match="damaged"), open_table(zipfile.ZipFile(file).open("t.csv")):
        pass


@pytest.mark.parametrize(
    ("separator", "text", "value"),
    [
        (",", "-1.5e3", -1500),
        (",", "12,5", 12.5),
        (",", "1,234.5", 1234.5),
        (",", "NA", None),
        (";", "1,234", 1.234),
        (";", "1.234,5", 1234.5),
        (";", "−1\u00a0234,5", -1234.5),
    ],
)
def test_numbers(separator, text, value):
    with opened(f"a{separator}b\n") as table:
        assert table.number(text, 2, "a") == value


@pytest.mark.parametrize("texts", [["1,234"], ["inf"], ["1_0"], ["12 mm"], ["12,5", "1.234"]])
def test_doubtful_numbers_are_not_guessed(texts):
    with opened("a,b\n") as table, pytest.raises(InputError, match="line 2: a"):
        [table.number(text, 2, "a") for text in texts]


@pytest.mark.parametrize(("separator", "mark"), [(";", "."), (",", ",")])
def test_a_mark_that_may_group_thousands_needs_evidence(separator, mark):
    with opened(f"a{separator}b\n") as table:
        with pytest.raises(InputError, match="ambiguous"):
            table.number(f"900{mark}000", 2, "a")
        table.learn_decimal_mark(["oak", f"1{mark}250", f"0{mark}25"])
        assert table.number(f"1{mark}250", 2, "a") == 1.25


def test_positions():
    with opened("a,b\n") as table:
        assert table.position("45,125", "−73.5", 2) == (45.125, -73.5)
        assert table.position("33°52′30″S", "W 70°15'", 2) == (-33.875, -70.25)
        assert table.position("0", "0.0", 2) is table.position("", "NA", 2) is None
        for latitude, longitude in [("91", "0"), ("10", ""), ("10°E", "20°N"), ("nan", "1")]:
            with pytest.raises(InputError):
                table.position(latitude, longitude, 2)


def test_formulas_become_text_and_numbers_stay_numbers():
    text = io.StringIO()
    write_csv(text, ["=a"], [["=1+1", " @x", "-2", -2, np.float32(-0.5), math.nan, None, "\udce9.jpg"]])
    assert text.getvalue() == "'=a\r\n'=1+1,' @x,'-2,-2,-0.5,,,\\udce9.jpg\r\n"


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.lists(st.text("ab=+-@'\",;|#\t\r\n é").map(str.strip), min_size=3, max_size=3)))
def test_what_is_written_is_read_back(rows):
    text = io.StringIO()
    write_csv(text, ["file", "species", "note"], rows)
    with opened(text.getvalue(), required=["file", "species"]) as table:
        assert [cells for _, cells in table.rows()] == [row for row in rows if any(row)]
