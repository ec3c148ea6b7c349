"""Reads stories from SQL as writes to the graph, with their posts' edges and their fact-checks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import polars as pl
import sqlalchemy as sa

from rumorscope.affect import own_words
from rumorscope.decisions import FALSE, TRUE, finding_of
from rumorscope.features.languages import SHORT, languages_of
from rumorscope.services.claims.known import IS_ITS_FACT_CHECK, with_finding
from rumorscope.services.review.cases import DECISION_THAT_STANDS
from rumorscope.services.review.memberships import IS_CORRECTION
from rumorscope.store import sql
from rumorscope.store.graph import Write
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import (
    cascades,
    claim_matches,
    fact_checks,
    rankings,
    same_cascade,
    stories,
    story_posts,
    story_rankings,
)

STORY = pl.Schema(
    dict.fromkeys(("number", "posts", "corrections", "reach"), pl.Int64())
    | dict.fromkeys(("title", "flag", "decision"), pl.String())
    | dict.fromkeys(("first_seen", "last_seen"), pl.Datetime("us", "UTC"))
)
FACT_CHECK = dict.fromkeys(("key", "claim", "rating", "finding", "publisher", "url"), pl.String)

_STORIES = sa.select(
    stories.c.id.label("number"),
    sa.func.coalesce(stories.c.title, cascades.c.excerpt).label("title"),
    *story_rankings.c["flag", "decision", "posts", "corrections", "reach", "first_seen", "last_seen"],
).select_from(stories.outerjoin(story_rankings).outerjoin(cascades, same_cascade(story_rankings, cascades)))
_POSTS = (
    sa.select(
        *story_posts.c["story", "dataset", "news_id"],
        cascades.c.excerpt,
        IS_CORRECTION.label("corrects"),
        DECISION_THAT_STANDS.label("decision"),
    )
    .join_from(story_posts, cascades, same_cascade(story_posts, cascades))
    .outerjoin(rankings, same_cascade(rankings, cascades))
)
_CHECKS = (
    sa.select(
        fact_checks.c.id.label("key"),
        *fact_checks.c["claim", "rating", "publisher", "url"],
        story_posts.c.story,
        sa.func.max(claim_matches.c.similarity).label("similarity"),
    )
    .join_from(story_posts, claim_matches, same_cascade(story_posts, claim_matches))
    .join(fact_checks, IS_ITS_FACT_CHECK)
    .where(claim_matches.c.stance != "mentions")
    .group_by(story_posts.c.story, fact_checks.c.id)
)


def additions(connection: sa.Connection, story_ids: Iterable[int]) -> Iterator[Write]:
    """The stories must be absent from the graph. One that has no posts stays so."""
    for is_wanted in sql.among(story_posts.c.story, story_ids):
        if not (posts := list(sql.stream(connection, _POSTS.where(is_wanted)))):
            continue
        numbers = {post["story"] for post in posts}
        rows = list(sql.stream(connection, _STORIES.where(stories.c.id.in_(numbers))))
        found_false = {story["number"] for story in rows if _is_found_false(story)}
        yield "add_stories", _stories(rows, found_false)
        yield "add_story_posts", _parts(posts, found_false)
        checks = [with_finding(row) for row in sql.stream(connection, _CHECKS.where(is_wanted))]
        edges = pl.DataFrame(checks, FACT_CHECK | {"story": pl.Int64, "similarity": pl.Float64})
        edges = edges.filter(pl.col("story").is_in(numbers))
        yield "add_fact_checks", edges[list(FACT_CHECK)].unique("key")
        yield "add_checks", edges.select("key", "similarity", story_key=pl.col("story").cast(pl.String))


def _is_found_false(story: Row) -> bool:
    """By the desk or, where the desk has found nothing, as a repeat of a claim that was."""
    finding = finding_of(story["decision"] or "")
    return finding == FALSE if finding else story["flag"] == "repeat"


def _stories(rows: list[Row], found_false: set[int]) -> pl.DataFrame:
    return pl.DataFrame(rows, STORY).with_columns(
        pl.col("first_seen", "last_seen").dt.epoch("us") / 1e6,
        key=pl.col("number").cast(pl.String),
        found_false=pl.col("number").is_in(found_false),
    )


def _parts(posts: list[Row], found_false: set[int]) -> pl.DataFrame:
    """A post asserts its story's claim unless it corrects it, or was itself found true in a false story."""

    def asserts(post: Row) -> bool:
        is_cleared = post["story"] in found_false and finding_of(post["decision"] or "") == TRUE
        return not (post["corrects"] or is_cleared)

    return pl.DataFrame(
        {
            "news_key": [f"{post['dataset']}:{post['news_id']}" for post in posts],
            "story_key": [str(post["story"]) for post in posts],
            "asserts": [asserts(post) for post in posts],
            "likely_language": pl.Series(_likely_languages(posts), dtype=pl.String),
        }
    )


def _likely_languages(posts: list[Row]) -> list[str | None]:
    """Of each post's plausible languages, the commonest in its story, so that a doubt makes no jump."""
    sizes = Counter(post["story"] for post in posts)
    excerpts = pl.Series([post["excerpt"] if sizes[post["story"]] > 1 else None for post in posts])
    words = excerpts.to_frame().select(own_words(pl.first()).str.replace_all(r"#[a-zA-Z]\w*", " "))
    plausible = [languages_of(text) if len(text.encode()) >= SHORT else [] for text in words.to_series()]
    votes: dict[int, Counter[str]] = defaultdict(Counter)
    for post, codes in zip(posts, plausible, strict=True):
        votes[post["story"]].update(codes)
    return [
        max(codes, key=votes[post["story"]].__getitem__, default=None)
        for post, codes in zip(posts, plausible, strict=True)
    ]
