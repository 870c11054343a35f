"""Rows of xlsx workbooks, read as a stream."""

import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime, time
from itertools import chain, islice
from typing import IO

from leafid.core.errors import InputError, TooLargeError
from leafid.tables.table import HEADER_SEARCH_ROWS, Reading, Row

MAX_WORKBOOK_BYTES = 2**30
"""Unpacked."""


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


def sheet_readings(stream: IO[bytes], name: str, stack: ExitStack) -> Iterator[Reading]:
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
