"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

LOG_SECONDS = 30


@contextmanager
def progress_bar(total: int, unit: str = "picture") -> Iterator[Callable[[int], object]]:
    if sys.stderr.isatty():
        bar = tqdm(total=total, unit=unit, leave=False)
    else:
        line = f"{{n}} of {{total}} {unit}s, {{remaining}} left\n"
        bar = tqdm(total=total, bar_format=line, mininterval=LOG_SECONDS, maxinterval=LOG_SECONDS, delay=5)
    with bar:
        yield bar.update
