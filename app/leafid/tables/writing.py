"""CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import IO

FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]|'*[\t\r]")


def write_csv(stream: IO[str], header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which `open_table` takes off.

    Numbers stay numbers; None and NaN become empty cells. Open a file with `newline=""`.
    """
    write_rows(stream, chain([header], rows))


def write_rows(stream: IO[str], rows: Iterable[Iterable[object]]) -> None:
    """More rows for a table that `write_csv` has begun."""
    csv.writer(stream).writerows(map(_guarded, row) for row in rows)


def _guarded(value: object) -> object:
    if isinstance(value, str):
        value = value.encode(errors="backslashreplace").decode()  # a file name need not be Unicode
        return f"'{value}" if FORMULA.match(value) else value
    return None if value != value else value
