"""Other people's fact-checks, and the posts that they match."""

from collections.abc import Sequence
from pathlib import Path

import sqlalchemy as sa

from rumorscope.readers.claimreview import read_fact_checks
from rumorscope.services.claims.linking import link_claims
from rumorscope.services.workspace import Workspace
from rumorscope.store import sql
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import FACT_CHECKS, cascades, claim_links, fact_checks, same_cascade


def import_fact_checks(workspace: Workspace, paths: Sequence[Path], encode: bool = False) -> dict[str, int]:
    """All the files or none. A fact-check with the same address and claim replaces the stored one."""
    read = [row for path in paths for row in read_fact_checks(path)]
    rows = {row["id"]: row for row in read if row["claim"]}
    with workspace.lock("load"), workspace.sql.transaction() as connection:
        known = rows.keys() & set(connection.scalars(sa.select(fact_checks.c.id)))
        if known:
            connection.execute(
                fact_checks.delete().filter_by(id=sa.bindparam("known")), [{"known": one} for one in known]
            )
        sql.insert(connection, fact_checks, list(rows.values()))
    link_claims(workspace, encode)
    return {
        "added": len(rows) - len(known),
        "known": len(known),
        "without_claim": sum(not row["claim"] for row in read),
    }


def checked_posts(workspace: Workspace, dataset: str | None = None, limit: int | None = None) -> list[Row]:
    """Each post that matches a fact-check, the closest match first."""
    names = [row["name"] for row in workspace.datasets(dataset)]
    query = (
        sa.select(
            cascades.c.dataset,
            cascades.c.news_id.label("id"),
            cascades.c.excerpt.label("text"),
            *claim_links.c["similarity", "matched_by"],
            *fact_checks.c["claim", "rating", "publisher", "url", "published"],
        )
        .join_from(claim_links, cascades, same_cascade(claim_links, cascades))
        .join(fact_checks, fact_checks.c.id == claim_links.c.other_id)
        .where(claim_links.c.other_dataset == FACT_CHECKS, cascades.c.dataset.in_(names))
        .order_by(claim_links.c.similarity.desc(), *claim_links.primary_key)
    )
    return workspace.sql.rows(query.limit(limit))
