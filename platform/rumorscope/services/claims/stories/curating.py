"""A reviewer's corrections of the grouping, which the program never undoes."""

from collections.abc import Collection

import sqlalchemy as sa

from rumorscope.decisions import meaning_of
from rumorscope.errors import InputError
from rumorscope.services.claims.stories.listing import current_id
from rumorscope.services.claims.stories.ranking import rank_stories
from rumorscope.services.review.cases import Conflict, checked
from rumorscope.services.review.memberships import story_decision
from rumorscope.services.workspace import Workspace
from rumorscope.store import sql
from rumorscope.store.sql import story_rows
from rumorscope.store.sql.claim_rows import Post
from rumorscope.store.sql.tables import datasets, stories, story_posts


def set_title(workspace: Workspace, story: int, title: str | None) -> None:
    """Set the story's title. With none, the story goes by its first post again."""
    title = checked("title", " ".join(title.split())) if title and title.strip() else None
    with workspace.sql.exclusive() as connection:
        story = current_id(connection, story)
        connection.execute(stories.update().filter_by(id=story).values(title=title))
        curate(connection, story)


def merge(workspace: Workspace, story: int, into: int) -> int:
    """Merge the first story into the second, and return the id to which both lead."""
    with workspace.sql.exclusive() as connection:
        story, into = current_id(connection, story), current_id(connection, into)
        if story == into:
            raise InputError(f"Both ids lead to story {into} already")
        query = sa.select(*stories.c["id", "title"], story_decision(stories.c.id).label("decision"))
        gone, kept = (
            next(sql.stream(connection, query.filter_by(id=story_id))) for story_id in (story, into)
        )
        if (
            gone["decision"]
            and kept["decision"]
            and meaning_of(gone["decision"]) != meaning_of(kept["decision"])
        ):
            raise InputError(
                f"Story {story} is decided {gone['decision']}, and story {into} {kept['decision']}. "
                "Decide them alike before you merge them."
            )
        story_rows.merge(connection, story, into)
        _check_alike(connection, into)
        connection.execute(stories.update().filter_by(id=into).values(title=kept["title"] or gone["title"]))
        connection.execute(story_posts.update().filter_by(story=into).values(pinned=True))
        curate(connection, story, into)
    return into


def move(workspace: Workspace, story: int, posts: Collection[Post], into: int | None = None) -> int:
    """Move these posts to another story or, with none, to a new one, and return that story's id."""
    if not posts:
        raise InputError("Choose the posts to move")
    with workspace.sql.exclusive() as connection:
        story = current_id(connection, story)
        into = story_rows.create(connection)[0] if into is None else current_id(connection, into)
        story_rows.place(
            connection, dict.fromkeys(checked_members(connection, story, posts), into), pinned=True
        )
        _check_alike(connection, into)
        curate(connection, story, into)
    return into


def checked_members(connection: sa.Connection, story: int, posts: Collection[Post]) -> set[Post]:
    """Return the posts as a set. Raise `Conflict` if one of them is not in the story."""
    places = story_rows.stories_of(connection, posts)
    if strays := [news_id for dataset, news_id in posts if places.get((dataset, news_id)) != story]:
        raise Conflict(f"The post {strays[0][:200]} is not in story {story}, so nothing was changed.")
    return set(places)


def curate(connection: sa.Connection, *story_ids: int) -> None:
    """Mark the stories as a reviewer's, and rank them at once so that the reviewer sees the change."""
    connection.execute(stories.update().where(stories.c.id.in_(story_ids)).values(curated=True))
    story_rows.restate(connection, story_ids)
    rank_stories(connection, list(story_ids))


def _check_alike(connection: sa.Connection, story: int) -> None:
    kinds = sa.select(datasets.c.synthetic).join(story_posts).where(story_posts.c.story == story).distinct()
    if len(connection.scalars(kinds).all()) > 1:
        raise InputError("A story cannot hold both synthetic and real posts")
