"""Derived tables for the ranking: each cascade's signals, recent activity and severity."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import JSON, Boolean, Column, Double, Integer, Text

from rumorscope.store.sql.tables.columns import (
    DERIVED,
    UtcTime,
    cascade_key,
    created,
    metadata,
    of_cascade,
    required,
)


def _of_a_cascade(name: str, *parts: Any) -> sa.Table:
    return sa.Table(name, metadata, *cascade_key(primary_key=True), *parts, of_cascade(), info=DERIVED)


# What the post and its responses say.
signals = _of_a_cascade(
    "signals",
    Column("revision", Text),  # null once the coordinated groups have changed
    Column("claim", Double),
    Column("wording", Double),
    required("dispute", Double),
    *(required(name, Integer) for name in ("replies", "denials", "doubts", "coordinated", "stated_reach")),
    Column("quote", Text),
    Column("stances", JSON(none_as_null=True)),  # the denials and doubts that were counted, by id
)

# Responses by minute since 1970, for each cascade's latest hour: enough to tell its growth at any later time.
activity = _of_a_cascade(
    "activity",
    required("minute", Integer, primary_key=True, autoincrement=False),
    required("responses", Integer),
    sa.Index("activity_by_minute", "dataset", "minute"),
)

rankings = _of_a_cascade(
    "rankings",
    Column("revision", Text),  # that of its signals
    required("severity", Double),
    Column("flag", Text),
    required("watched", Boolean, index=True),  # false until the scheduler has looked for alerts
    created(),
    required("changed_at", UtcTime),  # when its content or its flag last changed
    required("reach", Integer),  # its responses, or the platform's count of them if that is higher
    Column("grown_at", UtcTime),  # when its reach last rose
    required("signals", JSON),
    required("reasons", JSON),
)
