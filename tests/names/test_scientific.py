import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leafid.core.errors import InputError
from leafid.names.scientific import parse_name


@pytest.mark.parametrize(
    ("text", "scientific", "authorship"),
    [
        ("acer_rubrum", "Acer rubrum", None),
        ("ACER  RUBRUM", "Acer rubrum", None),
        ("Acer Rubrum", "Acer rubrum", None),
        (" Acer\u00a0rubrum\u200b\n", "Acer rubrum", None),
        ("Acer rubrum L.", "Acer rubrum", "L."),
        ("Acer rubrum L., 1753", "Acer rubrum", "L., 1753"),
        ("Acer saccharum Marshall", "Acer saccharum", "Marshall"),
        ("Quercus L.", "Quercus", "L."),
        ("Carya glabra (Mill.) Sweet", "Carya glabra", "(Mill.) Sweet"),
        ("Nothofagus fusca (Hook. f.) Oerst.", "Nothofagus fusca", "(Hook. f.) Oerst."),
        ("Aucuba himalaica Hook. f. ex Benth.", "Aucuba himalaica", "Hook. f. ex Benth."),
        ("Acer rubrum L. var. trilobum Torr. & A.Gray", "Acer rubrum var. trilobum", "Torr. & A.Gray"),
        ("Pinus nigra J.F.Arnold ssp. nigra", "Pinus nigra subsp. nigra", "J.F.Arnold"),
        ("PINUS NIGRA SUBSP LARICIO", "Pinus nigra subsp. laricio", None),
        (
            "Ilex aquifolium L. f. bacciflava (Weston) Rehder",
            "Ilex aquifolium f. bacciflava",
            "(Weston) Rehder",
        ),
        ("Platanus x hispanica Mill. ex Münchh.", "Platanus × hispanica", "Mill. ex Münchh."),
        ("Platanus ×hispanica", "Platanus × hispanica", None),
        ("Salix alba x Salix fragilis", "Salix alba × Salix fragilis", None),
        ("x Cupressocyparis leylandii", "× Cupressocyparis leylandii", None),
        ("Acer palmatum Thunb. ‘Red Dragon’", "Acer palmatum 'Red Dragon'", "Thunb."),
        ("Crataegus Crus-Galli", "Crataegus crus-galli", None),
        ("Celtis sp", "Celtis sp.", None),
    ],
)
def test_spellings(text, scientific, authorship):
    assert parse_name(text) == (scientific, authorship, parse_name(scientific).key)


def test_different_taxa_stay_apart():
    names = [
        *("Acer rubrum", "Acer rubrum var. trilobum", "Acer rubrum subsp. trilobum"),
        *("Acer rubrum 'October Glory'", "Acer rubrum 'Red Sunset'", "ACER RUBRUM DRUMMONDII"),
        *("Acer sp. 1", "Acer sp. 2", "Acer sp. A", "Acer cf. rubrum", "Acer", "Species A", "Species B"),
        *("Fagus sylvatica", "Fagus sylvatica Atropurpurea Group", "Tree of Heaven", "Tree of Life"),
        *("Northern Red Oak", "Northern Red Maple", "Acer rubrum A", "Acer rubrum B", "Acer rubrum 2"),
    ]
    assert len({parse_name(name).key for name in names}) == len(names)


def test_accents_do_not_split_a_species():
    assert parse_name("Isoëtes lacustris").key == parse_name("Isoetes lacustris").key


@pytest.mark.parametrize(
    "text", ["<script>alert(1)</script>", "=1+1", "../x", "'; DROP TABLE a; --", "银杏", "زبان\u200cگنجشک"]
)
def test_other_text_is_kept(text):
    assert parse_name(text)[:2] == (text, None)


@pytest.mark.parametrize("text", ["", " _ ", "\0", "a" * 301], ids=["empty", "blank", "control", "long"])
def test_refusals(text):
    with pytest.raises(InputError):
        parse_name(text)


WORDS = "Acer rubrum ALBA x × L. L f. var. ssp sp. cv. ex & (Mill.) Sweet de 1753 'Red Group' A é ß ǅ İ"


@settings(derandomize=True, max_examples=600, deadline=None)
@given(
    st.text(st.characters(), max_size=40) | st.lists(st.sampled_from(WORDS.split()), max_size=7).map(" ".join)
)
def test_any_text_gives_a_storable_name_that_finds_itself_again(text):
    try:
        name = parse_name(text)
    except InputError:
        return
    assert name.key and name.scientific.encode() and "\0" not in name.scientific
    assert parse_name(name.scientific).key == name.key
