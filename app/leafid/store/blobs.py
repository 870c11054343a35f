"""Moving a large original in and out of a column in pieces. At once, a driver would hold it three times."""

import io
import sqlite3
from typing import cast

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    Connection,
    case,
    func,
    literal,
    literal_column,
    select,
    update,
)
from sqlalchemy.dialects.postgresql import OID

PIECE_BYTES = 16_000_000


def at_first(data: bytes) -> bytes:
    """What to insert. `complete` then writes what was too large for that."""
    return data if len(data) <= PIECE_BYTES else b""


def complete(connection: Connection, column: Column[bytes], data: bytes, row: ColumnElement[bool]) -> None:
    """`column` must be its table's last, or SQLite builds the whole row in memory."""
    if len(data) <= PIECE_BYTES:
        return
    empty_row = update(column.table).where(row, func.length(column) == 0)
    if connection.dialect.name == "sqlite":
        reserve = empty_row.values({column: func.zeroblob(len(data))})
        for rowid in connection.scalars(reserve.returning(_rowid(column))).all():
            with _sqlite_blob(connection, column, rowid, readonly=False) as blob:
                blob.write(data)
        return
    scratch = select(func.lo_creat(-1))  # a large object, which no other transaction ever sees
    oid = literal(connection.scalar(scratch)).cast(OID)
    for start in range(0, len(data), PIECE_BYTES):
        piece = data[start : start + PIECE_BYTES]
        connection.execute(select(func.lo_put(oid, literal(start, BigInteger), piece)))
    connection.execute(empty_row.values({column: func.lo_get(oid)}))
    connection.execute(select(func.lo_unlink(oid)))


def read(connection: Connection, column: Column[bytes], *conditions: ColumnElement[bool]) -> bytes | None:
    """Of the one row that meets the conditions, if there is one."""
    size = func.length(column)
    row = connection.execute(select(size, case((size <= PIECE_BYTES, column))).where(*conditions)).first()
    if row is None or row[0] <= PIECE_BYTES:
        return row and cast(bytes, row[1])
    if connection.dialect.name == "sqlite":
        rowid = select(_rowid(column), size).where(*conditions)
        with connection.execute(rowid) as rows:  # while it is open, the row cannot go
            for found in rows:
                with _sqlite_blob(connection, column, found[0], readonly=True) as blob:
                    return blob.read()
        return None
    whole = io.BytesIO()
    for start in range(0, row[0], PIECE_BYTES):
        piece = connection.scalar(select(func.substr(column, start + 1, PIECE_BYTES)).where(*conditions))
        if piece is None:  # deleted meanwhile
            return None
        whole.write(piece)
    return whole.getvalue()


def _rowid(column: Column[bytes]) -> ColumnElement[int]:
    return literal_column(f"{column.table.name}.rowid")


def _sqlite_blob(
    connection: Connection, column: Column[bytes], rowid: int, *, readonly: bool
) -> sqlite3.Blob:
    driver = cast(sqlite3.Connection, connection.connection.driver_connection)
    return driver.blobopen(column.table.name, column.name, rowid, readonly=readonly)
