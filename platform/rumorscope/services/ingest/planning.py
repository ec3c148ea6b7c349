"""The second half of a load: how the staged input changes the record."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import chain

import numpy as np
import polars as pl
import sqlalchemy as sa

from rumorscope.corpus.merging import changes, distinct_posts, distinct_users, replacements
from rumorscope.corpus.records import POSTS, UPWARD
from rumorscope.services.ingest.revising import Revision, record_version
from rumorscope.services.ingest.staging import Share, Staged
from rumorscope.services.workspace import Workspace
from rumorscope.store.spill import Spill
from rumorscope.store.sql import Row, contents, key_index, profiles


class Plan:
    """A load's revisions, from one snapshot of the record. `staged` is left intact for a retry."""

    def __init__(self, workspace: Workspace, staged: Staged) -> None:
        self.tally, self.changed, self.updated = deepcopy(staged.tally), 0, 0
        self._replacing, self._collecting = staged.replacing, staged.collecting
        self.revisions: list[Revision] = []
        self._shares = staged.shares
        self._refused = {name: Spill(workspace.cache) for name in staged.shares}
        self._accounts = [np.empty(0, np.int64)]
        with workspace.sql.snapshot() as connection:
            self.version = record_version(connection)
            for name, share in staged.shares.items():
                revision = Revision(workspace, share.dataset)
                with workspace.progress(f"Storing {name}", share.posts.rows) as advance:
                    for rows, stored in share.linked_batches(connection):
                        self._add_posts(connection, revision, rows, stored)
                        advance(rows.height)
                self._add_profiles(connection, revision, share)
                if revision.spill.rows:
                    self.revisions.append(revision)
            accounts = pl.Series(np.concatenate(self._accounts)).unique().to_numpy()
            self.new_accounts = len(accounts) - len(np.unique(key_index.find(connection, accounts)[:, 0]))
        self.tally.check_share_rejected()

    def rejected_rows(self) -> Iterator[tuple[Row, pl.DataFrame]]:
        """Yield batches of rejected rows, each after its data set."""
        for name, share in self._shares.items():
            for rows in chain(share.rejected.parts(), self._refused[name].parts()):
                yield share.dataset, rows

    def _add_posts(
        self, connection: sa.Connection, revision: Revision, rows: pl.DataFrame, stored: list[Row]
    ) -> None:
        before = contents.read(connection, "stated", revision.name, (row["news_id"] for row in stored))
        known = before.filter(pl.col("id").is_in(rows["id"].implode())).drop("cascade")
        posts, refused = distinct_posts(rows, known.clear() if self._replacing else known)
        if not self._collecting:
            self._refused[revision.name].append(refused)
            self.tally.reject(refused)
        changed = self._changed(posts, known)
        self.updated += int(changed["id"].is_in(known["id"].implode()).sum())
        if changed.is_empty():
            return
        self.changed += changed.height
        self._accounts.append(key_index.account_keys(revision.platform, changed["user_id"].drop_nulls()))
        if len(stored) > 1:
            named = pl.concat([changed["id"], changed.select(id=UPWARD).to_series()]).implode()
            before = before.filter(
                pl.any_horizontal(pl.col("id", "cascade").is_in(named)).any().over("cascade")
            )
        kept = before.filter(~pl.col("id").is_in(changed["id"].implode())) if known.height else before
        revision.replace(connection, before, pl.concat([kept[list(POSTS)], changed]), changed["id"], stored)

    def _changed(self, posts: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
        """Return the posts to store. A watch marks those that are new, and a file takes the marks off."""
        if self._collecting:
            posts = posts.with_columns(
                collected=pl.when(~pl.col("id").is_in(known["id"].implode())).then(True)
            )
        if known.is_empty():
            return posts
        changed = replacements(posts, known) if self._replacing else changes(posts, known)
        if self._collecting or not known["collected"].any():
            return changed
        adopted = known.filter("collected").join(posts, "id", "semi").join(changed, "id", "anti")
        return pl.concat([changed, adopted[changed.columns]]).with_columns(
            **dict.fromkeys(("collected", "hidden"), pl.lit(None, pl.Boolean))
        )

    def _add_profiles(self, connection: sa.Connection, revision: Revision, share: Share) -> None:
        for rows in share.user_batches():
            known = profiles.read(connection, revision.platform, rows["id"].unique(), revision.name)
            revision.set_profiles(changed := changes(distinct_users(rows), known), known["id"])
            self._accounts.append(key_index.account_keys(revision.platform, changed["id"]))
