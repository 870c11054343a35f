"""Where species are recorded: for each name, the set of its cells. No coordinate is ever stored.

Rows go by name, so records can come before their species does, and follow it through a renaming or a merge.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, delete, select

from leafid.store import revisions
from leafid.store.database import Database, upsert
from leafid.store.tables import names, occurrences

STORED = np.dtype("<i4")
BATCH = 1000

Cells = NDArray[np.int32]
Stamp = frozenset[tuple[int, str, int]]

_OF_LIBRARY = occurrences.join(names, names.c.key == occurrences.c.name_key)


def add(database: Database, cells_by_key: Mapping[str, Cells], *, replace: bool = False) -> None:
    """Join the cells to those already stored, or put them in their place. All or nothing."""
    with database.write() as connection:
        revision = revisions.bump(connection)
        if replace:
            connection.execute(delete(occurrences))
        insert = upsert(connection, occurrences)
        write = insert.on_conflict_do_update(
            index_elements=["name_key"], set_={"cells": insert.excluded.cells, "revision": revision}
        )
        keys = iter(cells_by_key)
        while batch := {key: cells_by_key[key] for key in islice(keys, BATCH)}:
            for row in connection.execute(select(occurrences).where(occurrences.c.name_key.in_(batch))):
                batch[row.name_key] = np.union1d(batch[row.name_key], np.frombuffer(row.cells, STORED))
            rows = [
                {"name_key": key, "cells": cells.astype(STORED).tobytes(), "revision": revision}
                for key, cells in batch.items()
            ]
            connection.execute(write, rows)


def stamp(connection: Connection) -> Stamp:
    """Changes whenever `cells_by_species` does, and reads no cells."""
    query = select(names.c.species_id, names.c.key, occurrences.c.revision).select_from(_OF_LIBRARY)
    return frozenset((row.species_id, row.key, row.revision) for row in connection.execute(query))


def cells_by_species(connection: Connection) -> dict[int, Cells]:
    """For the library's species, under their accepted names and their synonyms."""
    parts: defaultdict[int, list[bytes]] = defaultdict(list)
    for row in connection.execute(select(names.c.species_id, occurrences.c.cells).select_from(_OF_LIBRARY)):
        parts[row.species_id].append(row.cells)
    return {species: np.frombuffer(b"".join(cells), STORED) for species, cells in parts.items()}
