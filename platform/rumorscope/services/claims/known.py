"""The known claims that posts match: fact-checks, decided posts and decided stories. It needs SQL alone."""

from collections.abc import Iterable

import sqlalchemy as sa

from rumorscope import decisions
from rumorscope.matching import ratings
from rumorscope.services.review.memberships import story_decision
from rumorscope.signals.known import KnownClaim
from rumorscope.store import sql
from rumorscope.store.sql import Row
from rumorscope.store.sql.story_rows import STORIES
from rumorscope.store.sql.tables import FACT_CHECKS, claim_matches, claims, fact_checks, stories

STORY_DECISION = story_decision(stories.c.id)
IS_ITS_FACT_CHECK = (claim_matches.c.other_dataset == FACT_CHECKS) & (
    claim_matches.c.other_id == fact_checks.c.id
)
_IS_ITS_POST = (claim_matches.c.other_dataset == claims.c.dataset) & (
    claim_matches.c.other_id == claims.c.news_id
)
_IS_ITS_STORY = stories.c.id == sa.case(
    (claim_matches.c.other_dataset == STORIES, claim_matches.c.other_id.cast(sa.Integer))
)
_MATCHES = (
    sa.select(
        claim_matches,
        sa.func.coalesce(fact_checks.c.claim, claims.c.text, stories.c.title).label("claim"),
        sa.func.coalesce(fact_checks.c.rating, claims.c.decision, STORY_DECISION).label("rating"),
        *fact_checks.c["publisher", "url"],
    )
    .select_from(
        claim_matches.outerjoin(fact_checks, IS_ITS_FACT_CHECK)
        .outerjoin(claims, _IS_ITS_POST)
        .outerjoin(stories, _IS_ITS_STORY)
    )
    .where(fact_checks.c.id.is_not(None) | claims.c.decision.is_not(None) | stories.c.title.is_not(None))
    .order_by(claim_matches.c.similarity.desc(), *claim_matches.primary_key)
)


def known_claims(connection: sa.Connection, dataset: str, news_ids: Iterable[str]) -> list[KnownClaim]:
    """Return each post's matches, the closest first."""
    return [
        as_known_claim(row)
        for in_batch in sql.of_cascades(claim_matches, dataset, news_ids)
        for row in sql.stream(connection, _MATCHES.where(in_batch))
    ]


def as_known_claim(match: Row) -> KnownClaim:
    """Convert a row of `claim_matches`, joined with its `claim`, `rating`, `publisher` and `url`."""
    is_fact_check = match["other_dataset"] == FACT_CHECKS
    is_story = match["other_dataset"] == STORIES
    return KnownClaim(
        **{name: match[name] for name in ("news_id", "stance", "similarity", "claim", "rating")},
        publisher=match.get("publisher"),
        url=match.get("url"),
        finding=(ratings if is_fact_check else decisions).finding_of(match["rating"]),
        post=None if is_fact_check or is_story else (match["other_dataset"], match["other_id"]),
        story=int(match["other_id"]) if is_story else None,
    )


def with_finding(fact_check: Row) -> Row:
    """Add `finding` to a fact-check: what its `rating` means."""
    return fact_check | {"finding": ratings.finding_of(fact_check["rating"])}
