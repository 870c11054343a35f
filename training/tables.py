"""Figures as the docs write them."""

from collections.abc import Sequence

import numpy as np

from leafid.core.types import Verdict
from leafid.study.evaluate.scorer import Outcomes
from leafid.study.statistics import share


def tops(outcomes: Outcomes) -> str:
    return f"{outcomes.accuracy(1):.3f} / {outcomes.accuracy(5):.3f}"


def interval(hits: np.ndarray) -> str:
    _, low, high = share(hits)
    return f"{low:.2f}–{high:.2f}"


def called(outcomes: Outcomes) -> str:
    return f"{np.mean(outcomes.verdict == Verdict.MATCH):.1%}"


def matches(outcomes: Outcomes) -> str:
    sure = outcomes[outcomes.verdict == Verdict.MATCH]
    return f"{sure.accuracy(1):.1%} / {called(outcomes)}" if len(sure) else "none called"


def table(*rows: Sequence[object]) -> str:
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines) + "\n"
