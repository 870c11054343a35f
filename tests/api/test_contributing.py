import pytest

from leafid.core.roles import Role
from leafid.service.access import create_key
from tests.harness import ADMIN, bearer, contribute, fill, identify, leaf

OVAL, HEART, STAR = "Drawn oval", "Drawn heart", "Drawn star"


@pytest.fixture
def key(store):
    return create_key(store.open(), "field-team", Role.CONTRIBUTE)


def queue(client):
    return client.get("/admin/contributions", headers=ADMIN).json()["contributions"]


def decide(client, receipt, decision, json=None):
    return client.post(f"/admin/contributions/{receipt['id']}/{decision}", json=json, headers=ADMIN)


def test_a_contribution_waits_beside_an_opinion_until_it_is_corrected_and_accepted(client, key):
    fill(client, [OVAL, HEART], each=1)
    sent = contribute(client, key, STAR, leaf(HEART, 5), latitude=1.5, longitude=2.5)
    receipt = sent.json()
    assert (sent.status_code, receipt["state"]) == (201, "pending")
    assert contribute(client, key, STAR, leaf(HEART, 5)).json() == receipt
    before = identify(client, leaf(HEART, 5)).json()["results"]
    assert len(before) == 2

    (waiting,) = queue(client)
    assert (waiting["species"], waiting["known_species"], waiting["contributor"]) == (
        STAR,
        False,
        "field-team",
    )
    assert waiting["opinion"]["results"] == before and before[0]["species"] == HEART
    assert client.get(waiting["original_url"], headers=ADMIN).content == leaf(HEART, 5)

    accepted = decide(client, receipt, "accept", {"species": HEART}).json()
    assert (
        identify(client, leaf(HEART, 5)).json()["results"][0]["reference"]["id"] == accepted["reference_id"]
    )
    reference = client.get(f"/admin/references/{accepted['reference_id']}", headers=ADMIN).json()
    assert (reference["species"], reference["latitude"]) == (HEART, 1.5)
    assert client.get(f"/contributions/{receipt['id']}", headers=bearer(key)).json() == accepted
    assert decide(client, receipt, "accept").json() == accepted
    assert decide(client, receipt, "reject").status_code == 409
    assert queue(client) == []


def test_rejecting_erases_the_photo_and_frees_the_cap(store, pool, key):
    client = store.client(pool, max_pending=2)
    receipts = [contribute(client, key, STAR, leaf(STAR, seed)).json() for seed in range(3)]
    assert receipts[2]["code"] == "too_many_pending"
    first = queue(client)[0]
    assert first["opinion"] is None

    other = create_key(store.open(), "other", Role.CONTRIBUTE)
    assert client.get(f"/contributions/{first['id']}", headers=bearer(other)).status_code == 404
    assert contribute(client, other, STAR, leaf(STAR, 0)).status_code == 201

    assert decide(client, first, "reject").json()["state"] == "rejected"
    assert client.get(first["original_url"], headers=ADMIN).status_code == 404
    assert decide(client, first, "accept").status_code == 409
    assert contribute(client, key, STAR, leaf(STAR, 2)).status_code == 201
    assert client.get("/species").json()["species"] == []


def test_a_picture_of_the_library_cannot_be_contributed_under_another_name(client, key):
    receipt = contribute(client, key, STAR, leaf(OVAL, 0)).json()
    fill(client, [OVAL], each=2)
    assert contribute(client, key, STAR, leaf(OVAL, 1)).status_code == 409
    assert decide(client, receipt, "accept").status_code == 409
    assert len(queue(client)) == 1
