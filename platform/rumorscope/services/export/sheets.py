"""The exports that are tables."""

from typing import Any

import polars as pl
import sqlalchemy as sa

from rumorscope.corpus.tables import TIME
from rumorscope.services.claims.stories.listing import StoryFilters, ranked_stories
from rumorscope.services.export.scope import Scope
from rumorscope.services.review.ranked import ranked_cascades
from rumorscope.signals.reasons import in_a_line
from rumorscope.store.sql import Row, tables

VERDICTS = {
    "dataset": str,
    "id": str,
    "risk": float,
    "verdict": str,
    "reason": str,
    "model": str,
    "basis": str,
    "label": str,
    "interactions": int,
    "stale": bool,
    "synthetic": bool,
    "text": str,
    "priority": float,
    "flag": str,
    "reasons": str,
    "decision": str,
    "assignee": str,
    "posted_at": TIME,
    "last_hour": int,
    "story": int,
    "inherited_decision": str,
}
STORIES: dict[str, Any] = {
    "id": int,
    "title": str,
    "priority": float,
    "flag": str,
    "reasons": str,
    **dict.fromkeys(("posts", "corrections", "reach", "growth"), int),
    **dict.fromkeys(("first_seen", "last_seen"), TIME),
    "decision": str,
    "undecided": int,
    "synthetic": bool,
}


def verdicts(scope: Scope) -> pl.DataFrame:
    rows = [
        {**row, "reasons": scope.names[row["dataset"]].text(in_a_line(row["reasons"]))}
        for row in ranked_cascades(scope.workspace, scope.filters)
    ]
    return _table(scope, rows, VERDICTS)


def stories(scope: Scope) -> pl.DataFrame:
    rows = [
        {
            **story,
            "title": story["title"] if story["is_titled"] else scope.across_platforms(story["title"]),
            "reasons": scope.across_platforms(in_a_line(story["reasons"])),
        }
        for story in ranked_stories(scope.workspace, StoryFilters.model_validate(scope.filters.model_dump()))
    ]
    return pl.DataFrame(rows, STORIES)


def features(scope: Scope) -> pl.DataFrame:
    stages, cascades = tables.stage_features, tables.cascades
    numbers = [column for column in stages.c if not isinstance(column.type, sa.Text)]
    query = (
        sa.select(stages.c.dataset, stages.c.news_id.label("id"), *cascades.c["posted_at", "label"], *numbers)
        .join_from(stages, cascades, tables.same_cascade(stages, cascades))
        .where(stages.c.dataset.in_(scope.names))
        .order_by(*stages.primary_key)
    )
    schema = {"dataset": str, "id": str, "posted_at": TIME, "label": str}
    return _table(
        scope, scope.workspace.sql.rows(query), schema | {one.name: one.type.python_type for one in numbers}
    )


def _table(scope: Scope, rows: list[Row], schema: dict[str, Any]) -> pl.DataFrame:
    for row in rows:
        names = scope.names[row["dataset"]]
        row |= {"id": names.post(row["id"]), "text": names.text(row.get("text"))}
    return pl.DataFrame(rows, schema)
