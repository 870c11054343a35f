"""Running a step on every core, and keeping its results."""

import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

T = TypeVar("T")


class StepRunner:
    def __init__(self, folder: Path, workers: int | None) -> None:
        self._folder, self._workers = folder, workers
        folder.mkdir(parents=True, exist_ok=True)

    def map(self, name: str, job: Callable[..., T], items: Sequence[Any], **arguments: Any) -> list[T]:
        """Results are kept under the step's name and the item's text, and computed only once."""
        path = self._folder / f"{name}.pickle"
        done = pickle.loads(path.read_bytes()) if path.exists() else {}
        if missing := [item for item in items if str(item) not in done]:
            with ProcessPoolExecutor(self._workers, get_context("spawn")) as pool:
                results = pool.map(partial(job, **arguments), missing, chunksize=1 + len(missing) // 200)
                done.update(
                    zip(map(str, missing), tqdm(results, name, len(missing), disable=None), strict=True)
                )
            path.write_bytes(pickle.dumps(done))
        return [done[str(item)] for item in items]
