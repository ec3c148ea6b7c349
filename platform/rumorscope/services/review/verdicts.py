"""Reading detectors' verdicts. The risk of a trained-on or unfamiliar verdict is always hidden."""

from typing import Any, TypedDict

import sqlalchemy as sa

from rumorscope.defaults import UNFAMILIAR
from rumorscope.errors import InputError, NotFound
from rumorscope.services.workspace import Workspace
from rumorscope.store import sql
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import cascades, same_cascade, verdicts

# How far a verdict can be trusted.
PREDICTION = "prediction"  # the model never saw the cascade
OUT_OF_FOLD = "out-of-fold"  # it has a label, and the score is from a model trained without it
TRAINED_ON = "trained-on"  # the model learnt from it, so the score predicts nothing

IS_CURRENT = same_cascade(verdicts, cascades) & (verdicts.c.current == sa.true())
RISK = sa.case(((verdicts.c.basis != TRAINED_ON) & (verdicts.c.verdict != UNFAMILIAR), verdicts.c.risk))
VERDICT = sa.case((verdicts.c.basis == TRAINED_ON, TRAINED_ON), else_=verdicts.c.verdict)


class Verdict(TypedDict):
    """A verdict as users see it. All but `evidence` are None where no model has judged the cascade."""

    risk: float | None
    verdict: str | None
    reason: str | None
    model: str | None
    basis: str | None
    probabilities: dict[str, float] | None
    evidence: list[dict[str, Any]]


def verdict_of(row: Row) -> Verdict:
    """The verdict in a stored or new row. Risk and evidence are hidden if it is trained-on or unfamiliar."""
    is_trained_on = row.get("basis") == TRAINED_ON
    shown = {} if is_trained_on or row.get("verdict") == UNFAMILIAR else row
    return {
        "risk": shown.get("risk"),
        "verdict": TRAINED_ON if is_trained_on else row.get("verdict"),
        "reason": None if is_trained_on else row.get("reason"),
        "model": row.get("model"),
        "basis": row.get("basis"),
        "probabilities": shown.get("probabilities"),
        "evidence": shown.get("evidence") or [],
    }


def verdict_history(workspace: Workspace, dataset: str, news_id: str) -> list[Row]:
    """Every verdict that the cascade has had, the oldest first."""
    query = verdicts.select().filter_by(dataset=dataset, news_id=news_id).order_by(verdicts.c.id)
    return [
        {"created_at": row["created_at"], "current": row["current"], **verdict_of(row | {"evidence": []})}
        for row in workspace.sql.rows(query)
    ]


def current_verdict(workspace: Workspace, dataset: str, news_id: str) -> Verdict | None:
    query = verdicts.select().filter_by(dataset=dataset, news_id=news_id, current=True)
    return next(map(verdict_of, workspace.sql.rows(query)), None)


def dataset_of(workspace: Workspace, news_id: str, dataset: str | None = None) -> str:
    """The one data set that holds this cascade."""
    candidates = [row["name"] for row in workspace.datasets(dataset)]
    query = sa.select(cascades.c.dataset).where(
        cascades.c.dataset.in_(candidates), cascades.c.news_id == news_id
    )
    found = sorted(workspace.sql.values(query))
    if not found:
        raise NotFound(f"There is no cascade {news_id!r} in {dataset or 'this workspace'}")
    if len(found) > 1:
        raise InputError(f"The cascade {news_id} is in {' and '.join(found)}: choose one with --dataset")
    return found[0]


def existing(workspace: Workspace, keys: set[tuple[str, str]]) -> set[tuple[str, str]]:
    """Keep the (data set, id) pairs that name a stored cascade."""
    with workspace.sql.transaction() as connection:
        return {
            (dataset, row["news_id"])
            for dataset in {key[0] for key in keys}
            for row in sql.select_cascades(
                connection, cascades, dataset, (key[1] for key in keys if key[0] == dataset)
            )
        }
