"""The ranked list of stories, for the terminal, pages, API and exports. It needs SQL alone."""

from datetime import datetime
from typing import Any, Literal, TypedDict

import sqlalchemy as sa
from pydantic import AwareDatetime, BaseModel, Field

from rumorscope.errors import NotFound
from rumorscope.folding import words_of
from rumorscope.services.review import ranked
from rumorscope.services.review.growth import growth_table
from rumorscope.services.review.memberships import IS_CORRECTION
from rumorscope.services.workspace import Workspace
from rumorscope.signals.priority import Flag, priority_of
from rumorscope.signals.reasons import Reason, story_spread_reasons
from rumorscope.store import sql
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import (
    cascades,
    rankings,
    same_cascade,
    stories,
    story_posts,
    story_rankings,
)

LARGEST_ID = 2**31 - 1


class StoryFilters(BaseModel):
    dataset: str | None = Field(default=None, description="Only those with a post in this data set.")
    search: str | None = Field(default=None, max_length=500, description="Words of the title, or of a post.")
    flag: Flag | None = None
    status: Literal["open", "decided"] | None = Field(
        default=None, description="A story is open while a post that asserts it is undecided."
    )
    posted_since: AwareDatetime | None = Field(default=None, description="Only those with a post since then.")
    sort: Literal["priority", "reach", "growth", "newest"] = "priority"


class Story(TypedDict):
    """One story in the list. Its `posts`, `reach` and `growth` leave its corrections out."""

    id: int
    title: str | None
    priority: float
    flag: Flag | None
    reasons: list[Reason]
    posts: int
    corrections: int
    undecided: int
    reach: int
    growth: int  # responses in the last hour
    first_post: dict[str, str] | None  # its `dataset` and `id`
    first_seen: datetime | None
    last_seen: datetime | None
    decision: str | None
    is_titled: bool  # by a reviewer; otherwise the title is its first post
    synthetic: bool


def ranked_stories(
    workspace: Workspace, filters: StoryFilters | None = None, limit: int | None = None, offset: int = 0
) -> list[Story]:
    """Return the stories that pass the filters, in their order."""
    filters = filters or StoryFilters()
    return _stories(workspace, _conditions(workspace, filters), filters.sort, limit, offset)


def count(workspace: Workspace, filters: StoryFilters) -> int:
    query = sa.select(sa.func.count()).select_from(story_rankings).where(*_conditions(workspace, filters))
    return workspace.sql.values(query)[0]


def summary(workspace: Workspace, story: int) -> Story:
    """Return the story that this id names or, after a merge, leads to."""
    with workspace.sql.transaction() as connection:
        story = current_id(connection, story)
    if not (found := _stories(workspace, [story_rankings.c.story == story])):
        raise NotFound(f"Story {story} has no posts that are ranked")
    return found[0]


def current_id(connection: sa.Connection, story: int) -> int:
    query = sa.select(sa.func.coalesce(stories.c.merged_into, stories.c.id)).where(stories.c.id == story)
    if not (0 < story <= LARGEST_ID and (current := connection.scalar(query))):
        raise NotFound(f"There is no story {story}")
    return current


def _stories(
    workspace: Workspace,
    conditions: list[sa.ColumnElement[bool]],
    sort: str = "priority",
    limit: int | None = None,
    offset: int = 0,
) -> list[Story]:
    names = [row["name"] for row in workspace.datasets()]
    with workspace.sql.snapshot() as connection:
        growing = _growth(connection, names)
        growth = sa.cast(sa.func.coalesce(growing.c.responses, 0), sa.Integer)
        # Each copy of a post spreads the claim as a response does.
        copies = sa.case((story_rankings.c.posts > 1, story_rankings.c.posts - 1), else_=0)
        priority = priority_of(story_rankings.c.severity, story_rankings.c.reach + copies, growth)
        orders: dict[str, Any] = {
            "priority": priority,
            "reach": story_rankings.c.reach,
            "growth": growth,
            "newest": story_rankings.c.first_seen,
        }
        page = (
            sa.select(story_rankings.c.story, priority.label("priority"), growth.label("growth"))
            .add_columns(orders[sort].label("place"))
            .outerjoin(growing, growing.c.story == story_rankings.c.story)
            .where(*conditions)
            .order_by(sa.desc("place").nulls_last(), story_rankings.c.story)
            .limit(limit)
            .offset(offset)
            .subquery()
        )
        query = (
            sa.select(story_rankings, *page.c["priority", "growth"])
            .add_columns(stories.c.title, cascades.c.excerpt, stories.c.synthetic)
            .join_from(page, story_rankings, story_rankings.c.story == page.c.story)
            .join(stories, stories.c.id == page.c.story)
            .outerjoin(cascades, same_cascade(cascades, story_rankings))
            .order_by(page.c.place.desc().nulls_last(), page.c.story)
        )
        return list(map(_story, sql.stream(connection, query)))


def _growth(connection: sa.Connection, names: list[str]) -> sa.Subquery:
    growing = growth_table(connection, names)
    return (
        sa.select(story_posts.c.story, sa.func.sum(growing.c.responses).label("responses"))
        .join_from(growing, story_posts, same_cascade(story_posts, growing))
        .outerjoin(rankings, same_cascade(rankings, growing))
        .where(~IS_CORRECTION)
        .group_by(story_posts.c.story)
        .subquery()
    )


def _story(row: Row) -> Story:
    return {
        "id": row["story"],
        "title": row["title"] or row["excerpt"],
        "priority": row["priority"],
        "flag": row["flag"],
        "reasons": row["reasons"] + story_spread_reasons(row["posts"], row["reach"], row["growth"]),
        "posts": row["posts"],
        "corrections": row["corrections"],
        "undecided": row["undecided"],
        "reach": row["reach"],
        "growth": row["growth"],
        "first_post": row["news_id"] and {"dataset": row["dataset"], "id": row["news_id"]},
        "first_seen": row["first_seen"],
        "last_seen": row["last_seen"],
        "decision": row["decision"],
        "is_titled": row["title"] is not None,
        "synthetic": row["synthetic"],
    }


def _conditions(workspace: Workspace, filters: StoryFilters) -> list[sa.ColumnElement[bool]]:
    workspace.datasets(filters.dataset)
    conditions = []
    if filters.dataset or filters.posted_since:
        conditions.append(_has_a_post(workspace, dataset=filters.dataset, posted_since=filters.posted_since))
    if search := (filters.search or "").strip():
        conditions.append(_has_a_post(workspace, search=search) | _is_titled(workspace, search))
    if filters.flag:
        conditions.append(story_rankings.c.flag == filters.flag)
    if filters.status:
        is_open = story_rankings.c.undecided > 0
        conditions.append(is_open if filters.status == "open" else ~is_open)
    return conditions


def _has_a_post(workspace: Workspace, **wanted: Any) -> sa.ColumnElement[bool]:
    posts = sa.select(story_posts.c.story).join(cascades, same_cascade(story_posts, cascades))
    return story_rankings.c.story.in_(posts.where(*ranked.conditions_of(workspace, ranked.Filters(**wanted))))


def _is_titled(workspace: Workspace, search: str) -> sa.ColumnElement[bool]:
    """Select the stories whose desk title has all the words. Only the few curated stories have one."""
    titled = sa.select(*stories.c["id", "title"]).filter_by(curated=True).where(stories.c.title.is_not(None))
    words = set(words_of(search))
    return story_rankings.c.story.in_(
        [row["id"] for row in workspace.sql.rows(titled) if words and words <= set(words_of(row["title"]))]
    )
