"""A HEIC file a row of tiles at a time, which libheif can do and pillow-heif does not offer."""

import ctypes.util
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ctypes import CDLL, POINTER, Structure, byref, c_char_p, c_int, c_size_t, c_uint8, c_uint32, c_void_p
from functools import cache
from importlib.metadata import files

import numpy as np
from PIL import Image

from leafid.core.arrays import Bytes

# Values of the enums in libheif's heif_image.h.
_COLORSPACE_RGB = 1
_CHROMA_RGB, _CHROMA_RGBA = 10, 11
_CHANNEL_INTERLEAVED = 10


class _HeifError(Structure):
    _fields_ = (("code", c_int), ("subcode", c_int), ("message", c_char_p))


class _HeifTiling(Structure):
    _fields_ = (
        ("version", c_int),
        *((name, c_uint32) for name in ("columns", "rows", "tile_width", "tile_height", "width", "height")),
        ("top_offset", c_uint32),
        ("left_offset", c_uint32),
        ("extra_dimensions", c_uint8),
        ("extra_sizes", c_uint32 * 8),
    )


def tile_rows(data: bytes, band_height: int, *, mode: str) -> Iterator[Image.Image]:
    """The upright picture in bands from the top. `mode` is RGB, RGBA or RGBa."""
    for tiles, columns in _rows_of_tiles(data, len(mode)):
        for top in range(0, len(tiles[0]), band_height):
            band = np.hstack([tile[top : top + band_height] for tile in tiles])[:, columns]
            yield Image.frombytes(mode, band.shape[1::-1], band.tobytes())


def row_height(data: bytes) -> int | None:
    """Of a row of tiles. None for a picture that can only be decoded in one piece."""
    tiling = _tiling(data)
    return tiling.tile_height if tiling else None


def _tiling(data: bytes) -> _HeifTiling | None:
    """That of the upright picture; None if it has one tile, or is cropped."""
    stored, upright = _HeifTiling(), _HeifTiling()
    with _primary_image(data) as handle:
        _call("heif_image_handle_get_image_tiling", handle, False, byref(stored))
        _call("heif_image_handle_get_image_tiling", handle, True, byref(upright))
    if upright.rows * upright.columns == 1 or upright.width * upright.height != stored.width * stored.height:
        return None
    # The last tiles overhang the picture. The offsets tell where a turn has put them, but not by how much.
    upright.left_offset = upright.left_offset and upright.columns * upright.tile_width - upright.width
    upright.top_offset = upright.top_offset and upright.rows * upright.tile_height - upright.height
    return upright


def _rows_of_tiles(data: bytes, channels: int) -> Iterator[tuple[list[Bytes], slice]]:
    """Each with the columns of its pixels that are inside the picture. Valid until the next is asked for."""
    if (tiling := _tiling(data)) is None:
        with _primary_image(data) as handle, _decoded(handle, channels) as picture:
            yield [picture], slice(None)
        return
    for row in range(tiling.rows):
        top = row * tiling.tile_height - tiling.top_offset
        inside = slice(max(-top, 0), max(tiling.height - top, 0))
        # A fresh handle, since each tile keeps its decoder's memory until the file is closed.
        with _primary_image(data) as handle, ExitStack() as stack:
            tiles = [
                stack.enter_context(_decoded(handle, channels, column, row))[inside]
                for column in range(tiling.columns)
            ]
            yield tiles, slice(tiling.left_offset, tiling.left_offset + tiling.width)


@cache
def _libheif() -> CDLL:
    """The copy that pillow-heif has loaded: its wheel's own, or the system's if it was built from source."""
    bundled = (str(file.locate()) for file in files("pillow-heif") or () if file.name.startswith("libheif"))
    library = CDLL(next(bundled, None) or ctypes.util.find_library("heif"))
    library.heif_context_alloc.restype = c_void_p
    library.heif_image_get_plane_readonly.restype = POINTER(c_uint8)
    return library


def _call(name: str, *arguments: object) -> None:
    function = getattr(_libheif(), name)
    function.restype = _HeifError
    error = function(*arguments)
    if error.code:
        raise ValueError(error.message.decode(errors="replace"))


@contextmanager
def _primary_image(data: bytes) -> Iterator[c_void_p]:
    context, handle = c_void_p(_libheif().heif_context_alloc()), c_void_p()
    address = c_void_p(np.frombuffer(data, np.uint8).ctypes.data)
    try:
        _call("heif_context_read_from_memory_without_copy", context, address, c_size_t(len(data)), None)
        _call("heif_context_get_primary_image_handle", context, byref(handle))
        yield handle
    finally:
        _libheif().heif_image_handle_release(handle)
        _libheif().heif_context_free(context)


@contextmanager
def _decoded(handle: c_void_p, channels: int, *tile: int) -> Iterator[Bytes]:
    """Height × width × channels, of the tile at a column and a row or of all. Valid only inside the block."""
    library, image, stride = _libheif(), c_void_p(), c_int()
    function = "heif_image_handle_decode_image_tile" if tile else "heif_decode_image"
    chroma = _CHROMA_RGBA if channels == len("RGBA") else _CHROMA_RGB
    _call(function, handle, byref(image), _COLORSPACE_RGB, chroma, None, *tile)
    try:
        width = library.heif_image_get_width(image, _CHANNEL_INTERLEAVED)
        height = library.heif_image_get_height(image, _CHANNEL_INTERLEAVED)
        plane = library.heif_image_get_plane_readonly(image, _CHANNEL_INTERLEAVED, byref(stride))
        rows = np.ctypeslib.as_array(plane, (height, stride.value))
        yield rows[:, : width * channels].reshape(height, width, channels)
    finally:
        library.heif_image_release(image)
