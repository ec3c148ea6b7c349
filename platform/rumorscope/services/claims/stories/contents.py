"""What a story holds: its posts, their wordings and their fact-checks. It needs SQL alone."""

import re
from collections import defaultdict
from collections.abc import Iterable

import sqlalchemy as sa

from rumorscope.errors import InputError
from rumorscope.folding import words_of
from rumorscope.services.claims.known import IS_ITS_FACT_CHECK, with_finding
from rumorscope.services.claims.stories.listing import current_id
from rumorscope.services.claims.stories.review import is_direct_decision, latest_reviews
from rumorscope.services.review.cases import IS_DECIDED
from rumorscope.services.review.memberships import IS_CORRECTION
from rumorscope.services.review.ranked import JOINED, REACH, Ranked, summaries
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import Row
from rumorscope.store.sql.claim_rows import Post, post_of
from rumorscope.store.sql.tables import (
    cascades,
    claim_matches,
    datasets,
    fact_checks,
    same_cascade,
    story_posts,
)

NOT_WORDING = re.compile(r"https?://\S+|@[\w.-]+")
EARLIEST_FIRST = (cascades.c.posted_at.nulls_last(), *cascades.primary_key)


class Member(Ranked):
    is_decided_alone: bool  # its own decision outranks its story's


def outline(workspace: Workspace, story: int) -> list[Row]:
    """Return a short row for each of the story's posts, the earliest first."""
    query = _posts(story).add_columns(
        *cascades.c["posted_at", "excerpt", "author", "revision"],
        datasets.c.platform,
        REACH.label("reach"),
        IS_CORRECTION.label("is_correction"),
    )
    return workspace.sql.rows(
        query.join(datasets, datasets.c.name == cascades.c.dataset).order_by(*EARLIEST_FIRST)
    )


def members(
    workspace: Workspace, story: int, corrections: bool = False, limit: int | None = None
) -> list[Member]:
    """Return the posts that assert the story, or its corrections.

    The undecided come first, and then by time.
    """
    query = _posts(story).where(IS_CORRECTION if corrections else ~IS_CORRECTION)
    keys = list(map(post_of, workspace.sql.rows(query.order_by(IS_DECIDED, *EARLIEST_FIRST).limit(limit))))
    with workspace.sql.transaction() as connection:
        latest = latest_reviews(connection, keys)
    return [
        {**row, "is_decided_alone": is_direct_decision(latest.get((row["dataset"], row["id"])))}
        for row in summaries(workspace, keys)
    ]


def posts_named(workspace: Workspace, story: int, names: Iterable[str]) -> set[Post]:
    """Return the story's posts with these names: an id or, where two data sets share one, DATASET:ID."""
    with workspace.sql.transaction() as connection:
        query = _posts(story := current_id(connection, story))
        known = defaultdict(set)
        for dataset, news_id in connection.execute(query):
            for name in (news_id, f"{dataset}:{news_id}"):
                known[name].add((dataset, news_id))
    posts = set()
    for name in names:
        if len(known[name]) != 1:
            problem = (
                "is in several data sets: write DATASET:ID" if known[name] else f"is not in story {story}"
            )
            raise InputError(f"The post {name[:200]} {problem}")
        posts |= known[name]
    return posts


def variants(posts: list[Row]) -> list[Row]:
    """Return the first post of each wording in an `outline`, with its `copies`, the commonest first."""
    wordings = defaultdict(list)
    for post in posts:
        if not post["is_correction"]:
            wordings[tuple(words_of(NOT_WORDING.sub(" ", post["excerpt"] or "")))].append(post)
    firsts = (
        {"dataset": first["dataset"], "id": first["news_id"], "posted_at": first["posted_at"]}
        | {"text": first["excerpt"], "copies": len(others) + 1}
        for first, *others in wordings.values()
    )
    return sorted(firsts, key=lambda row: -row["copies"])


def fact_checks_of(workspace: Workspace, story: int) -> list[Row]:
    """Return the fact-checks that the story's posts assert or deny, with how many `posts` do, most first."""
    posts = sa.func.count().label("posts")
    query = (
        sa.select(fact_checks, posts)
        .join_from(story_posts, claim_matches, same_cascade(story_posts, claim_matches))
        .join(fact_checks, IS_ITS_FACT_CHECK)
        .where(story_posts.c.story == story, claim_matches.c.stance != "mentions")
        .group_by(*fact_checks.c)
        .order_by(posts.desc(), fact_checks.c.id)
    )
    return list(map(with_finding, workspace.sql.rows(query)))


def _posts(story: int) -> sa.Select:
    joined = story_posts.join(JOINED, same_cascade(story_posts, cascades))
    return (
        sa.select(*cascades.c["dataset", "news_id"]).select_from(joined).where(story_posts.c.story == story)
    )
