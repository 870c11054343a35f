"""How many identifications ended in which way, by day. No server mirrors these, so they take no revision."""

from collections import Counter
from datetime import date
from typing import NamedTuple

from sqlalchemy import Connection, select

from leafid.store.database import Database, upsert
from leafid.store.tables import usage_counts

NO_SPECIES = 0


class Ending(NamedTuple):
    day: date
    outcome: str
    """A verdict, or the code of a refusal."""
    species_id: int
    """Of the first species in a `match` or an `uncertain` answer, or else NO_SPECIES."""


def add(database: Database, counts: Counter[Ending]) -> None:
    endings = sorted(counts)  # one order for all servers, against deadlocks
    with database.write() as connection:
        new = upsert(connection, usage_counts)
        total = {"requests": usage_counts.c.requests + new.excluded.requests}
        connection.execute(
            new.on_conflict_do_update(index_elements=Ending._fields, set_=total),
            [{**ending._asdict(), "requests": counts[ending]} for ending in endings],
        )


def since(connection: Connection, first_day: date) -> Counter[Ending]:
    rows = connection.execute(select(usage_counts).where(usage_counts.c.day >= first_day))
    return Counter({Ending(row.day, row.outcome, row.species_id): row.requests for row in rows})
