"""Watches of live sources, with their cursors, and the cascades that they follow."""

import sqlalchemy as sa
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Integer, Text

from rumorscope.store.sql.tables.columns import (
    DERIVED,
    UtcTime,
    cascade_key,
    created,
    metadata,
    of_cascade,
    required,
    serial,
)

KEEP_DAYS = 30


def _of_watch() -> Column[int]:
    return Column("watch", Integer, sa.ForeignKey("watches.id", ondelete="CASCADE"), primary_key=True)


watches = sa.Table(
    "watches",
    metadata,
    serial(),
    required("name", unique=True),
    required("source"),
    Column("dataset", Text),  # null for fact-checks
    required("options", JSON),  # what it looks for, and where
    required("keep_days", Double),
    required("paused", Boolean, default=False),
    required("cursor", JSON, default={}),  # committed with the posts
    required("stored", BigInteger, default=0),
    required("rate", Double, default=0),  # stored in a second, lately
    Column("heard_at", UtcTime),  # when the source last answered
    Column("reached_at", UtcTime),  # the time up to which its posts are stored
    Column("error", Text),
    Column("error_at", UtcTime),
    required("gaps", JSON, default=[]),
    created(),
    sqlite_autoincrement=True,
)

# No backup holds these.
watch_secrets = sa.Table("watch_secrets", metadata, _of_watch(), required("secrets", JSON))

# The cascades whose responses a watch takes.
followed = sa.Table(
    "followed",
    metadata,
    *cascade_key(primary_key=True),
    _of_watch(),
    required("key", BigInteger, index=True),  # as in `posts`
    of_cascade(),
)

# What a watch has yet to ask its source for: a root, an author's name, or a thread once more.
errands = sa.Table(
    "errands",
    metadata,
    _of_watch(),
    *(required(name, primary_key=True) for name in ("kind", "target")),
    required("due_at", UtcTime),
    Column("state", JSON),
    sa.Index("errands_by_due", "watch", "kind", "due_at"),
)

# The version of the record at which a cascade last changed in another way than by gaining posts.
reworked = sa.Table(
    "reworked",
    metadata,
    *cascade_key(primary_key=True),
    required("version", BigInteger),
    of_cascade(),
    info=DERIVED,
)
