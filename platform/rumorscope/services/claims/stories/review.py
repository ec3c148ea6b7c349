"""A reviewer's decisions on a story.

Grouping is often wrong, so a decision covers only the posts that the reviewer saw and left ticked. The others
inherit it, and stay undecided. A story's version counts its decisions.
"""

from collections.abc import Collection

import sqlalchemy as sa
from xxhash import xxh64_hexdigest

from rumorscope.decisions import standing
from rumorscope.services.claims.stories.curating import checked_members, curate
from rumorscope.services.claims.stories.listing import current_id, summary
from rumorscope.services.review import cases
from rumorscope.services.review.memberships import IS_CORRECTION
from rumorscope.services.workspace import Workspace
from rumorscope.store import sql
from rumorscope.store.sql import Row, changes
from rumorscope.store.sql.claim_rows import Post, by_dataset, post_of, select_posts
from rumorscope.store.sql.tables import (
    rankings,
    reviews,
    same_cascade,
    stories,
    story_posts,
    story_reviews,
    story_views,
)


def case_of(workspace: Workspace, story_id: int) -> Row:
    """Return the story, with its `version` and the `history` of its decisions."""
    story = summary(workspace, story_id)
    with workspace.sql.transaction() as connection:
        history = _history(connection, story["id"])
    return {**story, "version": len(history), "history": history}


def latest_reviews(connection: sa.Connection, posts: Collection[Post]) -> dict[Post, Row]:
    rows = sorted(select_posts(connection, reviews, posts), key=lambda row: row["id"])
    return {post_of(row): row for row in rows}


def is_direct_decision(review: Row | None) -> bool:
    """Return whether a review decides the post and was made on it alone. That outranks its story's."""
    return bool(review and standing(review["decision"]) and not review["story_review"])


def decide(
    workspace: Workspace,
    story: int,
    member: str,
    version: int | None,
    decision: str,
    posts: Collection[Post],
    note: str | None = None,
) -> list[Post]:
    """Decide the story and these of its posts, and return those that took the decision.

    With no `version`, a story that someone else has decided is refused.
    """
    review = cases.checked_review(workspace, {dataset for dataset, _ in posts}, member, decision, note)
    with workspace.lock("reviews"), workspace.sql.exclusive() as connection:
        story = current_id(connection, story)
        _check_version(_history(connection, story), review["reviewer"], version)
        settled = {
            post
            for post, latest in latest_reviews(connection, posts).items()
            if is_direct_decision(latest) or latest["decision"] == review["decision"]
        }
        covered = sorted(checked_members(connection, story, posts) - settled)
        number = connection.scalar(
            story_reviews.insert().returning(story_reviews.c.id), review | {"story": story}
        )
        rows = [
            review | {"dataset": dataset, "news_id": news_id, "story_review": number}
            for dataset, news_id in covered
        ]
        sql.insert(connection, reviews, rows)
        for group in by_dataset(covered):
            changes.note(connection, cases.AFTER_A_DECISION, *group)
        curate(connection, story)
    return covered


def _history(connection: sa.Connection, story: int) -> list[Row]:
    """Return the story's decisions, the oldest first, each with the number of `posts` that it covered."""
    covered = sa.select(sa.func.count()).where(reviews.c.story_review == story_reviews.c.id).scalar_subquery()
    query = sa.select(*story_reviews.c["created_at", "reviewer", "decision", "note"], covered.label("posts"))
    return list(
        sql.stream(connection, query.where(story_reviews.c.story == story).order_by(story_reviews.c.id))
    )


def _check_version(earlier: list[Row], member: str, version: int | None) -> None:
    last = earlier[-1]["reviewer"] if earlier else None
    if version is None and last not in (None, member):
        raise cases.Conflict(
            f"{last} has decided this story, so nothing was recorded. "
            f"Read its history, then try again with --seen {len(earlier)}."
        )
    if version not in (None, len(earlier)):
        raise cases.Conflict(
            f"{last or 'Someone'} decided this story after you read it, so nothing was recorded. "
            "Read its history, then try again."
        )


def note_view(workspace: Workspace, story: int, member: str, posts: Collection[Post]) -> None:
    """Remember which of the story's posts were listed to the member."""
    with workspace.sql.transaction() as connection:
        sql.put(
            connection, story_views, [{"story": story, "member": member, "posts": list(map(_hash, posts))}]
        )


def posts_seen(workspace: Workspace, story: int, member: str) -> list[Post]:
    """Return the story's asserting posts: those that were listed to the member, or all if none ever were."""
    with workspace.sql.snapshot() as connection:
        story = current_id(connection, story)
        views = connection.scalars(
            sa.select(story_views.c.posts)
            .join(stories)
            .where(story_views.c.member == member, (stories.c.id == story) | (stories.c.merged_into == story))
        ).all()
        asserting = (
            sa.select(*story_posts.c["dataset", "news_id"])
            .outerjoin(rankings, same_cascade(rankings, story_posts))
            .where(story_posts.c.story == story, ~IS_CORRECTION)
        )
        posts = list(map(post_of, sql.stream(connection, asserting)))
    seen = set().union(*views)
    return [post for post in posts if not views or _hash(post) in seen]


def _hash(post: Post) -> str:
    return xxh64_hexdigest(":".join(post).encode())
