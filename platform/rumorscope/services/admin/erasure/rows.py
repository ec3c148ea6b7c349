"""Which posts `forget` takes, and what it keeps so that they stay out."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import polars as pl
import sqlalchemy as sa

from rumorscope.errors import InputError
from rumorscope.services.ingest import rejected
from rumorscope.services.pipeline.removal.shares import Share
from rumorscope.services.workspace import Workspace
from rumorscope.store import sql
from rumorscope.store.sql import claim_rows, contents, erased, graph_changes, key_index, tables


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
            stored = joined
        elif request.news_ids:
            stored = sql.select_cascades(connection, tables.cascades, name, request.news_ids)
        else:
            stored = contents.groups(connection, tables.posts.c.dataset == name)
        share = Share(workspace, dataset)
        is_erased = pl.col("user_id").is_in(request.accounts).fill_null(False) | (not request.accounts)
        for before in share.batches(workspace, connection, stored):
            share.remove(connection, before, before.filter(is_erased))
        if request.news_ids:  # an account's cascades keep their history
            share.cases = share.revision.touched.union(
                share.posts["id"]
            )  # a response may once have been a root
        yield share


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
            add(erased.POST, share.name, left, asked)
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


def profiled_accounts(connection: sa.Connection, dataset: str) -> list[str]:
    return list(connection.scalars(sa.select(tables.profiles.c.id).filter_by(dataset=dataset)))


def delete_dataset(connection: sa.Connection, dataset: str) -> None:
    from rumorscope.services.pipeline.ranking import GROWTH_AT  # slow to import

    claim_rows.drop(connection, dataset, None)
    graph_changes.note(connection, "group", dataset, [dataset])
    for table in reversed(tables.metadata.sorted_tables):
        if "dataset" in table.c and table is not tables.models:
            connection.execute(table.delete().filter_by(dataset=dataset))
    connection.execute(tables.datasets.delete().filter_by(name=dataset))
    if not connection.scalar(sa.select(tables.datasets.c.name).where(tables.datasets.c.synthetic).limit(1)):
        is_invented = tables.fact_checks.c.id.startswith(tables.SYNTHETIC_CHECK)
        if connection.execute(tables.fact_checks.delete().where(is_invented)).rowcount:
            claim_rows.renew_version(connection, claim_rows.FACT_CHECKS_VERSION)
    is_its = tables.facts.c.name.endswith(f":{dataset}", autoescape=True) | (tables.facts.c.name == GROWTH_AT)
    connection.execute(tables.facts.delete().where(is_its))
