"""Colour profiles, JPEGs without an end, and the streaming that keeps large files within memory."""

import io
import math
import struct
from itertools import product

import cv2
import numpy as np
import pytest
import pyvips
from PIL import Image, ImageCms

from leafid.core.errors import TooLargeError, UnreadableImageError
from leafid.demo.drawings import SPECIES, draw
from leafid.vision.decode import colour, decoder, files, reader, readings
from leafid.vision.decode.decoder import decode
from leafid.vision.decode.resize import fitted, shrink_bands
from leafid.vision.decode.vips import display_p3
from tests.vision.test_decoding import forms_of, saved

DRAWING = draw(SPECIES[1], 3, size=(330, 250))
LEAF = Image.fromarray(DRAWING.rgb)
GREEN_IN_P3, GREEN = (74, 128, 53), (50, 130, 40)


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif.tobytes()


def middle(data):
    rgb = decode(data).rgb
    return rgb[len(rgb) // 2, rgb.shape[1] // 2]


@pytest.mark.parametrize("name", ["named-with-srgb-transfer.jpg", "named-display-p3.jpg"])
def test_a_profile_is_judged_by_its_primaries(test_data, name):
    np.testing.assert_allclose(middle((test_data / "cases/files" / name).read_bytes()), GREEN, atol=4)


def test_a_heic_may_name_its_primaries():
    flat = Image.new("RGB", (64, 64), GREEN_IN_P3)
    for options in ({"color_primaries": 12}, {"icc_profile": display_p3()}):
        np.testing.assert_allclose(middle(saved(flat, "HEIF", quality=95, **options)), GREEN, atol=5)


def heic_files():
    odd = LEAF.crop((0, 0, 327, 245))
    for way in range(1, 9):
        yield from (saved(odd, "HEIF", exif=turned(way), **tiles) for tiles in ({}, {"tile_size": 128}))
    for matrix, full in product((0, 1, 6, 8, 9), (0, 1)):
        yield saved(LEAF, "HEIF", matrix_coefficients=matrix, full_range_flag=full, chroma=444)
    yield from (saved(LEAF, "HEIF", chroma=chroma, full_range_flag=0) for chroma in (420, 422))
    yield saved(LEAF, "HEIF", save_nclx_profile=False)
    yield saved(LEAF.resize((9, 5)), "HEIF")
    yield saved(LEAF, "HEIF", save_all=True, append_images=[odd], primary_index=1, thumbnails=[64])


def test_a_heic_shows_what_libheif_shows(test_data):
    real = [path.read_bytes() for path in (test_data / "formats").glob("*.hei[cf]")]
    for number, data in enumerate([*real, *heic_files()]):
        image, ours = Image.open(io.BytesIO(data)), decode(data)
        theirs = colour.srgb(np.asarray(image), colour.profile_of(image))
        assert ours.size == image.size, number
        assert cv2.absdiff(ours.rgb, theirs).mean() < 2, number  # FFmpeg rounds colours down


def test_a_heic_with_any_byte_changed_is_read_or_refused():
    data = saved(LEAF, "HEIF", tile_size=128, exif=turned(6))
    random = np.random.default_rng(0)
    refused = 0
    for at in random.integers(data.index(b"mdat") + 200, size=300):
        try:
            photo = decode(data[:at] + bytes([random.integers(256)]) + data[at + 1 :])
            assert photo.rgb.shape[1::-1] == photo.size, at
        except (UnreadableImageError, TooLargeError):
            refused += 1
    assert 0 < refused < 300


def test_a_heic_that_lacks_its_end_is_refused():
    for data in (saved(LEAF, "HEIF"), saved(LEAF, "HEIF", tile_size=128)):
        for end in range(len(data) - 40, len(data) // 2, -97):
            with pytest.raises(UnreadableImageError):
                decode(data[:end])


def test_a_jpeg_has_pillows_pixels_at_every_size():
    random = np.random.default_rng(0)
    for _ in range(40):
        size, side = random.integers(1, 400, 2).tolist(), int(random.integers(1, 400))
        options = {"subsampling": int(random.integers(3)), "progressive": bool(random.integers(2))}
        data = saved(LEAF.resize(size), "JPEG", **options)
        junk_before_the_end = data[:-2] + bytes(range(1, 40)) + data[-2:]  # which only Pillow puts up with
        assert np.array_equal(decode(data, max_side=side).rgb, decode(junk_before_the_end, max_side=side).rgb)


def test_a_profile_of_srgb_changes_no_pixel():
    ours = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for profile in (ours, bytes(pyvips.Image.profile_load("srgb"))):
        assert np.array_equal(decode(saved(LEAF, "PNG", icc_profile=profile)).rgb, DRAWING.rgb)


def test_a_real_jpeg_without_its_end_marker_is_read(test_data):
    data = (test_data / "cases/files/no-end-marker.jpg").read_bytes()
    assert np.array_equal(decode(data).rgb, decode(data + b"\xff\xd9").rgb)


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}], ids=str)
def test_a_jpeg_may_lack_its_end_marker_but_no_pixel(mode, options):
    data = saved(LEAF.convert(mode), "JPEG", quality=95, comment=b"\xff\xd9", **options)
    for lost in (1, 2):
        assert np.array_equal(decode(data[:-lost], max_side=100).rgb, decode(data, max_side=100).rgb)
    markers = [at for at in range(len(data) - 2) if data[at] == 0xFF and 0xD0 <= data[at + 1] <= 0xDA]
    anywhere = np.random.default_rng(0).integers(4, len(data) - 3, 10)
    for end in (*markers[2:], *anywhere, *range(len(data) - 12, len(data) - 3)):
        with pytest.raises(UnreadableImageError):
            decode(data[:end], max_side=100)


def by_vips(suffix, space="srgb", alpha=False, **options):
    picture = pyvips.Image.new_from_array(DRAWING.rgb, interpretation="srgb")
    picture = picture.bandjoin(pyvips.Image.new_from_array(DRAWING.mask * 255)) if alpha else picture
    return picture.colourspace(space).write_to_buffer(suffix, keep="none", **options)


def every_kind():
    yield from forms_of(DRAWING)
    yield from (
        saved(LEAF.convert(mode), kind) for mode in ("1", "L", "P") for kind in ("PNG", "TIFF", "BMP")
    )
    yield from (saved(LEAF, kind, exif=turned(6)) for kind in ("JPEG", "PNG", "TIFF", "WEBP", "HEIF"))
    yield from (saved(LEAF, "HEIF", tile_size=128, exif=turned(way)) for way in range(1, 9))
    yield from (saved(LEAF, "TIFF", compression=way) for way in ("tiff_lzw", "jpeg", "packbits"))
    yield saved(LEAF.convert("F"), "TIFF")
    yield saved(LEAF.convert("L"), "HEIF")
    yield saved(LEAF.quantize(9), "PNG", transparency=0)
    yield saved(Image.open(io.BytesIO(by_vips(".png", alpha=True))), "HEIF")
    yield from (by_vips(suffix, "rgb16", alpha) for suffix in (".png", ".tif") for alpha in (False, True))
    yield from (by_vips(".png", space, alpha=True) for space in ("b-w", "grey16"))
    yield by_vips(".png", interlace=True)
    yield by_vips(".tif", tile=True, compression="deflate")
    yield by_vips(".webp", alpha=True, lossless=True)


def assert_streaming_changes_nothing(datas, monkeypatch, **options):
    wholes = [decode(data, **options) for data in datas]
    monkeypatch.setattr(decoder, "MAX_WHOLE_BYTES", 0)
    monkeypatch.setattr(files, "LARGE_WEBP_PIXELS", 0)
    monkeypatch.setattr(readings, "MAX_BAND_HEIGHT", 37)
    for number, (data, whole) in enumerate(zip(datas, wholes, strict=True)):
        streamed = decode(data, **options)
        assert (streamed.size, streamed.position) == (whole.size, whole.position), number
        assert cv2.absdiff(streamed.rgb, whole.rgb).mean() < 0.5, number


def test_a_streamed_file_gives_the_same_picture(monkeypatch):
    assert_streaming_changes_nothing(list(every_kind()), monkeypatch)


def test_a_streamed_real_file_gives_the_same_picture(test_data, monkeypatch):
    paths = sorted(path for path in (test_data / "formats").iterdir() if path.suffix != ".csv")
    assert_streaming_changes_nothing([path.read_bytes() for path in paths], monkeypatch)


def test_a_later_page_is_streamed(monkeypatch):
    data = saved(LEAF, "TIFF", save_all=True, append_images=[LEAF.rotate(90, expand=True)])
    assert_streaming_changes_nothing([data], monkeypatch, page=1)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "HEIF"])
def test_a_streamed_file_that_is_cut_short_is_refused(kind, monkeypatch):
    monkeypatch.setattr(decoder, "MAX_WHOLE_BYTES", 0)
    data = saved(LEAF, kind)
    with pytest.raises(UnreadableImageError):
        decode(data[: len(data) * 9 // 10])


def test_reducing_in_bands_gives_the_mean_of_each_area():
    random = np.random.default_rng(0)
    for _ in range(50):
        width, height, band, side = random.integers(1, 200, 4).tolist()
        pixels = random.integers(
            0, 256, (height, width, *random.choice([3, 4], random.integers(2))), np.uint8
        )
        bands = (pixels[top : top + band] for top in range(0, height, band))
        means = cv2.resize(pixels, fitted((width, height), side), interpolation=cv2.INTER_AREA)
        np.testing.assert_allclose(shrink_bands(bands, (width, height), side), means, atol=1)


def test_a_pngs_orientation_may_follow_its_pixels(monkeypatch):
    data = saved(LEAF, "PNG", exif=turned(6))
    start = data.index(b"eXIf") - 4
    end = start + 12 + int.from_bytes(data[start : start + 4])
    monkeypatch.setattr(decoder, "MAX_WHOLE_BYTES", 0)
    assert decode(data[:start] + data[end:-12] + data[start:end] + data[-12:]).size == LEAF.size[::-1]


def test_what_cannot_be_streamed_is_refused_from_its_header():
    data = bytearray(saved(LEAF, "JPEG", progressive=True))
    struct.pack_into(">HH", data, data.index(b"\xff\xc2") + 5, 12240, 16320)
    with pytest.raises(TooLargeError, match=r"the limit is 500 MB.*not progressive"):
        decode(bytes(data), max_side=1024)
    with pytest.raises(TooLargeError, match="65,535 pixels a side"):
        decode(saved(Image.new("1", (1, 70_000)), "PNG"))


def test_endless_metadata_is_refused():
    segment = b"\xff\xe5\xff\xff" + bytes(0xFFFF - 2)
    padding = segment * math.ceil(reader.MAX_HEADER_BYTES / len(segment) + 1)
    with pytest.raises(TooLargeError, match="metadata"):
        decode(b"\xff\xd8" + padding + saved(LEAF, "JPEG")[2:])
