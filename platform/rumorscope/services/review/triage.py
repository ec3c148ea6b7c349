"""The desk's list of cascades, a page at a time, and what has changed since a member last looked."""

from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel, Field

from rumorscope.phrases import risk_text
from rumorscope.services.review.cases import ASSIGNMENT
from rumorscope.services.review.ranked import Filters, Key, Ranked, count, ranked_cascades
from rumorscope.services.review.verdicts import RISK, VERDICT
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import (
    cascades,
    case_events,
    datasets,
    members,
    now,
    rankings,
    verdicts,
    visits,
)

VISIT_GAP, VISIT_STEP = timedelta(minutes=30), timedelta(minutes=1)
NOTABLE_CHANGE = 0.05


class Paged(BaseModel):
    page: int = Field(default=1, ge=1, le=10**6)
    size: int = Field(default=25, ge=1, le=1000)

    @property
    def offset(self) -> int:
        return (self.page - 1) * self.size


class PageFilters(Filters, Paged):
    pass


def triage(workspace: Workspace, filters: PageFilters) -> tuple[int, list[Ranked]]:
    """Return how many cascades pass the filters, and one page of them."""
    page = ranked_cascades(workspace, filters, filters.size, filters.offset)
    return count(workspace, filters), page


def changes_since(workspace: Workspace, shown: list[Ranked], time: datetime) -> dict[Key, list[str]]:
    """What has happened to each cascade since that time: it is `new`, it `grew`, or its risk moved."""
    keys = [(row["dataset"], row["id"]) for row in shown]

    def before(table: sa.Table, risk: Any) -> sa.Select:
        key = table.c["dataset", "news_id"]
        return sa.select(*key, risk.label("risk")).where(
            sa.tuple_(*key).in_(keys), table.c.created_at <= time
        )

    def changes(row: Ranked, key: Key) -> list[str]:
        if key not in risks:
            return ["new"] if row["scored_at"] else []
        was, grew = risks[key], ["grew"] if row["grown_at"] and row["grown_at"] > time else []
        has_moved = was is not None and row["risk"] is not None and abs(row["risk"] - was) >= NOTABLE_CHANGE
        return [*grew, f"risk was {risk_text(was)}"] if has_moved else grew

    queries = before(rankings, sa.null()), before(verdicts, RISK).order_by(verdicts.c.id)
    risks = {
        (row["dataset"], row["news_id"]): row["risk"]
        for query in queries
        for row in workspace.sql.rows(query)
    }
    return {key: changes(row, key) for row, key in zip(shown, keys, strict=True)}


def assignees_in_use(workspace: Workspace) -> list[str]:
    """The members, and anyone else to whom a case was ever assigned."""
    assigned = sa.select(case_events.c.text).filter_by(kind=ASSIGNMENT).where(case_events.c.text.is_not(None))
    return sorted(workspace.sql.values(assigned.union(sa.select(members.c.name))))


def verdict_words(workspace: Workspace) -> list[str]:
    return sorted(workspace.sql.values(sa.select(VERDICT).where(verdicts.c.current).distinct()))


def models_in_use(workspace: Workspace) -> list[str]:
    return workspace.sql.values(sa.select(verdicts.c.model).where(verdicts.c.current).distinct())


def dataset_sizes(workspace: Workspace) -> list[Row]:
    sizes = sa.select(
        datasets,
        sa.func.count(cascades.c.news_id).label("cascades"),
        sa.func.coalesce(sa.func.sum(cascades.c.interactions), 0).label("interactions"),
        sa.func.count(cascades.c.label).label("labelled"),
    ).outerjoin(cascades, cascades.c.dataset == datasets.c.name)
    return workspace.sql.rows(sizes.group_by(datasets.c.name).order_by(datasets.c.name))


def content_version(workspace: Workspace, dataset: str) -> tuple[Any, ...]:
    """Return a cache key that changes with each load into the data set, and with each erasure."""
    return (workspace.fact(f"record:{dataset}"),)


def visit(workspace: Workspace, member: str) -> datetime | None:
    """Record that the member is here, and return when their last visit ended. A long pause ends a visit."""
    with workspace.lock("visits"):
        last = next(iter(workspace.sql.rows(visits.select().filter_by(member=member))), None)
        since = last and (last["seen_at"] if now() - last["seen_at"] > VISIT_GAP else last["since"])
        if not last or now() - last["seen_at"] > VISIT_STEP:
            workspace.sql.execute(
                visits.delete().filter_by(member=member),
                visits.insert().values(member=member, seen_at=now(), since=since),
            )
    return since or None
