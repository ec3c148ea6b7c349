"""The ranked list. It needs SQL alone, and so answers quickly."""

import sqlalchemy as sa

from rumorscope.defaults import UNFAMILIAR
from rumorscope.errors import InputError
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import cascades, datasets, same_cascade, verdicts

# How far a verdict can be trusted.
PREDICTION = "prediction"  # the model never saw the cascade
OUT_OF_FOLD = "out-of-fold"  # it has a label, and the score is from a model trained without it
TRAINED_ON = "trained-on"  # the model learnt from it, so the score predicts nothing


def says_nothing() -> sa.ColumnElement[bool]:
    """Whether a verdict's risk is one that no list should rank or show."""
    return (verdicts.c.basis == TRAINED_ON) | (verdicts.c.verdict == UNFAMILIAR)


def is_meaningful(verdict: Row) -> bool:
    """The opposite of `says_nothing`, for a verdict in hand."""
    return verdict["basis"] != TRAINED_ON and verdict["verdict"] != UNFAMILIAR


def fit_to_show(verdict: Row) -> Row:
    """Without the numbers that say nothing, nor the word of a model that learnt the answer."""
    if is_meaningful(verdict):
        return verdict
    words = {"verdict": TRAINED_ON, "reason": None} if verdict["basis"] == TRAINED_ON else {}
    return verdict | words | {"risk": None, "probabilities": None, "evidence": []}


def ranked_verdicts(
    workspace: Workspace, *names: str, limit: int | None = None, evidence: bool = False
) -> list[Row]:
    """The riskiest first, of the named data sets or of all. Scores that predict nothing come last."""
    for name in names:
        workspace.datasets(name)
    query = (
        sa.select(
            verdicts.c.news_id.label("id"),
            *verdicts.c["dataset", "risk", "verdict", "reason", "model", "basis"],
            *[verdicts.c.evidence] * evidence,
            *cascades.c["label", "interactions"],
            cascades.c.excerpt.label("text"),
            verdicts.c.revision.is_distinct_from(cascades.c.revision).label("stale"),
            datasets.c.synthetic,
        )
        .join_from(verdicts, cascades, same_cascade(verdicts, cascades))
        .join(datasets, datasets.c.name == verdicts.c.dataset)
        .where(verdicts.c.current, *([verdicts.c.dataset.in_(names)] if names else []))
        .order_by(says_nothing(), verdicts.c.risk.desc(), verdicts.c.dataset, verdicts.c.news_id)
    )
    return workspace.sql.rows(query.limit(limit))


def verdict_history(workspace: Workspace, dataset: str, news_id: str) -> list[Row]:
    """The oldest first."""
    columns = verdicts.c["created_at", "risk", "verdict", "model", "basis", "probabilities", "current"]
    return workspace.sql.rows(
        sa.select(*columns).filter_by(dataset=dataset, news_id=news_id).order_by(verdicts.c.id)
    )


def current_verdict(workspace: Workspace, dataset: str, news_id: str) -> Row | None:
    columns = verdicts.c["risk", "verdict", "reason", "model", "basis", "probabilities", "evidence"]
    return next(
        iter(
            workspace.sql.rows(sa.select(*columns).filter_by(dataset=dataset, news_id=news_id, current=True))
        ),
        None,
    )


class NoCascade(InputError):
    pass


def dataset_of(workspace: Workspace, news_id: str, dataset: str | None = None) -> str:
    """The one data set that holds this cascade."""
    candidates = [row["name"] for row in workspace.datasets(dataset)]
    query = sa.select(cascades.c.dataset).where(
        cascades.c.dataset.in_(candidates), cascades.c.news_id == news_id
    )
    found = sorted(workspace.sql.values(query))
    if not found:
        raise NoCascade(f"There is no cascade {news_id!r} in {dataset or 'this workspace'}")
    if len(found) > 1:
        raise InputError(f"The cascade {news_id} is in {' and '.join(found)}: choose one with --dataset")
    return found[0]
