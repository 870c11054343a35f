"""Past a limit comes a refusal, and below it an answer, from a server under a memory cap."""

import io
import resource
import struct
import time
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.harness import ADMIN, add, eventually, fill, identify, leaf, status_on, temporary_store

pytestmark = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="the memory cap needs Linux")
STAR = "Drawn star"


@pytest.fixture(scope="module")
def limit_mb(full):
    return 450 if full else 20


@pytest.fixture(scope="module")
def server(tmp_path_factory, limit_mb):
    """Each process may grow by four times the largest upload, or by 400 MB."""
    with temporary_store(tmp_path_factory.mktemp("store")) as store:
        server = store.serve(max_upload_mb=limit_mb, upload_memory_mb=1.5 * limit_mb, upload_timeout=600)
        fill(server.client, ["Drawn oval", STAR])
        for pid in (server.process.pid, *server.workers()):
            data_bytes = int(Path(f"/proc/{pid}/statm").read_text().split()[5]) * 4096
            resource.prlimit(pid, resource.RLIMIT_DATA, (data_bytes + max(4 * limit_mb, 400) * 10**6,) * 2)
        yield server
        assert server.metric("leafid_worker_failures_total") == 0 and "Traceback" not in server.log()


@pytest.fixture(autouse=True)
def show_time(request):
    """`pytest -s` shows it. The assertions do not depend on a machine's speed."""
    started = time.monotonic()
    yield
    print(f"{request.node.name}: {time.monotonic() - started:.2f} s")


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def test_a_declared_size_is_refused_before_the_body(server, limit_mb):
    with server.start_upload("/identify", limit_mb * 10**6 + 1) as connection:
        assert status_on(connection) == 413


def test_a_chunked_body_is_refused_at_the_limit(server, limit_mb):
    chunk = b"%x\r\n%b\r\n" % (10**6, bytes(10**6))
    with server.start_upload("/identify", None) as connection:
        with suppress(OSError):
            for _ in range(limit_mb + 1):
                connection.sendall(chunk)
        assert status_on(connection) == 413


def test_uploads_together_cannot_pass_their_share_of_memory(server, limit_mb):
    most = bytes(limit_mb * 900_000)

    def status():  # httpx takes minutes over a body of this size
        with server.start_upload("/identify", len(most), most) as connection:
            return status_on(connection)

    with server.start_upload("/identify", len(most) + 1, most):
        assert status() == 503
        assert identify(server.client, leaf(STAR, 5)).is_success
    eventually(lambda: status() == 422)


def test_a_json_body_has_a_small_limit(server):
    response = server.client.patch("/admin/species/1", json={"family": "x" * 300_000}, headers=ADMIN)
    assert (response.status_code, response.json()["code"]) == (413, "too_large")


@pytest.mark.parametrize(
    ("body", "status"),
    [
        pytest.param(
            b'--b\r\nContent-Disposition: form-data; name="k"\r\n\r\n1\r\n' * 10**4, 413, id="many parts"
        ),
        pytest.param(
            b'--b\r\nContent-Disposition: form-data; name="k"\r\n\r\n' + b"1" * 10**6, 422, id="long field"
        ),
        pytest.param(b"--b\r\n" + b"A: b\r\n" * 10**5, 422, id="many headers"),
        pytest.param(b"--b\r\nA: " + b"b" * 10**6, 422, id="long header"),
        pytest.param(b"\r\n" * 10**6, 413, id="long preamble"),
        pytest.param(b'--b\r\nContent-Disposition: form-data; name="image"\r\n\r\nxyz', 422, id="cut short"),
    ],
)
def test_an_outsize_form_is_refused(server, body, status):
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert server.client.post("/identify", content=body, headers=headers).status_code == status


def test_too_many_pixels_are_refused_by_the_header(server):
    png = bytearray(saved(Image.new("RGB", (8, 8)), "PNG"))
    png[16:24] = struct.pack(">II", 50_000, 50_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    response = identify(server.client, bytes(png))
    assert response.status_code == 413 and "megapixels" in response.json()["detail"]


@pytest.mark.parametrize(("format", "size"), [("JPEG", (16320, 12240)), ("TIFF", (9921, 7016))])
def test_a_200_megapixel_photo_and_an_a3_scan_are_ordinary(server, full, format, size):
    """Without `--full`, at a quarter of each side."""
    size = size if full else (size[0] // 4, size[1] // 4)
    picture = saved(
        Image.open(io.BytesIO(leaf(STAR, 5, size=(1600, 1200)))).resize(size, Image.Resampling.NEAREST),
        format,
    )
    answer = identify(server.client, picture).json()
    print(len(picture), "bytes", answer.get("timing_ms"))
    assert answer["results"][0]["species"] == STAR
    record = add(server.client, STAR, picture).raise_for_status().json()
    assert server.client.get(record["original_url"], headers=ADMIN).content == picture


def odd_pictures(rounds):
    chance = np.random.default_rng(0)
    for size in ((1, 1), (2, 3), (1, 20_000), (20_000, 1), (9000, 7), (300, 300)):
        for colour in ("black", "white", "green"):
            yield saved(Image.new("RGB", size, colour), "PNG")
        yield saved(Image.fromarray(chance.integers(0, 256, (size[1], size[0], 3), np.uint8)), "PNG")
    small = Image.open(io.BytesIO(leaf(STAR, 5, size=(160, 120))))
    for format in ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "BMP"):
        sound = np.frombuffer(saved(small, format), np.uint8)
        for _ in range(rounds):
            damaged = sound.copy()
            damaged[chance.integers(0, chance.choice([40, 400, len(sound)]), 3)] = chance.integers(0, 256, 3)
            yield damaged.tobytes()


def test_odd_and_damaged_pictures_get_no_500_and_no_nan(server, full):
    for number, picture in enumerate(odd_pictures(500 if full else 10)):
        response = identify(server.client, picture, outline=True, similarities=True)
        assert response.status_code in (200, 413, 422), (number, response.text)
        if response.is_success:  # JSON has null where a number was NaN
            answer = response.json()
            numbers = [[one["score"], *one["similarities"].values()] for one in answer["results"]]
            assert np.isfinite(np.array(numbers, float)).all() and 0 <= answer["unknown"] <= 1, number
