"""Running DINOv2."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from pathlib import Path

import cv2
import numpy as np

from leafid.core.arrays import Floats, Mask, Rgb, shipped_weights
from leafid.core.errors import ModelUnavailableError
from leafid.vision.model.networks import BASE, GRID, PATCH, SMALL
from leafid.vision.model.session import open_session
from leafid.vision.model.weights import WITHOUT_MODEL, graph_file


class Embedder:
    """The models in one process. Each is loaded when it is first used."""

    def __init__(self, cache: Path, learned: Mapping[str, Floats] | None = None) -> None:
        """`learned` holds the project's own weights on top of the models; by default the shipped ones."""
        self.learned = shipped_weights("leafid.vision") if learned is None else learned
        self._cache = cache

    @property
    def has_base(self) -> bool:
        """Segmenting alone does not fetch it."""
        return graph_file(self._cache, BASE).exists()

    @cached_property
    def small(self) -> "Session":
        return Session(graph_file(self._cache, SMALL))

    @cached_property
    def base(self) -> "Session":
        return Session(graph_file(self._cache, BASE))


class Session:
    """One graph, run on one thread."""

    def __init__(self, path: Path) -> None:
        try:
            self._session = open_session(path)
        except Exception as error:  # onnxruntime's errors share no base
            raise ModelUnavailableError(
                f"{path} is damaged ({error}). Delete it, and it is made again. {WITHOUT_MODEL}"
            ) from error

    def tokens(self, rgb: Rgb, wanted: Mask | None = None) -> Floats:
        """Blocks × (class token, then patches by row) × width, for a picture whose sides are multiples of 14.

        With `wanted`, a value for each patch, the model sees only the patches that it marks.
        """
        rows, columns = rgb.shape[0] // PATCH, rgb.shape[1] // PATCH
        row, column = np.nonzero(np.ones((rows, columns)) if wanted is None else wanted)
        patches = rgb.reshape(rows, PATCH, columns, PATCH, 3)[row, :, column].reshape(len(row), -1)
        feeds = {
            "patches": patches.astype(np.float32),
            "down": _interpolation(rows),
            "across": _interpolation(columns),
            "places": row * columns + column,
        }
        return np.asarray(self._session.run(None, feeds)[0])


@lru_cache(maxsize=128)
def _interpolation(count: int) -> Floats:
    """count × GRID: the bicubic weights that stretch the trained grid of positions, as torch does."""
    return np.asarray(
        cv2.resize(np.eye(GRID, dtype=np.float32), (GRID, count), interpolation=cv2.INTER_CUBIC)
    )
