import hashlib

from sqlalchemy import func, select

from leafid.core.descriptors import VERSIONS
from leafid.core.types import Method
from leafid.service.library.mirror import Mirror
from leafid.store import references, tables


def whole_references(database):
    """The references by SHA-256, after checking that none is half-written and that each can be found."""
    mirror = Mirror(database, [Method.HISTOGRAMS])
    mirror.refresh()
    index = mirror.contents.indexes[Method.HISTOGRAMS]
    with database.read() as connection:
        found = {one.sha256: one for one in references.stream(connection)}
        for table in (tables.references, tables.originals, tables.thumbnails):
            assert connection.scalar(select(func.count()).select_from(table)) == len(found)
        assert len(index) == len(found)
        own = tables.descriptors.c
        query = select(own.reference_id, own.data).where(own.version == VERSIONS[Method.HISTOGRAMS])
        descriptors = dict(connection.execute(query).all())
        for sha256, one in found.items():
            assert hashlib.sha256(references.original(connection, one.id)).hexdigest() == sha256
            assert index.search([descriptors[one.id]], k=1).species_ids[0] == one.species_id
    return found


def count(database, table, *conditions):
    with database.read() as connection:
        return connection.scalar(select(func.count()).select_from(table).where(*conditions))
