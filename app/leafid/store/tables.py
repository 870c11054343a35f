"""The tables as the queries see them. `migrations/` creates them. Times are seconds since 1970."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    false,
)

metadata = MetaData()

state = Table(
    "store_state",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("revision", BigInteger, nullable=False),
    Column("garden_name", Text),
    Column("garden_tagline", Text),
)
"""One row. A write that servers must follow raises `revision`, and stamps the changed rows with it."""

revisions = Table(
    "revisions",
    metadata,
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("epoch", Text, nullable=False),
)
"""A random word per revision. It tells a restored backup from the history that a server has followed."""

species = Table(
    "species",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("authorship", Text),
    Column("family", Text),
    Column("common_names", JSON, nullable=False),
    Column("gbif_key", Text),
    Column("description", Text),
    Column("link", Text),
    Column("where_it_grows", Text),
    Column("merged_into", Integer),
    Column("moved", JSON(none_as_null=True)),
    Column("revision", BigInteger, nullable=False, index=True),
)
"""A merged species stays. `moved` says what it gave to the other, so that the merge can be undone."""

names = Table(
    "species_names",
    metadata,
    Column("key", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("species_id", ForeignKey("species.id"), nullable=False, index=True),
)
"""Accepted names and synonyms alike, by their normalised key."""

references = Table(
    "leaf_references",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("sha256", Text, nullable=False, unique=True),
    Column("species_id", ForeignKey("species.id"), nullable=False),
    Column("added_as", Text, nullable=False),
    Column("label_in_full", Boolean, nullable=False, server_default=false()),
    Column("state", Text, nullable=False),
    Column("filename", Text),
    Column("specimen_id", Text),
    Column("side", Text),
    Column("capture", Text),
    Column("author", Text),
    Column("licence", Text),
    Column("latitude", Double),
    Column("longitude", Double),
    Column("visibility", Text, nullable=False, server_default="auto"),
    Column("note", Text),
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("revision", BigInteger, nullable=False, index=True),
    Index("ix_leaf_references_species", "species_id", "id"),
)
"""`added_as` is the key of the first label. Without `label_in_full`, its last words may have been taken for
an author and dropped, as the first release did.
A purged row stays, emptied, so that imports skip its picture.
"""

originals = Table(
    "originals",
    metadata,
    Column("sha256", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

thumbnails = Table(
    "thumbnails",
    metadata,
    Column("sha256", Text, primary_key=True),
    Column("public_cutout", LargeBinary, key="cutout", nullable=False),
    Column("frame", LargeBinary, nullable=False),
    Column("sure", Boolean),
    Index("ix_thumbnails_sure", "sha256", "sure"),  # or SQLite would read the pictures to reach `sure`
)
"""`sure`: the cut-out shows plant pixels only. NULL: an older release made it, and it is to be made again."""

descriptors = Table(
    "descriptors",
    metadata,
    Column("reference_id", ForeignKey("leaf_references.id"), primary_key=True),
    Column("version", Text, primary_key=True),
    Column("leased_until", Double),
    Column("problem", Text),
    Column("data", LargeBinary),
)
"""A row holds a descriptor, or the reason why there is none, or the lease of whoever is computing it."""

keys = Table(
    "api_keys",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("sha256", Text, nullable=False, unique=True),
    Column("created_at", Double, nullable=False),
    Column("revoked_at", Double),
)

contributions = Table(
    "contributions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("contributor", Text, nullable=False),
    Column("sha256", Text, nullable=False),
    Column("species", Text, nullable=False),
    Column("suggested", Boolean, nullable=False, server_default=false()),
    Column("state", Text, nullable=False, index=True),
    Column("reason", Text),
    Column("details", JSON, nullable=False),
    Column("reference_id", ForeignKey("leaf_references.id")),
    Column("created_at", Double, nullable=False),
    UniqueConstraint("contributor", "sha256"),
)
"""`species` is empty where the contributor does not know it."""

contribution_pictures = Table(
    "contribution_pictures",
    metadata,
    Column("contribution_id", ForeignKey("contributions.id"), primary_key=True),
    Column("version", Text, nullable=False),
    Column("descriptor", LargeBinary, nullable=False),
    Column("cutout", LargeBinary, nullable=False),
    Column("frame", LargeBinary, nullable=False),
    Column("original", LargeBinary, nullable=False),
)
"""Kept only while the contribution is pending, and apart from everything that the public can reach."""

usage_counts = Table(
    "usage_counts",
    metadata,
    Column("day", Date, primary_key=True),
    Column("outcome", Text, primary_key=True),
    Column("species_id", Integer, primary_key=True, autoincrement=False),
    Column("requests", BigInteger, nullable=False),
)

occurrences = Table(
    "occurrences",
    metadata,
    Column("name_key", Text, primary_key=True),
    Column("cells", LargeBinary, nullable=False),
    Column("revision", BigInteger, nullable=False, index=True),
)
