import pytest

from leafid.vision.model.embedder import Embedder
from leafid.vision.model.weights import prepare_model


@pytest.fixture(scope="session")
def embedder():
    return Embedder(prepare_model())
