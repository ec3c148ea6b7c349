"""What a removal takes from one data set, and how that is written."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl
import sqlalchemy as sa

from rumorscope.corpus.records import POSTS
from rumorscope.services.ingest.revising import Revision, outdate_authors, write_revisions
from rumorscope.services.workspace import Workspace, cascades
from rumorscope.store import sql
from rumorscope.store.sql import (
    Row,
    claim_rows,
    contents,
    erased,
    graph_changes,
    key_index,
    story_rows,
    tables,
)
from rumorscope.store.sql.claim_rows import Post

LEAVING = ("id", "user_id", "cascade", "hidden")
PAIR = ("account", "other")


class Share:
    """Worked out a batch of cascades at a time."""

    def __init__(self, workspace: Workspace, dataset: Row) -> None:
        self.revision, self.name = Revision(workspace, dataset), dataset["name"]
        self.posts = contents.STATED.to_frame()[LEAVING]  # those that are erased or hidden
        self.roots: dict[str, str | None] = {}  # the cascades whose own post is, each with its excerpt
        self.cases: set[str] = set()  # the cascades whose history goes too
        self.was_ranked = False

    def batches(
        self, workspace: Workspace, connection: sa.Connection, groups: list[Row]
    ) -> Iterator[pl.DataFrame]:
        """Yield the stated posts of those groups that are in this data set."""
        here = [row for row in groups if row["dataset"] == self.name]
        for news_ids in cascades.in_batches(here, workspace.settings.batch_size):
            yield contents.read(connection, "stated", self.name, news_ids)

    def remove(
        self,
        connection: sa.Connection,
        before: pl.DataFrame,
        leaving: pl.DataFrame,
        restated: pl.DataFrame | None = None,
    ) -> None:
        """Take posts out of whole cascades. What answered one answers the root, unless it is `restated`."""
        restated = before.clear() if restated is None else restated
        changed = pl.concat([leaving["id", "cascade"], restated["id", "cascade"]])
        if changed.is_empty():
            return
        before = before.filter(pl.col("cascade").is_in(changed["cascade"].implode()))
        after = pl.concat([before.join(changed, "id", "anti")[list(POSTS)], restated[list(POSTS)]])
        if after.height:
            after = erased.moved_to_roots(
                after, dict(leaving.join(restated, "id", "anti")["id", "cascade"].rows())
            )
        self.revision.replace(connection, before, after, restated["id"])
        is_hidden = pl.col("id").is_in(restated.filter("hidden")["id"].implode())
        self.posts = pl.concat([self.posts, leaving[LEAVING].with_columns(hidden=is_hidden)])

        # A root may go by its thread's name, or by the id of an earlier version.
        ids, authors = set(leaving["id"]), set(leaving["cascade", "user_id"].drop_nulls().rows())
        for root in sql.select_cascades(connection, tables.cascades, self.name, leaving["cascade"].unique()):
            news_id = root["news_id"]
            is_renamed = (news_id, root["author"]) in authors and news_id not in before["id"]
            if news_id in ids or news_id in self.revision.emptied or is_renamed:
                self.roots[news_id] = root["excerpt"]


def write_shares(
    connection: sa.Connection, platform: str, shares: list[Share], version: int, accounts: Iterable[str] = ()
) -> None:
    """Write the removal. `accounts` lose their profiles even if they had no post."""
    for share in shares:
        _delete_results(connection, share)
        _delete_pairs(connection, share)
    write_revisions(connection, [share.revision for share in shares], version)
    authors = {share.name: {*share.posts["user_id"].drop_nulls(), *accounts} for share in shares}
    leaving = {name: _without_posts(connection, platform, name, ids) for name, ids in authors.items()}
    delete_profiles(connection, platform, leaving)
    keys = key_index.account_keys(
        platform, ids := pl.Series(list(set(accounts).union(*authors.values())), dtype=pl.String)
    )
    graph_changes.note(
        connection, "departure", platform, ids.filter(~np.isin(keys, key_index.find(connection, keys)[:, 0]))
    )
    connection.execute(tables.networks.update().filter_by(platform=platform).values(whole=False))


def _delete_results(connection: sa.Connection, share: Share) -> None:
    """Delete what was made from the posts. A cascade that keeps its root keeps its place in the ranking."""
    dataset, roots = share.name, share.cases | share.roots.keys()
    quoting = {(dataset, news_id) for news_id in _unquote(connection, share)}
    citing = {
        claim_rows.post_of(row)
        for cited in sql.of_cascades(tables.claim_matches, dataset, roots, claim_rows.OTHER_END)
        for row in sql.stream(connection, tables.claim_matches.select().where(cited))
    }
    share.was_ranked = bool(
        citing or sql.select_cascades(connection, tables.rankings, dataset, share.revision.touched)
    )
    _clear_reasons(connection, quoting | citing | {(dataset, news_id) for news_id in roots})
    hidden = set(share.posts.filter("hidden")["id"])  # whose place in a story waits for them
    story_rows.remove(connection, [(dataset, news_id) for news_id in roots - hidden])
    claim_rows.drop(connection, dataset, roots)
    for table in reversed(tables.metadata.sorted_tables):
        if set(sql.CASCADE) <= set(table.c.keys()) and table not in (tables.cascades, tables.posts):
            sql.delete_cascades(
                connection, table, dataset, roots if table.info.get("derived") else share.cases
            )
    for wanted in sql.of_cascades(tables.verdicts, dataset, share.revision.touched):
        connection.execute(
            tables.verdicts.update().where(wanted, tables.verdicts.c.current).values(evidence=[])
        )


def _unquote(connection: sa.Connection, share: Share) -> Iterator[str]:
    """Take the posts out of the signals that counted them as denials, and yield those cascades."""
    signals, ids = tables.signals, set(share.posts["id"])
    for row in sql.select_cascades(connection, signals, share.name, share.revision.touched):
        if row["quote"] if row["stances"] is None else not ids.isdisjoint(row["stances"]):
            stances = row["stances"] and {one: row["stances"][one] for one in row["stances"].keys() - ids}
            its_row = signals.update().filter_by(dataset=share.name, news_id=row["news_id"])
            connection.execute(its_row.values(quote=None, stances=stances, revision=None))
            yield row["news_id"]


def _clear_reasons(connection: sa.Connection, posts: set[Post]) -> None:
    """Empty the reasons of these posts and of their stories."""
    for group in claim_rows.by_dataset(posts):
        for wanted in sql.of_cascades(tables.rankings, *group):
            connection.execute(tables.rankings.update().where(wanted).values(reasons=[]))
    stories = set(story_rows.stories_of(connection, posts).values())
    for wanted in sql.among(tables.story_rankings.c.story, stories):
        connection.execute(tables.story_rankings.update().where(wanted).values(reasons=[]))
    story_rows.note(connection, stories)
    graph_changes.note(
        connection, "story", story_rows.STORIES, map(str, stories)
    )  # their titles are excerpts


def _delete_pairs(connection: sa.Connection, share: Share) -> None:
    """Delete the coordinated pairs whose evidence names one of the posts, until the next search."""
    pairs, ids = tables.coordinated_pairs, set(share.posts["id"])
    authors, searches = share.posts["user_id"].drop_nulls().unique(), tables.coordination_searches
    for theirs in (
        one for end in PAIR for one in sql.of_cascades(pairs, share.name, authors, ("dataset", end))
    ):
        for pair in list(sql.stream(connection, pairs.select().where(theirs))):
            if any(one[end] in ids for one in pair["evidence"] for end in ("id", "other_id")):
                connection.execute(
                    pairs.delete().where(*(key == pair[key.name] for key in pairs.primary_key))
                )
                graph_changes.note(connection, "group", share.name, [share.name])
                connection.execute(searches.update().filter_by(dataset=share.name).values(revision=None))


def _without_posts(connection: sa.Connection, platform: str, dataset: str, accounts: set[str]) -> list[str]:
    """Return the accounts that have a profile in the data set, and no post there any more."""
    profiles = tables.profiles
    query = sa.select(profiles.c.id).filter_by(platform=platform, dataset=dataset)
    profiled = pl.Series(
        [
            one
            for wanted in sql.among(profiles.c.id, accounts)
            for one in connection.scalars(query.where(wanted))
        ],
        dtype=pl.String,
    )
    entries = key_index.find(connection, keys := key_index.account_keys(platform, profiled))
    here = [
        row["key"] for row in contents.groups_by_key(connection, entries[:, 1]) if row["dataset"] == dataset
    ]
    return profiled.filter(~np.isin(keys, entries[np.isin(entries[:, 1], here), 0])).to_list()


def delete_profiles(connection: sa.Connection, platform: str, accounts: dict[str, list[str]]) -> None:
    """Delete each data set's profiles of its listed accounts."""
    for dataset, user_ids in accounts.items():
        for wanted in sql.of_cascades(tables.profiles, platform, user_ids, ("platform", "id")):
            connection.execute(tables.profiles.delete().where(wanted).filter_by(dataset=dataset))
        key_index.change(connection, [], [key_index.profile_entries(dataset, platform, user_ids)])
        outdate_authors(connection, platform, user_ids)
