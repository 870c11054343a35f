"""Alembic's entry point. leafid hands over a locked connection; the `alembic` command opens its own."""

from contextlib import ExitStack

from alembic import context

from leafid.core.settings import load_settings
from leafid.store.database import connect
from leafid.store.tables import metadata

with ExitStack() as stack:
    connection = context.config.attributes.get("connection")
    if connection is None:
        database = stack.enter_context(connect(load_settings()))
        connection = stack.enter_context(database.write())
    context.configure(connection=connection, target_metadata=metadata, render_as_batch=True)
    context.run_migrations()
