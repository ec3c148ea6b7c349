"""Puts each new post in a story."""

import sqlalchemy as sa

from rumorscope.store.sql import Row, story_rows
from rumorscope.store.sql.claim_rows import post_of, select_posts
from rumorscope.store.sql.tables import claim_links, datasets


def join_stories(connection: sa.Connection, rows: list[Row]) -> None:
    """Each of these claims that has no story joins that of its closest link, or begins one."""
    posts = list(map(post_of, rows))
    links = sorted(select_posts(connection, claim_links, posts), key=lambda link: -link["similarity"])
    is_synthetic = dict(connection.execute(sa.select(*datasets.c["name", "synthetic"])).all())
    linked: dict[tuple[str, str], list[tuple[str, str]]] = {post: [] for post in posts}
    for link in links:
        if is_synthetic[link["dataset"]] == is_synthetic[link["other_dataset"]]:
            linked[post_of(link)].append((link["other_dataset"], link["other_id"]))
    stories = story_rows.stories_of(connection, {*posts, *(one for some in linked.values() for one in some)})
    new, begun = [post for post in posts if post not in stories], 0
    for post in new:
        if (story := next((stories[other] for other in linked[post] if other in stories), None)) is None:
            story = begun = begun - 1
        stories[post] = story
    ids = {-place: story for place, story in enumerate(story_rows.create(connection, -begun), 1)}
    story_rows.place(connection, {post: ids.get(stories[post], stories[post]) for post in new})
