"""The name and the tagline that the page shows."""

from sqlalchemy import Connection, select, update

from leafid.core.records import Garden
from leafid.store import revisions
from leafid.store.database import Database
from leafid.store.tables import state


def get(connection: Connection) -> Garden:
    return Garden(*connection.execute(select(state.c.garden_name, state.c.garden_tagline)).one())


def put(database: Database, garden: Garden) -> None:
    with database.write() as connection:
        revisions.bump(connection)
        connection.execute(update(state).values(garden_name=garden.name, garden_tagline=garden.tagline))
