"""Erasing accounts, cascades or a data set. It is one transaction; then each host drops its copies."""

from contextlib import suppress

import sqlalchemy as sa

from rumorscope.errors import InputError, StoreDown, Unavailable
from rumorscope.services import jobs
from rumorscope.services.admin.erasure import rows
from rumorscope.services.admin.erasure.rows import Request
from rumorscope.services.admin.sweeping import sweep_host
from rumorscope.services.ingest import rejected
from rumorscope.services.ingest.revising import committing, record_version
from rumorscope.services.investigate import queries
from rumorscope.services.pipeline.graph_sync import mirror
from rumorscope.services.pipeline.removal import models
from rumorscope.services.pipeline.removal.shares import Share, write_shares
from rumorscope.services.review.verdicts import dataset_of
from rumorscope.services.workspace import ERASED_AT, Workspace
from rumorscope.store import sql
from rumorscope.store.sql import changes, erased, graph_changes, tables

TRACE_CHARACTERS = 24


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
    if any(share.was_ranked for share in shares):
        _rank_again(workspace, request)
    try:
        if workspace.settings.graph_url:
            mirror(workspace)
    except StoreDown as error:
        raise StoreDown(
            f"{error}. It is erased from the database; the graph follows once it is back."
        ) from None
    return {"posts": sum(share.posts.height for share in shares)}


def _rank_again(workspace: Workspace, request: Request) -> None:
    from rumorscope.services.pipeline import features, ranking  # slow to import

    with suppress(Unavailable):  # what cannot be ranked now stays listed for the next `score`
        if request.accounts:
            features.update_features(workspace)
            ranking.rank(workspace)
        else:
            ranking.rerank(workspace)


def erase(workspace: Workspace, request: Request, checking: bool = True) -> list[Share]:
    """Erase from SQL and from this host. With `checking`, an account that is nowhere is refused."""
    with workspace.lock("load"), workspace.progress("Erasing", None):
        with workspace.sql.snapshot() as connection:
            for account in request.accounts if checking else ():
                rows.check_known(connection, request.platform, account)
            version, shares = record_version(connection), list(rows.planned(workspace, connection, request))
        purged = models.purged_models(workspace, request.platform, request.accounts, shares)
        with workspace.lock("claims"), committing(workspace, version) as connection:
            rows.remember(connection, request, shares, version + 1)
            profiled = (
                rows.profiled_accounts(connection, str(request.dataset)) if request.is_whole_dataset else []
            )
            write_shares(connection, request.platform, shares, version, request.accounts + profiled)
            models.swap_models(connection, purged)
            jobs.erase(connection, request.dataset)
            rejected.screen_stored(connection, version)
            queries.erase_ids(connection, request.accounts + request.news_ids)
            for share in shares:
                changes.drop(connection, share.name, share.revision.gone | set(request.news_ids))
            if request.is_whole_dataset:
                rows.delete_dataset(connection, str(request.dataset))
                graph_changes.note(connection, "network", request.platform, [request.platform])
            if not workspace.settings.graph_url:
                graph_changes.note_everything(connection)
            sql.set_fact(connection, ERASED_AT, str(version + 1))
        first_words = (text[:TRACE_CHARACTERS] for share in shares for text in share.roots.values() if text)
        traces = {*request.accounts, *request.news_ids, *first_words}
        sweep_host(workspace, None if request.is_whole_dataset else traces)
    return shares
