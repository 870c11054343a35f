"""Decoding the tiles of a HEIC file with FFmpeg, which is loaded only when a file needs it."""

import math
from collections.abc import Iterator

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from leafid.core.arrays import Rgb
from leafid.vision.decode.heif import CodedTile, Layout

PADDING = 128
"""Pixels: how much larger than it is declared a tile may be coded."""


def bands(layout: Layout, band_height: int) -> Iterator[Rgb]:
    """The stored picture from the top. No band is higher than a tile."""
    left, top, width, height = layout.crop
    decoder = _TileDecoder(layout)
    tile_height = layout.tile_size[1]
    for number, row in enumerate(layout.rows):
        tiles = [decoder.rgb(tile) for tile in row]
        first = max(top - number * tile_height, 0)
        last = min(top + height - number * tile_height, tile_height)
        for start in range(first, last, band_height):
            band = np.hstack([tile[start : min(start + band_height, last)] for tile in tiles])
            yield band[:, left : left + width]


class _TileDecoder:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._reformatter = VideoReformatter()
        self._codec = self._opened(layout.rows[0][0])

    def rgb(self, tile: CodedTile) -> Rgb:
        if self._codec.extradata != tile.configuration:
            self._codec = self._opened(tile)
        frames = self._codec.decode(av.Packet(b"".join(tile.extents))) + self._codec.decode(None)
        self._codec.flush_buffers()
        width, height = self._layout.tile_size
        if not frames or frames[0].is_corrupt or frames[0].width < width or frames[0].height < height:
            raise ValueError("a tile cannot be decoded")
        frame = frames[0]
        if self._layout.coding:
            frame.colorspace, full = self._layout.coding
            frame.color_range = ColorRange.JPEG if full else ColorRange.MPEG
        rgb = self._reformatter.reformat(frame, format="rgb24", threads=1).to_ndarray()
        return np.asarray(rgb[:height, :width], np.uint8)

    def _opened(self, tile: CodedTile) -> av.VideoCodecContext:
        codec = av.CodecContext.create("hevc", "r")
        codec.extradata = tile.configuration
        codec.thread_count = 1
        most = math.prod(side + PADDING for side in self._layout.tile_size)
        codec.options = {"err_detect": "explode", "max_pixels": str(most)}
        return codec
