"""Verdicts for the cascades whose content or model has changed."""

from typing import Any

import sqlalchemy as sa

from rumorscope.services import jobs
from rumorscope.services.models import prediction, registry
from rumorscope.services.pipeline import features
from rumorscope.services.workspace import Workspace, cascades
from rumorscope.store import sql
from rumorscope.store.sql import graph_changes, tables


def score(workspace: Workspace, dataset: str | None = None, model: str | None = None) -> dict[str, Any]:
    """Brings features, then verdicts, up to date."""
    named = [registry.find_model(workspace, model)["name"]] if model else []
    chosen = {
        row["name"]: named or registry.models_for(workspace, row) for row in workspace.datasets(dataset)
    }
    enriched = features.update_features(workspace, dataset)
    work = [
        {"dataset": name, "news_ids": news_ids, "panel": panel}
        for name, panel in chosen.items()
        for news_ids in cascades.in_tasks(
            workspace,
            cascades.stored(name).where(~_has_fresh_verdict(panel), ~jobs.is_set_aside("verdicts")),
        )
    ]
    outcome = jobs.run(workspace, "verdicts", work)
    return {
        "scored": outcome.total,
        "set_aside": enriched.set_aside + outcome.set_aside,
        "models": chosen,
    }


def _has_fresh_verdict(panel: list[str]) -> sa.Exists:
    verdicts = tables.verdicts
    return sa.exists().where(
        tables.same_cascade(verdicts, tables.cascades),
        verdicts.c.current,
        verdicts.c.model.in_(panel),
        verdicts.c.revision == tables.cascades.c.revision,
    )


def store_verdicts(
    workspace: Workspace, job: int, dataset: str, news_ids: list[str], panel: list[str]
) -> int:
    """The step that a `gpu` worker runs. Recording a verdict twice adds nothing to the history."""
    corpus, revisions = cascades.read_cascades(workspace, dataset, news_ids)
    judged, verdicts = prediction.judge(workspace, panel, corpus), tables.verdicts
    with cascades.recording(workspace, dataset, revisions) as (connection, unchanged):
        current = sql.select_cascades(connection, verdicts, dataset, unchanged, verdicts.c.current)
        recorded = {(row["news_id"], row["model"], row["revision"]) for row in current}
        rows: list[sql.Row] = [
            row | {"dataset": dataset, "revision": revision, "current": True}
            for row in judged
            if (revision := unchanged.get(row["news_id"]))
            and (row["news_id"], row["model"], revision) not in recorded
        ]
        graph_changes.note(connection, "verdict", dataset, (row["news_id"] for row in rows))
        for some in sql.of_cascades(verdicts, dataset, (row["news_id"] for row in rows)):
            connection.execute(
                verdicts.update().where(some, verdicts.c.current).values(current=False, evidence=[])
            )
        sql.insert(connection, verdicts, rows)
    return len(unchanged)
