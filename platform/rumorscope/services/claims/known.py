"""The known claims that posts match: fact-checks, and posts that the desk has decided. It needs SQL alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from rumorscope.store import sql
from rumorscope.store.sql.tables import FACT_CHECKS, claim_links, fact_checks


@dataclass(frozen=True)
class KnownClaim:
    """One post's match. `post` is the decided post's data set and id, and None for a fact-check."""

    news_id: str
    stance: Literal["asserts", "denies", "mentions"]
    finding: str | None  # false, true or mixed
    similarity: float
    claim: str
    rating: str | None  # the publisher's words, or the desk's decision
    publisher: str | None = None
    url: str | None = None
    post: tuple[str, str] | None = None


def known_claims(connection: sa.Connection, dataset: str, news_ids: Iterable[str]) -> list[KnownClaim]:
    """Each post's matches, the closest first."""
    query = (
        sa.select(
            *claim_links.c["news_id", "similarity"], *fact_checks.c["claim", "rating", "publisher", "url"]
        )
        .join_from(claim_links, fact_checks, fact_checks.c.id == claim_links.c.other_id)
        .where(claim_links.c.other_dataset == FACT_CHECKS)
        .order_by(claim_links.c.similarity.desc())
    )
    return [
        KnownClaim(stance="mentions", finding=None, **row)
        for some in sql.of_cascades(claim_links, dataset, news_ids)
        for row in sql.stream(connection, query.where(some))
    ]
