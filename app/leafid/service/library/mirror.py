"""The library in memory: a cache of the store that follows its revisions."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row

from leafid.core.descriptors import INTERIM_VERSIONS, VERSIONS
from leafid.core.records import Garden, Species, State
from leafid.core.types import Method
from leafid.search.index import new_index
from leafid.search.location import Ranges
from leafid.store import descriptors, garden, keys, occurrences, revisions, species
from leafid.store.database import Database
from leafid.store.public_pictures import PictureState

log = logging.getLogger(__name__)


class ReferenceEntry(NamedTuple):
    species_id: int
    credit: str | None


class Contents:
    """One thread at a time applies changes. Others may read meanwhile."""

    def __init__(self, methods: Sequence[Method]) -> None:
        self.revision: revisions.Revision | None = None
        self.indexes = {method: new_index(method) for method in methods}
        self.species: dict[int, Species] = {}
        """Merged ones stay, since a search that began before the merge may still name them."""
        self.references: dict[int, ReferenceEntry] = {}
        self.members: defaultdict[int, dict[int, None]] = defaultdict(dict)
        """Each species' references, as an ordered set."""
        self.pictured: defaultdict[int, dict[int, None]] = defaultdict(dict)
        """Those of `members` whose picture the public may see."""
        self.outdated_pictures: set[int] = set()
        self.undescribed: dict[Method, set[int]] = {method: set() for method in methods}
        self.interim: dict[Method, set[int]] = {method: set() for method in methods}
        """Served by an earlier version's descriptor until their own is there."""
        self.to_retry: dict[Method, set[int]] = {method: set() for method in methods}
        self.failed: dict[Method, set[int]] = {method: set() for method in methods}
        self.keys: dict[str, keys.Key] = {}
        self.garden = Garden()
        self.ranges = Ranges({})
        self._ranges_stamp: occurrences.Stamp = frozenset()

    def catch_up(self, connection: Connection, now: revisions.Revision) -> None:
        """Repeating this after a failure does no harm."""
        since = self.revision.number if self.revision else -1
        self.species.update({one.id: one for one in species.changed_since(connection, since)})
        for method in self.indexes:
            for rows in descriptors.changed_since(
                connection, since, VERSIONS[method], INTERIM_VERSIONS[method]
            ):
                self._apply(method, rows)
        self.keys = {key.sha256: key for key in keys.list_keys(connection)}
        self.garden = garden.get(connection)
        if (stamp := occurrences.stamp(connection)) != self._ranges_stamp:
            self.ranges, self._ranges_stamp = Ranges(occurrences.cells_by_species(connection)), stamp
        self.revision = now

    def _apply(self, method: Method, rows: Sequence[Row[*tuple[Any, ...]]]) -> None:
        added, removed, shared = [], [], dict[ReferenceEntry, ReferenceEntry]()
        for reference_id, species_id, state, author, licence, picture, data, *_ in rows:
            active, old = state == State.ACTIVE, self.references.get(reference_id)
            public = active and picture == PictureState.PUBLIC
            for by_species, belongs in ((self.members, active), (self.pictured, public)):
                if old and (not belongs or old.species_id != species_id):
                    by_species[old.species_id].pop(reference_id, None)
                if belongs:
                    by_species[species_id][reference_id] = None
            if active:
                entry = ReferenceEntry(species_id, credit(author, licence))
                self.references[reference_id] = shared.setdefault(entry, entry)
            elif old:
                del self.references[reference_id]
            if active and picture == PictureState.OUTDATED:
                self.outdated_pictures.add(reference_id)
            else:
                self.outdated_pictures.discard(reference_id)
            if active and data is not None:
                added.append((reference_id, species_id, data))
            else:
                removed.append(reference_id)
        self.indexes[method].remove(removed)
        if added:
            self.indexes[method].add(*zip(*added, strict=True))
        # Only now, so that nothing counts as described before it can be found.
        self._note_states(method, rows)

    def _note_states(self, method: Method, rows: Sequence[Row[*tuple[Any, ...]]]) -> None:
        active = [
            row
            for row in rows
            if row.state == State.ACTIVE and (row.data is None or row.problem or row.interim)
        ]
        states = (
            (self.undescribed, {row.id for row in active if row.data is None and not row.problem}),
            (self.interim, {row.id for row in active if row.interim}),
            (self.failed, {row.id for row in active if row.problem}),
            (
                self.to_retry,
                {row.id for row in active if row.problem and row.leased_until and not row.interim},
            ),
        )
        for by_method, now in states:
            by_method[method] |= now
            if len(by_method[method]) > len(now):
                by_method[method] -= {row.id for row in rows} - now

    def pictured_reference(self, species_id: int, preferred: int | None = None) -> int | None:
        """The preferred reference if the public may see its picture, or else the species' first such one."""
        pictured = self.pictured.get(species_id, {})
        return preferred if preferred in pictured else min(list(pictured), default=None)

    @property
    def to_describe(self) -> int:
        """References that some method cannot find until they are described."""
        return max(map(len, self.undescribed.values()))

    @property
    def to_upgrade(self) -> int:
        """References that can be compared with picked leaves, but not yet with foliage."""
        return max(map(len, self.interim.values()))


class Mirror:
    def __init__(self, database: Database, methods: Sequence[Method]) -> None:
        self.database, self.methods = database, methods
        self.contents = Contents(methods)
        self._lock = threading.Lock()
        self._current_at = time.monotonic()

    @property
    def lag(self) -> float:
        """Seconds since the mirror was last known to equal the store."""
        return time.monotonic() - self._current_at

    def refresh(self) -> None:
        """Take in everything that was committed before this call."""
        with self._lock:
            started, contents = time.monotonic(), self.contents
            while not self._follow(contents):
                log.warning("The store was restored or replaced. Loading it afresh.")
                # A plain pg_restore knows nothing of the keys that were revoked after the dump.
                if revoked := [key for key in contents.keys.values() if key.revoked_at]:
                    keys.carry_over(self.database, revoked)
                contents = Contents(self.methods)
            self.contents, self._current_at = contents, started

    def _follow(self, contents: Contents) -> bool:
        """False if the store's history is no longer the one that `contents` came from."""
        with self.database.read() as connection:
            now = revisions.current(connection)
            if now != contents.revision:
                if contents.revision and not revisions.in_history(connection, contents.revision):
                    return False
                contents.catch_up(connection, now)
        return True


def credit(author: str | None, licence: str | None) -> str | None:
    return f"{author}, {licence}" if author and licence else author or licence
