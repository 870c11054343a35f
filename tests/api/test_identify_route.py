import io
import math

import pytest
from PIL import Image

from leafid.demo.drawings import SPECIES
from tests.harness import fill, identify, leaf

STAR = "Drawn star"


def jpeg(image):
    file = io.BytesIO()
    image.save(file, "JPEG")
    return file.getvalue()


BLANK = jpeg(Image.new("RGB", (400, 300), "white"))


@pytest.fixture(scope="module")
def http(demo_server):
    return demo_server.client


@pytest.fixture(scope="module")
def two_leaves():
    sheet = Image.new("RGB", (1280, 480))
    for left, name in ((0, "Drawn heart"), (640, STAR)):
        sheet.paste(Image.open(io.BytesIO(leaf(name, 50))), (left, 0))
    return jpeg(sheet)


@pytest.mark.parametrize("species", SPECIES)
def test_names_a_leaf_that_was_not_added(http, species):
    assert identify(http, leaf(species, 50)).json()["results"][0]["species"] == species


def test_the_answer_has_its_documented_shape(http):
    answer = identify(http, leaf(STAR, 50)).json()
    assert answer["method"] == "histograms"
    assert answer["verdict"] in ("match", "uncertain", "unknown")
    assert [result["rank"] for result in answer["results"]] == [1, 2, 3, 4, 5]
    scores = [result["score"] for result in answer["results"]]
    assert scores == sorted(scores, reverse=True) and sum(scores) <= 1.001
    assert list(answer["timing_ms"]) == ["queue", "decode", "segment", "describe", "search", "total"]
    assert "outline" not in answer["photos"][0] and "similarities" not in answer["results"][0]
    picture = http.get(answer["results"][0]["reference"]["url"])
    assert Image.open(io.BytesIO(picture.content)).format == "JPEG"


@pytest.mark.parametrize("kind", ["image/png", "application/x-www-form-urlencoded", "application/json"])
def test_a_raw_body_is_read_whatever_its_declared_type(http, kind):
    raw = http.post("/identify?k=2", content=leaf(STAR, 50), headers={"Content-Type": kind})
    assert raw.json()["results"] == identify(http, leaf(STAR, 50), k=2).json()["results"]


def test_a_large_k_returns_every_species(http):
    assert len(identify(http, leaf(STAR, 50), k=10**6).json()["results"]) == len(SPECIES)


def test_outline_and_similarities_come_on_request(http):
    answer = identify(http, leaf(STAR, 50, size=(1600, 1200)), outline="true", similarities="true").json()
    (photo,) = answer["photos"]
    xs, ys = zip(*photo["outline"][0], strict=True)
    assert (photo["width"], photo["height"]) == (1600, 1200)
    assert 0 <= min(xs) < 800 < max(xs) <= 1600 and 0 <= min(ys) < 600 < max(ys) <= 1200
    similarities = answer["results"][0]["similarities"]
    assert {"shape", "texture"} <= set(similarities) and all(map(math.isfinite, similarities.values()))


def test_a_leafless_photo_among_others_is_reported_by_its_index(http):
    answer = identify(http, leaf(STAR, 50), BLANK, leaf(STAR, 51)).json()
    assert answer["results"][0]["species"] == STAR
    assert [photo.get("error", {}).get("code") for photo in answer["photos"]] == [None, "no_leaf", None]
    assert "Photo 2" in answer["notices"][0]


def test_several_leaves_are_noticed_and_a_crop_picks_one(http, two_leaves):
    whole = identify(http, two_leaves).json()
    assert whole["photos"][0]["leaves"] == 2 and "several leaves" in whole["notices"][0]
    for crop, species in (("0,0,640,480", "Drawn heart"), ("640,0,1280,480", STAR)):
        assert identify(http, two_leaves, crop=crop).json()["results"][0]["species"] == species
    fused = identify(http, leaf(STAR, 51), two_leaves, crop=["", "640,0,1280,480"]).json()
    assert fused["results"][0]["species"] == STAR and not fused["notices"]


@pytest.mark.parametrize(
    ("pictures", "code"),
    [
        pytest.param([b""], "unreadable_image", id="empty"),
        pytest.param([b"%PDF-1.7 and so on"], "unreadable_image", id="not a picture"),
        pytest.param([leaf(STAR, 50)[:3000]], "unreadable_image", id="truncated"),
        pytest.param([BLANK], "no_leaf", id="blank sheet"),
        pytest.param([BLANK, BLANK], "no_leaf", id="blank sheets"),
        pytest.param([BLANK] * 6, "invalid_input", id="six photos"),
        pytest.param([], "invalid_input", id="nothing"),
    ],
)
def test_a_bad_picture_gets_a_problem_document(http, pictures, code):
    response = identify(http, *pictures)
    assert response.headers["content-type"] == "application/problem+json"
    assert (response.status_code, response.json()["status"], response.json()["code"]) == (422, 422, code)


@pytest.mark.parametrize(
    ("fields", "hint"),
    [
        ({"k": 0}, "`k`"),
        ({"k": "many"}, "`k`"),
        ({"shape_weight": "nan"}, "`shape_weight`"),
        ({"shape_weight": 1.5}, "`shape_weight`"),
        ({"method": "magic"}, "`method`"),
        ({"method": "combined"}, "LEAFID_METHOD"),
        ({"latitude": 10}, "longitude"),
        ({"latitude": 91, "longitude": 0}, "`latitude`"),
        ({"crop": "1,2,3"}, "left,top,right,bottom"),
        ({"crop": "0,0,inf,9"}, "left,top,right,bottom"),
        ({"crop": "5000,5000,6000,6000"}, "crop"),
        ({"crop": ["0,0,9,9", "0,0,9,9"]}, "each photo"),
    ],
    ids=str,
)
def test_a_bad_option_is_named(http, fields, hint):
    response = identify(http, leaf(STAR, 50), **fields)
    assert response.status_code == 422 and hint in response.json()["detail"]


def test_common_slips_are_explained(http):
    wrong_field = http.post("/identify", files={"file": ("leaf.jpg", leaf(STAR, 50))})
    assert wrong_field.status_code == 422 and "field `image`" in wrong_field.json()["detail"]
    assert "=@" in http.post("/identify", files={"image": (None, "leaf.jpg")}).json()["detail"]
    no_boundary = http.post("/identify", content=b"x", headers={"Content-Type": "multipart/form-data"})
    assert "boundary" in no_boundary.json()["detail"]
    assert http.get("/identify").json()["code"] == "method_not_allowed"
    assert http.get("/nowhere").json()["code"] == "not_found"


def test_an_empty_library_says_how_to_fill_it(client):
    response = identify(client, leaf(STAR, 50))
    assert (response.status_code, response.json()["code"]) == (409, "empty_library")
    assert "leafid import" in response.json()["detail"]
    assert client.get("/readyz").status_code == 200


def test_picture_addresses_follow_the_proxy_or_the_setting(http, sqlite_store, pool):
    proxied = http.get("/species", headers={"Host": "leaves.example", "X-Forwarded-Proto": "https"})
    assert proxied.json()["species"][0]["picture"]["url"].startswith("https://leaves.example/references/")
    client = sqlite_store.client(pool, public_url="https://example.org/leaves/")
    assert fill(client, each=1)[0]["url"] == "https://example.org/leaves/references/1/picture"
