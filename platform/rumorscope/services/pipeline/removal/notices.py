"""Follows what authors do at the source: delete a post or an account, deactivate it, or come back."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import timedelta

import numpy as np
import polars as pl
import sqlalchemy as sa

from rumorscope.corpus.tables import conform
from rumorscope.services.ingest.revising import committing, record_version
from rumorscope.services.pipeline.removal import models
from rumorscope.services.pipeline.removal.expiry import is_collected, note_removal, worked_on
from rumorscope.services.pipeline.removal.shares import Share, delete_profiles, write_shares
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import Row, contents, erased, graph_changes, key_index, tables

BARRED_FOR = timedelta(days=30)  # longer than any source replays its events
ROWS_AT_ONCE = 5000


@dataclass
class Notices:
    """One platform's. Of an account's deactivations and returns, the last one counts."""

    posts: set[str] = field(default_factory=set)
    accounts: set[str] = field(default_factory=set)
    is_hidden: dict[str, bool] = field(default_factory=dict)

    def add(self, row: Row) -> None:
        if row["kind"] == "deleted post":
            self.posts.update(row["ids"])
        elif row["kind"] == "deleted account":
            self.accounts.update(row["ids"])
        else:
            self.is_hidden |= dict.fromkeys(row["ids"], row["kind"] == "hidden account")

    def hidden(self, is_hidden: bool = True) -> list[str]:
        return [account for account, state in self.is_hidden.items() if state == is_hidden]


def apply_notices(workspace: Workspace) -> int:
    """Erase, hide or show again the collected posts that the listed notices name, and count them."""
    listed = tables.notices.select().order_by(tables.notices.c.id).limit(ROWS_AT_ONCE)
    if not workspace.sql.rows(listed.limit(1)):
        return 0
    with workspace.lock("load"):
        rows, by_platform = workspace.sql.rows(listed), defaultdict[str, Notices](Notices)
        for row in rows:
            by_platform[row["platform"]].add(row)
        changed = sum(_apply(workspace, platform, notices) for platform, notices in by_platform.items())
        workspace.sql.execute(
            tables.notices.delete().where(tables.notices.c.id.in_([row["id"] for row in rows]))
        )
    return changed


def _apply(workspace: Workspace, platform: str, notices: Notices) -> int:
    datasets = [row for row in workspace.datasets() if row["platform"] == platform]
    keys = [key_index.post_keys(row["name"], list(notices.posts)) for row in datasets]
    keys.append(key_index.account_keys(platform, [*notices.accounts, *notices.is_hidden]))
    shares, changed, unseen = [], 0, set(notices.hidden())
    with workspace.sql.snapshot() as connection:
        version = record_version(connection)
        groups = contents.groups_by_key(connection, key_index.find(connection, np.concatenate(keys))[:, 1])
        for dataset in (row for row in datasets if row["name"] in {one["dataset"] for one in groups}):
            share = Share(workspace, dataset)
            for before in share.batches(workspace, connection, groups):
                changed += _plan(connection, share, before, notices)
                unseen -= set(before.filter(~is_collected())["user_id"])
            share.cases = share.revision.emptied
            shares += [share] if share.revision.touched else []
    if not shares:
        return 0

    deleted = {share.name: share.posts.filter(hidden=False) for share in shares}
    accounts = list(notices.accounts & {one for posts in deleted.values() for one in posts["user_id"]})
    purged = models.purged_models(workspace, platform, accounts, shares)
    with workspace.lock("claims"), committing(workspace, version) as connection:
        write_shares(connection, platform, shares, version)
        hidden = {share.name: list(unseen.intersection(share.posts["user_id"])) for share in shares}
        delete_profiles(connection, platform, hidden)
        graph_changes.note(connection, "departure", platform, set[str]().union(*hidden.values()))
        for share in shares:
            roots = {
                post: None if root in share.cases else root
                for post, root in deleted[share.name]["id", "cascade"].rows()
            }
            erased.add(connection, erased.POST, share.name, roots, "", version + 1, tables.now() + BARRED_FOR)
        if purged:
            models.swap_models(connection, purged)
        note_removal(connection)
    return changed


def _plan(connection: sa.Connection, share: Share, before: pl.DataFrame, notices: Notices) -> int:
    """Add a batch of cascades to the share, and count the posts that change."""
    author, was_hidden = pl.col("user_id"), pl.col("hidden").is_not_null()
    is_deleted = pl.col("id").is_in(list(notices.posts)) | author.is_in(list(notices.accounts))
    is_stub = pl.col("deleted").is_not_null() & author.is_null()
    is_deleted = is_deleted.fill_null(False) & is_collected() & ~is_stub
    deleted, others = before.filter(is_deleted), before.filter(~is_deleted)
    hidden = others.filter(author.is_in(notices.hidden()), is_collected(), ~was_hidden).with_columns(
        hidden=True
    )
    shown = others.filter(author.is_in(notices.hidden(False)), was_hidden).with_columns(
        hidden=pl.lit(None, pl.Boolean)
    )

    # A root leaves its id and its time for the responses that stay, and for the desk's work on it.
    roots = deleted.filter(pl.col("id") == pl.col("cascade"))
    needed = worked_on(connection, share.name, roots["id"].to_list()).union(others["cascade"].unique())
    stubs = roots.filter(pl.col("id").is_in(list(needed))).select(
        "id", "time", "yearless", "collected", "cascade", deleted=True
    )
    restated = pl.concat([hidden, shown, conform(stubs, contents.STATED)])
    share.remove(connection, before, pl.concat([deleted, hidden]), restated)
    return deleted.height + hidden.height + shown.height
