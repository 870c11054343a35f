"""Who may see a picture, and GBIF keys with letters."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _visibility()
    _gbif_keys_as_text()


def _visibility() -> None:
    op.add_column("leaf_references", sa.Column("visibility", sa.Text, nullable=False, server_default="auto"))
    op.add_column("thumbnails", sa.Column("sure", sa.Boolean))
    op.create_index("ix_thumbnails_sure", "thumbnails", ["sha256", "sure"])
    contributions = sa.table("contributions", sa.column("id"), sa.column("details", sa.JSON))
    connection = op.get_bind()
    for row in connection.execute(sa.select(contributions)).all():
        changed = sa.update(contributions).where(contributions.c.id == row.id)
        connection.execute(changed.values(details={**row.details, "visibility": "auto"}))


def _gbif_keys_as_text() -> None:
    """By way of a new column: SQLite can change a type only by copying the table, which others refer to."""
    op.execute("ALTER TABLE species RENAME COLUMN gbif_key TO gbif_number")
    op.add_column("species", sa.Column("gbif_key", sa.Text))
    op.execute("UPDATE species SET gbif_key = CAST(gbif_number AS TEXT)")
    op.execute("ALTER TABLE species DROP COLUMN gbif_number")
