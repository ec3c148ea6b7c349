"""Stories: the posts that make one claim. Their ids last, so backups hold them and a rebuild keeps them."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import JSON, Boolean, Column, Double, Integer, Text

from rumorscope.store.sql.tables.columns import (
    DERIVED,
    UtcTime,
    cascade_key,
    created,
    metadata,
    of_dataset,
    required,
    serial,
)


def _story(ondelete: str | None = None, **options: Any) -> Column[int]:
    return Column("story", Integer, sa.ForeignKey("stories.id", ondelete=ondelete), nullable=False, **options)


stories = sa.Table(
    "stories",
    metadata,
    serial(),
    Column("merged_into", Integer, index=True),  # always a story that is not merged itself
    Column("title", Text),  # the desk's own statement of the claim
    required("curated", Boolean, default=False, index=True),  # by a reviewer, so the program never merges it
    required("synthetic", Boolean, default=False),  # as its posts are, or were
    created(),
    sqlite_autoincrement=True,
)

story_posts = sa.Table(
    "story_posts",
    metadata,
    *cascade_key(primary_key=True),
    _story(),
    required("pinned", Boolean, default=False),  # a reviewer put it here, so the program never moves it
    required("denies", Boolean, default=False),  # it contradicts the story's claim
    created(),
    sa.Index("story_posts_by_story", "story", "created_at"),
    of_dataset(),
)

# Decisions on a story's claim. The posts that a reviewer left ticked get rows of their own in `reviews`.
story_reviews = sa.Table(
    "story_reviews",
    metadata,
    serial(),
    _story(index=True),
    required("decision"),
    required("reviewer"),
    Column("note", Text),
    created(),
)

# The posts of a story that the terminal last listed to a user, whose decision then covers no other.
story_views = sa.Table(
    "story_views",
    metadata,
    _story("CASCADE", primary_key=True, autoincrement=False),
    required("member", primary_key=True),
    required("posts", JSON),  # hashes, so that no id outlasts its erasure
)

# What each story's posts add up to.
story_rankings = sa.Table(
    "story_rankings",
    metadata,
    _story("CASCADE", primary_key=True, autoincrement=False),
    *(Column(name, Text) for name in ("dataset", "news_id")),  # of its first post, if it has any left
    required("severity", Double),
    Column("flag", Text),
    *(required(name, Integer) for name in ("posts", "corrections", "undecided", "reach")),
    Column("first_seen", UtcTime),
    Column("last_seen", UtcTime),
    Column("decision", Text),
    required("reasons", JSON),
    info=DERIVED,
)
