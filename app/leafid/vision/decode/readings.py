"""The ways to read a page's pixels as bands from the top, and the memory that each takes.

`python -m benchmarks.speed.memory` shows whether these estimates hold.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, cast

from PIL import ExifTags, Image, ImageFile
from PIL.JpegImagePlugin import JpegImageFile

from leafid.core.arrays import Bytes
from leafid.vision.decode import heif, jpeg
from leafid.vision.decode.colour import eight_bit
from leafid.vision.decode.reader import FileReader

BAND_PIXELS = 2**20
MAX_BAND_HEIGHT = 1024
VIPS_CACHED_ROWS = 512
DEEPEST_PIXEL_BYTES = 8
"""Four channels of 16 bits."""
_PILLOW_PIXEL_BYTES = {"WEBP": 16, "AVIF": 16, "HEIF": 12}
"""Their decoders hold the picture several times over. For other formats, Pillow holds it once."""
_HEVC_PIXEL_BYTES = {420: 6, 422: 7, 444: 9}
"""By chroma subsampling, at 8 bits."""

Tag = ExifTags.Base


class Reading(NamedTuple):
    size: tuple[int, int]
    """Of the bands together. Some decoders reduce the picture."""
    memory: int
    """Bytes that the decoder holds at most."""
    bands: Callable[[], Iterator[Bytes]]
    """Grey, RGB or CMYK."""
    orientation: int | None = None
    """As in EXIF, where the file says it in another way."""


def whole(image: Image.Image, data: bytes, max_side: int, slack: float) -> Reading:
    """The quickest way. A JPEG is reduced, to `max_side` less the share `slack` at most."""
    if image.format == "HEIF" and (by_tiles := _by_tiles(image, data)):
        return by_tiles
    least = _least(image, max_side, slack)
    if isinstance(image, JpegImageFile):
        reduction, memory = jpeg.reduction(image, least), jpeg.coefficient_bytes(image, data)
    else:
        reduction, memory = 1, 2 * len(data)
    size = math.ceil(image.width / reduction), math.ceil(image.height / reduction)
    pixel_bytes = _PILLOW_PIXEL_BYTES.get(str(image.format), 1 if image.mode in ("1", "L", "P") else 4)
    memory += pixel_bytes * math.prod(size)
    if image.format == "TIFF":
        turned = image.getexif().get(Tag.Orientation, 1) != 1
        memory += max(turned * pixel_bytes * math.prod(size), _tiff_piece_bytes(image))

    def by_pillow() -> Iterator[Image.Image]:
        image.draft(None, least)
        image.load()
        for top, bottom in _rows(image.size):
            yield image if bottom - top == image.height else image.crop((0, top, image.width, bottom))

    def bands() -> Iterator[Bytes]:
        if isinstance(image, JpegImageFile) and (pixels := jpeg.flawless_rgb(image, data, size)) is not None:
            return iter([pixels])
        return eight_bit(image.mode, by_pillow)

    return Reading(size, memory, bands)


def streamed(image: Image.Image, data: bytes, max_side: int, slack: float) -> Reading | None:
    """With as little of the picture in memory as its format allows. None where that is no gain."""
    if isinstance(image, JpegImageFile):
        shrink = jpeg.reduction(image, _least(image, max_side, slack))
        return _by_vips(image, data, jpeg.coefficient_bytes(image, data), "jpeg", shrink=shrink)
    pixels = math.prod(image.size)
    match image.format:
        case "PNG":
            deep = ";16" in str(_tile(image).args)
            pixel_bytes = (3 if image.mode == "P" else len(image.getbands())) + ("transparency" in image.info)
            memory = pixels * pixel_bytes * (1 + deep) if image.info.get("interlace") else 0
            return _by_vips(image, data, memory, "png")
        case "TIFF":
            memory = _tiff_streaming_bytes(image)
            return _by_vips(image, data, memory, "tiff", page=image.tell(), unlimited=True)
        case "WEBP":
            lossless = image.has_transparency_data or data.find(b"VP8L") >= 0  # alpha is always lossless
            size = _least(image, max_side, 0)
            memory = (4 * lossless + image.has_transparency_data) * pixels + 8 * math.prod(size)
            return _by_vips(image, data, memory + 3 * len(data), "webp", scale=size[0] / image.width)
        case "BMP" if _tile(image).codec_name == "raw":
            return Reading(image.size, 0, partial(eight_bit, image.mode, partial(_bmp_bands, image, data)))
    return None


def _least(image: Image.Image, max_side: int, slack: float) -> tuple[int, int]:
    ratio = (1 - slack) * min(max_side / max(image.size), 1)
    return math.ceil(image.width * ratio), math.ceil(image.height * ratio)


def _band_height(width: int) -> int:
    return min(BAND_PIXELS // width, MAX_BAND_HEIGHT)


def _rows(size: tuple[int, int]) -> Iterator[tuple[int, int]]:
    """The top and the bottom of each band."""
    step = _band_height(size[0])
    return ((top, min(top + step, size[1])) for top in range(0, size[1], step))


def _tile(image: Image.Image) -> Any:
    return cast(ImageFile.ImageFile, image).tile[0]


def _by_vips(image: Image.Image, data: bytes, memory: int, loader: str, **options: object) -> Reading:
    from leafid.vision.decode import vips

    with vips.loaded(data, loader, **options) as header:
        width, height = header.width, header.height

    def bands() -> Iterator[Image.Image]:
        with vips.loaded(data, loader, **options) as picture:
            yield from vips.bands(picture, _band_height(width), alpha=image.has_transparency_data)

    memory += VIPS_CACHED_ROWS * width * DEEPEST_PIXEL_BYTES
    return Reading((width, height), memory, partial(eight_bit, image.mode, bands))


def _by_tiles(image: Image.Image, data: bytes) -> Reading | None:
    """A camera's HEIC. libheif takes the others: with transparency, in grey, or built in a rarer way."""
    if image.mode != "RGB" or not image.info["primary"] or (layout := heif.layout_of(data)) is None:
        return None
    from leafid.vision.decode import hevc

    size = layout.crop[2:]
    pixel_bytes = _HEVC_PIXEL_BYTES[image.info.get("chroma", 444)] * (1 + (image.info["bit_depth"] > 8))
    memory = len(layout.rows[0]) * math.prod(layout.tile_size) * pixel_bytes + 2 * len(data)
    return Reading(size, memory, partial(hevc.bands, layout, _band_height(size[0])), layout.orientation)


def _tiff_piece_bytes(image: Image.Image) -> int:
    """A compressed strip or tile, unpacked."""
    tags = image.getexif()
    if image.info["compression"] == "raw" and Tag.TileWidth not in tags:
        return 0
    width = tags.get(Tag.TileWidth, tags[Tag.ImageWidth])
    height = tags.get(Tag.TileLength, min(tags.get(Tag.RowsPerStrip, math.inf), tags[Tag.ImageLength]))
    pixel_bits = _largest(tags.get(Tag.BitsPerSample, 1)) * tags.get(Tag.SamplesPerPixel, 1)
    return int(width * height * pixel_bits // 8)


def _tiff_streaming_bytes(image: Image.Image) -> int:
    """libvips keeps two rows of tiles. It unpacks a long strip by lines, unless that is planar or JPEG."""
    tags = image.getexif()
    packed = _largest(tags.get(Tag.TileByteCounts) or tags.get(Tag.StripByteCounts, 0))
    if Tag.TileWidth in tags:
        tiles: int = 2 * math.ceil(tags[Tag.ImageWidth] / tags[Tag.TileWidth]) + 1
        return packed + tiles * _tiff_piece_bytes(image)
    if tags.get(Tag.PlanarConfiguration, 1) != 1 or "jpeg" in image.info["compression"]:
        return 3 * max(packed, _tiff_piece_bytes(image)) + packed
    one_strip = tags.get(Tag.RowsPerStrip, math.inf) >= tags[Tag.ImageLength]
    return 0 if one_strip and image.info["compression"] == "raw" else packed  # libtiff cuts that one up


def _largest(tag: int | tuple[int, ...]) -> int:
    return max(tag) if isinstance(tag, tuple) else tag


def _bmp_bands(image: Image.Image, data: bytes) -> Iterator[Image.Image]:
    reader, tile = FileReader(data), _tile(image)
    _, stride, direction = tile.args
    for top, bottom in _rows(image.size):
        reader.seek(tile.offset + stride * (top if direction > 0 else image.height - bottom))
        rows = reader.read(stride * (bottom - top))
        band = Image.frombytes(image.mode, (image.width, bottom - top), rows, "raw", tile.args)
        if image.palette:
            band.putpalette(image.palette)
        yield band
