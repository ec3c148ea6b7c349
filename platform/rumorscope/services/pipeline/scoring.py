"""Verdicts and the ranking, for the cascades whose content or model has changed."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from rumorscope.errors import Unavailable
from rumorscope.services import jobs
from rumorscope.services.models import prediction, registry
from rumorscope.services.models.starters import chinese_starter
from rumorscope.services.pipeline import features, ranking
from rumorscope.services.review.verdicts import IS_CURRENT, OUT_OF_FOLD
from rumorscope.services.workspace import Workspace, cascades
from rumorscope.store import sql
from rumorscope.store.sql import changes, tables
from rumorscope.store.sql.tables import verdicts


def score(workspace: Workspace, dataset: str | None = None, model: str | None = None) -> dict[str, Any]:
    """Bring features, verdicts and the ranking up to date. A named `model` judges every cascade."""
    named = registry.find_model(workspace, model)["name"] if model else None
    set_aside = features.update_features(workspace, dataset).set_aside
    chosen = {
        row["name"]: named or registry.current_name(workspace, row["name"])
        for row in workspace.datasets(dataset)
    }
    judged = [update_verdicts(workspace, name, its_model) for name, its_model in chosen.items()]
    ranked = rank_with_what_there_is(workspace, dataset)
    return {
        "scored": sum(outcome.total for outcome in judged),
        "set_aside": set_aside + sum(outcome.set_aside for outcome in judged) + ranked["set_aside"],
        "models": {name: [its_model or chinese_starter()["name"]] for name, its_model in chosen.items()},
        "warnings": ranked["warnings"],
    }


def rank_with_what_there_is(workspace: Workspace, dataset: str | None) -> dict[str, Any]:
    """Rank. That fails without the text encoder, unless a detector has judged every cascade."""
    try:
        return {"set_aside": ranking.rank(workspace, dataset).set_aside, "warnings": []}
    except Unavailable as error:
        names = [row["name"] for row in workspace.datasets(dataset)]
        unjudged = sa.select(tables.cascades.c.news_id).where(
            tables.cascades.c.dataset.in_(names), ~sa.exists().where(IS_CURRENT)
        )
        if workspace.sql.values(unjudged.limit(1)):
            raise
        ranking.rerank(workspace)
        return {"set_aside": 0, "warnings": [f"They are ranked by risk and spread alone. {error}"]}


def update_verdicts(
    workspace: Workspace, dataset: str, model: str | None, choose: changes.Chooser | None = None
) -> jobs.Outcome:
    """Judge the cascades that changed, or all if the model has. With no model, the Chinese starter serves."""
    fact, judge = f"scored-with:{dataset}", model or f"{chinese_starter()['name']} for Chinese"
    is_same_judge = workspace.fact(fact) == judge
    with changes.taking(workspace.sql, "verdicts", dataset, choose) as listed:
        wanted = (
            sql.of_cascades(tables.cascades, dataset, sorted(listed[dataset]))
            if is_same_judge
            else [sa.true()]
        )
        outcome = judge_where(workspace, dataset, model, wanted)
    if not is_same_judge:
        workspace.set_fact(fact, judge)
    return outcome


def judge_where(
    workspace: Workspace, dataset: str, model: str | None, conditions: Iterable[sa.ColumnElement[bool]]
) -> jobs.Outcome:
    """Judge the cascades that meet any of the conditions, and lack this model's verdict on their content."""
    is_fresh = sa.exists().where(
        IS_CURRENT, verdicts.c.model == model, verdicts.c.revision == tables.cascades.c.revision
    )
    stale = cascades.stored(dataset).where(~is_fresh, ~jobs.is_set_aside("verdicts"))
    work = [
        {"dataset": dataset, "news_ids": news_ids, "model": model}
        for condition in conditions
        for news_ids in cascades.in_tasks(workspace, stale.where(condition))
    ]
    return jobs.run(workspace, "verdicts", work)


def store_verdicts(
    workspace: Workspace, job: int, dataset: str, news_ids: list[str], model: str | None
) -> int:
    """The step that a `gpu` worker runs. Recording a verdict twice adds nothing to the history."""
    corpus, revisions = cascades.read_cascades(workspace, dataset, news_ids)
    judge, share = prediction.model_and_cascades(model, corpus)
    theirs = set(share.news["id"])

    def stands(verdict: sql.Row) -> bool:
        """With no model named, one that was named earlier keeps its say until the cascade changes."""
        if verdict["revision"] != revisions[verdict["news_id"]]:
            return False
        if verdict["news_id"] in theirs:
            return verdict["model"] == judge or (not model and verdict["basis"] == OUT_OF_FOLD)
        return not verdict["model"].startswith("starter-zh")

    def current(connection: sa.Connection, ids: Iterable[str]) -> list[sql.Row]:
        return sql.select_cascades(connection, verdicts, dataset, ids, verdicts.c.current)

    with workspace.sql.transaction() as connection:
        standing = {row["news_id"] for row in current(connection, revisions) if stands(row)}
    judged = prediction.judge(workspace, judge, share.select(sorted(theirs - standing)))
    with cascades.recording(workspace, dataset, revisions, or_grown=True) as (connection, unchanged):
        before = {row["news_id"]: stands(row) for row in current(connection, unchanged)}
        retired = {news_id for news_id, still_stands in before.items() if not still_stands}
        rows: list[sql.Row] = [
            row | {"dataset": dataset, "revision": unchanged[row["news_id"]], "current": True}
            for row in judged
            if row["news_id"] in unchanged and not before.get(row["news_id"])
        ]
        for some in sql.of_cascades(verdicts, dataset, retired):
            connection.execute(
                verdicts.update().where(some, verdicts.c.current).values(current=False, evidence=[])
            )
        sql.insert(connection, verdicts, rows)
        changes.note(connection, ["priority"], dataset, retired | {row["news_id"] for row in rows})
    return len(unchanged)
