"""Fetching the model's weights, and caching the graph that is built from them."""

import hashlib
import os
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from leafid.core.arrays import Floats
from leafid.core.errors import ModelUnavailableError

REPOSITORY = "facebook/dinov2-small"
WEIGHTS_FILE = "model.safetensors"
WEIGHTS_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
GRAPH_VERSION = 2  # names the cached graph: raise it with every change to graph.py
WITHOUT_MODEL = "To work without the model, set LEAFID_METHOD=histograms."


def prepare_model(folder: Path | None = None) -> Path:
    """The model's graph in the user's cache. The first call builds it, from `folder` or the hub."""
    path = user_cache_path("leafid") / f"dinov2-small-{WEIGHTS_SHA256[:12]}-{GRAPH_VERSION}.onnx"
    if path.exists():
        return path
    from leafid.vision.model.graph import build_graph

    graph = build_graph(load_weights(folder))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            (draft := Path(scratch, path.name)).write_bytes(graph)
            draft.replace(path)
    except OSError as error:
        raise ModelUnavailableError(
            f"The model could not be saved in {path.parent} ({error}). {WITHOUT_MODEL}"
        ) from error
    return path


def load_weights(folder: Path | None = None) -> dict[str, Floats]:
    """The published arrays by name, from `folder` or the hub, once their SHA-256 is checked."""
    from safetensors.numpy import load

    try:
        source = folder / WEIGHTS_FILE if folder else _download()
        data = source.read_bytes()
    except Exception as error:  # the hub's client raises its own errors and those of its HTTP library
        raise ModelUnavailableError(
            f"The model {REPOSITORY} could not be read from {folder or 'huggingface.co'} ({error}). "
            f"Put its {WEIGHTS_FILE} in a folder and name that in LEAFID_MODEL_DIR. {WITHOUT_MODEL}"
        ) from error
    if hashlib.sha256(data).hexdigest() != WEIGHTS_SHA256:
        raise ModelUnavailableError(
            f"{source} is not the expected {WEIGHTS_FILE} of {REPOSITORY}: its SHA-256 differs. "
            f"Delete it and fetch it again. {WITHOUT_MODEL}"
        )
    return load(data)


def _download() -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(REPOSITORY, WEIGHTS_FILE))
