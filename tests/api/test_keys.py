"""Making and revoking keys over HTTP."""

import base64

import cv2
import numpy as np

from tests.harness import ADMIN, bearer


def make(client, name, role="identify"):
    return client.post("/admin/keys", json={"name": name, "role": role}, headers=ADMIN)


def test_a_key_comes_once_with_its_invitation_and_works_until_it_is_revoked(store, pool):
    client = store.client(pool, public_url="https://garden.example/leaves")
    made = make(client, "équipe@north", "contribute").json()
    assert made["url"] == f"https://garden.example/leaves/#/join/{made['key']}"
    png = np.frombuffer(base64.b64decode(made["qr_code"].partition(",")[2]), np.uint8)
    assert (
        cv2.QRCodeDetectorAruco().detectAndDecode(cv2.imdecode(png, cv2.IMREAD_GRAYSCALE))[0] == made["url"]
    )
    assert client.get("/whoami", headers=bearer(made["key"])).json()["role"] == "contribute"
    assert made["key"] not in client.get("/admin/keys", headers=ADMIN).text
    assert [make(client, name).status_code for name in ("équipe@north", "a/b", "")] == [409, 422, 422]

    (listed,) = client.post("/admin/keys/équipe@north/revoke", headers=ADMIN).json()["keys"]
    assert listed["revoked_at"]
    assert client.get("/whoami", headers=bearer(made["key"])).status_code == 401
    assert client.post("/admin/keys/nobody/revoke", headers=ADMIN).status_code == 404


def test_a_curator_cannot_lock_themselves_out(sqlite_store, pool):
    client = sqlite_store.client(pool)
    own = bearer(make(client, "curator", "admin").json()["key"])
    assert client.post("/admin/keys/curator/revoke", headers=own).status_code == 409
    assert client.get("/admin/keys", headers=own).json()["keys"][0]["revoked_at"] is None
