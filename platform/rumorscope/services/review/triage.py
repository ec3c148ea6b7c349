"""The desk's list of cascades, a page at a time. It needs SQL alone, so it never waits for the graph."""

from datetime import datetime, timedelta
from typing import Any, Literal

import sqlalchemy as sa
from pydantic import AwareDatetime, BaseModel, Field

from rumorscope.services.review.cases import ASSIGNMENT
from rumorscope.services.review.verdicts import TRAINED_ON, dataset_of, says_nothing
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import (
    alerts,
    cascades,
    case_events,
    datasets,
    loads,
    now,
    reviews,
    same_cascade,
    stage_features,
    verdicts,
    visits,
)

HALF_REACH, HALF_GROWTH = 100.0, 20.0  # the sizes that earn half of their part in the priority
VISIT_GAP, VISIT_STEP = timedelta(minutes=30), timedelta(minutes=1)


class Filters(BaseModel):
    dataset: str | None = None
    search: str | None = Field(
        default=None, max_length=500, description="An id, or words of the post's opening."
    )
    verdict: str | None = None
    status: Literal["open", "decided", "alerted"] | None = None
    assignee: str | None = None
    since: AwareDatetime | None = Field(default=None, description="Only those scored after this time.")
    sort: Literal["priority", "risk", "reach", "growth", "newest"] = "priority"
    page: int = Field(default=1, ge=1, le=10**6)
    size: int = Field(default=25, ge=1, le=1000)


def _latest(column: sa.Column[Any], *conditions: Any) -> sa.ScalarSelect[Any]:
    table = column.table
    query = sa.select(column).where(same_cascade(table, cascades), *conditions).correlate(cascades)
    return query.order_by(table.c.id.desc()).limit(1).scalar_subquery()


def _among(table: sa.Table, *conditions: Any) -> sa.ColumnElement[bool]:
    listed = sa.select(table.c.dataset, table.c.news_id).where(*conditions).correlate(None)
    return sa.tuple_(cascades.c.dataset, cascades.c.news_id).in_(listed)


RISK = sa.case((~says_nothing(), verdicts.c.risk))
VERDICT = sa.case((verdicts.c.basis == TRAINED_ON, TRAINED_ON), else_=verdicts.c.verdict)
REACH, GROWTH = cascades.c.interactions, sa.func.coalesce(stage_features.c.last_hour, 0)
DECISION = _latest(reviews.c.decision)
ASSIGNEE = _latest(case_events.c.text, case_events.c.kind == ASSIGNMENT)
ORDERS: dict[str, Any] = {
    "priority": RISK * (1 + REACH / (REACH + HALF_REACH) + GROWTH / (GROWTH + HALF_GROWTH)),
    "risk": RISK,
    "reach": REACH,
    "growth": GROWTH,
    "newest": cascades.c.posted_at,
}
JOINED = cascades.outerjoin(verdicts, same_cascade(verdicts, cascades) & (verdicts.c.current == sa.true()))
JOINED = JOINED.outerjoin(stage_features, same_cascade(stage_features, cascades))


def triage(workspace: Workspace, filters: Filters, last_visit: datetime | None = None) -> Row:
    """The `total` that pass the filters, and one page of them as `cascades`."""
    conditions, keys = _conditions(workspace, filters), cascades.c["dataset", "news_id"]
    ranked = sa.select(*keys).select_from(JOINED).where(*conditions)
    ranked = ranked.order_by(ORDERS[filters.sort].desc().nulls_last(), REACH.desc(), *keys)
    page = workspace.sql.rows(ranked.limit(filters.size).offset((filters.page - 1) * filters.size))
    return {
        "total": count(workspace, filters),
        "cascades": summaries(workspace, [(row["dataset"], row["news_id"]) for row in page], last_visit),
    }


def count(workspace: Workspace, filters: Filters) -> int:
    counting = sa.select(sa.func.count()).select_from(cascades)
    return workspace.sql.values(counting.where(*_conditions(workspace, filters)))[0]


def summaries(
    workspace: Workspace, keys: list[tuple[str, str]], last_visit: datetime | None = None
) -> list[Row]:
    """A row for each data set and id that is known, in order. `earlier_risk` is that of the last visit."""
    earlier = _latest(verdicts.c.id, verdicts.c.created_at <= last_visit) if last_visit else sa.null()
    query = (
        sa.select(
            cascades.c.news_id.label("id"),
            *cascades.c["dataset", "posted_at", "label", "interactions", "revision"],
            cascades.c.excerpt.label("text"),
            GROWTH.label("last_hour"),
            RISK.label("risk"),
            VERDICT.label("verdict"),
            *verdicts.c["model", "basis"],
            verdicts.c.created_at.label("scored_at"),
            verdicts.c.revision.is_distinct_from(cascades.c.revision).label("stale"),
            DECISION.label("decision"),
            ASSIGNEE.label("assignee"),
            datasets.c.synthetic,
            earlier.label("earlier"),
        )
        .select_from(JOINED.join(datasets, datasets.c.name == cascades.c.dataset))
        .where(cascades.c.dataset.in_({key[0] for key in keys}))
        .where(cascades.c.news_id.in_({key[1] for key in keys}))
    )
    rows = {(row["dataset"], row["id"]): row for row in workspace.sql.rows(query)}
    before = sa.select(verdicts.c.id, RISK.label("risk"))
    before = before.where(verdicts.c.id.in_([row["earlier"] for row in rows.values() if row["earlier"]]))
    risks = {row["id"]: row["risk"] for row in workspace.sql.rows(before)} if last_visit else {}
    for row in rows.values():
        was = row.pop("earlier")
        row |= {"earlier_risk": risks.get(was), "new": bool(last_visit and row["scored_at"] and not was)}
    return [rows[key] for key in keys if key in rows]


def summary(workspace: Workspace, news_id: str, dataset: str | None = None) -> Row:
    return summaries(workspace, [(dataset_of(workspace, news_id, dataset), news_id)])[0]


def verdict_words(workspace: Workspace) -> list[str]:
    return sorted(workspace.sql.values(sa.select(VERDICT).where(verdicts.c.current).distinct()))


def models_in_use(workspace: Workspace) -> list[str]:
    return workspace.sql.values(sa.select(verdicts.c.model).where(verdicts.c.current).distinct())


def dataset_sizes(workspace: Workspace) -> list[Row]:
    sizes = sa.select(
        datasets,
        sa.func.count(cascades.c.news_id).label("cascades"),
        sa.func.coalesce(sa.func.sum(REACH), 0).label("interactions"),
        sa.func.count(cascades.c.label).label("labelled"),
    ).outerjoin(cascades, cascades.c.dataset == datasets.c.name)
    return workspace.sql.rows(sizes.group_by(datasets.c.name).order_by(datasets.c.name))


def content_version(workspace: Workspace, dataset: str) -> tuple[Any, ...]:
    """It changes with each load into the data set, and with each erasure."""
    applied = sa.select(sa.func.max(loads.c.id)).filter_by(dataset=dataset, applied=True)
    return workspace.fact("graph"), *workspace.sql.values(applied)


def visit(workspace: Workspace, member: str) -> datetime | None:
    """Notes that the member is here, and says when their last visit ended, which a long pause does."""
    with workspace.lock("visits"):
        last = next(iter(workspace.sql.rows(visits.select().filter_by(member=member))), None)
        since = last and (last["seen_at"] if now() - last["seen_at"] > VISIT_GAP else last["since"])
        if not last or now() - last["seen_at"] > VISIT_STEP:
            workspace.sql.execute(
                visits.delete().filter_by(member=member),
                visits.insert().values(member=member, seen_at=now(), since=since),
            )
    return since or None


def _conditions(workspace: Workspace, filters: Filters) -> list[sa.ColumnElement[bool]]:
    conditions = []
    if filters.dataset:
        conditions.append(cascades.c.dataset == workspace.datasets(filters.dataset)[0]["name"])
    if words := (filters.search or "").split():
        has_words = sa.and_(*(cascades.c.excerpt.icontains(word, autoescape=True) for word in words))
        conditions.append(has_words | (cascades.c.news_id == " ".join(words)))
    if filters.verdict:
        conditions.append(_among(verdicts, verdicts.c.current, filters.verdict == VERDICT))
    if filters.since:
        conditions.append(_among(verdicts, verdicts.c.current, verdicts.c.created_at > filters.since))
    if filters.assignee:
        conditions += [_among(case_events), filters.assignee == ASSIGNEE]
    if filters.status:
        is_open = ~sa.exists().where(same_cascade(reviews, cascades))
        conditions.append(
            {"open": is_open, "decided": _among(reviews), "alerted": _among(alerts)}[filters.status]
        )
    return conditions
