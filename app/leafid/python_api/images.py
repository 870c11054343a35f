"""Pictures as Python programs hold them: a path, a file's bytes, or an array."""

import io
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from leafid.core.errors import InputError
from leafid.service.intake.files import read_file

PathName = str | PathLike[str]
ImageSource = PathName | bytes | NDArray[Any]


def is_one(images: object) -> bool:
    return isinstance(images, str | bytes | bytearray | memoryview | np.ndarray) or not isinstance(
        images, Iterable
    )


def listed(images: Any) -> list[Any]:
    return [images] if is_one(images) else list(images)


def path_of(image: object) -> Path | None:
    return Path(image).expanduser() if isinstance(image, str | PathLike) else None


def file_bytes(image: ImageSource) -> bytes:
    """An array becomes a lossless file, so that there is one way into the pipeline."""
    if path := path_of(image):
        try:
            return read_file(path)
        except InputError as error:
            raise type(error)(f"{path}: {error}") from None
    if isinstance(image, bytes | bytearray | memoryview):
        return bytes(image)
    if not isinstance(image, np.ndarray):
        raise InputError(f"A picture is a path, a file's bytes or an RGB array, not {type(image).__name__}.")
    shaped = image.ndim == 2 or (image.ndim == 3 and image.shape[2] in (3, 4) and image.dtype != bool)
    if not (shaped and image.size and image.dtype in (np.uint8, bool)):
        raise InputError(
            "An array must be height × width × 3 of uint8, in the order red, green, blue. "
            f"This one has the shape {image.shape} and the type {image.dtype}."
        )
    file = io.BytesIO()
    Image.fromarray(image).save(file, "PNG", compress_level=0)
    return file.getvalue()
