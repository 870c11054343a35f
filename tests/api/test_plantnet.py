"""Pl@ntNet's wire format."""

import io
import re

import pytest
from PIL import Image

from tests.harness import ADMIN_TOKEN, add, identify, leaf, temporary_store

STAR, OVAL = leaf("Drawn star", 50), leaf("Drawn oval", 50)
NO_RANK = {"scientificNameWithoutAuthor": "", "scientificNameAuthorship": "", "scientificName": ""}


def blank():
    stream = io.BytesIO()
    Image.new("RGB", (400, 300), "grey").save(stream, "PNG")
    return stream.getvalue()


@pytest.fixture(scope="module")
def library(tmp_path_factory, pool):
    with temporary_store(tmp_path_factory.mktemp("store")) as store:
        client = store.client(pool)
        maple = {"family": "Sapindaceae", "common_names": "red maple", "gbif_key": 3189883}
        for seed in range(4):
            add(
                client,
                "Acer rubrum L.",
                leaf("Drawn star", seed),
                author="Herbarium",
                licence="cc-by",
                **maple,
            )
        add(client, "Acer campestre", leaf("Drawn lobed", 0), family="Sapindaceae")
        add(client, "=1+1", leaf("Drawn oval", 0))
        yield store, client


@pytest.fixture
def api(library):
    return library[1]


def post(api, *pictures, query="", organs=(), path="/v2/identify/all"):
    files = [("images", (f"../data/image_{at}.jpeg", data)) for at, data in enumerate(pictures)]
    return api.post(f"{path}?api-key=a-key-of-plantnet&{query}", files=files, data={"organs": list(organs)})


def test_the_answer_has_plantnets_fields_in_their_order_and_the_services_own_scores(api):
    answer = post(api, STAR, organs=["leaf"]).raise_for_status().json()
    assert list(answer) == [
        *("query", "predictedOrgans", "language", "preferedReferential", "bestMatch", "results"),
        *("version", "remainingIdentificationRequests"),
    ]
    (image,) = answer["query"].pop("images")
    assert re.fullmatch("[0-9a-f]{32}", image)
    echo = {
        "project": "all",
        "organs": ["leaf"],
        "includeRelatedImages": False,
        "noReject": False,
        "type": None,
    }
    assert answer["query"] == echo
    assert answer["predictedOrgans"] == [
        {"image": image, "filename": "../data/image_0.jpeg", "organ": "leaf", "score": 1}
    ]
    assert answer["bestMatch"] == "Acer rubrum L."
    own = identify(api, STAR).json()["results"]
    assert [one["score"] for one in answer["results"]] == [one["score"] for one in own]
    assert answer["results"][0] == {
        "score": own[0]["score"],
        "species": {
            "scientificNameWithoutAuthor": "Acer rubrum",
            "scientificNameAuthorship": "L.",
            "scientificName": "Acer rubrum L.",
            "genus": NO_RANK | {"scientificNameWithoutAuthor": "Acer", "scientificName": "Acer"},
            "family": NO_RANK
            | {"scientificNameWithoutAuthor": "Sapindaceae", "scientificName": "Sapindaceae"},
            "commonNames": ["red maple"],
        },
        "gbif": {"id": "3189883"},
        "powo": None,
    }


def test_no_taxonomy_is_invented(api):
    best = post(api, OVAL).json()["results"][0]
    assert best["species"]["scientificName"] == "=1+1"
    assert best["species"]["genus"] == best["species"]["family"] == NO_RANK
    assert (best["species"]["commonNames"], best["gbif"]) == ([], None)


def test_related_images_start_with_the_most_similar_and_load_without_headers(api):
    (result,) = post(api, STAR, query="include-related-images=TRUE&nb-results=1&lang=pt-br").json()["results"]
    first, *others = result["images"]
    assert len({image["url"]["m"] for image in (first, *others)}) == 3
    assert first["url"]["m"] == identify(api, STAR).json()["results"][0]["reference"]["url"]
    assert api.get(first["url"]["s"]).headers["content-type"] == "image/jpeg"
    assert (first["author"], first["license"], first["citation"]) == (
        "Herbarium",
        "cc-by",
        "Herbarium, cc-by",
    )
    assert first["date"]["timestamp"] > 10**12
    assert re.fullmatch(r"[A-Z][a-z]+ \d\d?, \d{4}", first["date"]["string"])


def test_detailed_sums_over_species_that_are_not_listed_too(api):
    maples = sum(one["score"] for one in post(api, OVAL).json()["results"][1:])
    answer = post(api, OVAL, query="detailed=true&nb-results=1").json()
    (genus,), (family,) = answer["otherResults"].values()
    assert len(answer["results"]) == 1
    assert (genus["genus"]["scientificName"], family["family"]["scientificName"]) == ("Acer", "Sapindaceae")
    assert genus["score"] == family["score"] == pytest.approx(maples, abs=1e-5)


def test_flowers_and_leafless_pictures_do_not_blur_the_leaf(api):
    answer = post(api, OVAL, blank(), STAR, organs=["flower", "auto", "leaf"]).json()
    assert answer["results"] == post(api, STAR).json()["results"]
    predicted = [(one["organ"], one["score"]) for one in answer["predictedOrgans"]]
    assert predicted == [("flower", 0), ("other", 0), ("leaf", 1)]


@pytest.mark.parametrize("path", ["/v2/identify", "/v2/identify/weurope", "/v2/identify/library"])
def test_every_project_is_this_library(api, path):
    assert post(api, STAR, path=path, organs=["flower"]).json()["bestMatch"] == "Acer rubrum L."


def test_no_reject_gives_the_ranking_when_nothing_fits(api, monkeypatch):
    monkeypatch.setattr("leafid.search.ranking.Ranking.verdict", "unknown")
    assert post(api, STAR).status_code == 404
    assert post(api, STAR, query="no-reject=true").json()["query"]["noReject"] is True


REFUSALS = {
    "no leaf": (lambda api: post(api, blank(), query="no-reject=true"), 404, "Species not found"),
    "no picture": (
        lambda api: post(api, b"text" * 99),
        400,
        "Unsupported file type for image[0] (jpeg or png)",
    ),
    "second no picture": (
        lambda api: post(api, STAR, b"text" * 99),
        400,
        "Unsupported file type for image[1]",
    ),
    "organ": (lambda api: post(api, STAR, organs=["root"]), 400, '"organs" must be one of ['),
    "too many organs": (lambda api: post(api, STAR, organs=["leaf"] * 2), 400, 'Send one "organs"'),
    "language": (lambda api: post(api, STAR, query="lang=english"), 400, '"lang" must be one of ['),
    "no results": (lambda api: post(api, STAR, query="nb-results=0"), 400, "`nb-results`"),
    "six pictures": (lambda api: post(api, *[STAR] * 6), 400, "Send at most 5"),
    "JSON": (lambda api: api.post("/v2/identify/all", json={}), 415, "Send the pictures as multipart"),
    "URL": (lambda api: api.get("/v2/identify/all?images=leaf.jpg"), 400, "Pictures are not fetched"),
    "page": (lambda api: api.get("/v2/species?page=0&pageSize=1"), 400, "`page`"),
    "route": (lambda api: api.get("/v2/survey"), 404, "Not Found"),
}


@pytest.mark.parametrize(("ask", "status", "start"), REFUSALS.values(), ids=REFUSALS)
def test_errors_have_plantnets_shape(api, ask, status, start):
    response = ask(api)
    body = response.json()
    assert body.pop("message").startswith(start)
    assert body == {"statusCode": status, "error": response.reason_phrase}
    assert response.status_code == status


def test_a_closed_service_wants_one_of_its_own_keys(library, pool):
    closed = library[0].client(pool, require_key=True)
    assert post(closed, STAR).json() == {"statusCode": 401, "error": "Unauthorized", "message": "Bad token"}
    assert closed.get("/v2/species").status_code == 401
    assert len(closed.get("/v2/species", params={"api-key": ADMIN_TOKEN}).json()) == 3


def test_listing_routes(api):
    def names(path):
        return [one["scientificNameWithoutAuthor"] for one in api.get(path).json()]

    (project,) = api.get("/v2/projects?lang=fr&lat=1&lon=2").json()
    assert (project["id"], project["speciesCount"]) == ("library", 3)
    assert api.get("/v2/languages").json() == ["en"]
    assert api.get("/v2/_status").json() == {"status": "ok"}
    assert (
        names("/v2/species?page=2")
        == names("/v2/projects/all/species")
        == ["=1+1", "Acer campestre", "Acer rubrum"]
    )
    assert names("/v2/projects/library/species?prefix=acer&page=2&pageSize=1") == ["Acer rubrum"]
    assert api.get("/v2/species?prefix=Acer r").json() == [
        {
            "id": "1",
            "scientificNameWithoutAuthor": "Acer rubrum",
            "scientificNameAuthorship": "L.",
            "genus": "Acer",
            "family": "Sapindaceae",
            "commonNames": ["red maple"],
            "gbifId": 3189883,
            "powoId": None,
            "iucnCategory": None,
        }
    ]


@pytest.mark.parametrize("organ", ["scan", "sheet", "branch", "drawing", "seed", "bud", "anatomy", "aerial"])
def test_every_organ_of_plantnet_is_accepted(api, organ):
    assert post(api, STAR, organs=[organ]).json()["query"]["organs"] == [organ]
