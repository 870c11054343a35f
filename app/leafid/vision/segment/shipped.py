"""The small networks that come with the package. `python -m training.segmenter` learns them."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from leafid.core.arrays import Bytes, Floats
from leafid.core.memory import release_memory
from leafid.vision.model.session import open_session

if TYPE_CHECKING:
    from onnxruntime import InferenceSession, RunOptions

STRIDE = 32
"""Pixels. The sides of their input are multiples of this."""
LARGE_AREA = 512 * 512
"""Pixels. onnxruntime would keep for good what it took for a larger input."""


def run_network(name: Literal["objects", "anatomy", "intact"], pixels: Bytes) -> Floats:
    """Outputs × height × width probabilities, for height × width × inputs levels."""
    levels = np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], np.float32)
    session = _session(name)
    options = None
    if levels[0, 0].size > LARGE_AREA:
        release_memory()  # what decoding left, since this run is a measurement's peak
        options = _giving_back_memory()
    return np.asarray(session.run(None, {"levels": levels}, options)[0][0])


def _giving_back_memory() -> "RunOptions":
    from onnxruntime import RunOptions

    options = RunOptions()
    options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
    return options


@cache
def _session(name: str) -> "InferenceSession":
    return open_session(Path(__file__).with_name(f"{name}.onnx"))
