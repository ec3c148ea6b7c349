"""Alerts with their posts. An alert keeps no copy of people's words, which erasure would miss."""

import sqlalchemy as sa

from rumorscope.decisions import FALSE, finding_of
from rumorscope.services.review.ranked import Ranked, summaries
from rumorscope.services.workspace import Workspace
from rumorscope.signals.reasons import Reason
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import alerts

FIELDS = ("id", "created_at", "kind", "dataset", "news_id", "risk", "verdict")
OF_THE_POST = ("text", "priority", "flag", "story", "synthetic")


def list_alerts(workspace: Workspace, limit: int | None = None) -> list[Row]:
    """List the newest first, each with its post's text, ranking and story as they are now."""
    return with_posts(workspace, alerts.select().order_by(alerts.c.id.desc()).limit(limit))


def with_posts(workspace: Workspace, query: sa.Select) -> list[Row]:
    rows = workspace.sql.rows(query)
    keys = [(row["dataset"], row["news_id"]) for row in rows]
    posts = {(post["dataset"], post["id"]): post for post in summaries(workspace, keys)}
    return [_described(row, posts.get(key)) for row, key in zip(rows, keys, strict=True)]


def _described(row: Row, post: Ranked | None) -> Row:
    stated: Row = dict(post or {})
    reasons: list[Reason] = list(post["reasons"]) if post else []
    if finding_of(stated.get("inherited_decision") or "") == FALSE and stated["flag"] != "repeat":
        reasons.insert(0, {"kind": "repeat", "summary": "It joins a story that this desk found false."})
    if row["word"]:
        reasons.insert(0, {"kind": "word", "summary": f"It has the watched word “{row['word']}”."})
    return (
        {name: row[name] for name in FIELDS}
        | {name: stated.get(name) for name in OF_THE_POST}
        | {"reasons": reasons}
    )
