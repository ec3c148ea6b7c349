"""Verdicts for the cascades whose content or model has changed."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from rumorscope.corpus import Corpus
from rumorscope.detectors import Detector, load_detector
from rumorscope.detectors.verdicts import verdict_table
from rumorscope.errors import InputError
from rumorscope.services import cascades, enriching, jobs, models
from rumorscope.services.verdicts import PREDICTION, TRAINED_ON
from rumorscope.services.workspace import Workspace
from rumorscope.store import graph_rows, sql, tables
from rumorscope.store.sql import Row


class NoModel(InputError):
    pass


def score(workspace: Workspace, dataset: str | None = None, model: str | None = None) -> dict[str, Any]:
    """Brings features, then verdicts, up to date. A data set that no model suits is listed as `unscored`."""
    datasets = workspace.datasets(dataset)
    named = model and models.find_model(workspace, model)
    chosen = {row["name"]: named or models.model_for(workspace, row) for row in datasets}
    names = {name: found["name"] for name, found in chosen.items() if found}
    if not names:
        raise NoModel(
            "No model suits these cascades: none has learnt from real posts in their script. Load some with "
            "a `label` column and run `rumorscope train --dataset NAME`, or name one with `score --model`."
        )

    features = enriching.update_features(workspace, dataset)
    work = [
        {"dataset": name, "news_ids": news_ids, "model": model_name}
        for name, model_name in names.items()
        for news_ids in cascades.batches(
            workspace,
            cascades.stored(name).where(~has_fresh_verdict(model_name), ~jobs.is_set_aside("verdicts")),
        )
    ]
    outcome = jobs.run(workspace, "verdicts", work)
    return {
        "scored": outcome.total,
        "set_aside": features.set_aside + outcome.set_aside,
        "models": names,
        "unscored": sorted(chosen.keys() - names.keys()),
    }


def has_fresh_verdict(model: str, *conditions: sa.ColumnElement[bool]) -> sa.Exists:
    verdicts = tables.verdicts
    return sa.exists().where(
        tables.same_cascade(verdicts, tables.cascades),
        verdicts.c.current,
        verdicts.c.model == model,
        verdicts.c.revision == tables.cascades.c.revision,
        *conditions,
    )


def judge(workspace: Workspace, model: Row, corpus: Corpus) -> pl.DataFrame:
    detector = _detector(workspace.home / "models" / model["folder"])
    probabilities = detector.predict_proba(detector.prepare(corpus, cascades.cached_extractors(workspace)))
    if not np.isfinite(probabilities).all():
        raise ArithmeticError(f"{model['name']} gave a score that is not a number")
    table = verdict_table(corpus.news["id"], probabilities, detector.classes, model["suspicious"])
    return table.with_columns(
        basis=pl.Series(np.where(detector.trained_on(corpus), TRAINED_ON, PREDICTION), dtype=pl.String)
    )


def store_verdicts(workspace: Workspace, job: int, dataset: str, news_ids: list[str], model: str) -> int:
    """The step that a `gpu` worker runs."""
    corpus, revisions = cascades.read_cascades(workspace, dataset, news_ids)
    return record(
        workspace, dataset, model, judge(workspace, models.find_model(workspace, model), corpus), revisions
    )


def record(
    workspace: Workspace,
    dataset: str,
    model: str,
    table: pl.DataFrame,
    revisions: dict[str, str],
    *together: sa.Executable,
) -> int:
    """Adds verdicts to the history, with the statements in `together`. Recording one twice adds nothing."""
    verdicts = tables.verdicts
    with workspace.graph.writing() as session, workspace.sql.transaction() as connection:
        unchanged = cascades.still_current(workspace, dataset, revisions)
        recorded = {
            row["news_id"]
            for row in sql.select_cascades(connection, verdicts, dataset, unchanged, verdicts.c.current)
            if (row["model"], row["revision"]) == (model, unchanged[row["news_id"]])
        }
        rows: list[Row] = [
            row | {"dataset": dataset, "model": model, "revision": unchanged[row["news_id"]], "current": True}
            for row in table.select(
                "news_id", "risk", "basis", "probabilities", verdict="predicted"
            ).to_dicts()
            if row["news_id"] in unchanged and row["news_id"] not in recorded
        ]
        graph_rows.set_verdicts(session, dataset, rows)
        session.commit()
        for some in sql.of_cascades(verdicts, dataset, (row["news_id"] for row in rows)):
            connection.execute(verdicts.update().where(some, verdicts.c.current).values(current=False))
        sql.insert(connection, verdicts, rows)
        for statement in together:
            connection.execute(statement)
    return len(unchanged)


@lru_cache(maxsize=2)
def _detector(folder: Path) -> Detector:
    """A model's folder never changes: a purge writes a new one."""
    return load_detector(folder)
