"""Pictures made showable for a browser."""

import base64
import io

import pytest
from PIL import Image

from leafid.demo.drawings import draw
from tests.harness import ADMIN, add, leaf
from tests.photos import taken_at


def size_of(jpeg):
    picture = Image.open(io.BytesIO(jpeg))
    assert picture.format == "JPEG" and not picture.getexif()
    return picture.size


def test_a_preview_is_a_small_jpeg_beside_the_originals_size_and_position(sqlite_store, pool):
    client, tiff = sqlite_store.client(pool), io.BytesIO()
    Image.fromarray(draw("Drawn oval", 0, size=(1600, 1200)).rgb).save(tiff, "TIFF")
    found = client.post("/preview", content=tiff.getvalue()).json()
    assert (size_of(base64.b64decode(found["jpeg"])), found["width"], found["height"]) == (
        (1280, 960),
        1600,
        1200,
    )
    located = client.post("/preview", content=taken_at(leaf("Drawn oval", 0), -33.9, -70.6)).json()
    assert (located["latitude"], located["longitude"]) == pytest.approx((-33.9, -70.6))
    assert client.post("/preview", content=b"no picture").json()["code"] == "unreadable_image"

    add(client, "Drawn oval", tiff.getvalue())
    assert size_of(client.get("/admin/references/1/preview", headers=ADMIN).content) == (1280, 960)
