"""A report as a list of blocks, written as one self-contained page, `summary.json` and a CSV per table."""

import base64
import json
import re
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import jinja2
import numpy as np
import pandas as pd

from leafid.core.errors import InputError
from leafid.core.outputs import whole_file
from leafid.core.text import clean_text
from leafid.tables.writing import write_csv

PAGE = "report.html"
MAX_CARDS = 24
MAX_ROWS = 600
"""A longer table is cut short on the page. Its CSV is whole."""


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


@dataclass(frozen=True)
class Plot:
    kind: ClassVar[str] = "plot"
    title: str
    svg: bytes
    caption: str = ""
    wide: bool = False


@dataclass(frozen=True)
class Note:
    """Stands where the data cannot support an analysis."""

    kind: ClassVar[str] = "note"
    title: str
    caption: str
    wide: bool = False


class Tile(NamedTuple):
    label: str
    value: str
    detail: str


class Thumbnail(NamedTuple):
    jpeg: bytes | None
    label: str
    file: str


class Card(NamedTuple):
    heading: str
    detail: str
    pictures: Sequence[Thumbnail]


@dataclass(frozen=True)
class Gallery:
    """The first rows of a table as pictures, with the table folded beneath."""

    kind: ClassVar[str] = "gallery"
    table: ReportTable
    cards: Sequence[Card]
    """At most `MAX_CARDS`. All but the first row of them are folded too."""
    wide: bool = False


Block = ReportTable | Plot | Note | Gallery


@dataclass(frozen=True)
class Section:
    title: str
    intro: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    tiles: Sequence[Tile]
    notes: Sequence[str]
    sections: Sequence[Section]
    summary: dict[str, Any]

    def tables(self) -> Iterator[ReportTable]:
        for section in self.sections:
            for block in section.blocks:
                if isinstance(block, ReportTable | Gallery):
                    yield block if isinstance(block, ReportTable) else block.table

    def in_brief(self, page: Path) -> str:
        """For the terminal."""
        tiles = (f"{tile.label}: {tile.value} ({tile.detail})" for tile in self.tiles)
        lines = [
            self.title,
            self.subtitle,
            *tiles,
            *(f"Note: {note}" for note in self.notes),
            f"Report: {page}",
        ]
        return "\n".join(map(clean_text, lines))

    def write(self, folder: Path) -> Path:
        """Returns the page's path. An older report's files are replaced only once all are written."""
        check_folder(folder)
        with ExitStack() as drafts:

            def draft(name: str) -> Path:
                return drafts.enter_context(whole_file(folder / name))

            draft(PAGE).write_text(self._page(), "utf-8", "replace")
            summary = json.dumps(self.summary, indent=2, ensure_ascii=False, allow_nan=False)
            draft("summary.json").write_text(summary + "\n", "utf-8", "replace")
            for table in self.tables():
                values = table.frame.astype(object).where(table.frame.notna(), None)
                rows = ([_short(value) for value in row] for row in values.itertuples(index=False))
                with draft(f"{table.name}.csv").open("w", newline="", encoding="utf-8") as file:
                    write_csv(file, list(table.frame.columns), rows)
        return folder / PAGE

    def _page(self) -> str:
        templates = jinja2.Environment(
            loader=jinja2.PackageLoader("leafid.study.report"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.filters["base64"] = lambda data: base64.b64encode(data).decode()
        return templates.get_template("report.html").render(report=self)


def check_folder(folder: Path) -> None:
    """Call this before a long study, so that a bad `--out` does not cost its work."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Give --out another folder.") from None


def percent(share: float) -> str:
    """Never rounds a miss away to 100%."""
    return f"{min(share, 0.999) if share < 1 - 1e-9 else share:.1%}"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(names: Sequence[str], limit: int = 5) -> str:
    """The first few names, for a sentence."""
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def _short(value: object) -> object:
    return float(f"{value:.9g}") if isinstance(value, float | np.floating) else value
