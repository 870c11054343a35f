"""Opening a table as people save it (CSV, TSV, xlsx), and finding its header."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

from leafid.core.errors import InputError
from leafid.tables.delimited import stream_errors, text_readings
from leafid.tables.table import Reading, Row, Table, column_key
from leafid.tables.workbook import sheet_readings

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods"})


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
        with stream_errors(name):
            magic = stream.read(4)
            stream.seek(0)
        if magic == b"\xd0\xcf\x11\xe0":
            raise InputError(f"{name} is an old or password-protected workbook. Save it as xlsx or CSV.")
        readings = (
            sheet_readings(stream, name, stack) if magic == b"PK\x03\x04" else text_readings(stream, name)
        )
        yield _find_header(readings, name, aliases or {}, required)


def _find_header(
    readings: Iterable[Reading], name: str, aliases: Mapping[str, Sequence[str]], required: Sequence[str]
) -> Table:
    wanted = {column: set(map(column_key, (column, *aliases.get(column, ())))) for column in required}
    known = set(map(column_key, chain(aliases, *aliases.values())))
    best: tuple[tuple[int, int, int], Row, Reading] | None = None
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
    table.require(required)
    return table
