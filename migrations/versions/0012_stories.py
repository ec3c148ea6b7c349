"""Stories, their posts, their decisions and their rankings."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def required(name: str, kind: Any = sa.Text, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def story(ondelete: str | None = None, **options: Any) -> sa.Column[int]:
    return sa.Column(
        "story", sa.Integer, sa.ForeignKey("stories.id", ondelete=ondelete), nullable=False, **options
    )


def upgrade() -> None:
    op.create_table(
        "stories",
        required("id", sa.Integer, primary_key=True),
        sa.Column("merged_into", sa.Integer, index=True),
        sa.Column("title", sa.Text),
        required("curated", sa.Boolean, index=True),
        required("synthetic", sa.Boolean),
        required("created_at", sa.DateTime),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "story_posts",
        *(required(name, primary_key=True) for name in ("dataset", "news_id")),
        story(),
        *(required(name, sa.Boolean) for name in ("pinned", "denies")),
        required("created_at", sa.DateTime),
        sa.Index("story_posts_by_story", "story", "created_at"),
        sa.ForeignKeyConstraint(["dataset"], ["datasets.name"], ondelete="CASCADE"),
    )
    op.create_table(
        "story_reviews",
        required("id", sa.Integer, primary_key=True),
        story(index=True),
        *map(required, ("decision", "reviewer")),
        sa.Column("note", sa.Text),
        required("created_at", sa.DateTime),
    )
    op.add_column("reviews", sa.Column("story_review", sa.Integer))
    op.create_table(
        "story_views",
        story("CASCADE", primary_key=True, autoincrement=False),
        required("member", primary_key=True),
        required("posts", sa.JSON),
    )
    op.create_table(
        "story_rankings",
        story("CASCADE", primary_key=True, autoincrement=False),
        *(sa.Column(name, sa.Text) for name in ("dataset", "news_id")),
        required("severity", sa.Double),
        sa.Column("flag", sa.Text),
        *(required(name, sa.Integer) for name in ("posts", "corrections", "undecided", "reach")),
        *(sa.Column(name, sa.DateTime) for name in ("first_seen", "last_seen")),
        sa.Column("decision", sa.Text),
        required("reasons", sa.JSON),
    )
