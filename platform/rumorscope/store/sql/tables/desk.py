"""The desk's members and their work."""

import sqlalchemy as sa
from sqlalchemy import Column, Text

from rumorscope.store.sql.tables.columns import (
    UtcTime,
    cascade_key,
    created,
    metadata,
    of_dataset,
    required,
    serial,
)

reviews = sa.Table(
    "reviews",
    metadata,
    serial(),
    *cascade_key(),
    required("decision"),
    required("reviewer"),
    Column("note", Text),
    created(),
    Column("story_review", sa.Integer),  # the decision on a story, in which this post was left ticked
    sa.Index("reviews_by_cascade", "dataset", "news_id"),
    of_dataset(),
)

# Assignments and notes. They are kept apart from decisions, which become training labels.
case_events = sa.Table(
    "case_events",
    metadata,
    serial(),
    *cascade_key(),
    required("kind"),
    required("member"),
    Column("text", Text),  # the note, or the assignee
    created(),
    sa.Index("case_events_by_cascade", "dataset", "news_id"),
    of_dataset(),
)

members = sa.Table("members", metadata, required("name", primary_key=True), required("role"))

# Hashes of passwords, sessions and API tokens. No backup holds them.
credentials = sa.Table(
    "credentials",
    metadata,
    serial(),
    required("member"),
    required("kind"),
    required("digest", index=True),
    Column("label", Text),
    Column("expires_at", UtcTime),
    created(),
    sqlite_autoincrement=True,  # or a script that revokes a token twice would end the next one
)

visits = sa.Table(
    "visits",
    metadata,
    required("member", primary_key=True),
    required("seen_at", UtcTime),
    Column("since", UtcTime),  # when the visit before this one ended
)

saved_queries = sa.Table("saved_queries", metadata, required("name", primary_key=True), required("text"))
