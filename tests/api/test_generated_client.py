"""The API through a client that openapi-python-client makes from the document."""

import io
import os
import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from tests.harness import ADMIN_TOKEN, eventually, fill, leaf, temporary_store

OVAL, STAR = "Drawn oval", "Drawn star"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with temporary_store(tmp_path_factory.mktemp("store")) as store:
        server = store.serve(require_key=True, max_upload_mb=1, upload_memory_mb=1)
        fill(server.client)
        yield server


@pytest.fixture(scope="module")
def generated(server, tmp_path_factory):
    """Imports a module of the client."""
    folder = tmp_path_factory.mktemp("client")
    (folder / "openapi.json").write_text(server.client.get("/openapi.json").text)
    tools = Path(sys.executable).parent
    command = [tools / "openapi-python-client", "generate", "--path", "openapi.json", "--meta", "none"]
    environment = os.environ | {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}  # it runs ruff
    result = subprocess.run(
        [*command, "--fail-on-warning"], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0 and "warning" not in (result.stdout + result.stderr).lower(), result.stderr
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield lambda name: import_module(f"leafid_client.{name}")


@pytest.fixture
def call(generated, server):
    """Calls an operation with a form whose `bytes` are files."""
    client = generated("client").AuthenticatedClient(server.url, ADMIN_TOKEN, httpx_args={"trust_env": False})

    def as_files(value):
        if isinstance(value, list):
            return [as_files(each) for each in value]
        return generated("types").File(io.BytesIO(value), "a.jpg") if isinstance(value, bytes) else value

    def call(operation, form, fields, **query):
        body = getattr(generated("models"), form)(**{name: as_files(value) for name, value in fields.items()})
        return generated(f"api.{operation}").sync_detailed(client=client, body=body, **query)

    with client:
        yield call


def test_every_operation_is_there_under_a_short_name(generated, server):
    modules = pkgutil.walk_packages(generated("api").__path__, "leafid_client.api.")
    made = [import_module(one.name).__name__.rpartition(".")[2] for one in modules if not one.ispkg]
    paths = server.client.get("/openapi.json").json()["paths"].values()
    assert sorted(made) == sorted(operation["operationId"] for path in paths for operation in path.values())
    assert max(map(len, made)) < 30


def test_add_identify_and_measure(call):
    fields = {
        "image": leaf(STAR, 0),
        "species": STAR,
        "common_names": ["star", "aster"],
        "latitude": 1.5,
        "longitude": 2,
    }
    added = call("admin.add_reference", "ReferenceForm", fields)
    assert (added.status_code, added.parsed.latitude) == (201, 1.5)

    photos = {"image": [leaf(STAR, 1), leaf(STAR, 2)]}
    in_query = call("identify.identify", "IdentifyForm", photos, k=2).parsed
    in_form = call("identify.identify", "IdentifyForm", photos | {"k": 2, "outline": True}).parsed
    for answer in (in_query, in_form):
        assert (len(answer.results), len(answer.photos)) == (2, 2)
        assert (answer.results[0].species, answer.results[0].common_names) == (STAR, ["star", "aster"])
    assert in_form.photos[0].outline

    (measured,) = call("measure.measure", "MeasureForm", {"image": leaf(OVAL, 0)}, px_per_mm=10).parsed.leaves
    assert measured.traits.area_mm2 == pytest.approx(measured.traits.area / 100)

    found = call(
        "plantnet.plantnet_identify", "PlantNetForm", {"images": [leaf(STAR, 1)]}, project="all", nb_results=1
    )
    assert (found.parsed.best_match, len(found.parsed.results)) == (STAR, 1)


def test_errors_are_problems(call, generated, server):
    def identify(photo):
        return call("identify.identify", "IdentifyForm", {"image": [photo]})

    refused = identify(b"")
    assert (refused.status_code, refused.parsed.code) == (422, "unreadable_image")
    key = f"Authorization: Bearer {ADMIN_TOKEN}\r\n"

    def while_full():
        """An unfinished upload holds all the room, unless it came second."""
        with server.start_upload("/identify", 10**6, bytes(10**6 - 1), key):
            server.client.get("/healthz")
            response = identify(leaf(OVAL, 0))
        return response.status_code == 503 and response

    busy = eventually(while_full)
    assert isinstance(busy.parsed, generated("models").Problem)
    assert (busy.parsed.code, busy.headers["Retry-After"]) == ("busy", "1")


def test_the_document_says_where_a_key_is_needed(server):
    for path, operations in server.client.get("/openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            status = server.client.request(method, path.replace("{", "").replace("}", "")).status_code
            assert ("security" in operation) == (status == 401 or path == "/whoami"), path
