import pytest

from app.vision.model import Embedder, prepare_model


@pytest.fixture(scope="session")
def embedder():
    return Embedder(prepare_model())
