"""What an erasure takes out of the tables."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl
import sqlalchemy as sa

from rumorscope.corpus.records import POSTS
from rumorscope.errors import InputError
from rumorscope.services.ingest import rejected
from rumorscope.services.ingest.revising import (
    Revision,
    outdate_authors,
)
from rumorscope.services.workspace import Workspace, cascades
from rumorscope.store import sql
from rumorscope.store.sql import claim_rows, contents, erased, graph_changes, key_index, tables

TRACE_CHARACTERS = 24


@dataclass(frozen=True)
class Request:
    """Accounts of a platform, cascades of a data set or, with neither, the whole data set."""

    platform: str
    dataset: str | None = None
    accounts: list[str] = field(default_factory=list)
    news_ids: list[str] = field(default_factory=list)

    @property
    def is_whole_dataset(self) -> bool:
        return not self.accounts and not self.news_ids


@dataclass
class Share:
    """What goes from one data set."""

    revision: Revision
    posts: pl.DataFrame  # `id`, `user_id` and `cascade`
    roots: list[str]  # the cascades whose own post goes
    traces: set[str]  # the first words of those posts
    was_ranked: bool = False
    was_cited: bool = False  # among the reasons of another cascade


def check_known(connection: sa.Connection, platform: str, account: str) -> None:
    """Refuse a mistyped id, which must not pass for an erased account."""
    if len(key_index.find(connection, key_index.account_keys(platform, [account]))):
        return
    is_named = (pl.col("user_id") == account) | pl.col("raw").str.extract_all(erased.CELL).list.contains(
        account
    )
    if not erased.find(connection, erased.ACCOUNT, platform, pl.Series([account])) and not any(
        erased.parsed(lines).filter(is_named).height for _, lines in rejected.stored_parts(connection)
    ):
        raise InputError(f"There is no account with the id {account!r} on {platform}. Nothing was erased.")


def planned(workspace: Workspace, connection: sa.Connection, request: Request) -> Iterator[Share]:
    entries = key_index.find(connection, key_index.account_keys(request.platform, request.accounts))
    joined = contents.groups_by_key(connection, entries[:, 1])
    for dataset in workspace.datasets():
        name = dataset["name"]
        if dataset["platform"] != request.platform or request.dataset not in (None, name):
            continue
        if request.accounts:
            stored = [row for row in joined if row["dataset"] == name]
        elif request.news_ids:
            stored = sql.select_cascades(connection, tables.cascades, name, request.news_ids)
        else:
            stored = contents.groups(connection, tables.posts.c.dataset == name)
        revision, gone, roots = Revision(workspace, dataset), [contents.STATED.to_frame()], {}
        is_erased = pl.col("user_id").is_in(request.accounts).fill_null(False) | (not request.accounts)
        for news_ids in cascades.in_batches(stored, workspace.settings.batch_size):
            before = contents.read(connection, "stated", name, news_ids)
            gone.append(posts := before.filter(is_erased)["id", "user_id", "cascade"])
            after = before.filter(~is_erased)[list(POSTS)]
            if after.height:
                after = erased.moved_to_roots(after, dict(posts["id", "cascade"].rows()))
            revision.replace(connection, before, after, after["id"].clear())
            for root in sql.select_cascades(connection, tables.cascades, name, news_ids):
                if root["author"] in request.accounts or not request.accounts:
                    roots[root["news_id"]] = (root["excerpt"] or "")[:TRACE_CHARACTERS]
        posts = pl.concat(posts["id", "user_id", "cascade"] for posts in gone)
        yield Share(revision, posts, list(roots), set(roots.values()) - {""})


def remember(connection: sa.Connection, request: Request, shares: list[Share], version: int) -> None:
    """Keep the hashes that stop a load from bringing it back. A data set's name may be used again."""

    def add(kind: str, scope: str, roots: dict[str, str | None], asked: tuple[str, str, str]) -> None:
        (digest,) = erased.digests(connection, *asked[:2], [asked[2]])
        erased.add(connection, kind, scope, roots, digest, version)

    for account in request.accounts:
        add(
            erased.ACCOUNT,
            request.platform,
            {account: None},
            asked := (erased.ACCOUNT, request.platform, account),
        )
        for share in shares:
            theirs = share.posts.filter(user_id=account)["id", "cascade"].rows()
            left = {one: root for one, root in theirs if root not in share.revision.gone}
            add(erased.POST, share.revision.name, left, asked)
    if not (dataset := request.dataset):
        return
    moved = tables.erased.c.scope == dataset, tables.erased.c.root.is_not(None)
    for news_id in request.news_ids:
        ids = [news_id, *shares[0].posts.filter(cascade=news_id)["id"]]
        add(erased.POST, dataset, dict.fromkeys(ids), (erased.POST, dataset, news_id))
        connection.execute(tables.erased.update().filter_by(scope=dataset, root=news_id).values(root=None))
    if request.is_whole_dataset:
        connection.execute(tables.erased.delete().where(*moved))
        add(erased.DATASET, "", {dataset: None}, (erased.DATASET, "", dataset))


def delete_results(connection: sa.Connection, request: Request, share: Share) -> None:
    """Delete what was made from, or said about, erased posts. An account's cascades keep their history."""
    dataset, touched = share.revision.name, share.revision.touched
    rankings, matches = tables.rankings, tables.claim_matches
    share.was_ranked = bool(sql.select_cascades(connection, rankings, dataset, touched))
    for cited in sql.of_cascades(matches, dataset, touched, claim_rows.OTHER_END):
        is_citing = sa.tuple_(*rankings.c[sql.CASCADE]).in_(sa.select(*matches.c[sql.CASCADE]).where(cited))
        share.was_cited |= bool(
            connection.execute(rankings.update().where(is_citing).values(reasons=[])).rowcount
        )
    claim_rows.drop(connection, dataset, None if request.is_whole_dataset else touched)
    if request.is_whole_dataset:
        return
    ids = touched.union(share.posts["id"])  # a response may once have been a root
    for table in reversed(tables.metadata.sorted_tables):
        if {"dataset", "news_id"} <= {column.name for column in table.c} and table not in (
            tables.cascades,
            tables.posts,
        ):
            if request.news_ids:
                sql.delete_cascades(connection, table, dataset, ids)
            elif table in tables.derived():
                sql.delete_cascades(connection, table, dataset, touched)
    for wanted in sql.of_cascades(tables.verdicts, dataset, touched):
        connection.execute(tables.verdicts.update().where(wanted).values(evidence=[]))

    pairs, searches = tables.coordinated_pairs, tables.coordination_searches
    for pair in list(sql.stream(connection, pairs.select().filter_by(dataset=dataset))):
        proof = {one[end] for one in pair["evidence"] for end in ("id", "other_id")}
        if proof & ids or {pair["account"], pair["other"]} & set(request.accounts):
            connection.execute(pairs.delete().where(*(key == pair[key.name] for key in pairs.primary_key)))
    connection.execute(searches.update().filter_by(dataset=dataset).values(revision=None))


def delete_profiles(connection: sa.Connection, request: Request, shares: list[Share]) -> None:
    """A profile goes with its account's last post in the data set, and an account with its last entry."""
    platform, profiles, affected = request.platform, tables.profiles, set(request.accounts)
    for share in shares:
        dataset, authors = share.revision.name, {*share.posts["user_id"].drop_nulls(), *request.accounts}
        query = sa.select(profiles.c.id).filter_by(platform=platform, dataset=dataset)
        queries = [query] if request.is_whole_dataset else map(query.where, sql.among(profiles.c.id, authors))
        profiled = pl.Series(
            [one for wanted in queries for one in connection.scalars(wanted)], dtype=pl.String
        )
        entries = key_index.find(connection, keys := key_index.account_keys(platform, profiled))
        here = [
            row["key"]
            for row in contents.groups_by_key(connection, entries[:, 1])
            if row["dataset"] == dataset
        ]
        leaving = profiled.filter(~np.isin(keys, entries[np.isin(entries[:, 1], here), 0])).to_list()
        for wanted in sql.of_cascades(profiles, platform, leaving, ("platform", "id")):
            connection.execute(profiles.delete().where(wanted).filter_by(dataset=dataset))
        key_index.change(connection, [], [key_index.profile_entries(dataset, platform, leaving)])
        outdate_authors(connection, platform, leaving)
        affected |= authors.union(leaving)
    keys = key_index.account_keys(platform, accounts := pl.Series(list(affected), dtype=pl.String))
    departed = accounts.filter(~np.isin(keys, key_index.find(connection, keys)[:, 0]))
    graph_changes.note(connection, "departure", platform, departed)


def delete_dataset(connection: sa.Connection, dataset: str) -> None:
    from rumorscope.services.pipeline.ranking import GROWTH_AT  # slow to import

    for table in reversed(tables.metadata.sorted_tables):
        if "dataset" in table.c and table is not tables.models:
            connection.execute(table.delete().filter_by(dataset=dataset))
    connection.execute(tables.datasets.delete().filter_by(name=dataset))
    is_its = tables.facts.c.name.endswith(f":{dataset}", autoescape=True) | (tables.facts.c.name == GROWTH_AT)
    connection.execute(tables.facts.delete().where(is_its))
