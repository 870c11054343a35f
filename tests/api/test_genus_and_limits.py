import pytest

from leafid.demo.drawings import SPECIES
from tests.harness import add, identify, leaf, temporary_store

OVAL, HEART, LANCE, STAR, LOBED = SPECIES[:5]
# Each pair is drawn alike, so that no photo can tell its two apart.
LIBRARY = {
    "Quercus robur": LOBED,
    "Quercus petraea": LOBED,
    "Red willow": LANCE,
    "Red osier": LANCE,
    "Acer rubrum var. trilobum": STAR,
    "Fagus sylvatica": OVAL,
}


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    with temporary_store(tmp_path_factory.mktemp("store")) as store:
        client = store.serve(method="combined").client
        for number, (name, drawn) in enumerate(LIBRARY.items()):
            for seed in range(3 * number, 3 * number + 3):
                add(client, name, leaf(drawn, seed), family="Aceraceae" * (drawn == STAR)).raise_for_status()
        yield client


def test_the_genus_is_named_where_only_the_species_is_in_doubt(http):
    answers = [identify(http, leaf(LOBED, seed), k=1).json() for seed in range(50, 56)]
    doubted = [answer for answer in answers if answer["verdict"] != "match"]
    assert doubted and all(answer["genus"]["name"] == "Quercus" for answer in doubted)
    assert all(answer["genus"]["score"] > answer["results"][0]["score"] for answer in doubted)
    sure = identify(http, leaf(STAR, 50)).json()
    assert (sure["verdict"], sure["genus"]) == ("match", None)


def test_the_first_word_of_a_common_name_is_no_genus(http):
    assert [identify(http, leaf(LANCE, seed)).json()["genus"] for seed in range(50, 53)] == [None] * 3


@pytest.mark.parametrize("method", ["combined", "histograms"])
@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        ({"genus": "quercus"}, {"Quercus robur", "Quercus petraea"}),
        ({"species": "QUERCUS ROBUR L.; Acer rubrum"}, {"Quercus robur", "Acer rubrum var. trilobum"}),
        ({"species": ["Red osier", "Quercus robur"]}, {"Quercus robur", "Red osier"}),
        ({"family": "fagaceae"}, {"Quercus robur", "Quercus petraea", "Fagus sylvatica"}),
        ({"family": "Aceraceae", "genus": "Fagus"}, {"Acer rubrum var. trilobum", "Fagus sylvatica"}),
        ({"species": ""}, set(LIBRARY)),
    ],
    ids=lambda value: str(value if isinstance(value, dict) else sorted(value)),
)
def test_a_request_can_be_limited(http, method, limit, expected):
    answer = identify(http, leaf(STAR, 50), k=9, method=method, **limit).json()
    assert {result["species"] for result in answer["results"]} == expected and not answer["notices"]


def test_a_limit_settles_a_doubt_but_makes_no_match_of_a_stranger(http):
    assert identify(http, leaf(LOBED, 50), species="Quercus robur;Fagus").json()["verdict"] == "match"
    assert identify(http, leaf(STAR, 50), genus="Quercus").json()["verdict"] != "match"


def test_a_name_that_covers_nothing_is_reported(http):
    assert "Qercus" in identify(http, leaf(STAR, 50), genus="Acer;Qercus").json()["notices"][0]
    refused = identify(http, leaf(STAR, 50), genus="Qercus")
    assert refused.status_code == 422 and "Qercus" in refused.json()["detail"]
