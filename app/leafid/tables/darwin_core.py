"""The data files of a Darwin Core Archive, read as its `meta.xml` says (https://dwc.tdwg.org/text/)."""

import io
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import IO
from xml.etree import ElementTree

from leafid.core.errors import InputError
from leafid.tables.delimited import split_lines, text_lines
from leafid.tables.table import Row, Table, column_key

RECORD_ID = "core record id"
"""The column that joins an extension's rows to the core's."""


@dataclass(frozen=True)
class DataFile:
    """The core or an extension."""

    row_type: str
    locations: list[str]
    encoding: str
    separator: str
    quote: str
    header_lines: int
    columns: dict[str, list[int]]
    """Where each term is. Two vocabularies may share a term, as `dc:rights` and `dcterms:rights` do."""
    defaults: dict[str, str]


def read_descriptor(content: bytes, name: str) -> list[DataFile]:
    """The core and then the extensions; nothing for XML that describes no archive."""
    try:
        root = ElementTree.fromstring(content)
        core = root.find("{*}core")
        return [] if core is None else [_data_file(part) for part in (core, *root.iterfind("{*}extension"))]
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{name} is not a readable description of an archive ({error}).") from None


def described_table(
    stream: IO[bytes], name: str, part: DataFile, aliases: Mapping[str, Sequence[str]]
) -> Table:
    lines = text_lines(stream, name, encoding=part.encoding)
    rows = islice(split_lines(lines, part.separator, name, quote=part.quote), part.header_lines, None)
    return Table(name, list(part.columns), _described_rows(rows, name, part), aliases)


def _described_rows(rows: Iterator[Row], name: str, part: DataFile) -> Iterator[Row]:
    width = 1 + max((index for indexes in part.columns.values() for index in indexes), default=0)
    firsts = [indexes[0] if indexes else -1 for indexes in part.columns.values()]
    fallbacks = [
        (at, indexes[1:], part.defaults.get(term, ""))
        for at, (term, indexes) in enumerate(part.columns.items())
        if len(indexes) > 1 or term in part.defaults
    ]
    for line, cells in rows:
        if not any(cells):
            continue
        if len(cells) < width:
            raise InputError(f"{name}, line {line}: {len(cells)} cells, where meta.xml describes {width}.")
        cells.append("")  # for the terms that have only a default
        values = [cells[index] for index in firsts]
        for at, others, default in fallbacks:
            values[at] = values[at] or next((cells[index] for index in others if cells[index]), default)
        yield line, values


def _data_file(part: ElementTree.Element) -> DataFile:
    """The defaults are those of the standard."""
    columns: defaultdict[str, list[int]] = defaultdict(list)
    defaults, terms = {}, dict[str, str]()
    for field in part.iterfind("{*}field"):
        written = field.attrib["term"].rpartition("/")[2]
        term = terms.setdefault(column_key(written), written)
        columns[term] += [_count(field.attrib["index"])] if "index" in field.attrib else []
        if "default" in field.attrib:
            defaults[term] = field.attrib["default"]
    for record_id in (*part.iterfind("{*}id"), *part.iterfind("{*}coreid")):
        if columns:
            columns[RECORD_ID].append(_count(record_id.attrib["index"]))
    encoding = part.get("encoding") or "UTF-8"
    io.TextIOWrapper(io.BytesIO(), encoding)  # refuses what is no text encoding
    separator = part.get("fieldsTerminatedBy", ",").replace("\\t", "\t")
    quote = part.get("fieldsEnclosedBy", '"')
    if len(separator) != 1 or len(quote) > 1 or separator == quote:
        raise ValueError("its separator and its quotation mark must be one character each")
    return DataFile(
        row_type=part.get("rowType", ""),
        locations=[(one.text or "").strip() for one in part.iterfind("{*}files/{*}location")],
        encoding=encoding,
        separator=separator,
        quote=quote,
        header_lines=_count(part.get("ignoreHeaderLines", "0")),
        columns=dict(columns),
        defaults=defaults,
    )


def _count(text: str) -> int:
    if not 0 <= int(text) < 2**16:
        raise ValueError(f"{text} is no number of a column or a line")
    return int(text)
