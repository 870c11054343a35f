"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from leafid.core.progress import Advance

LOG_SECONDS = 30
QUIET_SECONDS = 5


@contextmanager
def progress_bar(total: int | None, unit: str) -> Iterator[Advance]:
    if sys.stderr.isatty():
        bar = tqdm(total=total, unit=unit, leave=False)
    else:
        line = f"{{n}} of {{total}} {unit}s, {{remaining}} left\n" if total else f"{{n}} {unit}s\n"
        bar = tqdm(
            total=total,
            bar_format=line,
            mininterval=LOG_SECONDS,
            maxinterval=LOG_SECONDS,
            delay=QUIET_SECONDS,
        )
    with bar:
        yield bar.update


def complain(text: str) -> None:
    """Print a line without tearing a bar."""
    tqdm.write(text, file=sys.stderr)
