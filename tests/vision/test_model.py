from dataclasses import replace

import numpy as np
import pytest
from huggingface_hub import hf_hub_download

from leafid.core.errors import ModelUnavailableError
from leafid.demo.drawings import draw
from leafid.search.projection import unit
from leafid.vision.model.embedder import Session
from leafid.vision.model.graph import build_graph
from leafid.vision.model.networks import BASE, SMALL
from leafid.vision.model.weights import graph_file, load_weights, prepare_model

# The first values of the class token and of patch 76 in `last_hidden_state` of transformers' own model.
FROM_TRANSFORMERS = {SMALL: [
    [-3.184, 1.058, -2.493, -2.406, 0.091, 0.295, 0.261, 0.189, 3.081, 2.523, 1.01, 2.476, 2.015, -0.671],
    [-2.496, 1.916, -1.422, -5.492, -0.3, -3.188, -0.353, -1.762, 0.993, 2.635, 1.34, 3.424, 3.37, 1.718],
], BASE: [
    [3.653, -0.866, 4.052, -1.797, -0.153, 0.034, 2.458, 0.363, 1.243, -1.303, -0.738, -0.934, 0.608, 1.291],
    [0.358, 1.332, 1.093, -1.822, 1.199, 3.728, 1.013, 2.69, 2.289, -1.904, -0.332, -0.846, 0.196, -0.371],
]}  # fmt: skip


def picture():
    y, x = np.mgrid[:196, :168]
    oval = (x - 84) ** 2 / 3 + (y - 98) ** 2 / 5 < 1200
    waves = [128 + 100 * np.sin(x / 9 + y / 23), 128 + 100 * np.cos(y / 13)]
    return np.stack([*waves, 255 * oval], axis=-1).astype(np.uint8)


@pytest.mark.parametrize("network", [SMALL, BASE], ids=lambda network: network.name)
def test_the_graph_is_the_published_model_and_quantising_keeps_it(network, tmp_path):
    whole = replace(network, class_token_only=False)
    (path := tmp_path / "exact.onnx").write_bytes(build_graph(whole, load_weights(network), quantise=False))
    sessions = Session(path), Session(graph_file(prepare_model(), network))
    np.testing.assert_allclose(
        sessions[0].tokens(picture())[-1, [0, 77], :14], FROM_TRANSFORMERS[network], atol=0.003
    )
    for rgb in (picture(), draw("Drawn star", 0, size=(224, 224)).rgb):
        exact, quick = (unit(session.tokens(rgb)[-1]) for session in sessions)
        cosines = np.sum(exact[: len(quick)] * quick, axis=1)
        assert cosines[0] > 0.98
        assert cosines.mean() > 0.96  # processors with VNNI and without round differently


@pytest.mark.parametrize(("content", "cause"), [(None, "could not be read"), (b"other weights", "SHA-256")])
def test_a_folder_without_the_right_weights_names_the_way_out(tmp_path, monkeypatch, content, cause):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    if content:
        (tmp_path / "model.safetensors").write_bytes(content)
    with pytest.raises(ModelUnavailableError, match=f"{cause}.*LEAFID_METHOD=histograms"):
        prepare_model(tmp_path)


def test_a_folder_with_the_small_model_alone_says_where_the_other_goes(tmp_path, monkeypatch):
    small, base = (
        hf_hub_download(each.repository, "model.safetensors", revision=each.revision)
        for each in (SMALL, BASE)
    )
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "model.safetensors").symlink_to(small)
    with pytest.raises(ModelUnavailableError, match=r"as dinov2-base/model\.safetensors"):
        prepare_model(tmp_path)
    (tmp_path / "dinov2-base").mkdir()
    (tmp_path / "dinov2-base" / "model.safetensors").symlink_to(base)
    assert graph_file(prepare_model(tmp_path), BASE).exists()
