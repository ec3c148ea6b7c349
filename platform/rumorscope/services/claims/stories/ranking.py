"""Keeps each story's flag, severity, reasons and counts up to date with its posts."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import sqlalchemy as sa

from rumorscope.decisions import finding_of, meaning_of, standing
from rumorscope.services.claims.known import known_claims
from rumorscope.services.review.cases import DECISION_THAT_STANDS
from rumorscope.services.review.memberships import IS_CORRECTION, story_decision
from rumorscope.services.review.ranked import JOINED, REACH
from rumorscope.services.review.verdicts import RISK
from rumorscope.services.workspace import Workspace
from rumorscope.signals.known import KnownClaim
from rumorscope.signals.priority import Signals
from rumorscope.signals.ranking import assess
from rumorscope.signals.stories import pooled
from rumorscope.store import sql
from rumorscope.store.sql import Row, changes, graph_changes
from rumorscope.store.sql.claim_rows import Post, by_dataset, post_of
from rumorscope.store.sql.story_rows import STORIES
from rumorscope.store.sql.tables import (
    cascades,
    rankings,
    same_cascade,
    signals,
    stories,
    story_posts,
    story_rankings,
)

STORIES_AT_ONCE = 1000
_POSTS = (
    sa.select(
        story_posts.c.story,
        *cascades.c["dataset", "news_id", "posted_at"],
        *signals.c["claim", "wording", "dispute", "replies", "denials", "doubts", "quote", "coordinated"],
        rankings.c.signals["desk"].as_float().label("desk"),
        RISK.label("risk"),
        REACH.label("reach"),
        IS_CORRECTION.label("is_correction"),
        DECISION_THAT_STANDS.label("decision"),
    )
    .select_from(story_posts.join(JOINED, same_cascade(story_posts, cascades)))
    .outerjoin(signals, same_cascade(signals, cascades))
    .order_by(cascades.c.posted_at.nulls_last(), *cascades.primary_key)
)


def update_stories(workspace: Workspace) -> None:
    """Rank the stories that the outbox lists."""
    with changes.taking(workspace.sql, "stories") as listed:
        story_ids = sorted(map(int, listed[STORIES]))
        for start in range(0, len(story_ids), STORIES_AT_ONCE):
            with workspace.sql.exclusive() as connection:
                rank_stories(connection, story_ids[start : start + STORIES_AT_ONCE])


def rank_stories(connection: sa.Connection, story_ids: list[int]) -> None:
    """Write these stories' rankings anew. One with no posts keeps a row only if the desk worked on it."""
    members = defaultdict(list)
    for post in sql.stream(connection, _POSTS.where(story_posts.c.story.in_(story_ids))):
        members[post["story"]].append(post)
    matches = _matches(connection, (post_of(post) for posts in members.values() for post in posts))
    query = sa.select(*stories.c["id", "title"], story_decision(stories.c.id).label("decision"))
    rows = [
        _ranking(story, members[story["id"]], matches)
        for story in sql.stream(
            connection, query.filter_by(merged_into=None).where(stories.c.id.in_(story_ids))
        )
        if members[story["id"]] or story["title"] or story["decision"]
    ]
    connection.execute(story_rankings.delete().where(story_rankings.c.story.in_(story_ids)))
    sql.insert(connection, story_rankings, rows)
    graph_changes.note(connection, "story", STORIES, map(str, story_ids))


def _matches(connection: sa.Connection, posts: Iterable[Post]) -> dict[Post, list[KnownClaim]]:
    matches = defaultdict(list)
    for dataset, news_ids in by_dataset(posts):
        for match in known_claims(connection, dataset, news_ids):
            matches[dataset, match.news_id].append(match)
    return matches


def _ranking(story: Row, posts: list[Row], matches: dict[Post, list[KnownClaim]]) -> Row:
    """Build the story's row, from its posts in time order.

    Corrections count only where it has nothing else.
    """
    asserting = [post for post in posts if not post["is_correction"]]
    counted = asserting or posts
    times = [post["posted_at"] for post in counted if post["posted_at"]]
    decisions = [standing(post["decision"]) for post in counted]
    is_unanimous = None not in decisions and len(set(map(meaning_of, filter(None, decisions)))) == 1
    assessment = assess(_signals(story, counted, matches, is_asserted=bool(asserting))) if posts else None
    return {
        "story": story["id"],
        **{name: counted[0][name] if counted else None for name in sql.CASCADE},
        "severity": assessment["severity"] if assessment else 0,
        "flag": assessment and assessment["flag"],
        "reasons": assessment["reasons"] if assessment else [],
        "posts": len(asserting),
        "corrections": len(posts) - len(asserting),
        "undecided": decisions.count(None) if asserting or not standing(story["decision"]) else 0,
        "reach": sum(post["reach"] for post in asserting),
        "first_seen": min(times, default=None),
        "last_seen": max(times, default=None),
        "decision": standing(story["decision"]) or (decisions[0] if is_unanimous else None),
    }


def _signals(
    story: Row, posts: list[Row], matches: dict[Post, list[KnownClaim]], is_asserted: bool
) -> Signals:
    """Pool the posts' signals. What the desk found of the story outranks what its posts match."""
    together = pooled(
        [
            Signals.of(post, matches=matches[post_of(post)], is_read=post["replies"] is not None)
            for post in posts
        ]
    )
    if not (finding := finding_of(story["decision"] or "")):
        return together
    own = KnownClaim(
        "",
        "asserts" if is_asserted else "denies",
        finding,
        1.0,
        story["title"] or "",
        story["decision"],
        story=story["id"],
    )
    return replace(together, matches=[own])
