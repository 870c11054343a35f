"""Fetching the models' weights, and caching the graphs that are built from them."""

import hashlib
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from platformdirs import user_cache_path

from leafid.core.arrays import Floats
from leafid.core.errors import ModelUnavailableError
from leafid.core.memory import release_memory
from leafid.vision.model.networks import BASE, SMALL, Network

WEIGHTS_FILE = "model.safetensors"
GRAPH_VERSION = 3  # names the cached graphs: raise it with every change to what graph.py builds
WITHOUT_MODEL = "To work without the model, set LEAFID_METHOD=histograms."


def graph_file(cache: Path, network: Network) -> Path:
    return cache / f"{network.name}-{network.sha256[:12]}-{GRAPH_VERSION}.onnx"


def prepare_model(folder: Path | None = None, networks: Iterable[Network] = (SMALL, BASE)) -> Path:
    """The user's cache, with the networks' graphs in it. They are built once, from `folder` or the hub."""
    cache = user_cache_path("leafid")
    for network in networks:
        if not graph_file(cache, network).exists():
            from leafid.vision.model.graph import build_graph

            _save(build_graph(network, load_weights(network, folder)), graph_file(cache, network))
            release_memory()
    return cache


def load_weights(network: Network, folder: Path | None = None) -> dict[str, Floats]:
    """The published arrays by name, from `folder` or the hub, once their SHA-256 is checked."""
    from safetensors.numpy import load_file

    try:
        source = _in_folder(network, folder) if folder else _download(network)
        with source.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    except Exception as error:  # the hub's client raises its own errors and those of its HTTP library
        raise ModelUnavailableError(
            f"The model {network.repository} could not be read from {folder or 'huggingface.co'} ({error}). "
            f"Save its {WEIGHTS_FILE} as {_in_folder(network, Path())} in the folder that LEAFID_MODEL_DIR "
            f"names. {WITHOUT_MODEL}"
        ) from error
    if sha256 != network.sha256:
        raise ModelUnavailableError(
            f"{source} is not the expected {WEIGHTS_FILE} of {network.repository}: its SHA-256 differs. "
            f"Delete it and fetch it again. {WITHOUT_MODEL}"
        )
    return load_file(source)


def _in_folder(network: Network, folder: Path) -> Path:
    return folder / WEIGHTS_FILE if network is SMALL else folder / network.name / WEIGHTS_FILE


def _download(network: Network) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(network.repository, WEIGHTS_FILE, revision=network.revision))


def _save(graph: bytes, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            (draft := Path(scratch, path.name)).write_bytes(graph)
            draft.replace(path)
    except OSError as error:
        raise ModelUnavailableError(
            f"The model could not be saved in {path.parent} ({error}). {WITHOUT_MODEL}"
        ) from error
