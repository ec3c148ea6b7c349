"""The latest search of each data set for coordinated accounts."""

import sqlalchemy as sa
from sqlalchemy import JSON, Column, Double, Integer, Text

from rumorscope.store.sql.tables.columns import metadata, of_dataset, required

coordination_searches = sa.Table(
    "coordination_searches",
    metadata,
    required("dataset", primary_key=True),
    required("window_seconds", Double),
    required("false_discovery", Double),
    Column("revision", Text),  # a digest of the cascades' revisions; null once `forget` has erased the pairs
    of_dataset(),
)

coordinated_pairs = sa.Table(
    "coordinated_pairs",
    metadata,
    *(required(name, primary_key=True) for name in ("dataset", "account", "other", "signal")),
    required("group", Integer),
    required("shared", Integer),
    required("expected", Double),
    required("q", Double),
    required("evidence", JSON),
    of_dataset(),
)
