"""How long work tells its caller how far it is."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

Advance = Callable[[int], object]
"""Told how many more steps are done."""
Progress = Callable[[int, str], AbstractContextManager[Advance]]
"""Given a stage's number of steps and what a step is called."""


def no_advance(steps: int) -> None:
    pass


def no_progress(total: int, unit: str) -> AbstractContextManager[Advance]:
    return nullcontext(no_advance)
