"""The posts as they were stated, and the cascades and features that are made from them."""

import sqlalchemy as sa
from sqlalchemy import JSON, Boolean, Column, Double, Integer, Text

from rumorscope.store.sql.tables.columns import UtcTime, cascade_key, created, metadata, required, serial

STAGE_NAMES = ("initiation", "burst", "decay", "overall")
STAGE_STATISTICS = ("mean", "std", "negative_ratio", "user_entropy")
SHAPE_COUNTS = ("size", "depth", "breadth", "peak_hour", "last_hour", "burst_voices")
SHAPE_MEASURES = ("virality", "time_to_peak", "last_age", "burst_synchrony")

# `workspace` names this workspace; `graph` names the build of the graph that matches these tables.
facts = sa.Table("facts", metadata, required("name", primary_key=True), required("value"))

datasets = sa.Table(
    "datasets",
    metadata,
    required("name", primary_key=True),
    required("platform"),
    required("synthetic", Boolean),
)

loads = sa.Table(
    "loads",
    metadata,
    serial(),
    required("dataset"),
    required("folder"),
    required("format", Integer),
    required("applied", Boolean),
    created(),
)

cascades = sa.Table(
    "cascades",
    metadata,
    *cascade_key(primary_key=True),
    required("revision"),  # a digest of the content
    required("interactions", Integer),
    Column("posted_at", UtcTime),
    Column("label", Text),
    Column("excerpt", Text),
    Column("author", Text),
)

# Each binary column of these two holds the cascade's rows of a frame: see `contents.py`.
contents = sa.Table(
    "contents",
    metadata,
    *cascade_key(primary_key=True),
    *(required(name, sa.LargeBinary) for name in ("news", "interactions")),
)

enrichments = sa.Table(
    "enrichments",
    metadata,
    *cascade_key(primary_key=True),
    *(required(name, sa.LargeBinary) for name in ("affect", "engagements")),
)

profiles = sa.Table(
    "profiles",
    metadata,
    *(required(name, primary_key=True) for name in ("platform", "id")),
    Column("name", Text),
    *(Column(name, sa.BigInteger) for name in ("followers", "following", "posts")),
    Column("verified", Boolean),
    Column("verified_type", Text),
    Column("created", UtcTime),
)

changes = sa.Table(
    "changes",
    metadata,
    serial(),
    required("step", index=True),
    required("dataset"),
    required("ids", JSON),
    sqlite_autoincrement=True,
)

graph_changes = sa.Table(
    "graph_changes",
    metadata,
    serial(),
    required("kind"),
    required("scope"),
    required("ids", JSON),
    sqlite_autoincrement=True,
)

stage_features = sa.Table(
    "stage_features",
    metadata,
    *cascade_key(primary_key=True),
    required("revision"),
    required("recipe"),
    *(required(f"{stage}_count", Integer) for stage in STAGE_NAMES),
    *(Column(f"{stage}_{name}", Double) for stage in STAGE_NAMES for name in STAGE_STATISTICS),
    Column("emotion_change", Double),
    Column("burst_start", Double),
    Column("burst_end", Double),
    required("revivals", Integer),
    *(Column(name, Integer) for name in SHAPE_COUNTS),
    *(Column(name, Double) for name in SHAPE_MEASURES),
)

# The platforms that have CO_ENGAGED edges. They are `whole` until their ENGAGED edges change.
networks = sa.Table("networks", metadata, required("platform", primary_key=True), required("whole", Boolean))

embeddings = sa.Table(
    "embeddings",
    metadata,
    required("encoder", primary_key=True),
    required("text_hash", primary_key=True),
    required("vector", sa.LargeBinary),
)

# What is made anew from the journal and the other tables.
DERIVED = (cascades, contents, profiles, stage_features, enrichments, networks, changes, graph_changes)
