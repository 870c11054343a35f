"""How a study tells its caller how far it is."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

Advance = Callable[[int], object]
Progress = Callable[[int, str], AbstractContextManager[Advance]]
"""Given a stage's number of steps and what a step is called."""


def no_progress(total: int, unit: str) -> AbstractContextManager[Advance]:
    return nullcontext(lambda steps: None)
