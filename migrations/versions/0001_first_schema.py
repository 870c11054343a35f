"""The first schema."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    _revisions()
    _species()
    _references()
    _field_use()
    if op.get_bind().dialect.name == "postgresql":  # compressing pictures again only costs time
        op.execute("ALTER TABLE originals ALTER COLUMN data SET STORAGE EXTERNAL")
        op.execute("ALTER TABLE contribution_pictures ALTER COLUMN original SET STORAGE EXTERNAL")
        op.execute("ALTER TABLE descriptors ALTER COLUMN data SET STORAGE EXTERNAL")


def _revisions() -> None:
    state = op.create_table(
        "store_state",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("revision", sa.BigInteger, nullable=False),
    )
    revisions = op.create_table(
        "revisions",
        sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("epoch", sa.Text, nullable=False),
    )
    op.bulk_insert(state, [{"id": 1, "revision": 0}])
    op.bulk_insert(revisions, [{"number": 0, "epoch": secrets.token_hex(8)}])


def _species() -> None:
    op.create_table(
        "species",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("authorship", sa.Text),
        sa.Column("family", sa.Text),
        sa.Column("common_names", sa.JSON, nullable=False),
        sa.Column("gbif_key", sa.BigInteger),
        sa.Column("merged_into", sa.Integer),
        sa.Column("revision", sa.BigInteger, nullable=False, index=True),
    )
    op.create_table(
        "species_names",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("species_id", sa.Integer, sa.ForeignKey("species.id"), nullable=False, index=True),
    )


def _references() -> None:
    op.create_table(
        "leaf_references",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("sha256", sa.Text, nullable=False, unique=True),
        sa.Column("species_id", sa.Integer, sa.ForeignKey("species.id"), nullable=False),
        sa.Column("added_as", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("filename", sa.Text),
        sa.Column("specimen_id", sa.Text),
        sa.Column("side", sa.Text),
        sa.Column("capture", sa.Text),
        sa.Column("author", sa.Text),
        sa.Column("licence", sa.Text),
        sa.Column("latitude", sa.Double),
        sa.Column("longitude", sa.Double),
        sa.Column("width", sa.Integer, nullable=False),
        sa.Column("height", sa.Integer, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False, index=True),
        sa.Index("ix_leaf_references_species", "species_id", "id"),
    )
    op.create_table(
        "originals",
        sa.Column("sha256", sa.Text, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "thumbnails",
        sa.Column("sha256", sa.Text, primary_key=True),
        sa.Column("cutout", sa.LargeBinary, nullable=False),
        sa.Column("frame", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "descriptors",
        sa.Column("reference_id", sa.Integer, sa.ForeignKey("leaf_references.id"), primary_key=True),
        sa.Column("version", sa.Text, primary_key=True),
        sa.Column("leased_until", sa.Double),
        sa.Column("problem", sa.Text),
        sa.Column("data", sa.LargeBinary),
    )


def _field_use() -> None:
    op.create_table(
        "api_keys",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False, unique=True),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("revoked_at", sa.Double),
    )
    op.create_table(
        "contributions",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("contributor", sa.Text, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("species", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False, index=True),
        sa.Column("details", sa.JSON, nullable=False),
        sa.Column("reference_id", sa.Integer, sa.ForeignKey("leaf_references.id")),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.UniqueConstraint("contributor", "sha256"),
    )
    op.create_table(
        "contribution_pictures",
        sa.Column("contribution_id", sa.Integer, sa.ForeignKey("contributions.id"), primary_key=True),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("descriptor", sa.LargeBinary, nullable=False),
        sa.Column("cutout", sa.LargeBinary, nullable=False),
        sa.Column("frame", sa.LargeBinary, nullable=False),
        sa.Column("original", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "occurrences",
        sa.Column("name_key", sa.Text, primary_key=True),
        sa.Column("cells", sa.LargeBinary, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False, index=True),
    )
