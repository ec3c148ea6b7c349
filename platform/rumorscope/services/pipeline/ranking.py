"""Keeps each cascade's flag, severity and reasons up to date."""

import json
from collections import defaultdict
from dataclasses import fields

import sqlalchemy as sa

from rumorscope.services import jobs
from rumorscope.services.claims.known import known_claims
from rumorscope.services.claims.linking import link_claims
from rumorscope.services.claims.stories.ranking import update_stories
from rumorscope.services.pipeline.learning import decisions_version, desk_scores
from rumorscope.services.pipeline.signals import update_signals
from rumorscope.services.review import search
from rumorscope.services.review.growth import in_last_hour, present_minutes
from rumorscope.services.review.verdicts import IS_CURRENT, RISK
from rumorscope.services.workspace import Workspace
from rumorscope.services.workspace.cascades import Revisions, recording
from rumorscope.signals.priority import Signals
from rumorscope.signals.ranking import assess
from rumorscope.store import sql
from rumorscope.store.sql import Row, changes, graph_changes, story_rows, tables
from rumorscope.store.sql.tables import activity, cascades, rankings, same_cascade, signals, verdicts

RELEARNT_POSTS = 10_000  # the newest, which each decision re-ranks; older ones follow when they change
POSTS_AT_ONCE = 2000
LEARNT, GROWTH_AT = "decisions learnt", "growth in the graph"  # facts
STORED = [field.name for field in fields(Signals) if field.name in signals.c]


def rank(workspace: Workspace, dataset: str | None = None) -> jobs.Outcome:
    """Bring search, signals, claim matches and priorities up to date. The outcome is that of the signals."""
    search.update_index(workspace)
    outcome = update_signals(workspace, dataset)
    rerank(workspace)
    return outcome


def rerank(workspace: Workspace) -> None:
    """Take in new decisions, fact-checks and verdicts. It reads no responses, and needs no worker."""
    link_claims(workspace)
    update_priorities(workspace)


def update_priorities(workspace: Workspace) -> None:
    """Rank the cascades whose signals, matches or verdict changed and, after a decision, the newest.

    Their stories follow.
    """
    with workspace.lock("ranking"), changes.taking(workspace.sql, "priority") as listed:
        decisions = decisions_version(workspace)
        is_learnt = decisions == (workspace.fact(LEARNT) or "")
        relearnt = {} if is_learnt else _newest(workspace)
        for dataset in (row["name"] for row in workspace.datasets()):
            news_ids = sorted(listed[dataset] | relearnt.get(dataset, set()))
            for start in range(0, len(news_ids), POSTS_AT_ONCE):
                _store(
                    workspace, dataset, news_ids[start : start + POSTS_AT_ONCE], listed[dataset], decisions
                )
        if not is_learnt:
            workspace.set_fact(LEARNT, decisions)
        update_stories(workspace)
        _pass_growth_to_graph(workspace)


def _newest(workspace: Workspace) -> dict[str, set[str]]:
    query = sa.select(*cascades.c["dataset", "news_id"]).join(signals, same_cascade(signals, cascades))
    newest = defaultdict(set)
    for row in workspace.sql.rows(
        query.order_by(cascades.c.posted_at.desc().nulls_last()).limit(RELEARNT_POSTS)
    ):
        newest[row["dataset"]].add(row["news_id"])
    return newest


def _store(
    workspace: Workspace, dataset: str, news_ids: list[str], changed: set[str], decisions: str
) -> None:
    """Rank these cascades. Those that have not `changed` are written only if their ranking has."""
    query = (
        sa.select(
            *cascades.c["news_id", "interactions"],
            signals.c.revision.label("read"),
            *signals.c[*STORED, "stated_reach"],
            RISK.label("risk"),
        )
        .select_from(
            cascades.outerjoin(signals, same_cascade(signals, cascades)).outerjoin(verdicts, IS_CURRENT)
        )
        .where(cascades.c.dataset == dataset, cascades.c.news_id.in_(news_ids))
    )
    matches = defaultdict(list)
    with workspace.sql.snapshot() as connection:
        rows = {row["news_id"]: row for row in sql.stream(connection, query)}
        revisions = Revisions(connection, dataset, rows)
        before = {row["news_id"]: row for row in sql.select_cascades(connection, rankings, dataset, rows)}
        for match in known_claims(connection, dataset, rows):
            matches[match.news_id].append(match)
    readable = [news_id for news_id, row in rows.items() if row["claim"] is not None]
    desk = desk_scores(workspace, dataset, readable, decisions) if decisions else {}

    renewed: dict[str, Row] = {}
    for news_id, row in rows.items():
        assessment = assess(
            Signals.of(
                row, desk=desk.get(news_id), matches=matches[news_id], is_read=row["replies"] is not None
            )
        )
        reach = max(row["interactions"], row["stated_reach"] or 0)
        new = _renewed(
            before.get(news_id),
            {"revision": row["read"], "reach": reach, **assessment},
            news_id in changed,
        )
        if new != before.get(news_id):
            renewed[news_id] = new | {"dataset": dataset, "news_id": news_id}
    with recording(workspace, dataset, revisions, or_grown=True, any_profile=True) as (connection, standing):
        written = sorted(renewed.keys() & standing.keys())
        sql.delete_cascades(connection, rankings, dataset, written)
        sql.insert(connection, rankings, [renewed[news_id] for news_id in written])
        graph_changes.note(connection, "verdict", dataset, written)
        moved = [(dataset, news_id) for news_id in {*written, *(changed & rows.keys())}]
        story_rows.note(connection, story_rows.stories_of(connection, moved).values())


def _renewed(before: Row | None, ranking: Row, has_changed: bool) -> Row:
    """The row of `rankings` that follows `before`."""
    now = tables.now()
    if before is None:
        return ranking | {"created_at": now, "changed_at": now, "grown_at": None, "watched": False}
    is_news = any(ranking[name] != before[name] for name in ("revision", "flag"))
    times = {
        "changed_at": now if is_news else before["changed_at"],
        "grown_at": now if ranking["reach"] > before["reach"] else before["grown_at"],
    }
    return before | ranking | times | {"watched": before["watched"] and not has_changed}


def _pass_growth_to_graph(workspace: Workspace) -> None:
    """List the cascades whose growth the clock has changed since the graph was last told."""
    names, told = [row["name"] for row in workspace.datasets()], json.loads(workspace.fact(GROWTH_AT) or "{}")
    with workspace.sql.transaction() as connection:
        present = present_minutes(connection, names)
        for name in (name for name in names if told.get(name, present[name]) != present[name]):
            then, now = (in_last_hour({name: minutes[name]}) for minutes in (told, present))
            moved = sa.select(activity.c.news_id).where(
                (then & ~now) | (now & ~then), activity.c.responses > 0
            )
            graph_changes.note(connection, "verdict", name, connection.scalars(moved.distinct()))
    if present != told:
        workspace.set_fact(GROWTH_AT, json.dumps(present))
