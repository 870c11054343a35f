"""Keeping the references' projections in the store. Without them a start is slower, and answers the same."""

from collections.abc import Iterator

from leafid.core.descriptors import VERSIONS
from leafid.core.types import Method
from leafid.search.projection import shipped_projection
from leafid.store import projections
from leafid.store.database import Database

BATCH_REFERENCES = 500
"""Of one transaction. Fewer than this are quickly projected at each start, and not worth a write."""


def keep_projections(database: Database) -> Iterator[int]:
    """Store those that are lacking. Yields the size of each batch, so that the caller can pause or stop."""
    projection, version = shipped_projection(), VERSIONS[Method.COMBINED]
    with database.read() as connection:
        lacking = projections.lacking(connection, version, projection.version)
    if len(lacking) >= BATCH_REFERENCES:
        for start in range(0, len(lacking), BATCH_REFERENCES):
            batch = lacking[start : start + BATCH_REFERENCES]
            projections.save(database, batch, version, projection.version, projection.shortened)
            yield len(batch)
