"""Stored projections spare a start its work, and never change an answer."""

import hashlib
from dataclasses import replace

import pytest
from sqlalchemy import update

from leafid.core.descriptors import VERSIONS
from leafid.core.records import Derived, Details, NewReference, Taxon
from leafid.core.types import Method
from leafid.names.scientific import parse_name
from leafid.search.projection import shipped_projection
from leafid.service import runtime
from leafid.service.library import projections
from leafid.service.library.mirror import Mirror
from leafid.store import adding, references, tables
from tests.faults.checks import count
from tests.harness import eventually
from tests.search.test_index import made_up, same
from tests.search.test_views import described

REFERENCES, CUTOUTS = 12, 9
IS_PROJECTION = tables.descriptors.c.version.not_in(VERSIONS.values())


def reference(number, seed=0):
    descriptors = {
        VERSIONS[Method.COMBINED]: described(number % 3, seed + number, foliage=number >= CUTOUTS),
        VERSIONS[Method.HISTOGRAMS]: made_up(Method.HISTOGRAMS, 1, seed=number)[0][0],
    }
    derived = Derived(descriptors=descriptors, cutout=b"", frame=b"", size=(1, 1), sure=True)
    taxon = Taxon(parse_name(("Acer rubrum", "Salix alba", "Ulmus minor")[number % 3]))
    return NewReference(b"", hashlib.sha256(bytes([number])).hexdigest(), derived, taxon, Details())


@pytest.fixture
def database(store, monkeypatch):
    for module in (projections, runtime):
        monkeypatch.setattr(module, "BATCH_REFERENCES", 5)
    adding.add(database := store.open(), [reference(number) for number in range(REFERENCES)])
    return database


def loaded(database):
    mirror = Mirror(database, [Method.COMBINED, Method.HISTOGRAMS])
    mirror.refresh()
    return mirror.contents


def assert_same_answers(one, other):
    for query in (described(1, 99, foliage=False), described(2, 99, foliage=True)):
        same(*(contents.indexes[Method.COMBINED].search([query], k=3) for contents in (one, other)))


def test_a_start_projects_only_what_is_not_stored(database):
    before = loaded(database)
    batches = projections.keep_projections(database)
    next(batches)
    partly = loaded(database)
    sum(batches)
    after = loaded(database)
    assert [contents.projected for contents in (before, partly, after)] == [CUTOUTS, CUTOUTS - 5, 0]
    assert after.revision == before.revision and not after.to_describe and not after.to_upgrade
    assert_same_answers(before, partly)
    assert_same_answers(before, after)


def test_projections_of_other_weights_are_ignored(database):
    projection, before = shipped_projection(), loaded(database)
    other = replace(projection, matrix=projection.matrix[::-1])
    assert other.version != projection.version
    sum(projections.keep_projections(database))
    with database.write() as connection:
        connection.execute(update(tables.descriptors).where(IS_PROJECTION).values(version=other.version))
    assert loaded(database).projected == CUTOUTS
    assert_same_answers(before, loaded(database))


def test_no_projection_outlasts_its_descriptor(database):
    batches, rival = projections.keep_projections(database), projections.keep_projections(database)
    next(batches)
    for purged in (1, 7):  # one that is stored, and one that is about to be
        references.set_deleted(database, purged, deleted=True)
        references.purge(database, purged)
    next(rival)
    sum(batches), sum(rival)
    assert count(database, tables.descriptors, tables.descriptors.c.reference_id.in_([1, 7])) == 0
    assert count(database, tables.descriptors, IS_PROJECTION) == REFERENCES - 2

    references.set_deleted(database, 2, deleted=True)
    adding.add(database, [reference(1, seed=50)], revive=True)
    assert loaded(database).projected == 1


def test_a_server_stores_what_it_had_to_project(store, database, pool):
    with runtime.running_service(store.settings(method="combined"), pool):
        eventually(lambda: count(database, tables.descriptors, IS_PROJECTION) == REFERENCES)
