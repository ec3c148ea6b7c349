"""Storing what a source gave: its posts, its notices and whatever must commit with them."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import timedelta
from itertools import groupby

import sqlalchemy as sa

from rumorscope.services.ingest.planning import Plan
from rumorscope.services.ingest.revising import committing, write_revisions
from rumorscope.services.ingest.staging import Staged, stage_collected
from rumorscope.services.workspace import Workspace
from rumorscope.sources.ledger import Haul
from rumorscope.store.sql import Row, contents, key_index, retention, tables


def store_haul(
    workspace: Workspace,
    dataset: Row,
    haul: Haul,
    keep_days: float,
    also: Callable[[sa.Connection, int, set[str]], None] = lambda *_: None,
) -> int:
    """Store the haul in one transaction, and return the number of new posts.

    `also` is called in that transaction, with the number and the cascades that hold the haul's posts.
    """
    records = haul.records(dataset["name"], dataset["platform"]) if haul.rows else None
    with workspace.lock("load"):
        plan = Plan(workspace, stage_collected(workspace, dataset, records) if records else Staged())
        added = plan.changed - plan.updated
        writing: AbstractContextManager[sa.Connection] = (
            committing(workspace, plan.version) if plan.revisions else workspace.sql.exclusive()
        )
        with writing as connection:
            cascades: set[str] = set()
            if plan.revisions:
                write_revisions(connection, plan.revisions, plan.version)
                cascades = plan.revisions[0].touched - plan.revisions[0].gone
                until = tables.now() + timedelta(days=keep_days)
                retention.keep_until(connection, dataset["name"], cascades, until)
            if records and plan.changed < records.posts.height:  # another watch may have stored them
                cascades |= set(cascades_of(connection, dataset["name"], records.posts["id"].to_list()))
            for kind, notices in groupby(haul.notices, lambda notice: notice[0]):
                retention.note(connection, dataset["platform"], kind, [subject for _, subject in notices])
            also(connection, added, cascades)
    return added


def cascades_of(connection: sa.Connection, dataset: str, post_ids: list[str]) -> list[str]:
    return cascades_by_keys(connection, dataset, key_index.post_keys(dataset, post_ids))


def cascades_by_keys(connection: sa.Connection, dataset: str, post_keys: key_index.Keys) -> list[str]:
    groups = contents.groups_by_key(connection, key_index.find(connection, post_keys)[:, 1])
    return [row["news_id"] for row in groups if row["dataset"] == dataset]
