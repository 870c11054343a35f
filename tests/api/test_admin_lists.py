"""Filters on the admin lists, and what a browser may keep."""

import random

import pytest

from tests.harness import ADMIN, ADMIN_TOKEN, add, contribute, copy_of, fill, identify, leaf

OVAL, HEART = "Drawn oval", "Drawn heart"
SHEETS = (
    (OVAL, {"specimen_id": "K-1", "author": "Åsa Öberg"}),
    (OVAL, {"specimen_id": "K-10", "licence": "100% free"}),
    (HEART, {"specimen_id": "K-1"}),
    (HEART, {}),
)


def ids(client, name, **filters):
    """From all pages."""
    found, after = [], 0
    while after is not None:
        page = client.get(f"/admin/{name}", params={**filters, "after": after}, headers=ADMIN).json()
        found, after = found + [one["id"] for one in page[name]], page["next"]
    assert page["total"] == len(found)
    return found


@pytest.mark.parametrize("name", ["references", "contributions"])
def test_a_list_is_filtered_by_specimen_and_by_text(client, name):
    for seed, (species, fields) in enumerate(SHEETS):
        if name == "references":
            add(client, species, leaf(species, seed), **fields)
        else:
            contribute(client, ADMIN_TOKEN, species, leaf(species, seed), **fields)
    for filters, expected in (
        ({}, [1, 2, 3, 4]),
        ({"specimen_id": "K-1"}, [1, 3]),
        ({"specimen_id": "K"}, []),
        ({"q": "k-1"}, [1, 2, 3]),
        ({"q": "ÖBERG oval"}, [1]),
        ({"q": "A\u030asa"}, [1]),
        ({"q": "%"}, [2]),
        ({"q": "' OR 1=1 --\0"}, []),
        ({"q": "LEAF.JPG"}, [1, 2, 3, 4]),
        ({"q": "heart", "specimen_id": "K-1"}, [3]),
    ):
        assert ids(client, name, limit=1, **filters) == expected, filters
    assert client.get(f"/admin/{name}?specimen_id=%00", headers=ADMIN).status_code == 422


def test_a_search_finds_the_same_whatever_the_size_of_the_pages(sqlite_store, pool):
    client, chance = sqlite_store.client(pool), random.Random(1)
    authors = [" ".join(chance.sample(["Ж", "ω", "Ñ", "Þ"], 2)) for _ in range(10)]
    for number, author in enumerate(authors):
        add(client, OVAL, copy_of(leaf(OVAL, 0), number), author=author)
    for word in "ЖωÑÞ":
        expected = [at + 1 for at, author in enumerate(authors) if word in author]
        assert ids(client, "references", q=word.swapcase(), limit=chance.randint(1, 6)) == expected


def test_an_unknown_or_repeated_filter_is_refused(sqlite_store, pool):
    client = sqlite_store.client(pool)
    assert client.get("/admin/species/merges?q=oak", headers=ADMIN).status_code == 422
    for name in ("references", "contributions", "species"):
        refused = client.get(f"/admin/{name}?specimen=K-1", headers=ADMIN)
        assert refused.status_code == 422 and "`specimen`" in refused.text and "`q`" in refused.text
    assert client.get("/admin/references?species_id=1&species_id=2", headers=ADMIN).status_code == 422

    fill(client, [OVAL], each=1)
    found = [client.get(f"/admin/species?q={q}", headers=ADMIN).json()["species"] for q in ("OVAL", "oak")]
    assert list(map(len, found)) == [1, 0]
    client.delete("/admin/references/1", headers=ADMIN)
    assert client.post("/admin/purge?species_id=2", headers=ADMIN).status_code == 422
    assert ids(client, "references", state="deleted") == [1]


def test_nothing_private_may_be_stored_by_a_browser(sqlite_store, pool):
    client = sqlite_store.client(pool)
    answers = [
        add(client, OVAL, leaf(OVAL, 0), latitude=1, longitude=2),
        contribute(client, ADMIN_TOKEN, HEART, leaf(HEART, 0)),
        identify(client, leaf(OVAL, 1)),
        client.get("/admin/references"),
        client.get("/references/2/picture"),
    ]
    paths = ["/whoami", "/contributions/1", "/admin/species", "/admin/references/1", "/admin/nothing"]
    paths += ["/contributions", "/admin/keys", "/admin/usage"]
    for name in ("references", "contributions"):
        paths += [
            f"/admin/{name}{below}" for below in ("", "/1/cutout", "/1/frame", "/1/preview", "/1/original")
        ]
    for answer in (*answers, *(client.get(path, headers=ADMIN) for path in paths)):
        assert answer.headers.get_list("cache-control") == ["no-store"], answer.url
    assert client.get("/references/1/picture").headers.get_list("cache-control") == ["private, max-age=60"]
