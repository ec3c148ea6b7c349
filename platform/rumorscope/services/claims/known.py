"""The known claims that posts match: fact-checks, and posts that the desk has decided. It needs SQL alone."""

from collections.abc import Iterable

import sqlalchemy as sa

from rumorscope import decisions
from rumorscope.matching import ratings
from rumorscope.signals.known import KnownClaim
from rumorscope.store import sql
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import FACT_CHECKS, claim_matches, claims, fact_checks

IS_ITS_FACT_CHECK = (claim_matches.c.other_dataset == FACT_CHECKS) & (
    claim_matches.c.other_id == fact_checks.c.id
)
_IS_ITS_POST = (claim_matches.c.other_dataset == claims.c.dataset) & (
    claim_matches.c.other_id == claims.c.news_id
)
_MATCHES = (
    sa.select(
        claim_matches,
        sa.func.coalesce(fact_checks.c.claim, claims.c.text).label("claim"),
        sa.func.coalesce(fact_checks.c.rating, claims.c.decision).label("rating"),
        *fact_checks.c["publisher", "url"],
    )
    .select_from(claim_matches.outerjoin(fact_checks, IS_ITS_FACT_CHECK).outerjoin(claims, _IS_ITS_POST))
    .where(fact_checks.c.id.is_not(None) | claims.c.decision.is_not(None))
    .order_by(claim_matches.c.similarity.desc(), *claim_matches.primary_key)
)


def known_claims(connection: sa.Connection, dataset: str, news_ids: Iterable[str]) -> list[KnownClaim]:
    """Each post's matches, the closest first."""
    return [
        as_known_claim(row)
        for some in sql.of_cascades(claim_matches, dataset, news_ids)
        for row in sql.stream(connection, _MATCHES.where(some))
    ]


def as_known_claim(match: Row) -> KnownClaim:
    """From a row of `claim_matches` with its known claim's `claim`, `rating`, `publisher` and `url`."""
    is_fact_check = match["other_dataset"] == FACT_CHECKS
    return KnownClaim(
        **{name: match[name] for name in ("news_id", "stance", "similarity", "claim", "rating")},
        publisher=match.get("publisher"),
        url=match.get("url"),
        finding=(ratings if is_fact_check else decisions).finding_of(match["rating"]),
        post=None if is_fact_check else (match["other_dataset"], match["other_id"]),
    )


def with_finding(fact_check: Row) -> Row:
    """Add what its `rating` means."""
    return fact_check | {"finding": ratings.finding_of(fact_check["rating"])}
