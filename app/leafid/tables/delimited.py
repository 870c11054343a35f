"""Rows of CSV and TSV files, read as a stream."""

import codecs
import csv
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import IO

from leafid.core.errors import InputError, TooLargeError
from leafid.tables.table import HEADER_SEARCH_ROWS, Reading, Row

MAX_LINE_LENGTH = 2**20
_SEPARATORS = ",;\t|"


def text_readings(stream: IO[bytes], name: str) -> Iterator[Reading]:
    lines = text_lines(stream, name)
    head = list(islice(lines, HEADER_SEARCH_ROWS))
    for separator in _SEPARATORS:
        try:
            first = [
                (number, next(csv.reader([line], delimiter=separator, skipinitialspace=True), []))
                for number, line in enumerate(head, 1)
            ]
        except csv.Error:  # a cell past the size limit: not this separator
            continue
        yield separator, first, split_lines(chain(head, lines), separator, name)


@contextmanager
def stream_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:  # the stream may be a zip's entry
        raise InputError(f"{name} is damaged or cut short ({error}).") from None


def text_lines(stream: IO[bytes], name: str, *, encoding: str = "UTF-8") -> Iterator[str]:
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    text = io.TextIOWrapper(stream, encoding="utf-8-sig" if is_utf8 else encoding, newline="")
    try:
        with stream_errors(name):
            for line in iter(partial(text.readline, MAX_LINE_LENGTH), ""):
                if len(line) == MAX_LINE_LENGTH:
                    raise TooLargeError(f"{name} has a line of more than {MAX_LINE_LENGTH} characters.")
                if "\0" in line:
                    raise UnicodeError
                yield line
    except UnicodeError:
        raise InputError(f"{name} is not {encoding} text. Save it as 'CSV UTF-8' or as xlsx.") from None
    finally:
        if not stream.closed:
            text.detach()  # the stream is the caller's to close


def split_lines(lines: Iterator[str], separator: str, name: str, *, quote: str = '"') -> Iterator[Row]:
    """GBIF's tab-separated files are unquoted, and a quotation mark in them is an ordinary character."""
    number, width = 0, 0
    for line in lines:
        number += 1
        cells = line.rstrip("\r\n").split(separator)
        if not quote or quote not in line:
            width = max(width, len(cells))
            yield number, cells
        elif separator == "\t" and len(cells) == width:
            yield number, [_unquoted(cell, quote) for cell in cells]
        else:
            reader = csv.reader(
                chain([line], lines), delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True
            )
            try:
                cells = next(reader)
            except csv.Error as error:
                raise InputError(f"{name}, line {number}: a quotation mark is misplaced ({error}).") from None
            yield number, cells
            number += reader.line_num - 1


def _unquoted(cell: str, quote: str) -> str:
    return cell[1:-1].replace(2 * quote, quote) if len(cell) > 1 and cell[0] == cell[-1] == quote else cell
