"""The one way that posts enter, leave and change stories, so that the ranking and the graph hear of each."""

from collections.abc import Iterable, Mapping

import sqlalchemy as sa

from rumorscope.store import sql
from rumorscope.store.sql import changes
from rumorscope.store.sql.claim_rows import Post, by_dataset, post_of, select_posts
from rumorscope.store.sql.tables import datasets, stories, story_posts, story_reviews

STORIES = ":stories"  # stands for their data set in the outbox; no real one has a colon

_SYNTHETIC = sa.select(datasets.c.name).where(datasets.c.synthetic)


def create(connection: sa.Connection, count: int = 1, curated: bool = False) -> list[int]:
    """Begin stories with no posts, and return their ids."""
    if not count:
        return []
    return sorted(
        connection.scalars(stories.insert().returning(stories.c.id), [{"curated": curated}] * count)
    )


def stories_of(connection: sa.Connection, posts: Iterable[Post]) -> dict[Post, int]:
    return {post_of(row): row["story"] for row in select_posts(connection, story_posts, posts)}


def place(connection: sa.Connection, places: Mapping[Post, int], pinned: bool = False) -> None:
    """Put each post in its story, and take it out of any other. One that was a denial stays one."""
    denials = {post_of(row) for row in select_posts(connection, story_posts, places) if row["denies"]}
    remove(connection, places)
    rows = [
        {"dataset": post[0], "news_id": post[1], "story": story, "pinned": pinned, "denies": post in denials}
        for post, story in places.items()
    ]
    sql.insert(connection, story_posts, rows)
    synthetic = set(connection.scalars(_SYNTHETIC))
    for some in sql.among(stories.c.id, {row["story"] for row in rows if row["dataset"] in synthetic}):
        connection.execute(stories.update().where(some).values(synthetic=True))
    note(connection, places.values())


def set_denials(connection: sa.Connection, denies: Mapping[Post, bool]) -> None:
    """Record whether each post contradicts its story's claim."""
    rows = [
        row for row in select_posts(connection, story_posts, denies) if row["denies"] != denies[post_of(row)]
    ]
    sql.put(connection, story_posts, [row | {"denies": not row["denies"]} for row in rows])
    note(connection, (row["story"] for row in rows))


def remove(connection: sa.Connection, posts: Iterable[Post]) -> None:
    left = stories_of(connection, posts)
    for dataset, news_ids in by_dataset(left):
        sql.delete_cascades(connection, story_posts, dataset, news_ids)
    note(connection, left.values())


def merge(connection: sa.Connection, story: int, into: int) -> None:
    """Give a story's posts and decisions to another, to which its id leads from now on."""
    for table in (story_posts, story_reviews):
        connection.execute(table.update().filter_by(story=story).values(story=into))
    is_it_or_its_alias = (stories.c.id == story) | (stories.c.merged_into == story)
    connection.execute(stories.update().where(is_it_or_its_alias).values(merged_into=into))
    note(connection, [story, into])


def note(connection: sa.Connection, story_ids: Iterable[int]) -> None:
    """List these stories to be ranked again."""
    changes.note(connection, ["stories"], STORIES, map(str, sorted(set(story_ids))))


def restate(connection: sa.Connection, story_ids: Iterable[int]) -> None:
    """List stories whose title or decision has changed, since together those make a known claim."""
    changes.note(connection, ["claims", "stories"], STORIES, map(str, sorted(set(story_ids))))
