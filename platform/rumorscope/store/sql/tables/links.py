"""Fact-checks, and the links between claims."""

import sqlalchemy as sa
from sqlalchemy import Boolean, Column, Double, Text

from rumorscope.store.sql.tables.columns import UtcTime, cascade_key, metadata, required

FACT_CHECKS = ":fact-checks"  # stands for their data set among the claims; no real one has a colon

fact_checks = sa.Table(
    "fact_checks",
    metadata,
    required("id", primary_key=True),
    required("claim"),
    *(Column(name, Text) for name in ("rating", "publisher", "url", "published")),
)

# The keys by which each post and fact-check is found. `linked` is false until its matches are stored.
claims = sa.Table(
    "claims",
    metadata,
    *cascade_key(primary_key=True),
    Column("revision", Text),
    Column("posted_at", UtcTime),
    required("text_hash"),
    required("wording", sa.LargeBinary),
    Column("meaning", sa.LargeBinary),
    Column("encoder", Text),
    required("linked", Boolean),
)

# The record of the graph's SAME_CLAIM edges, and of the links from posts to fact-checks.
claim_links = sa.Table(
    "claim_links",
    metadata,
    *cascade_key(primary_key=True),
    required("other_dataset", primary_key=True),
    required("other_id", primary_key=True),
    required("similarity", Double),
    required("matched_by"),
    sa.Index("claim_links_by_other", "other_dataset", "other_id"),
)
