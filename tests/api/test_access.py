import io
import re
import time

import pytest
from PIL import ExifTags, Image

from leafid.core.roles import Role
from leafid.service.access import create_key, make_first_token
from leafid.store import keys
from tests.harness import (
    ADMIN,
    ADMIN_TOKEN,
    add,
    bearer,
    contribute,
    eventually,
    fill,
    identify,
    leaf,
    status_on,
)

OVAL, STAR = "Drawn oval", "Drawn star"
ORIGIN = {"Origin": "https://app.example"}


def routes(client):
    """Every method and path of the route table, with its parameters filled in."""
    for template, methods in client.get("/openapi.json").json()["paths"].items():
        path = re.sub(r"{\w+}", "1", template.replace("{kind}", "frame").replace("{project}", "all"))
        yield from ((method.upper(), path) for method in methods)


def test_every_admin_route_refuses_a_missing_wrong_revoked_or_lesser_key(store, client):
    database = store.open()
    made = {role: create_key(database, role.value, role) for role in Role}
    revoked = create_key(database, "revoked", Role.ADMIN)
    assert client.get("/admin/species", headers=bearer(revoked)).status_code == 200
    keys.revoke(database, "revoked")
    refusals = [({}, 401), (bearer("wrong"), 401), (bearer(""), 401), (bearer(revoked), 401)]
    refusals += [(bearer(made[Role.IDENTIFY]), 403), (bearer(made[Role.CONTRIBUTE]), 403)]
    admin_routes = [(method, path) for method, path in routes(client) if path.startswith("/admin")]
    assert len(admin_routes) >= 16
    for method, path in admin_routes:
        for headers, status in refusals:
            assert client.request(method, path, headers=headers).status_code == status, (method, path)
        assert client.request(method, path, params={"api-key": ADMIN_TOKEN}).status_code == 401
        assert client.request(method, path, headers=bearer(made[Role.ADMIN])).status_code not in (401, 403)
    assert contribute(client, "", OVAL, leaf(OVAL, 0)).status_code == 401
    assert contribute(client, made[Role.IDENTIFY], OVAL, leaf(OVAL, 0)).status_code == 403


def test_the_key_is_checked_before_the_body_is_read(demo_server):
    with demo_server.start_upload("/admin/references", 10**6) as connection:
        assert status_on(connection) == 401


def test_closing_identification_covers_species_and_pictures(sqlite_store, pool, monkeypatch):
    client, database = sqlite_store.client(pool, require_key=True), sqlite_store.open()
    key = create_key(database, "app", Role.IDENTIFY)
    fill(client, [OVAL], each=2)
    open_paths = {path for method, path in routes(client) if client.request(method, path).status_code != 401}
    assert open_paths <= {"/", "/docs", "/healthz", "/readyz", "/whoami"}
    assert client.get("/whoami", headers=bearer(key)).json() == {
        "name": "app",
        "role": "identify",
        "require_key": True,
    }

    answer = client.post("/identify", params={"api-key": key}, content=leaf(OVAL, 0)).json()
    url = answer["results"][0]["reference"]["url"]
    assert key not in url and client.get(url).status_code == 200
    assert client.get(url.replace("/1/", "/2/")).status_code == 401
    assert client.get("/species?" + url.partition("?")[2]).status_code == 401
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda now=time.time(): now + 7300)  # noqa: B008
        assert client.get(url).status_code == 401
    keys.revoke(database, "app")
    eventually(lambda: client.get(url).status_code == 401, seconds=2)


def test_nothing_public_reveals_a_position_or_a_pending_contribution(sqlite_store, pool):
    client = sqlite_store.client(pool)
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (47.0, 7.0, 24.42), 3: "E", 4: (11.0, 59.0, 15.54)}
    Image.open(io.BytesIO(leaf(OVAL, 0))).save(file, "JPEG", exif=exif)
    record = add(client, OVAL, file.getvalue(), specimen_id="secret-site").json()
    assert record["latitude"] == pytest.approx(47.12345)
    contribute(
        client, ADMIN_TOKEN, "Rara avis", leaf(STAR, 0), latitude=33.44556, longitude=1
    ).raise_for_status()

    answers = [client.get(path) for method, path in routes(client) if method == "GET" and path != "/metrics"]
    answers += [identify(client, leaf(STAR, 0), outline=True, similarities=True), client.get("/metrics")]
    answers.append(
        client.post("/v2/identify/all?include-related-images=true", files={"images": leaf(STAR, 0)})
    )
    for answer in answers:
        for secret in (b"47.123", b"11.987", b"33.445", b"secret-site", b"Rara", b"Exif"):
            assert secret not in answer.content, answer.url
    assert client.get("/references/2/picture").status_code == 404


def test_allowed_origins_never_reach_admin_routes(sqlite_store, pool):
    client = sqlite_store.client(pool, cors_origins="https://app.example/, https://other.example")
    preflight = ORIGIN | {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization",
    }

    def allowed(method, path, headers):
        return client.request(method, path, headers=headers).headers.get("access-control-allow-origin")

    assert allowed("OPTIONS", "/contributions", preflight) == ORIGIN["Origin"]
    assert allowed("POST", "/contributions", ORIGIN) == ORIGIN["Origin"]  # a refusal is readable too
    assert allowed("GET", "/species", {"Origin": "https://elsewhere.example"}) is None
    assert allowed("OPTIONS", "/admin/references", preflight) is None
    assert allowed("GET", "/admin/references", ORIGIN | ADMIN) is None


def test_no_origin_is_allowed_by_default(demo_server):
    assert "access-control-allow-origin" not in demo_server.client.get("/species", headers=ORIGIN).headers


def test_the_first_start_makes_a_private_token_and_no_key_reaches_a_log_or_the_store(sqlite_store):
    server = sqlite_store.serve(admin_token=None, require_key=True)
    file = sqlite_store.folder / "data" / "admin-token"
    token = file.read_text().strip()
    assert file.stat().st_mode & 0o777 == 0o600
    assert server.client.get("/admin/species", headers=bearer(token)).status_code == 200

    key = sqlite_store.run("keys", "create", "phone-app").stdout.strip()
    response = server.client.get("/species", params={"api-key": key})
    assert response.status_code == 200
    server.client.post(f"/v2/identify/all&api-key={key}")
    sqlite_store.run("keys", "revoke", "phone-app")
    assert server.client.get("/species", headers=bearer(key)).status_code == 401
    assert re.search(r"phone-app +identify .* revoked", sqlite_store.run("keys", "list").stdout)

    assert f"id={response.headers['x-request-id']} method=GET path=/species status=200" in server.log()
    for written in sqlite_store.folder.rglob("*.*"):
        assert key.encode() not in written.read_bytes() and token.encode() not in written.read_bytes()


def test_a_configured_token_replaces_the_made_one(sqlite_store, pool):
    settings = sqlite_store.settings(admin_token=None)
    token = make_first_token(sqlite_store.open(), settings)
    assert make_first_token(sqlite_store.open(), settings) is None
    assert (
        sqlite_store.client(pool, admin_token=None).get("/whoami", headers=bearer(token)).status_code == 200
    )
    assert sqlite_store.client(pool).get("/whoami", headers=bearer(token)).status_code == 401
