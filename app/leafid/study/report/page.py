"""A report as a list of blocks, written as self-contained pages, `summary.json` and a CSV per table."""

import base64
import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import jinja2

from leafid.core.errors import InputError
from leafid.core.outputs import whole_file
from leafid.core.text import clean_text
from leafid.study.report.table import ReportTable, has_long_word
from leafid.tables.writing import write_csv

PAGE = "report.html"
MAX_CARDS = 24


@dataclass(frozen=True)
class Plot:
    kind: ClassVar[str] = "plot"
    title: str
    svg: bytes
    caption: str = ""
    wide: bool = False


@dataclass(frozen=True)
class Note:
    """Text alone: how something was measured, or why the data cannot support an analysis."""

    kind: ClassVar[str] = "note"
    title: str
    caption: str
    wide: bool = False


class Step(NamedTuple):
    """Something for the reader to do."""

    action: str
    detail: str
    table: str | None = None
    """The name of the table that has the whole list."""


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
class Appendix:
    """A page of its own. It and the first page link to each other."""

    file: str
    title: str
    subtitle: str
    sections: Sequence[Section]


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    tiles: Sequence[Tile]
    notes: Sequence[str]
    sections: Sequence[Section]
    summary: dict[str, Any]
    steps: Sequence[Step] = ()
    """The first page opens with these."""
    appendix: Appendix | None = None

    def tables(self) -> Iterator[ReportTable]:
        for section in (*self.sections, *(self.appendix.sections if self.appendix else ())):
            for block in section.blocks:
                if isinstance(block, ReportTable | Gallery):
                    yield block if isinstance(block, ReportTable) else block.table

    def in_brief(self, page: Path) -> str:
        """For the terminal."""
        tiles = (f"{tile.label}: {tile.value} ({tile.detail})" for tile in self.tiles)
        steps = (f"{number}. {step.action}. {step.detail}" for number, step in enumerate(self.steps, 1))
        lines = [
            self.title,
            self.subtitle,
            *steps,
            *tiles,
            *(f"Note: {note}" for note in self.notes),
            f"Report: {page}",
        ]
        return "\n".join(map(clean_text, lines))

    def write(self, folder: Path) -> Path:
        """Returns the first page's path. An older report's files are replaced only once all are written."""
        check_folder(folder)
        with ExitStack() as drafts:

            def draft(name: str) -> Path:
                return drafts.enter_context(whole_file(folder / name))

            draft(PAGE).write_text(self._rendered("report.html"), "utf-8", "replace")
            if self.appendix:
                draft(self.appendix.file).write_text(self._rendered("appendix.html"), "utf-8", "replace")
            summary = json.dumps(self.summary, indent=2, ensure_ascii=False, allow_nan=False)
            draft("summary.json").write_text(summary + "\n", "utf-8", "replace")
            for table in self.tables():
                with draft(f"{table.name}.csv").open("w", newline="", encoding="utf-8") as file:
                    write_csv(file, list(table.frame.columns), table.values())
        return folder / PAGE

    def _rendered(self, template: str) -> str:
        templates = jinja2.Environment(
            loader=jinja2.PackageLoader("leafid.study.report"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.filters["base64"] = lambda data: base64.b64encode(data).decode()
        templates.tests["long_worded"] = has_long_word
        return templates.get_template(template).render(report=self, first_page=PAGE)


def check_folder(folder: Path) -> None:
    """Call this before a long study, so that a bad `--out` does not cost its work."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Give --out another folder.") from None
