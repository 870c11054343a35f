"""Texts for visitors, the garden's name, notes and reasons on contributions, and counts of use."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for table, columns in (
        ("store_state", ("garden_name", "garden_tagline")),
        ("species", ("description", "link", "where_it_grows")),
        ("leaf_references", ("note",)),
        ("contributions", ("reason",)),
    ):
        for column in columns:
            op.add_column(table, sa.Column(column, sa.Text))
    op.add_column(
        "contributions", sa.Column("suggested", sa.Boolean, nullable=False, server_default=sa.false())
    )
    _add_to_json("contributions", "details", {"note": None})
    _add_to_json("species", "moved", {"texts": {}})
    # Restoring an older dump on Postgres leaves this table behind, with counts of another library's species.
    op.drop_table("usage_counts", if_exists=True)
    op.create_table(
        "usage_counts",
        sa.Column("day", sa.Date, primary_key=True),
        sa.Column("outcome", sa.Text, primary_key=True),
        sa.Column("species_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("requests", sa.BigInteger, nullable=False),
    )


def _add_to_json(table_name: str, column: str, added: dict[str, object]) -> None:
    table = sa.table(table_name, sa.column("id"), sa.column(column, sa.JSON))
    connection = op.get_bind()
    for row_id, stored in connection.execute(sa.select(table)).all():
        if stored:
            connection.execute(sa.update(table).where(table.c.id == row_id).values({column: stored | added}))
