"""The largest pictures of each kind that a decoder treats in its own way: a drawn leaf, enlarged."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pillow_heif
import pyvips
from PIL import Image

from leafid.demo.drawings import SPECIES, draw

PHONE = (16320, 12240)
A3 = (9921, 7016)
"""At 600 dpi."""
SPECIES_SHOWN = SPECIES[0]
_DRAWING = draw(SPECIES_SHOWN, 5)
_BOX = cv2.boundingRect(_DRAWING.mask)
_MARGIN = 12

pillow_heif.register_heif_opener()


class LargeFile(NamedTuple):
    size: tuple[int, int]
    suffix: str
    save: Callable[[pyvips.Image, Path], None]

    def write(self, folder: Path, name: str) -> Path:
        """Into a folder that keeps it for the next run."""
        path = folder / f"{name}.{self.suffix}"
        if not path.exists():
            draft = path.with_stem("draft")
            self.save(_enlarged(_DRAWING.rgb, self.size).copy(interpretation="srgb"), draft)
            draft.replace(path)
        return path


def mask_of(size: tuple[int, int]) -> bytes:
    """A PNG of where the leaf lies."""
    return _enlarged(_DRAWING.mask * 255, size).pngsave_buffer(compression=1)


def _enlarged(pixels: np.ndarray, size: tuple[int, int]) -> pyvips.Image:
    """The leaf fills the frame, which takes the most memory to measure."""
    left, top, width, height = _BOX
    around = np.s_[top - _MARGIN : top + height + _MARGIN, left - _MARGIN : left + width + _MARGIN]
    small = pyvips.Image.new_from_array(pixels[around])
    return small.resize(size[0] / small.width, vscale=size[1] / small.height, kernel="nearest")


def _vips(picture: pyvips.Image, path: Path, *, space: str = "srgb", alpha: bool = False, **options) -> None:
    if space == "cmyk":
        picture = picture.invert().bandjoin(0).copy(interpretation=space)
    picture = picture.colourspace(space)
    (picture.addalpha() if alpha else picture).write_to_file(path, **options)


def _pillow(picture: pyvips.Image, path: Path, *, mode: str = "RGB", **options) -> None:
    Image.fromarray(picture.numpy()).convert(mode).save(path, **options)


def _file(size: tuple[int, int], suffix: str, save: Callable[..., None] = _vips, **options) -> LargeFile:
    return LargeFile(size, suffix, partial(save, **options))


_QUICK_HEIC = {"quality": 30, "enc_params": {"preset": "ultrafast"}}

FILES = {
    "200 MP JPEG": _file(PHONE, "jpg"),
    "200 MP PNG": _file(PHONE, "png", compression=1),
    "200 MP PNG, 16 bits with alpha": _file(PHONE, "png", space="rgb16", alpha=True, compression=1),
    "200 MP HEIC in tiles": _file(PHONE, "heic", _pillow, tile_size=512, **_QUICK_HEIC),
    "200 MP TIFF in tiles": _file(PHONE, "tif", tile=True, compression="jpeg"),
    "200 MP progressive JPEG": _file(PHONE, "jpg", interlace=True),
    "A3 JPEG, CMYK": _file(A3, "jpg", space="cmyk"),
    "A3 progressive JPEG, 4-4-4": _file(A3, "jpg", interlace=True, subsample_mode="off"),
    "A3 interlaced PNG": _file(A3, "png", interlace=True, compression=1),
    "A3 TIFF, 48 bits": _file(A3, "tif", space="rgb16"),
    "A3 TIFF, 16-bit grey": _file(A3, "tif", space="grey16"),
    "A3 TIFF in one strip": _file(A3, "tif", _pillow, compression="tiff_lzw", strip_size=2**30),
    "A3 BMP": _file(A3, "bmp", _pillow),
    "A3 WebP": _file(A3, "webp", effort=0),
    "A3 lossless WebP": _file(A3, "webp", lossless=True, effort=0),
    "A3 HEIC in one piece": _file(A3, "heic", _pillow, **_QUICK_HEIC),
    "A3 AVIF": _file(A3, "avif", _pillow, speed=10),
    "24 MP AVIF, 4-4-4 with alpha": _file(
        (6000, 4000), "avif", _pillow, mode="RGBA", subsampling="4:4:4", speed=10
    ),
    "52 MP square PNG": _file((7200, 7200), "png", compression=1),
}
