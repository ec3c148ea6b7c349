"""Collected posts expire unless the desk has worked on them, and what they leave in the files is tidied."""

from datetime import datetime, timedelta

import polars as pl
import sqlalchemy as sa

from rumorscope.services.claims.neighbours import sweep_index
from rumorscope.services.ingest.revising import committing, record_version
from rumorscope.services.pipeline.removal.shares import Share, write_shares
from rumorscope.services.review.cases import ASSIGNMENT, NOTE
from rumorscope.services.workspace import Workspace
from rumorscope.store import sql
from rumorscope.store.sql import Row, contents, graph_changes, retention, tables
from rumorscope.store.sql.scrubbing import scrub
from rumorscope.store.sql.tables import expiries, now, stories

CASCADES_AT_ONCE = 2000  # so that collection is never held up for long
DAY = timedelta(days=1)
UNTIDY_SINCE = "removed since"  # a fact: the first removal since the files were last tidied


def is_collected() -> pl.Expr:
    return pl.col("collected").fill_null(False)


def expire(workspace: Workspace) -> int:
    """Remove the collected posts of the cascades that have been due for longest, and count them."""
    due = expiries.select().where(expiries.c.expires_at <= now()).order_by(expiries.c.expires_at)
    removed = 0
    if workspace.sql.rows(due.limit(1)):
        with workspace.lock("load"):
            rows = workspace.sql.rows(due.limit(CASCADES_AT_ONCE))
            for dataset in workspace.datasets():
                if news_ids := [row["news_id"] for row in rows if row["dataset"] == dataset["name"]]:
                    removed += _expire(workspace, dataset, news_ids)
    if (since := workspace.fact(UNTIDY_SINCE)) and now() - datetime.fromisoformat(since) > DAY:
        tidy(workspace)
    return removed


def _expire(workspace: Workspace, dataset: Row, news_ids: list[str]) -> int:
    share = Share(workspace, dataset)
    with workspace.sql.snapshot() as connection:
        version, kept = record_version(connection), worked_on(connection, share.name, news_ids)
        expired = set(news_ids) - kept
        groups = contents.groups(connection, *sql.of_cascades(tables.posts, share.name, expired))
        for before in share.batches(workspace, connection, groups):
            share.remove(
                connection,
                before,
                before.filter(is_collected()),
            )
    share.cases = share.revision.emptied | (expired - {row["news_id"] for row in groups})
    with workspace.lock("claims"), committing(workspace, version) as connection:
        if worked_on(connection, share.name, list(expired)):
            return 0  # someone took one up meanwhile, so the next call plans again
        write_shares(connection, dataset["platform"], [share], version)
        sql.delete_cascades(connection, expiries, share.name, expired)
        retention.keep_until(connection, share.name, kept, now() + DAY)
        note_removal(connection)
    return share.posts.height


def worked_on(connection: sa.Connection, dataset: str, news_ids: list[str]) -> set[str]:
    """Return the cascades that are assigned, noted, decided or in a decided story."""
    events = sorted(
        sql.select_cascades(connection, tables.case_events, dataset, news_ids), key=lambda row: row["id"]
    )
    assignees = {row["news_id"]: row["text"] for row in events if row["kind"] == ASSIGNMENT}
    is_decided = sa.exists().where(tables.story_reviews.c.story == tables.story_posts.c.story)
    rows = [
        *(row for row in events if row["kind"] == NOTE or assignees.get(row["news_id"])),
        *sql.select_cascades(connection, tables.reviews, dataset, news_ids),
        *sql.select_cascades(connection, tables.story_posts, dataset, news_ids, is_decided),
    ]
    return {row["news_id"] for row in rows}


def note_removal(connection: sa.Connection) -> None:
    if not sql.fact(connection, UNTIDY_SINCE):
        sql.set_fact(connection, UNTIDY_SINCE, now().isoformat())


def tidy(workspace: Workspace) -> None:
    """Drop what removals leave behind, which would cost too much after each."""
    is_in_use = stories.c.curated | stories.c.title.is_not(None)
    for table in (tables.story_posts, tables.story_reviews, tables.story_rankings):
        is_in_use |= stories.c.id.in_(sa.select(table.c.story))
    empty = sa.select(stories.c.id).where(stories.c.merged_into.is_(None), ~is_in_use).correlate(None)
    with workspace.lock("claims"), workspace.sql.transaction() as connection:
        connection.execute(stories.delete().where(stories.c.id.in_(empty) | stories.c.merged_into.in_(empty)))
        connection.execute(tables.erased.delete().where(tables.erased.c.expires_at < now()))
        connection.execute(tables.facts.delete().filter_by(name=UNTIDY_SINCE))
        if not workspace.settings.graph_url:
            graph_changes.note_everything(connection)  # deleted rows linger in the embedded graph's file
    sweep_index(workspace)
    scrub(workspace.sql, traces=())
