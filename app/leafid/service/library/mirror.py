"""The library in memory: a cache of the store that follows its revisions."""

import gc
import logging
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache
from itertools import compress
from operator import not_
from typing import Any, NamedTuple

from sqlalchemy import Connection

from leafid.core.descriptors import CUTOUT_BYTES, INTERIM_VERSIONS, VERSIONS
from leafid.core.errors import NotReadyError
from leafid.core.records import Garden, Species, State
from leafid.core.types import Method
from leafid.search.index import new_index
from leafid.search.location import Ranges
from leafid.search.projection import shipped_projection
from leafid.store import descriptors, garden, keys, occurrences, references, revisions, species
from leafid.store.database import Database
from leafid.store.descriptors import Changes, Described, Versions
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
        self._versions = [_stored_versions(method) for method in self.indexes]
        self.projected = 0
        """How many cut-outs the index has had to project, for want of a stored projection."""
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
        self._complete: set[Method] = set()
        self._complete_for_foliage = False
        self.keys: dict[str, keys.Key] = {}
        self.garden = Garden()
        self.ranges = Ranges({})
        self._ranges_stamp: occurrences.Stamp = frozenset()

    def catch_up(self, connection: Connection, now: revisions.Revision) -> None:
        """Repeating this after a failure does no harm."""
        since = self.revision.number if self.revision else -1
        self.species.update({one.id: one for one in species.changed_since(connection, since)})
        with nullcontext() if self.revision else self._loading(references.count_active(connection)):
            for changes in descriptors.changed_since(connection, since, self._versions):
                self._apply(changes)
        self.keys = {key.sha256: key for key in keys.list_keys(connection)}
        self.garden = garden.get(connection)
        if (stamp := occurrences.stamp(connection)) != self._ranges_stamp:
            self.ranges, self._ranges_stamp = Ranges(occurrences.cells_by_species(connection)), stamp
        self._complete |= {method for method, waiting in self.undescribed.items() if not waiting}
        self._complete_for_foliage |= not self.to_upgrade
        self.revision = now

    def check_described(self, method: Method | None = None, *, for_foliage: bool = False) -> None:
        """Half a library would give wrong answers. Once it was complete, later additions do not count."""
        for each, waiting in self.undescribed.items():
            if waiting and method in (None, each) and each not in self._complete:
                raise NotReadyError(f"{len(waiting)} references are still being described. Try again soon.")
        if for_foliage and not self._complete_for_foliage and (left := self.to_upgrade):
            raise NotReadyError(
                f"{left} references are still being prepared for photos of foliage. "
                "Try again soon, or send one leaf on a plain sheet of paper."
            )

    @contextmanager
    def _loading(self, count: int) -> Iterator[None]:
        with ExitStack() as stack:
            if gc.isenabled():  # rows hold no cycles, and looking for some takes an eighth of the time
                gc.disable()
                stack.callback(gc.enable)
            for index in self.indexes.values():
                stack.enter_context(index.loading(count))
            yield

    def _apply(self, changes: Changes) -> None:
        active = [state == State.ACTIVE for state in changes.states]
        self._note_references(changes, active)
        for (method, index), described in zip(self.indexes.items(), changes.described, strict=True):
            found = [
                is_active and data is not None for is_active, data in zip(active, described.data, strict=True)
            ]
            index.remove(compress(changes.ids, map(not_, found)))
            columns: tuple[Sequence[Any], ...] = (changes.ids, changes.species_ids, described.data)
            reference_ids, species_ids, data = (list(compress(column, found)) for column in columns)
            index.add(reference_ids, species_ids, data)
            # Only now, so that nothing counts as described before it can be found.
            self._note_states(method, changes.ids, active, described)
            if method is Method.COMBINED:
                self.projected += sum(len(each) >= CUTOUT_BYTES for each in data)

    def _note_references(self, changes: Changes, active: Sequence[bool]) -> None:
        entry = cache(ReferenceEntry)  # equal ones are shared
        credits = map(credit, changes.authors, changes.licences)
        rows = zip(changes.ids, changes.species_ids, active, credits, changes.pictures, strict=True)
        for reference_id, species_id, is_active, its_credit, picture in rows:
            old = self.references.get(reference_id)
            public = is_active and picture == PictureState.PUBLIC
            for by_species, belongs in ((self.members, is_active), (self.pictured, public)):
                if old and (not belongs or old.species_id != species_id):
                    by_species[old.species_id].pop(reference_id, None)
                if belongs:
                    by_species[species_id][reference_id] = None
            if is_active:
                self.references[reference_id] = entry(species_id, its_credit)
            elif old:
                del self.references[reference_id]
            if is_active and picture == PictureState.OUTDATED:
                self.outdated_pictures.add(reference_id)
            else:
                self.outdated_pictures.discard(reference_id)

    def _note_states(
        self, method: Method, reference_ids: Sequence[int], active: Sequence[bool], described: Described
    ) -> None:
        undescribed, interim, failed, to_retry = set(), set(), set(), set()
        rows = compress(zip(reference_ids, *described, strict=True), active)
        for reference_id, data, problem, leased_until, is_interim in rows:
            if is_interim:
                interim.add(reference_id)
            if problem:
                failed.add(reference_id)
                if leased_until and not is_interim:
                    to_retry.add(reference_id)
            elif data is None:
                undescribed.add(reference_id)
        for by_method, now in (
            (self.undescribed, undescribed),
            (self.interim, interim),
            (self.failed, failed),
            (self.to_retry, to_retry),
        ):
            by_method[method] |= now
            if len(by_method[method]) > len(now):
                by_method[method] -= set(reference_ids) - now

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


def _stored_versions(method: Method) -> Versions:
    short = shipped_projection().version if method is Method.COMBINED else None
    return Versions(VERSIONS[method], INTERIM_VERSIONS[method], short)


def credit(author: str | None, licence: str | None) -> str | None:
    return f"{author}, {licence}" if author and licence else author or licence
