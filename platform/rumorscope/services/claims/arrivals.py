"""Reads what joining needs to know of new posts, and of the stories around them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache

import sqlalchemy as sa

from rumorscope.analysis.sketches import LONGEST_CLAIM, meaning_matrix
from rumorscope.analysis.stories import FOUNDERS, Arrival, Profile
from rumorscope.features.languages import languages_of
from rumorscope.matching.heads import SURELY_SAME
from rumorscope.matching.pairs import Text, are_same_claim
from rumorscope.services.claims.neighbours import Neighbour, Search
from rumorscope.store import sql
from rumorscope.store.sql import Row, claim_rows, story_rows
from rumorscope.store.sql.claim_rows import Post, other_of, post_of
from rumorscope.store.sql.tables import FACT_CHECKS, claim_matches, claims, same_cascade, stories, story_posts
from rumorscope.store.sql.tables.columns import UtcTime

NEAREST = 20
COPY = 0.6  # a cosine of wordings
# A post this close in meaning, in other words, may be a translation.
TRANSLATED_MEANING, TRANSLATED_WORDING = 0.65, 0.35
MATCHES_READ = 20

_others = story_posts.alias()
_LAST_FOUNDED = (
    sa.select(_others.c.created_at)
    .where(_others.c.story == stories.c.id)
    .order_by(_others.c.created_at)
    .offset(FOUNDERS - 1)
    .limit(1)
    .scalar_subquery()
)
_FOUNDERS = (
    sa.select(*story_posts.c["story", "denies"], claims)
    .join_from(stories, story_posts, story_posts.c.story == stories.c.id)
    .join(claims, same_cascade(story_posts, claims))
    .where(stories.c.id.in_(sa.bindparam("ids", expanding=True)))
    .where(
        story_posts.c.created_at
        <= sa.func.coalesce(_LAST_FOUNDED, sa.literal(datetime.max.replace(tzinfo=UTC), UtcTime))
    )
    .order_by(story_posts.c.created_at, claims.c.id)
)
_IS_SURE = (claim_matches.c.similarity >= SURELY_SAME) & (claim_matches.c.stance != "mentions")
_HOLDERS = (
    sa.select(story_posts.c.story)
    .join_from(claim_matches, story_posts, same_cascade(claim_matches, story_posts))
    .where(
        _IS_SURE, claim_matches.c.other_dataset == FACT_CHECKS, claim_matches.c.other_id == sa.bindparam("id")
    )
    .limit(MATCHES_READ)
)


def sure_matches(connection: sa.Connection, rows: list[Row]) -> dict[Post, Row]:
    """Return each post's closest match that asserts or denies a known claim."""
    matches = claim_rows.select_posts(connection, claim_matches, map(post_of, rows))
    matches.sort(key=lambda match: (match["similarity"], other_of(match)))
    return {post_of(match): match for match in matches if is_sure(match)}


def is_sure(match: Row) -> bool:
    return bool(match["similarity"] >= SURELY_SAME and match["stance"] != "mentions")


def holders_of(connection: sa.Connection, known: set[Post]) -> dict[Post, set[int]]:
    """Return the stories that hold each known claim.

    A statement or a decided post has its own story, and a fact-check those of a few posts that match it.
    """
    holders: dict[Post, set[int]] = defaultdict(set)
    for post, story in story_rows.stories_of(connection, known).items():
        holders[post].add(story)
    for dataset, known_id in known:
        if dataset == story_rows.STORIES:
            holders[dataset, known_id].add(int(known_id))
        elif dataset == FACT_CHECKS:
            holders[dataset, known_id].update(connection.scalars(_HOLDERS, {"id": known_id}))
    return holders


def founders_of(connection: sa.Connection, story_ids: Iterable[int]) -> dict[int, list[Row]]:
    """Return the claims of each story's first posts, in order, each with `denies`."""
    founders: dict[int, list[Row]] = defaultdict(list)
    ids = sorted(story_ids)
    for start in range(0, len(ids), sql.IDS_AT_ONCE):
        for row in connection.execute(_FOUNDERS, {"ids": ids[start : start + sql.IDS_AT_ONCE]}):
            founders[row.story].append(row._asdict())
    return founders


def profiles_of(search: Search, groups: list[list[Row]]) -> list[Profile]:
    rows = [row for group in groups for row in group]
    hours = [row["posted_at"] and row["posted_at"].timestamp() / 3600 for row in rows]
    meanings = meaning_matrix([row["meaning"] for row in rows])
    return Profile.of_groups(list(map(len, groups)), search.wordings(rows), meanings, hours)


def arrivals_of(
    search: Search,
    rows: list[Row],
    neighbours: list[list[Neighbour]],
    matches: dict[Post, Row],
    encoder: str | None,
) -> list[Arrival]:
    """Build an `Arrival` for each claim. Without the `encoder`, no post is found to translate another."""
    translated = _translations(rows, neighbours, encoder) if encoder else {}
    profiles = profiles_of(search, [[row] for row in rows])
    return [
        Arrival(
            post,
            profile,
            [post_of(neighbour.claim) for neighbour in near[:NEAREST]],
            {
                post_of(neighbour.claim)
                for neighbour in near
                if neighbour.shares_address or neighbour.wording >= COPY or neighbour is translated.get(post)
            },
            other_of(matches[post]) if post in matches else None,
        )
        for post, profile, near in zip(map(post_of, rows), profiles, neighbours, strict=True)
    ]


def text_of(row: Row) -> Text:
    return Text(row["text"], meaning_matrix([row["meaning"]])[0])


def _translations(rows: list[Row], neighbours: list[list[Neighbour]], encoder: str) -> dict[Post, Neighbour]:
    """Find each post's closest one in another language that, word by word, makes the same claim."""
    languages = cache(lambda text: languages_of(re.sub(r"[#@]\w+", " ", text[:LONGEST_CLAIM])))

    def may_translate(row: Row, other: Neighbour) -> bool:
        if other.meaning < TRANSLATED_MEANING or other.wording >= TRANSLATED_WORDING or other.unspaced == 2:
            return False
        own, others = languages(row["text"]), languages(other.claim["text"])
        return bool(own and others) and own[0] not in others and others[0] not in own

    doubtful = [
        (row, closest)
        for row, near in zip(rows, neighbours, strict=True)
        if (
            closest := next(
                (neighbour for neighbour in near[:NEAREST] if may_translate(row, neighbour)), None
            )
        )
    ]
    posts, others = (
        [text_of(row) for row, _ in doubtful],
        [text_of(neighbour.claim) for _, neighbour in doubtful],
    )
    answers = are_same_claim(posts, others, encoder)
    return {
        post_of(row): neighbour
        for (row, neighbour), is_same in zip(doubtful, answers, strict=True)
        if is_same
    }
