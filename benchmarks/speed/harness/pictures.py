"""The benchmark's files: real leaves, brought to a camera's size and given its sensor noise."""

import io
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from leafid.service.intake.files import list_photos
from leafid.vision.decode.decoder import decode

TWELVE_MP = (4000, 3000)
FORTY_EIGHT_MP = (8000, 6000)
SMALL = (1280, 960)
NOISE = 3.0  # grey levels
NOISE_TILE = 1024
HEIC_QUALITY = 52


@dataclass(frozen=True)
class Sample:
    path: Path

    @property
    def species(self) -> str:
        return self.path.parent.name


def spread(folders: list[Path], count: int, *, offset: float = 0.0) -> list[Sample]:
    """The same number of pictures from each folder, at even steps through it, and the folders by turns."""
    each = -(-count // len(folders))
    columns = []
    for folder in folders:
        paths = list_photos([folder])
        columns.append([paths[int((step + offset) * len(paths) / each)] for step in range(each)])
    turns = dict.fromkeys(path for row in zip(*columns, strict=True) for path in row)
    return [Sample(path) for path in turns][:count]


def enlarged(sample: Sample, size: tuple[int, int]) -> np.ndarray:
    """Lying on its long side, and with its edge pixels continued to the camera's proportions."""
    rgb = decode(sample.path.read_bytes()).rgb
    if rgb.shape[0] > rgb.shape[1]:
        rgb = cv2.rotate(rgb, cv2.ROTATE_90_CLOCKWISE)
    height, width = rgb.shape[:2]
    across = max(0, round(height * size[0] / size[1]) - width) // 2
    down = max(0, round(width * size[1] / size[0]) - height) // 2
    rgb = cv2.copyMakeBorder(rgb, down, down, across, across, cv2.BORDER_REPLICATE)
    return cv2.resize(rgb, size, interpolation=cv2.INTER_CUBIC)


@cache
def _grain(size: tuple[int, int]) -> np.ndarray:
    """Mostly in brightness, as a camera leaves it after smoothing the colours."""
    random = np.random.default_rng(0)
    tile = random.normal(0, NOISE, (NOISE_TILE, NOISE_TILE, 1))
    tile = tile + random.normal(0, NOISE / 2, (NOISE_TILE, NOISE_TILE, 3))
    repeats = (-(-size[1] // NOISE_TILE), -(-size[0] // NOISE_TILE), 1)
    return np.ascontiguousarray(np.tile(np.rint(tile).astype(np.int8), repeats)[: size[1], : size[0]])


def noisy(sample: Sample, size: tuple[int, int]) -> Image.Image:
    # A scan's pure white would clip the noise away, which no camera's exposure does.
    exposed = cv2.convertScaleAbs(enlarged(sample, size), alpha=0.94)
    return Image.fromarray(cv2.add(exposed, _grain(size), dtype=cv2.CV_8U))


def saved(picture: Image.Image, kind: str, **options) -> bytes:
    picture.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def jpeg(sample: Sample, size: tuple[int, int], *, at_least: float = 0) -> bytes:
    """Of quality 92, or the next higher one that gives the file this many bytes."""
    picture = noisy(sample, size)
    for quality in range(92, 101):
        if len(data := saved(picture, "JPEG", quality=quality)) >= at_least:
            break
    return data


def heic(sample: Sample, size: tuple[int, int]) -> bytes:
    """In tiles, as phones save it. Importing the decoder has taught Pillow the format."""
    return saved(
        noisy(sample, size), "HEIF", quality=HEIC_QUALITY, tile_size=512, enc_params={"preset": "fast"}
    )


def png(sample: Sample, size: tuple[int, int]) -> bytes:
    return saved(noisy(sample, size), "PNG", compress_level=1)
