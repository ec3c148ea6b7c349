"""Other people's fact-checks, and the posts that they match."""

from collections.abc import Sequence
from pathlib import Path

import sqlalchemy as sa

from rumorscope.readers.claimreview import read_fact_checks
from rumorscope.services.claims.known import IS_ITS_FACT_CHECK, with_finding
from rumorscope.services.claims.linking import link_claims
from rumorscope.services.workspace import Workspace
from rumorscope.store import sql
from rumorscope.store.sql import Row, changes, claim_rows
from rumorscope.store.sql.tables import FACT_CHECKS, cascades, claim_matches, fact_checks, same_cascade


def import_fact_checks(
    workspace: Workspace, paths: Sequence[Path], encode: bool | None = None
) -> dict[str, int]:
    """Store all the files or none, and match posts to them. See `link_claims` for `encode`."""
    counts = store_fact_checks(workspace, [row for path in paths for row in read_fact_checks(path)])
    link_claims(workspace, encode)
    return counts


def store_fact_checks(workspace: Workspace, read: list[Row]) -> dict[str, int]:
    """Store fact-checks, and queue the new and changed ones for matching.

    One with the same address and claim is replaced.
    """
    rows = {row["id"]: row for row in read if row["claim"]}
    with workspace.lock("claims"), workspace.sql.transaction() as connection:
        known = {row["id"]: row for row in claim_rows.by_id(connection, rows, fact_checks)}
        if changed := {check_id: row for check_id, row in rows.items() if row != known.get(check_id)}:
            sql.put(connection, fact_checks, list(changed.values()))
            changes.note(connection, ["claims"], FACT_CHECKS, changed)
            claim_rows.renew_version(connection, claim_rows.FACT_CHECKS_VERSION)
    return {
        "added": len(rows) - len(known),
        "known": len(known),
        "without_claim": sum(not row["claim"] for row in read),
    }


def checked_posts(workspace: Workspace, dataset: str | None = None, limit: int | None = None) -> list[Row]:
    """List each post that matches a fact-check, the closest match first."""
    names = [row["name"] for row in workspace.datasets(dataset)]
    query = (
        sa.select(
            cascades.c.dataset,
            cascades.c.news_id.label("id"),
            cascades.c.excerpt.label("text"),
            *claim_matches.c["similarity", "matched_by", "stance"],
            *fact_checks.c["claim", "headline", "rating", "publisher", "url", "published"],
        )
        .join_from(claim_matches, cascades, same_cascade(claim_matches, cascades))
        .join(fact_checks, IS_ITS_FACT_CHECK)
        .where(cascades.c.dataset.in_(names))
        .order_by(claim_matches.c.similarity.desc(), *claim_matches.primary_key)
    )
    return list(map(with_finding, workspace.sql.rows(query.limit(limit))))
