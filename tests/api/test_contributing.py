from concurrent.futures import ThreadPoolExecutor

import pytest

from leafid.core.roles import Role
from leafid.service.access import create_key
from tests.harness import ADMIN, add, bearer, contribute, fill, identify, leaf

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
    assert decide(client, receipt, "accept", {"species": HEART}).json() == accepted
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


def filed_as(client):
    return [one["species"] for one in client.get("/admin/references", headers=ADMIN).json()["references"]]


def test_a_second_curator_is_told_that_it_was_accepted_under_another_name(client, key):
    receipt = contribute(client, key, STAR, leaf(HEART, 0)).json()
    reference_id = decide(client, receipt, "accept", {"species": HEART}).json()["reference_id"]
    for body in ({"species": OVAL}, {"species": STAR}, None):
        refused = decide(client, receipt, "accept", body)
        assert refused.status_code == 409
        assert HEART in refused.text and f"relabel reference {reference_id}" in refused.text
    assert decide(client, receipt, "accept", {"species": "drawn_heart"}).status_code == 200
    assert filed_as(client) == [HEART]

    client.delete(f"/admin/references/{reference_id}", headers=ADMIN)
    assert "deleted" in decide(client, receipt, "accept", {"species": HEART}).json()["detail"]


def test_of_curators_who_accept_at_once_only_those_get_200_whose_name_is_filed(client, key):
    receipt, names = contribute(client, key, STAR, leaf(HEART, 0)).json(), [OVAL, HEART, OVAL, HEART]
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda name: decide(client, receipt, "accept", {"species": name}), names))
    (filed,) = filed_as(client)
    assert [answer.status_code for answer in answers] == [200 if name == filed else 409 for name in names]


def test_sending_a_pending_photo_again_corrects_it(client, key):
    first = contribute(client, key, STAR, leaf(HEART, 0), author="A", specimen_id="K-1").json()
    again = contribute(client, key, HEART, leaf(HEART, 0), specimen_id="K-2")
    assert (again.status_code, again.json()) == (200, first | {"species": HEART})
    (waiting,) = queue(client)
    assert (waiting["species"], waiting["author"], waiting["specimen_id"]) == (HEART, "A", "K-2")

    stale = decide(client, first, "accept", {"claim": STAR})
    assert stale.status_code == 409 and HEART in stale.text
    assert decide(client, first, "accept", {"claim": HEART}).status_code == 200
    assert filed_as(client) == [HEART]


def test_a_correction_that_comes_after_the_decision_is_refused(client, key):
    accepted, rejected = (contribute(client, key, STAR, leaf(HEART, seed)).json() for seed in range(2))
    decide(client, accepted, "accept", {"species": HEART})
    decide(client, rejected, "reject")
    statuses = [
        [contribute(client, key, name, leaf(HEART, seed)).status_code for name in (STAR, HEART, OVAL)]
        for seed in range(2)
    ]
    assert statuses == [[200, 200, 409], [200, 409, 409]]
    assert filed_as(client) == [HEART] and queue(client) == []


def test_a_label_that_is_filed_under_another_name_is_reported(sqlite_store, pool):
    client, key = sqlite_store.client(pool), create_key(sqlite_store.open(), "team", Role.CONTRIBUTE)
    plain = add(client, "Ulmus campestris", leaf(OVAL, 0), common_names="field elm").json()
    client.patch(f"/admin/species/{plain['species_id']}", json={"name": "Ulmus minor"}, headers=ADMIN)
    other = add(client, HEART, leaf(HEART, 0)).json()
    assert plain["notices"] == other["notices"] == []

    receipt = contribute(client, key, "field elm", leaf(OVAL, 1)).json()
    assert queue(client)[0]["species_id"] == plain["species_id"]
    relabel = {"url": f"/admin/references/{other['id']}", "json": {"species": "Ulmus campestris"}}
    for answer in (
        decide(client, receipt, "accept"),
        decide(client, receipt, "accept"),
        add(client, "Ulmus campestris", leaf(OVAL, 2)),
        client.patch(**relabel, headers=ADMIN),
    ):
        (notice,) = answer.json()["notices"]
        assert "filed under Ulmus minor" in notice
    assert filed_as(client) == ["Ulmus minor"] * 4
    assert client.patch(**relabel, headers=ADMIN).status_code == 409


def test_a_photo_without_a_name_is_named_by_the_curator_and_keeps_its_note(client, key):
    fields = {"note": "Fallen, by the gate", "specimen_id": "K-1", "author": "A", "licence": "CC0"}
    receipt = contribute(client, key, "", leaf(HEART, 0), **fields).json()
    (waiting,) = queue(client)
    assert (receipt["species"], waiting["known_species"], waiting["credit"]) == (None, False, "A, CC0")
    assert decide(client, receipt, "accept").status_code == 422
    assert decide(client, receipt, "accept", {"species": HEART, "credit": "B"}).status_code == 409
    accepted = decide(client, receipt, "accept", {"species": HEART, "claim": "", "credit": "A, CC0"}).json()
    reference = client.get(f"/admin/references/{accepted['reference_id']}", headers=ADMIN).json()
    assert fields.items() <= reference.items()
    assert "gate" not in client.get("/species/1/references").text
    again = [contribute(client, key, name, leaf(HEART, 0)).status_code for name in ("", HEART, OVAL)]
    assert again == [200, 200, 409]


def test_a_contributor_lists_their_own_with_what_became_of_each(store, client, key):
    receipts = [
        contribute(client, key, STAR, leaf(HEART, seed), suggested=seed == 2).json() for seed in range(3)
    ]
    contribute(client, create_key(store.open(), "other", Role.CONTRIBUTE), OVAL, leaf(OVAL, 0))
    assert [one["suggested"] for one in queue(client)] == [False, False, True, False]
    decide(client, receipts[0], "accept", {"species": HEART})
    assert decide(client, receipts[1], "reject", {"reason": "\0"}).status_code == 422
    decide(client, receipts[1], "reject", {"reason": "Blurred"})
    decide(client, receipts[1], "reject")

    first = client.get("/contributions?limit=2", headers=bearer(key)).json()
    rest = client.get(f"/contributions?after={first['next']}", headers=bearer(key)).json()
    listed = [
        (one["state"], one["reason"], one["filed_as"])
        for one in first["contributions"] + rest["contributions"]
    ]
    assert listed == [("pending", None, None), ("rejected", "Blurred", None), ("accepted", None, HEART)]
    assert (first["total"], rest["next"]) == (3, None)
