import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leafid.core.errors import InputError
from leafid.names.scientific import occurrence_keys, parse_name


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
        ("Pinus pinaster Aiton", "Pinus pinaster", "Aiton"),
        ("PINUS PINASTER AITON", "Pinus pinaster", "AITON"),
        ("Quercus robur Linnaeus", "Quercus robur", "Linnaeus"),
        ("Acer_palmatum_Thunb", "Acer palmatum", "Thunb"),
        ("Quercus robur L. s. str.", "Quercus robur", "L. s. str."),
        ("Acer saccharum nigrum (F.Michx.) Desmarais", "Acer saccharum nigrum", "(F.Michx.) Desmarais"),
        ("Opuntia fragilis Britton & Rose", "Opuntia fragilis", "Britton & Rose"),
        ("Pinus nigra Unlisted subsp. nigra", "Pinus nigra subsp. nigra", "Unlisted"),
        ("Acer palmatum Unlisted cv. Bloodgood", "Acer palmatum 'Bloodgood'", "Unlisted"),
        ("Malus domestica Granny Smith", "Malus domestica Granny Smith", None),
        ("Malus domestica (Suckow) Borkh. Gala", "Malus domestica Gala", "(Suckow) Borkh."),
        ("Vitis vinifera L. Pinot Noir", "Vitis vinifera Pinot Noir", "L."),
        ("Betula pubescens auct. non Ehrh.", "Betula pubescens auct. non Ehrh.", None),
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


AFTER_A_SPECIES = (
    *("Gala", "Fuji", "(Braeburn)", "Granny Smith", "Granny Wilson", "Sweet Sixteen", "Marshall Seedless"),
    *("Belle de Boskoop", "De Jaune", "Cox's Orange", "Dr. Huey", "Cab. Franc", "Cab. Sauvignon", "M.9"),
    *("Gala 2019", "Gala, 2020", "Small", "Large", "Oxford Univ.", "N.", "S.", "in sun", "sensu Coste"),
    *("Gala x Fuji", "Braeburn x Fuji"),
)


@pytest.mark.parametrize("case", [str, str.lower, str.upper, str.title])
@pytest.mark.parametrize("species", ["Malus domestica", "Pinus pinaster", "Malus domestica Borkh."])
def test_cultivars_and_places_are_not_taken_for_authors(species, case):
    labels = [species, *(f"{species} {words}" for words in AFTER_A_SPECIES)]
    by_key = {parse_name(case(label)).key: label for label in labels}
    assert list(by_key.values()) == labels


@pytest.mark.parametrize(
    "spellings",
    [
        ("Isoëtes lacustris", "Isoetes lacustris"),
        ("Platanus × hispanica", "Platanus hispanica", "PLATANUS X HISPANICA"),
        ("× Cuprocyparis leylandii", "Cuprocyparis leylandii"),
        ("Acer palmatum 'Red Dragon'", "Acer palmatum cv. Red Dragon", "Acer palmatum cv. “Red Dragon”"),
        ("Quercus robur", "Quercus robur s.l.", "quercus robur linnaeus", "Quercus robur L., nom. cons."),
    ],
    ids=lambda spellings: spellings[0],
)
def test_spellings_share_a_key(spellings):
    assert len({parse_name(text).key for text in spellings}) == 1


def test_an_authorship_given_apart_settles_the_doubt():
    assert parse_name("Pinus nigra Unlisted").scientific == "Pinus nigra Unlisted"
    assert parse_name("Pinus nigra Unlisted", "Unlisted") == ("Pinus nigra", "Unlisted", "pinus nigra")


@pytest.mark.parametrize(
    ("record", "taxon", "counts"),
    [
        ("Acer saccharum nigrum", "Acer saccharum", True),
        ("Acer saccharum nigrum", "Acer saccharum subsp. nigrum", True),
        ("Acer saccharum var. nigrum (F.Michx.) Britton", "Acer saccharum", True),
        ("Acer saccharum subsp. nigrum", "Acer saccharum nigrum", True),
        ("Acer saccharum", "Acer saccharum subsp. nigrum", False),
        ("Acer saccharum 'Legacy'", "Acer saccharum", False),
        ("Acer saccharum × nigrum", "Acer saccharum", False),
        ("Acer saccharum auct. non Marshall", "Acer saccharum", False),
        ("Northern red oak", "Northern red", False),
    ],
)
def test_which_taxa_a_record_counts_for(record, taxon, counts):
    assert (parse_name(taxon).key in occurrence_keys(parse_name(record))) == counts


@pytest.mark.parametrize(
    "text", ["<script>alert(1)</script>", "=1+1", "../x", "'; DROP TABLE a; --", "银杏", "زبان\u200cگنجشک"]
)
def test_other_text_is_kept(text):
    assert parse_name(text)[:2] == (text, None)


@pytest.mark.parametrize("text", ["", " _ ", "\0", "a" * 301], ids=["empty", "blank", "control", "long"])
def test_refusals(text):
    with pytest.raises(InputError):
        parse_name(text)


WORDS = (
    "Acer rubrum ALBA x × L. L f. var. ssp sp. cv. ex & (Mill.) Sweet de 1753 'Red Group' "
    "Aiton s.l. auct. A é ß ǅ İ"
)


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
