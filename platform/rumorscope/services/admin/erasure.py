"""Erasing accounts, cascades or a data set. It is one transaction; then each host drops its copies."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta

import numpy as np
import polars as pl
import sqlalchemy as sa

from rumorscope.corpus.records import POSTS
from rumorscope.errors import InputError, StoreDown, Unavailable
from rumorscope.services import jobs
from rumorscope.services.admin.sweeping import sweep_host
from rumorscope.services.ingest import rejected
from rumorscope.services.ingest.revising import (
    Revision,
    committing,
    outdate_authors,
    record_version,
    write_revisions,
)
from rumorscope.services.investigate import queries
from rumorscope.services.models.files import fold_folders, model_folder, new_model_folder
from rumorscope.services.pipeline import features, ranking
from rumorscope.services.pipeline.graph_sync import mirror
from rumorscope.services.review.verdicts import dataset_of
from rumorscope.services.workspace import ERASED_AT, Workspace, cascades
from rumorscope.store import sql
from rumorscope.store.sql import Row, changes, claim_rows, contents, erased, graph_changes, key_index, tables

UNLISTED_MODEL_AGE = timedelta(minutes=10)  # younger files may be about to be listed by their training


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
    was_ranked: bool = False
    was_cited: bool = False  # among the reasons of another cascade


def forget_accounts(workspace: Workspace, accounts: list[str], platform: str | None = None) -> dict[str, int]:
    """Erase their posts and profiles. Other people's responses stay in their cascades."""
    return _forget(workspace, Request(_platform(workspace, platform), accounts=accounts))


def forget_cascades(workspace: Workspace, news_ids: list[str], dataset: str | None = None) -> dict[str, int]:
    holders = {dataset_of(workspace, news_id, dataset) for news_id in news_ids}
    if len(holders) > 1:
        raise InputError(
            f"These cascades are in {' and '.join(sorted(holders))}: forget one data set's at a time"
        )
    (holder,) = workspace.datasets(holders.pop())
    return _forget(workspace, Request(holder["platform"], holder["name"], news_ids=news_ids))


def forget_dataset(workspace: Workspace, dataset: str) -> dict[str, int]:
    return _forget(workspace, Request(workspace.datasets(dataset)[0]["platform"], dataset))


def lift(
    workspace: Workspace, accounts: list[str], news_ids: list[str], scope: str | None = None
) -> dict[str, int]:
    """Let later loads bring these accounts or cascades back: with neither, all of a data set's cascades.

    `scope` is the accounts' platform or the cascades' data set.
    """
    table = tables.erased
    with workspace.lock("load"), workspace.sql.transaction() as connection:
        scopes = [scope] if scope else connection.scalars(sa.select(table.c.scope).distinct()).all()
        conditions: list[sa.ColumnElement[bool]] = (
            [] if accounts or news_ids else [(table.c.scope == scope) & table.c.root.is_(None)]
        )
        for kind, one in (
            *((erased.ACCOUNT, one) for one in accounts),
            *((erased.POST, one) for one in news_ids),
        ):
            requests = [digest for name in scopes for digest in erased.digests(connection, kind, name, [one])]
            if not connection.scalar(table.select().where(table.c.request.in_(requests)).limit(1)):
                raise InputError(f"{one!r} was not erased. Nothing was changed.")
            conditions.append(table.c.request.in_(requests))
        return {"lifted": connection.execute(table.delete().where(sa.or_(*conditions))).rowcount}


def _platform(workspace: Workspace, named: str | None) -> str:
    platforms = {
        row["platform"] for row in (*workspace.datasets(), *workspace.sql.rows(tables.models.select()))
    }
    if named not in platforms and (named or len(platforms) != 1):
        raise InputError(f"Name the accounts' --platform: {', '.join(sorted(platforms)) or 'none is loaded'}")
    return named or min(platforms)


def _forget(workspace: Workspace, request: Request) -> dict[str, int]:
    shares = erase(workspace, request)
    with suppress(Unavailable):  # what cannot be ranked now stays listed for the next `score`
        if any(share.was_ranked for share in shares) and request.accounts:
            features.update_features(workspace)
            ranking.rank(workspace)
        elif any(share.was_cited for share in shares):
            ranking.rerank(workspace)
    try:
        if workspace.settings.graph_url:
            mirror(workspace)
    except StoreDown as error:
        raise StoreDown(
            f"{error}. It is erased from the database; the graph follows once it is back."
        ) from None
    return {"posts": sum(share.posts.height for share in shares)}


def erase(workspace: Workspace, request: Request, checking: bool = True) -> list[Share]:
    """Erase from SQL and from this host. With `checking`, an account that is nowhere is refused."""
    with workspace.lock("load"), workspace.progress("Erasing", None):
        with workspace.sql.snapshot() as connection:
            for account in request.accounts if checking else ():
                _check_known(connection, request.platform, account)
            version, shares = record_version(connection), list(_planned(workspace, connection, request))
        purged = dict(_purged_models(workspace, request, shares))
        with workspace.lock("claims"), committing(workspace, version) as connection:
            _remember(connection, request, shares, version + 1)
            for share in shares:
                _delete_results(connection, request, share)
            write_revisions(connection, [share.revision for share in shares], version)
            _delete_profiles(connection, request, shares)
            _swap_models(connection, purged)
            jobs.erase(connection, request.dataset)
            rejected.screen_stored(connection, version)
            queries.erase_ids(connection, request.accounts + request.news_ids)
            for share in shares:
                changes.drop(connection, share.revision.name, share.revision.gone | set(request.news_ids))
            if request.is_whole_dataset:
                _delete_dataset(connection, str(request.dataset))
            connection.execute(tables.networks.delete().filter_by(platform=request.platform))
            if workspace.settings.graph_url:
                graph_changes.note(connection, "network", request.platform, [request.platform])
            else:
                graph_changes.note_everything(connection)
            sql.set_fact(connection, ERASED_AT, str(version + 1))
        sweep_host(workspace)
    return shares


def _check_known(connection: sa.Connection, platform: str, account: str) -> None:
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


def _planned(workspace: Workspace, connection: sa.Connection, request: Request) -> Iterator[Share]:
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
        revision, gone, roots = Revision(workspace, dataset), [contents.STATED.to_frame()], []
        is_erased = pl.col("user_id").is_in(request.accounts).fill_null(False) | (not request.accounts)
        for news_ids in cascades.in_batches(stored, workspace.settings.batch_size):
            before = contents.read(connection, "stated", name, news_ids)
            gone.append(posts := before.filter(is_erased)["id", "user_id", "cascade"])
            after = before.filter(~is_erased)[list(POSTS)]
            if after.height:
                after = erased.moved_to_roots(after, dict(posts["id", "cascade"].rows()))
            revision.replace(connection, before, after, after["id"].clear())
            authors = contents.read(connection, "news", name, news_ids)["id", "author"].rows()
            roots += [one for one, author in authors if author in request.accounts or not request.accounts]
        yield Share(revision, pl.concat(posts["id", "user_id", "cascade"] for posts in gone), roots)


def _remember(connection: sa.Connection, request: Request, shares: list[Share], version: int) -> None:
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


def _delete_results(connection: sa.Connection, request: Request, share: Share) -> None:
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
        cited = {one[end] for one in pair["evidence"] for end in ("id", "other_id")}
        if cited & ids or {pair["account"], pair["other"]} & set(request.accounts):
            connection.execute(pairs.delete().where(*(key == pair[key.name] for key in pairs.primary_key)))
    connection.execute(searches.update().filter_by(dataset=dataset).values(revision=None))


def _delete_profiles(connection: sa.Connection, request: Request, shares: list[Share]) -> None:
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
        key_index.change(
            connection, key_index.NO_ENTRIES, key_index.profile_entries(dataset, platform, leaving)
        )
        outdate_authors(connection, platform, leaving)
        affected |= authors.union(leaving)
    keys = key_index.account_keys(platform, accounts := pl.Series(list(affected), dtype=pl.String))
    departed = accounts.filter(~np.isin(keys, key_index.find(connection, keys)[:, 0]))
    graph_changes.note(connection, "departure", platform, departed)


def _delete_dataset(connection: sa.Connection, dataset: str) -> None:
    for table in reversed(tables.metadata.sorted_tables):
        if "dataset" in table.c and table is not tables.models:
            connection.execute(table.delete().filter_by(dataset=dataset))
    connection.execute(tables.datasets.delete().filter_by(name=dataset))
    is_its = tables.facts.c.name.endswith(f":{dataset}", autoescape=True) | (
        tables.facts.c.name == ranking.GROWTH_AT
    )
    connection.execute(tables.facts.delete().where(is_its))


def _purged_models(workspace: Workspace, request: Request, shares: list[Share]) -> Iterator[tuple[str, str]]:
    """Yield the name and the new folder of each model that remembered something."""
    roots = {share.revision.name: share.roots for share in shares}
    for model in workspace.sql.rows(tables.models.select().filter_by(platform=request.platform)):
        if not request.accounts and model["dataset"] not in roots:
            continue
        from rumorscope.detectors import load_detector  # slow to import

        old, news_ids = model_folder(workspace, model["folder"]), roots.get(model["dataset"], [])
        detectors = {part.relative_to(old): load_detector(part) for part in (old, *fold_folders(old))}
        if sum(one.forget(request.platform, request.accounts, news_ids) for one in detectors.values()):
            with new_model_folder(workspace) as new:
                for part, detector in detectors.items():
                    detector.save(new / part)
            yield model["name"], new.name


def _swap_models(connection: sa.Connection, purged: dict[str, str]) -> None:
    """Give each purged model its new folder, so that no worker keeps using the one in its memory."""
    models, verdicts, files = tables.models, tables.verdicts, tables.model_files
    for name, folder in purged.items():
        old = sa.select(models.c.folder).filter_by(name=name).scalar_subquery()
        connection.execute(files.delete().filter_by(folder=old))
        connection.execute(models.update().filter_by(name=name).values(folder=folder))
        outdating = verdicts.update().filter_by(model=name).where(verdicts.c.current).values(revision=None)
        outdated: Row = defaultdict(list)
        for dataset, news_id in connection.execute(outdating.returning(*verdicts.c[sql.CASCADE])).all():
            outdated[dataset].append(news_id)
        for dataset, news_ids in outdated.items():
            changes.note(connection, ["verdicts"], dataset, news_ids)
    is_unlisted = files.c.folder.not_in(sa.select(models.c.folder))
    connection.execute(
        files.delete().where(is_unlisted, files.c.created_at < tables.now() - UNLISTED_MODEL_AGE)
    )
