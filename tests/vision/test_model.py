import numpy as np
import pytest

from leafid.core.errors import ModelUnavailableError
from leafid.vision.model.embedder import Embedder
from leafid.vision.model.graph import build_graph
from leafid.vision.model.weights import load_weights, prepare_model

# The first values of the class token and of patch 76 in `last_hidden_state` of transformers' own model.
FROM_TRANSFORMERS = np.array([
    [-3.184, 1.058, -2.493, -2.406, 0.091, 0.295, 0.261, 0.189, 3.081, 2.523, 1.01, 2.476, 2.015, -0.671],
    [-2.496, 1.916, -1.422, -5.492, -0.3, -3.188, -0.353, -1.762, 0.993, 2.635, 1.34, 3.424, 3.37, 1.718],
])  # fmt: skip


def picture():
    y, x = np.mgrid[:196, :168]
    oval = (x - 84) ** 2 / 3 + (y - 98) ** 2 / 5 < 1200
    waves = [128 + 100 * np.sin(x / 9 + y / 23), 128 + 100 * np.cos(y / 13)]
    return np.stack([*waves, 255 * oval], axis=-1).astype(np.uint8)


def test_the_graph_is_the_published_model_and_quantising_keeps_it(embedder, tmp_path):
    (path := tmp_path / "exact.onnx").write_bytes(build_graph(load_weights(), quantise=False))
    exact, quick = (model.tokens(picture())[-1] for model in (Embedder(path), embedder))
    np.testing.assert_allclose(exact[[0, 77], :14], FROM_TRANSFORMERS, atol=0.003)
    cosines = np.sum(exact * quick, axis=1) / np.linalg.norm(exact, axis=1) / np.linalg.norm(quick, axis=1)
    assert cosines[0] > 0.98
    assert cosines.mean() > 0.97


@pytest.mark.parametrize(("content", "cause"), [(None, "could not be read"), (b"other weights", "SHA-256")])
def test_a_folder_without_the_right_weights_names_the_way_out(tmp_path, monkeypatch, content, cause):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    if content:
        (tmp_path / "model.safetensors").write_bytes(content)
    with pytest.raises(ModelUnavailableError, match=f"{cause}.*LEAFID_METHOD=histograms"):
        prepare_model(tmp_path)
