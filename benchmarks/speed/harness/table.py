"""The rows of the speed table, and how they are printed."""

from typing import NamedTuple

HEADER = "| Case | Measured |\n|---|---|"


class Row(NamedTuple):
    case: str
    measured: str

    def __str__(self) -> str:
        return f"| {self.case} | {self.measured} |"


def ms(value: float) -> str:
    return f"{value:.1f} ms" if value < 20 else f"{value:,.0f} ms"
