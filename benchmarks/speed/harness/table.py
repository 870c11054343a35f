"""The rows of the speed table, and how they are printed."""

from typing import NamedTuple

HEADER = "| Case | Measured | Target | Met |\n|---|---|---|---|"


class Row(NamedTuple):
    case: str
    measured: str
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        verdict = "" if self.met is None else "yes" if self.met else "**no**"
        return f"| {self.case} | {self.measured} | {self.target} | {verdict} |"


def ms(value: float) -> str:
    return f"{value:.1f} ms" if value < 20 else f"{value:,.0f} ms"
