"""A page of a filtered list."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, func

from leafid.core.text import word_finder

STREAM_ROWS = 2000


def read_page(
    connection: Connection,
    query: Select[Any],
    *,
    text: str,
    searched: Sequence[ColumnElement[Any]],
    after: int,
    limit: int,
) -> tuple[Sequence[Row[Any]], int]:
    """The query's rows with ids above `after`, and how many there are on all pages.

    Every word of `text` must be in one of the `searched` columns. That is tested here, because SQLite, and
    Postgres in some locales, know the two cases of ASCII letters only.
    """
    row_id = query.selected_columns.id
    query = query.order_by(None)
    if not text.strip():
        total = connection.execute(query.with_only_columns(func.count(row_id))).scalar_one()
        return connection.execute(query.where(row_id > after).order_by(row_id).limit(limit)).all(), total
    holds_words = word_finder(text)
    joined = reduce(add, (func.coalesce(column + " ", "") for column in searched))
    texts = query.with_only_columns(row_id, joined).execution_options(yield_per=STREAM_ROWS)
    batches = connection.execute(texts).partitions()
    found = sorted(one for batch in batches for one, fields in batch if holds_words((fields,)))
    start = bisect_right(found, after)
    shown = query.where(row_id.in_(found[start : start + limit])).order_by(row_id)
    return connection.execute(shown).all(), len(found)
