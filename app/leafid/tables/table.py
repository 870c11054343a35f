"""The rows under a header, and the numbers and positions in their cells."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from leafid.core.errors import InputError
from leafid.core.types import Position
from leafid.tables.writing import FORMULA

HEADER_SEARCH_ROWS = 50
Row = tuple[int, list[str]]
"""The number of the line or spreadsheet row, from 1, and its cells."""
Reading = tuple[str, list[Row], Iterator[Row]]
"""One way to read a file: its separator, its first rows, and all its rows."""
_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-", "–", "—"})
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_DECIMAL = re.compile(r"[+-]?\d+([.,])\d+")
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
        self._usual_mark = "," if decimal_comma else "."
        self._decimal_mark = ""

    def has(self, column: str) -> bool:
        return self.index(column) is not None

    def require(self, columns: Sequence[str]) -> None:
        for column in columns:
            if not self.has(column):
                names = " or ".join(f"'{alias}'" for alias in (column, *self._aliases.get(column, ())[:3]))
                raise self.lacks(names)

    def lacks(self, names: str) -> InputError:
        seen = ", ".join(text[:30] for text in self.header[:12])
        return InputError(f"{self.name} has no column named {names}. Its columns seem to be: {seen}.")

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

    def learn_decimal_mark(self, texts: Iterable[str]) -> None:
        """Let a cell such as `0.25` settle how `1.250` is read, wherever it stands."""
        if not self._decimal_mark:
            plain = (_DECIMAL.fullmatch(text) for text in texts if not _GROUPED.fullmatch(text))
            self._decimal_mark = next((found[1] for found in plain if found), "")

    def number(self, text: str, line: int, column: str) -> float | None:
        """A finite number with a decimal point or comma; None for an empty cell or a mark such as `NA`."""
        if is_missing(text):
            return None
        digits = re.sub(r"(?<=\d)[\s'’](?=\d{3})", "", text.replace("−", "-"))
        grouped = _GROUPED.fullmatch(digits)
        if grouped and digits.count(".") + digits.count(",") > 1:
            digits = digits.replace(grouped[1], "")
        elif grouped and grouped[1] not in (self._usual_mark, self._decimal_mark):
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


def _cell(text: str) -> str:
    text = text.strip()
    return text[1:].strip() if text[:1] == "'" and FORMULA.match(text) else text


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
