"""A table of a report, and how its cells read on the page."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from leafid.study.report.wording import percent

MAX_ROWS = 600
MAX_COLUMNS = 13
"""A larger table is cut short on the page, which says so. Its CSV is whole."""
LONG_WORD = 14
"""Characters. A longer word, such as a file's path, may break anywhere rather than widen its table."""
BATCH_ROWS = 5000
"""Turned into Python's objects at a time, which take several times the memory."""
_FLOATS = (float, np.floating)


class Cell(NamedTuple):
    text: str
    number: float | None = None
    """What a numeric column sorts by."""
    bar: float | None = None


@dataclass(frozen=True)
class ReportTable:
    """Without rows, the page shows `empty` in its place. The CSV is always written, so none is left stale."""

    kind: ClassVar[str] = "table"
    name: str
    title: str
    frame: pd.DataFrame
    caption: str = ""
    empty: str = "There are none."
    percents: Collection[str] = ()
    bars: Collection[str] = ()
    """Percentages that are also drawn."""
    hidden: Collection[str] = ()
    """Columns for the CSV only."""
    limit: int = MAX_ROWS
    wide: bool = False
    folded: bool = False

    @property
    def columns(self) -> list[str]:
        """As the page shows them: `x_low` stands for the interval that it makes with `x_high`."""
        return self._wanted[:MAX_COLUMNS]

    @property
    def columns_cut(self) -> int:
        """How many more there would be, if the page were wide enough."""
        return len(self._wanted[MAX_COLUMNS:])

    @property
    def _wanted(self) -> list[str]:
        return [
            name for name in self.frame.columns if name not in self.hidden and not self._ends_interval(name)
        ]

    def heading(self, column: str) -> str:
        if self._starts_interval(column):
            return "95% interval"
        text = re.sub(r"^top_", "top-", column).replace("_", " ")
        return text if text.split(" ")[0] == "k" else text[:1].upper() + text[1:]

    @property
    def numeric(self) -> list[bool]:
        return [self.frame[column].dtype.kind in "iuf" for column in self.columns]

    def cells(self) -> Iterator[list[Cell]]:
        columns = self.columns
        for row in self.frame.head(self.limit).to_dict("records"):
            yield [
                Cell(f"{percent(row[name])[:-1]}–{percent(row[name[:-3] + 'high'])}", row[name])
                if self._starts_interval(name) and pd.notna(row[name])
                else self._cell(name, row[name])
                for name in columns
            ]

    def values(self) -> Iterator[list[object]]:
        """Every row and column, for the CSV. A missing value is None, and a float has nine digits."""
        for start in range(0, len(self.frame), BATCH_ROWS):
            batch = self.frame.iloc[start : start + BATCH_ROWS]
            for row in batch.astype(object).where(batch.notna(), None).to_numpy().tolist():
                yield [float(f"{each:.9g}") if isinstance(each, _FLOATS) else each for each in row]

    def _starts_interval(self, column: str) -> bool:
        return column.endswith("_low") and column in self.percents

    def _ends_interval(self, column: str) -> bool:
        return column.endswith("_high") and column in self.percents

    def _cell(self, column: str, value: Any) -> Cell:
        if pd.isna(value):
            return Cell("–")
        if isinstance(value, bool | np.bool_):
            return Cell("yes" if value else "no")
        if isinstance(value, str):
            return Cell(value)
        if column in self.bars or column in self.percents:
            return Cell(percent(value), float(value), float(value) if column in self.bars else None)
        if isinstance(value, int | np.integer) or abs(value) >= 1000:
            return Cell(f"{value:,.0f}", float(value))
        if column.endswith(("_weight", "_ms")):
            return Cell(f"{value:.1f}", float(value))
        if column.endswith("_p") and value < 0.001:
            return Cell("<0.001", float(value))
        return Cell(f"{value:.{3 if abs(value) < 10 else 1}f}", float(value))


def has_long_word(text: str) -> bool:
    return any(len(word) > LONG_WORD for word in text.split())
