"""Getting DINOv2-small, and running it."""

import hashlib
import os
import tempfile
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from platformdirs import user_cache_path

from app.core.arrays import Floats, Mask, Rgb, shipped_weights
from app.core.errors import ModelUnavailableError

REPOSITORY = "facebook/dinov2-small"
WEIGHTS_FILE = "model.safetensors"
WEIGHTS_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
GRAPH_VERSION = 2  # names the cached graph: raise it with every change to graph.py
PATCH = 14
_WITHOUT = "To work without the model, set LEAFID_METHOD=histograms."


def prepare_model(folder: Path | None = None) -> Path:
    """The model's graph in the user's cache. The first call builds it, from `folder` or the hub."""
    path = user_cache_path("leafid") / f"dinov2-small-{WEIGHTS_SHA256[:12]}-{GRAPH_VERSION}.onnx"
    if path.exists():
        return path
    from app.vision.graph import build_graph

    graph = build_graph(load_weights(folder))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            (draft := Path(scratch, path.name)).write_bytes(graph)
            draft.replace(path)
    except OSError as error:
        raise ModelUnavailableError(
            f"The model could not be saved in {path.parent} ({error}). {_WITHOUT}"
        ) from error
    return path


def load_weights(folder: Path | None = None) -> dict[str, Floats]:
    from safetensors.numpy import load

    try:
        source = folder / WEIGHTS_FILE if folder else _download()
        data = source.read_bytes()
    except Exception as error:  # the hub's client raises its own errors and those of its HTTP library
        raise ModelUnavailableError(
            f"The model {REPOSITORY} could not be read from {folder or 'huggingface.co'} ({error}). "
            f"Put its {WEIGHTS_FILE} in a folder and name that in LEAFID_MODEL_DIR. {_WITHOUT}"
        ) from error
    if hashlib.sha256(data).hexdigest() != WEIGHTS_SHA256:
        raise ModelUnavailableError(
            f"{source} is not the expected {WEIGHTS_FILE} of {REPOSITORY}: its SHA-256 differs. "
            f"Delete it and fetch it again. {_WITHOUT}"
        )
    return load(data)


def _download() -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(REPOSITORY, WEIGHTS_FILE))


class Embedder:
    """The model in one process, on one thread."""

    def __init__(self, path: Path, learned: Mapping[str, Floats] | None = None) -> None:
        """`learned` holds the project's own weights on top of the model; by default the shipped ones."""
        self.learned = shipped_weights("app.vision") if learned is None else learned
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every number of patches
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no base
            raise ModelUnavailableError(
                f"{path} is damaged ({error}). Delete it, and it is made again. {_WITHOUT}"
            ) from error

    def tokens(self, rgb: Rgb, wanted: Mask | None = None) -> Floats:
        """Blocks × (class token, then patches by row) × 384, for a picture whose sides are multiples of 14.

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
def _interpolation(count: int, trained: int = 37) -> Floats:
    """count × trained: the bicubic weights that stretch the trained grid of positions, as torch does."""
    return np.asarray(
        cv2.resize(np.eye(trained, dtype=np.float32), (trained, count), interpolation=cv2.INTER_CUBIC)
    )
