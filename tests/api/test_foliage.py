"""Real photos in both views, through a real server. docs/accuracy.md has the held-out figures."""

import io

import numpy as np
import pytest
from PIL import Image

from tests.harness import ADMIN, ADMIN_TOKEN, add, contribute, identify, temporary_store

PICKED = {
    "Ginkgo biloba": "flavia-scans",
    "Quercus robur": "uci",
    "Sorbus aucuparia": "swedish",
    "Salix alba": "swedish",
    "Fagus sylvatica": "swedish",
}
OUTDOORS = {"Juglans regia": "trees-outdoors", "Vitis": "crops-outdoors", "Nerium oleander": "herbs-potted"}


@pytest.fixture(scope="module")
def photos(test_data):
    return lambda source, name="": [
        path.read_bytes() for path in sorted((test_data / "data" / source / name).iterdir())
    ]


@pytest.fixture(scope="module")
def http(tmp_path_factory, photos):
    with temporary_store(tmp_path_factory.mktemp("store")) as store:
        client = store.serve(method="combined").client
        for name, source in (PICKED | OUTDOORS).items():
            for photo in photos(source, name)[:3]:
                add(client, name, photo).raise_for_status()
        yield client


def first(answer):
    return answer["results"][0]["species"]


def test_foliage_finds_picked_references_although_others_are_taken_like_it(http, photos):
    answers = [
        (name, identify(http, photo, outline=True).json())
        for name in PICKED
        for photo in photos("trees-outdoors", name)[:3]
    ]
    assert np.mean([first(answer) == name for name, answer in answers]) >= 0.75
    assert all(first(answer) == name for name, answer in answers if answer["verdict"] == "match")
    seen = [answer["photos"][0] for _, answer in answers if answer["photos"][0]["view"] == "foliage"]
    assert len(seen) >= 12 and all((photo["leaves"], photo["outline"]) == (0, []) for photo in seen)


def test_outdoor_references_serve_both_views(http, photos):
    answers = [
        (name, identify(http, photo).json())
        for name, source in OUTDOORS.items()
        for photo in photos(source, name)[3:6]
    ]
    assert np.mean([first(answer) == name for name, answer in answers]) >= 0.75
    answer = identify(http, photos("crops-picked", "Vitis")[0]).json()
    assert (answer["photos"][0]["view"], first(answer)) == ("leaf", "Vitis")


def test_one_request_can_mix_the_views(http, photos):
    name = "Quercus robur"
    answer = identify(
        http, photos("uci", name)[5], photos("trees-outdoors", name)[1], photos("not-a-leaf", "bark")[1]
    ).json()
    assert [photo.get("view") for photo in answer["photos"]] == ["leaf", "foliage", None]
    assert first(answer) == name and "twig" in answer["notices"][0]


def test_sheets_and_close_ups_are_taken_but_bark_is_not(http, photos, test_data):
    close_up = (test_data / "formats" / "phone_leaf_closeup.jpg").read_bytes()
    for photo in (close_up, *photos("herbarium")[:4], photos("herbs-on-cloth", "Coriandrum sativum")[0]):
        assert identify(http, photo).status_code == 200
    for photo in photos("not-a-leaf", "bark")[:3]:
        assert identify(http, photo).json()["code"] == "no_leaf"


def test_foliage_can_be_contributed_and_is_public_only_when_sure_or_published(http, photos):
    for number, photo in enumerate(photos("trees-outdoors", "Salix viminalis")[:3]):
        receipt = contribute(http, ADMIN_TOKEN, "Salix viminalis", photo).json()
        if not number:
            assert http.get("/admin/contributions", headers=ADMIN).json()["contributions"][0]["opinion"][
                "results"
            ]
        accepted = http.post(f"/admin/contributions/{receipt['id']}/accept", headers=ADMIN).json()
        reference = f"/references/{accepted['reference_id']}"
        if (shown := http.get(f"{reference}/picture")).status_code != 404:
            assert np.mean(np.asarray(Image.open(io.BytesIO(shown.content))).min(axis=-1) > 245) > 0.15
        http.patch(f"/admin{reference}", json={"visibility": "published"}, headers=ADMIN).raise_for_status()
        assert http.get(f"{reference}/picture").headers["content-type"] == "image/jpeg"
        http.delete(f"/admin/references/{accepted['reference_id']}", headers=ADMIN).raise_for_status()
    assert identify(http, photos("swedish", "Salix alba")[9], method="histograms").status_code == 200
