import csv
import io

import numpy as np
import pytest
from PIL import Image, ImageCms

from leafid.core.errors import TooLargeError, UnreadableImageError
from leafid.core.types import Method
from leafid.demo.drawings import SPECIES, draw, leaf_jpeg
from leafid.search.index import new_index
from leafid.vision.decode.decoder import Decoder, decode
from leafid.vision.pipeline import describe

STORED_FOR_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def test_real_files_come_out_upright_with_their_position(test_data):
    folder = test_data / "formats"
    with (folder / "files.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) > 25
    for row in rows:
        photo = decode((folder / row["file"]).read_bytes(), max_side=400)
        width, height = int(row["upright_width"]), int(row["upright_height"])
        assert photo.size == (width, height), row["file"]
        assert photo.rgb.shape[1] / photo.rgb.shape[0] == pytest.approx(width / height, rel=0.01)
        assert photo.rgb.std() > 5, row["file"]
        place = (float(row["latitude"] or 0), float(row["longitude"] or 0))
        assert photo.position == (pytest.approx(place, abs=1e-5) if any(place) else None), row["file"]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", STORED_FOR_ORIENTATION)
def test_every_orientation_is_undone(kind, orientation):
    upright = np.zeros((32, 48, 3), np.uint8)
    upright[:16, :16] = 255
    exif = Image.Exif()
    exif[0x0112] = orientation
    photo = decode(
        saved(Image.fromarray(upright).transpose(STORED_FOR_ORIENTATION[orientation]), kind, exif=exif)
    )
    assert photo.size == (48, 32)
    assert np.abs(photo.rgb.astype(int) - upright).mean() < 3


def test_a_colour_profile_is_applied():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red, green = srgb.index(b"rXYZ"), srgb.index(b"gXYZ")
    swapped = bytearray(srgb.replace("sRGB".encode("utf-16-be"), "swap".encode("utf-16-be")))
    swapped[red : red + 4], swapped[green : green + 4] = b"gXYZ", b"rXYZ"
    photo = decode(saved(Image.new("RGB", (8, 8), (200, 40, 10)), "PNG", icc_profile=bytes(swapped)))
    np.testing.assert_allclose(photo.rgb[0, 0], (40, 200, 10), atol=2)


def forms_of(drawing):
    image = Image.fromarray(drawing.rgb)
    grey = np.asarray(image.convert("L"))
    cut_out = np.dstack([drawing.rgb * (drawing.mask[..., None] > 0), 255 * (drawing.mask > 0)]).astype(
        np.uint8
    )
    yield from (saved(image, kind) for kind in ("PNG", "TIFF", "BMP"))
    yield from (saved(image, kind, quality=85) for kind in ("JPEG", "WEBP", "AVIF"))
    yield saved(image, "JPEG", progressive=True)
    yield from (saved(image.convert("CMYK"), kind) for kind in ("JPEG", "TIFF"))
    yield saved(image.convert("L"), "JPEG")
    yield from (saved(Image.fromarray(grey.astype(np.uint16) * steps), "PNG") for steps in (257, 16))
    yield saved(image.quantize(255), "PNG")
    yield saved(Image.fromarray(cut_out), "PNG")


@pytest.mark.parametrize("method", Method)
def test_one_leaf_gets_one_species_however_it_is_saved(method, embedder):
    def descriptor(data):
        return describe(data, [method], embedder=embedder).descriptors[method]

    index = new_index(method)
    index.add(range(len(SPECIES)), range(len(SPECIES)), [descriptor(leaf_jpeg(name, 1)) for name in SPECIES])
    answers = [index.search([descriptor(data)], k=1).species_ids[0] for data in forms_of(draw(SPECIES[4], 9))]
    assert answers == [4] * 14


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (b"%PDF-1.7 a paper", "not a picture"), (leaf_jpeg(SPECIES[0], 0)[:3000], "cut short")],
    ids=["empty", "other", "truncated"],
)
def test_what_is_no_whole_picture_is_refused(data, cause):
    with pytest.raises(UnreadableImageError, match=cause):
        decode(data)


def test_too_many_pixels_are_refused_from_the_header():
    data = bytearray(saved(Image.new("L", (8, 8)), "JPEG"))
    size = data.index(b"\xff\xc0") + 5
    data[size : size + 4] = (20_000).to_bytes(2) * 2
    with pytest.raises(TooLargeError, match="20000×20000"):
        decode(bytes(data))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_a_second_size_is_what_a_fresh_decoding_gives(kind):
    exif = Image.Exif()
    exif[274] = 6
    data = saved(Image.fromarray(draw(SPECIES[0], 0).rgb), kind, exif=exif)
    decoder = Decoder(data)
    for side in (100, 600):
        again, fresh = decoder.photo(side), decode(data, max_side=side)
        assert again.size == fresh.size == (480, 640)
        assert np.array_equal(again.rgb, fresh.rgb)
