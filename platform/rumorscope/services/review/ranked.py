"""The one ranked list, for the terminal, pages, API, exports, alerts and graph. It needs SQL alone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, Literal, cast

import sqlalchemy as sa
from pydantic import AwareDatetime, BaseModel, Field

from rumorscope.decisions import standing
from rumorscope.services.review import search
from rumorscope.services.review.cases import ASSIGNEE, DECISION_THAT_STANDS, IS_DECIDED, TEXT_CHANGED
from rumorscope.services.review.growth import growth_table
from rumorscope.services.review.memberships import IS_CORRECTION, story_decision
from rumorscope.services.review.verdicts import IS_CURRENT, RISK, VERDICT, Verdict, dataset_of, verdict_of
from rumorscope.services.workspace import Workspace
from rumorscope.signals.priority import Flag, Signals, priority_of
from rumorscope.signals.ranking import Assessment, Ranking, assess, with_spread
from rumorscope.signals.reasons import in_a_line
from rumorscope.store import sql
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import (
    activity,
    alerts,
    cascades,
    case_events,
    datasets,
    rankings,
    same_cascade,
    story_posts,
    verdicts,
)

Key = tuple[str, str]  # a cascade's data set and id

NOT_RANKED: Assessment = assess(Signals()) | {"severity": 0.0, "reasons": []}
JOINED = cascades.outerjoin(rankings, same_cascade(rankings, cascades)).outerjoin(verdicts, IS_CURRENT)
REACH = sa.case((rankings.c.reach > cascades.c.interactions, rankings.c.reach), else_=cascades.c.interactions)


class Filters(BaseModel):
    dataset: str | None = None
    search: str | None = Field(
        default=None,
        max_length=500,
        description="An id, an address, or words and quoted phrases of the post.",
    )
    flag: Flag | None = None
    verdict: str | None = None
    status: Literal["open", "decided", "alerted"] | None = None
    assignee: str | None = None
    story: int | None = Field(default=None, ge=1, lt=2**31, description="Only the posts of this story.")
    since: AwareDatetime | None = Field(default=None, description="Only those scored after this time.")
    posted_since: AwareDatetime | None = Field(
        default=None, description="Only those posted from this time on."
    )
    posted_before: AwareDatetime | None = None
    sort: Literal["priority", "risk", "reach", "growth", "newest"] = "priority"


class Ranked(Ranking, Verdict):
    """One cascade in the list."""

    id: str
    dataset: str
    text: str | None
    posted_at: datetime | None
    label: str | None
    synthetic: bool
    interactions: int
    reach: int
    last_hour: int
    story: int | None
    is_correction: bool  # of its story's claim
    decision: str | None
    inherited_decision: str | None  # its story's, which no reviewer has confirmed for this post
    text_changed: bool  # since the decision
    assignee: str | None
    revision: str
    scored_at: datetime | None
    grown_at: datetime | None
    stale: bool


def ranked_cascades(
    workspace: Workspace, filters: Filters | None = None, limit: int | None = None, offset: int = 0
) -> list[Ranked]:
    """The cascades that pass the filters, in their order."""
    filters, keys = filters or Filters(), cascades.c["dataset", "news_id"]
    names = [row["name"] for row in workspace.datasets(filters.dataset)]
    conditions = conditions_of(workspace, filters)
    with workspace.sql.snapshot() as connection:
        growing = growth_table(connection, names)
        reach, growth = REACH, sa.func.coalesce(growing.c.responses, 0)
        orders: dict[str, Any] = {
            "priority": priority_of(rankings.c.severity, reach, growth),
            "risk": RISK,
            "reach": reach,
            "growth": growth,
            "newest": cascades.c.posted_at,
        }
        query = (
            sa.select(*keys)
            .select_from(JOINED.outerjoin(growing, same_cascade(growing, cascades)))
            .where(*conditions)
            .order_by(orders[filters.sort].desc().nulls_last(), RISK.desc().nulls_last(), reach.desc(), *keys)
        )
        page = connection.execute(query.limit(limit).offset(offset))
        return _in_order(connection, [(row.dataset, row.news_id) for row in page])


def count(workspace: Workspace, filters: Filters) -> int:
    workspace.datasets(filters.dataset)
    return workspace.sql.values(
        sa.select(sa.func.count()).select_from(cascades).where(*conditions_of(workspace, filters))
    )[0]


def summaries(workspace: Workspace, keys: Sequence[Key]) -> list[Ranked]:
    """A row for each of the cascades that is known, in order."""
    with workspace.sql.snapshot() as connection:
        return _in_order(connection, keys)


def summary(workspace: Workspace, news_id: str, dataset: str | None = None) -> Ranked:
    return summaries(workspace, [(dataset_of(workspace, news_id, dataset), news_id)])[0]


def graph_results(connection: sa.Connection, dataset: str, news_ids: Iterable[str]) -> list[Row]:
    """What the graph's News nodes show of the ranking and the verdict."""
    return [
        {
            "news_id": row["id"],
            "risk": row["risk"],
            "verdict": row["verdict"],
            "basis": row["basis"],
            "priority": row["priority"],
            "flag": row["flag"],
            "reasons": in_a_line(row["reasons"]),
            "growth": row["last_hour"],
            "reach": row["reach"],
        }
        for row in ranked_rows(connection, dataset, news_ids)
    ]


def ranked_rows(connection: sa.Connection, dataset: str, news_ids: Iterable[str]) -> Iterator[Ranked]:
    """These cascades of one data set, in no order."""
    news_ids = list(news_ids)
    for wanted, active in zip(
        *(sql.of_cascades(table, dataset, news_ids) for table in (cascades, activity)), strict=True
    ):
        growing = growth_table(connection, [dataset], active)
        query = (
            sa.select(
                *cascades.c[
                    "news_id", "dataset", "excerpt", "posted_at", "label", "interactions", "revision"
                ],
                *rankings.c["severity", "flag", "reasons", "signals", "changed_at", "grown_at"],
                *verdicts.c[
                    "risk", "verdict", "reason", "model", "basis", "probabilities", "evidence", "created_at"
                ],
                rankings.c.revision.label("ranked_revision"),
                verdicts.c.revision.label("judged_revision"),
                growing.c.responses,
                datasets.c.synthetic,
                DECISION_THAT_STANDS.label("decision"),
                story_posts.c.story,
                IS_CORRECTION.label("is_correction"),
                story_decision(story_posts.c.story).label("story_decision"),
                TEXT_CHANGED.label("text_changed"),
                REACH.label("reach"),
                ASSIGNEE.label("assignee"),
            )
            .select_from(JOINED.outerjoin(growing, same_cascade(growing, cascades)))
            .outerjoin(story_posts, same_cascade(story_posts, cascades))
            .join(datasets, datasets.c.name == cascades.c.dataset)
            .where(wanted)
        )
        yield from map(_ranked, sql.stream(connection, query))


def _in_order(connection: sa.Connection, keys: Sequence[Key]) -> list[Ranked]:
    by_dataset = defaultdict(set)
    for dataset, news_id in keys:
        by_dataset[dataset].add(news_id)
    rows = {
        (dataset, row["id"]): row
        for dataset, news_ids in by_dataset.items()
        for row in ranked_rows(connection, dataset, news_ids)
    }
    return [rows[key] for key in keys if key in rows]


def _ranked(row: Row) -> Ranked:
    loaded, growth = row["interactions"], row["responses"] or 0
    assessment = NOT_RANKED if row["severity"] is None else cast(Assessment, row)
    is_verdict_stale = row["model"] is not None and row["judged_revision"] != row["revision"]
    inherits = not (standing(row["decision"]) or row["is_correction"])
    return {
        "id": row["news_id"],
        "dataset": row["dataset"],
        **with_spread(assessment, loaded, growth, row["reach"]),
        **verdict_of(row),
        "text": row["excerpt"],
        "posted_at": row["posted_at"],
        "label": row["label"],
        "synthetic": row["synthetic"],
        "interactions": loaded,
        "reach": row["reach"],
        "last_hour": growth,
        "story": row["story"],
        "is_correction": bool(row["is_correction"]),
        "decision": row["decision"],
        "inherited_decision": standing(row["story_decision"]) if inherits else None,
        "text_changed": bool(row["text_changed"]),
        "assignee": row["assignee"],
        "revision": row["revision"],
        "scored_at": max(filter(None, (row["changed_at"], row["created_at"])), default=None),
        "grown_at": row["grown_at"],
        "stale": is_verdict_stale or row["ranked_revision"] != row["revision"],
    }


def _among(table: sa.Table, *conditions: Any) -> sa.ColumnElement[bool]:
    listed = sa.select(table.c.dataset, table.c.news_id).where(*conditions).correlate(None)
    return sa.tuple_(cascades.c.dataset, cascades.c.news_id).in_(listed)


def conditions_of(workspace: Workspace, filters: Filters) -> list[sa.ColumnElement[bool]]:
    """The filters as conditions on the `cascades` table."""
    if filters.search:
        search.update_index(workspace)
    return list(_each_condition(workspace.sql.engine.name, filters))


def _each_condition(dialect: str, filters: Filters) -> Iterator[sa.ColumnElement[bool]]:
    if filters.dataset:
        yield cascades.c.dataset == filters.dataset
    if filters.search and filters.search.strip():
        yield search.matches(dialect, filters.search)
    if filters.flag:
        yield _among(rankings, rankings.c.flag == filters.flag)
    if filters.verdict:
        yield _among(verdicts, verdicts.c.current, filters.verdict == VERDICT)
    if filters.since:
        is_judged_since = _among(verdicts, verdicts.c.current, verdicts.c.created_at > filters.since)
        yield is_judged_since | _among(rankings, rankings.c.changed_at > filters.since)
    if filters.posted_since:
        yield cascades.c.posted_at >= filters.posted_since
    if filters.posted_before:
        yield cascades.c.posted_at < filters.posted_before
    if filters.assignee:
        yield _among(case_events) & (filters.assignee == ASSIGNEE)
    if filters.story:
        yield _among(story_posts, story_posts.c.story == filters.story)
    if filters.status:
        yield {"open": ~IS_DECIDED, "decided": IS_DECIDED, "alerted": _among(alerts)}[filters.status]
