import numpy as np
import pytest

from leafid.demo.drawings import SPECIES
from leafid.store import blobs
from tests.harness import ADMIN, ADMIN_TOKEN, add, contribute, leaf

PIECE_BYTES = 100_000


def padded(seed, size):
    picture = leaf(SPECIES[0], seed)
    return picture + np.random.default_rng(seed).bytes(size - len(picture))


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(blobs, "PIECE_BYTES", PIECE_BYTES)


def test_an_original_that_moves_in_pieces_comes_back_unchanged(client):
    pictures = [padded(*each) for each in enumerate((PIECE_BYTES, PIECE_BYTES + 1, 3 * PIECE_BYTES))]
    records = [add(client, SPECIES[0], picture).raise_for_status().json() for picture in pictures]
    assert [client.get(record["original_url"], headers=ADMIN).content for record in records] == pictures


def test_a_large_contribution_becomes_a_whole_reference(client):
    picture = padded(0, 250_000)
    sent = contribute(client, ADMIN_TOKEN, SPECIES[0], picture).raise_for_status().json()
    accepted = (
        client.post(f"/admin/contributions/{sent['id']}/accept", headers=ADMIN).raise_for_status().json()
    )
    original = client.get(f"/admin/references/{accepted['reference_id']}/original", headers=ADMIN)
    assert original.content == picture
