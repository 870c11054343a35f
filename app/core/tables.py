"""Tables as people save them (CSV, TSV, xlsx), read as a stream; and CSV that is safe in a spreadsheet."""

import csv
import io
import math
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime, time
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO

from app.core.errors import InputError, TooLargeError
from app.core.types import Position

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods"})
HEADER_SEARCH_ROWS = 50
MAX_LINE_LENGTH = 2**20
MAX_WORKBOOK_BYTES = 2**30
"""Unpacked."""

Row = tuple[int, list[str]]
"""The number of the line or spreadsheet row, from 1, and its cells."""

_SEPARATORS = ",;\t|"
_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-", "–", "—"})
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]|'*[\t\r]")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_DEGREES = re.compile(
    r"([NSEW]?) ?(-?)([\d.]+) ?[°º]? ?(?:([\d.]+) ?['′’] ?(?:([\d.]+) ?(?:[\"″”]|''))?)? ?([NSEW]?)"
)


def column_key(name: str) -> str:
    """`decimalLatitude`, `Decimal latitude` and `dwc:decimal_latitude` are one column."""
    term = re.sub(r"^(?:https?://\S+/|(?:dwc|dc|dcterms|ac|xmpRights):)", "", name.strip())
    return re.sub(r"[\W_]+", "", term.casefold())


class Table:
    """The rows under a header. They can be read once."""

    def __init__(
        self,
        name: str,
        header: list[str],
        rows: Iterator[Row],
        aliases: Mapping[str, Sequence[str]],
        *,
        decimal_comma: bool = False,
    ) -> None:
        self.name = name
        self.header = [_cell(text) for text in header]
        while self.header and not self.header[-1]:
            self.header.pop()
        self._written_header = header
        self._keys = [column_key(text) for text in self.header]
        self._indexes: dict[str, int | None] = {}
        self._rows = rows
        self._aliases = aliases
        self._decimal_comma = decimal_comma
        self._decimal_mark = ""

    def has(self, column: str) -> bool:
        return self.index(column) is not None

    def index(self, column: str) -> int | None:
        """Where a column is, by its own name or else by the first of its aliases that is present."""
        if column not in self._indexes:
            names = map(column_key, (column, *self._aliases.get(column, ())))
            key = next((key for key in names if key in self._keys), None)
            if key and self._keys.count(key) > 1:
                raise InputError(f"{self.name} has two columns for '{column}'. Rename or remove one.")
            self._indexes[column] = None if key is None else self._keys.index(key)
        return self._indexes[column]

    def rows(self, *columns: str) -> Iterator[Row]:
        """Trimmed cells of the given columns, or of all. Empty rows and repeated headers are left out."""
        width = len(self._written_header)
        indexes = [self.index(column) for column in columns] or list(range(len(self.header)))
        for line, cells in self._rows:
            if cells == self._written_header or not any(map(str.strip, cells)):
                continue
            if len(cells) < width:
                if cells[0].startswith("#") and not any(cells[1:]):
                    continue
                cells += [""] * (width - len(cells))
            elif len(cells) > width and any(map(str.strip, cells[width:])):
                raise InputError(
                    f"{self.name}, line {line}: {len(cells)} cells under {width} column names. "
                    "Put quotes around a value that contains the separator."
                )
            yield line, ["" if index is None else _cell(cells[index]) for index in indexes]

    def number(self, text: str, line: int, column: str) -> float | None:
        """A finite number with a decimal point or comma; None for an empty cell or a mark such as `NA`."""
        if is_missing(text):
            return None
        digits = re.sub(r"(?<=\d)[\s'’](?=\d{3})", "", text.replace("−", "-"))
        grouped = _GROUPED.fullmatch(digits)
        if grouped and digits.count(".") + digits.count(",") > 1:
            digits = digits.replace(grouped[1], "")
        elif grouped and grouped[1] == "," and not (self._decimal_comma or self._decimal_mark == ","):
            raise self._refusal(line, column, text, "is ambiguous. Write it without a thousands separator")
        try:
            value = float(digits.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value) or "_" in digits:
            raise self._refusal(line, column, text, "is not a number")
        mark = "," if "," in digits else "." if "." in digits else self._decimal_mark
        if self._decimal_mark not in ("", mark):
            raise self._refusal(line, column, text, "mixes decimal points and commas with the rows above")
        self._decimal_mark = mark
        return value

    def position(self, latitude: str, longitude: str, line: int) -> Position | None:
        """Decimal degrees, or degrees, minutes and seconds. Empty cells and 0, 0 mean no position."""
        if is_missing(latitude) and is_missing(longitude):
            return None
        position = Position(
            self._degrees(latitude, line, "latitude", 90, "NS"),
            self._degrees(longitude, line, "longitude", 180, "EW"),
        )
        return position if any(position) else None

    def _degrees(self, text: str, line: int, column: str, limit: int, hemispheres: str) -> float:
        try:
            value = float(text)
        except ValueError:
            value = _written_degrees(text, hemispheres)
        if not abs(value) <= limit:
            raise self._refusal(line, column, text, f"is not a number of degrees from -{limit} to {limit}")
        return value

    def _refusal(self, line: int, column: str, text: str, why: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {column} '{text[:40]}' {why}.")


def is_missing(text: str) -> bool:
    """Whether a cell is empty or holds what R, databases and spreadsheets write for no value."""
    return text.lower() in _MISSING


@contextmanager
def open_table(
    source: Path | IO[bytes],
    *,
    name: str | None = None,
    aliases: Mapping[str, Sequence[str]] | None = None,
    required: Sequence[str] = (),
) -> Iterator[Table]:
    """Open UTF-8 text or a workbook. The header is the first row, in any sheet, with the required columns.

    Without required columns it is the first of the widest rows near the top. A stream must be seekable.
    """
    name = name or (source.name if isinstance(source, Path) else "The table")
    with ExitStack() as stack:
        try:
            stream = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
        except OSError as error:
            raise InputError(f"Cannot read {source}: {error.strerror}.") from None
        with _stream_errors(name):
            magic = stream.read(4)
            stream.seek(0)
        if magic == b"\xd0\xcf\x11\xe0":
            raise InputError(f"{name} is an old or password-protected workbook. Save it as xlsx or CSV.")
        readings = _sheets(stream, name, stack) if magic == b"PK\x03\x04" else _dialects(stream, name)
        yield _find_header(readings, name, aliases or {}, required)


def write_csv(stream: IO[str], header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which `open_table` takes off.

    Numbers stay numbers; None and NaN become empty cells. Open a file with `newline=""`.
    """
    csv.writer(stream).writerows(map(_guarded, row) for row in chain([header], rows))


def _guarded(value: object) -> object:
    if isinstance(value, str):
        value = value.encode(errors="backslashreplace").decode()  # a file name need not be Unicode
        return f"'{value}" if _FORMULA.match(value) else value
    return None if value != value else value


def _cell(text: str) -> str:
    text = text.strip()
    return text[1:].strip() if text[:1] == "'" and _FORMULA.match(text) else text


def _written_degrees(text: str, hemispheres: str) -> float:
    match = _DEGREES.fullmatch(text.upper().replace(",", ".").replace("−", "-"))
    if not match or (match[1] + match[6]) not in ("", *hemispheres):
        return math.nan
    try:
        degrees, minutes, seconds = (float(part or 0) for part in match.group(3, 4, 5))
    except ValueError:
        return math.nan
    if max(minutes, seconds) > 60:
        return math.nan
    sign = -1 if match[2] or hemispheres[1] in (match[1], match[6]) else 1
    return sign * (degrees + minutes / 60 + seconds / 3600)


# One way to read the file: its separator, its first rows, and all its rows.
_Reading = tuple[str, list[Row], Iterator[Row]]


def _find_header(
    readings: Iterable[_Reading], name: str, aliases: Mapping[str, Sequence[str]], required: Sequence[str]
) -> Table:
    wanted = {column: set(map(column_key, (column, *aliases.get(column, ())))) for column in required}
    known = set(map(column_key, chain(aliases, *aliases.values())))
    best: tuple[tuple[int, int, int], Row, _Reading] | None = None
    for reading in readings:
        for line, cells in reading[1]:
            keys = set(map(column_key, cells)) - {""}
            found = sum(bool(keys & names) for names in wanted.values())
            rank = (found, len(keys & known), len(cells) - cells.count("") if keys else 0)
            if not required and not rank[1]:  # an empty first name, as R writes it, still counts
                rank = (0, 0, rank[2] + (bool(keys) and not cells[0]))
            if keys and (best is None or rank > best[0]):
                best = rank, (line, cells), reading
    if best is None:
        raise InputError(f"{name} is empty.")
    _, (header_line, header), (separator, _, rows) = best
    below = (row for row in rows if row[0] > header_line)
    table = Table(name, header, below, aliases, decimal_comma=separator == ";")
    for column in required:
        if not table.has(column):
            names = " or ".join(f"'{alias}'" for alias in (column, *aliases.get(column, ())[:3]))
            seen = ", ".join(text[:30] for text in table.header[:12])
            raise InputError(f"{name} has no column named {names}. Its columns seem to be: {seen}.")
    return table


def _dialects(stream: IO[bytes], name: str) -> Iterator[_Reading]:
    lines = _lines(stream, name)
    head = list(islice(lines, HEADER_SEARCH_ROWS))
    for separator in _SEPARATORS:
        try:
            first = [
                (number, next(csv.reader([line], delimiter=separator, skipinitialspace=True), []))
                for number, line in enumerate(head, 1)
            ]
        except csv.Error:  # a cell past the size limit: not this separator
            continue
        yield separator, first, _split(chain(head, lines), separator, name)


@contextmanager
def _stream_errors(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InputError(f"{name} is not UTF-8 text. Save it as 'CSV UTF-8' or as xlsx.") from None
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:  # the stream may be a zip's entry
        raise InputError(f"{name} is damaged or cut short ({error}).") from None


def _lines(stream: IO[bytes], name: str) -> Iterator[str]:
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", newline="")
    try:
        with _stream_errors(name):
            for line in iter(partial(text.readline, MAX_LINE_LENGTH), ""):
                if len(line) == MAX_LINE_LENGTH:
                    raise TooLargeError(f"{name} has a line of more than {MAX_LINE_LENGTH} characters.")
                if "\0" in line:
                    raise UnicodeError
                yield line
    finally:
        if not stream.closed:
            text.detach()  # the stream is the caller's to close


def _split(lines: Iterator[str], separator: str, name: str) -> Iterator[Row]:
    """GBIF's tab-separated files are unquoted, and a quotation mark in them is an ordinary character."""
    number, width = 0, 0
    for line in lines:
        number += 1
        cells = line.rstrip("\r\n").split(separator)
        if '"' not in line:
            width = max(width, len(cells))
            yield number, cells
        elif separator == "\t" and len(cells) == width:
            yield number, [_unquoted(cell) for cell in cells]
        else:
            reader = csv.reader(chain([line], lines), delimiter=separator, skipinitialspace=True, strict=True)
            try:
                cells = next(reader)
            except csv.Error as error:
                raise InputError(f"{name}, line {number}: a quotation mark is misplaced ({error}).") from None
            yield number, cells
            number += reader.line_num - 1


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


@contextmanager
def _workbook_errors(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # openpyxl reports damage with many unrelated types
        raise InputError(
            f"{name} is not a readable xlsx workbook ({error}). Save it as xlsx or CSV."
        ) from None


def _sheets(stream: IO[bytes], name: str, stack: ExitStack) -> Iterator[_Reading]:
    import openpyxl  # slow to import, and most tables are text

    with _workbook_errors(name), warnings.catch_warnings(action="ignore"):
        if sum(entry.file_size for entry in zipfile.ZipFile(stream).infolist()) > MAX_WORKBOOK_BYTES:
            raise TooLargeError(
                f"{name} unpacks to more than {MAX_WORKBOOK_BYTES >> 30} GiB. Save it as CSV."
            )
        workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    stack.callback(workbook.close)
    for sheet in workbook.worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
            rows = _sheet_rows(sheet.iter_rows(values_only=True), name)
            first = list(islice(rows, HEADER_SEARCH_ROWS))
            yield "", first, chain(first, rows)


def _sheet_rows(rows: Iterable[Sequence[object]], name: str) -> Iterator[Row]:
    width = 0
    with _workbook_errors(name):
        for number, row in enumerate(rows, 1):
            width = max(width, len(row))
            yield number, [_sheet_text(value) for value in row] + [""] * (width - len(row))


def _sheet_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else str(value)
