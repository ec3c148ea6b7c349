"""Erasing accounts, cascades or a data set from every store.

The request is recorded first and each step can be repeated, so the next command finishes one that was cut
short. The graph is made anew at the end: deleted rows would otherwise linger in its file.
"""

import json
import shutil
from dataclasses import asdict, dataclass, field
from uuid import uuid4

import polars as pl
import sqlalchemy as sa

from rumorscope.corpus.records import POSTS
from rumorscope.detectors import load_detector
from rumorscope.errors import InputError
from rumorscope.services import current_graph
from rumorscope.services.ingest.applying import DROP_DERIVED, apply_pending, journal_parts
from rumorscope.services.investigate import coordination, queries
from rumorscope.services.jobs import runs
from rumorscope.services.models.files import fold_folders
from rumorscope.services.pipeline import features
from rumorscope.services.pipeline.graph_sync import mirror
from rumorscope.services.review.verdicts import dataset_of
from rumorscope.services.workspace import FORGETTING, Workspace, cascades
from rumorscope.store import sql
from rumorscope.store.files import atomically
from rumorscope.store.journal import read_part, write_part
from rumorscope.store.sql import caches, claim_rows, tables

ONLY_THE_GRAPH_IS_LEFT = "erased"
CASCADE_TABLES = (
    tables.verdicts,
    tables.reviews,
    tables.case_events,
    tables.alerts,
    tables.watched,
    tables.set_aside,
)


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


def forget_accounts(workspace: Workspace, accounts: list[str], platform: str | None = None) -> dict[str, int]:
    """Their posts and profiles go. Other people's responses stay in their cascades."""
    platforms = {
        row["platform"] for row in (*workspace.datasets(), *workspace.sql.rows(tables.models.select()))
    }
    if platform not in platforms and (platform or len(platforms) != 1):
        raise InputError(f"Name the accounts' --platform: {', '.join(sorted(platforms)) or 'none is loaded'}")
    return _forget(workspace, Request(platform or min(platforms), accounts=accounts))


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


def _forget(workspace: Workspace, request: Request) -> dict[str, int]:
    with workspace.lock("load"):
        finish_erasure(workspace)
        apply_pending(workspace)
        for account in request.accounts:
            _check_known(workspace, request.platform, account)
        workspace.set_fact(FORGETTING, json.dumps(asdict(request)))
        erased = finish_erasure(workspace)
    features.enrich(workspace)
    mirror(workspace)
    return {"posts": erased}


def _check_known(workspace: Workspace, platform: str, account: str) -> None:
    """A mistyped id must not pass for an erased account."""
    with current_graph(workspace).reading() as session:
        if session.read("read/account", key=f"{platform}:{account}").is_empty():
            raise InputError(
                f"There is no account with the id {account!r} on {platform}. Nothing was erased."
            )


def finish_erasure(workspace: Workspace) -> int:
    """Says how many posts went. The caller holds the load lock."""
    if not (recorded := workspace.fact(FORGETTING)):
        return 0
    erased = 0
    if recorded != ONLY_THE_GRAPH_IS_LEFT:
        apply_pending(workspace)
        with workspace.progress("Erasing", None):
            erased = _erase(workspace, Request(**json.loads(recorded)))
    workspace.ensure_graph()
    apply_pending(workspace)
    workspace.sql.execute(tables.facts.delete().filter_by(name=FORGETTING))
    workspace.sql.compact()
    return erased


def _erase(workspace: Workspace, request: Request) -> int:
    posts = _posts_of(workspace, request)
    _purge_models(workspace, request, posts)
    for row in workspace.datasets(request.dataset):
        if row["platform"] == request.platform:
            _purge_journal(workspace, row["name"], request, posts.filter(dataset=row["name"]))
    _purge_rejected(workspace, request)
    runs.erase(workspace, request.dataset if request.is_whole_dataset else None)
    _purge_investigations(workspace, request, posts)
    emptied = workspace.sql.values(sa.select(tables.loads.c.folder).filter_by(dataset=request.dataset))
    _purge_tables(workspace, request)
    for folder in emptied if request.is_whole_dataset else ():
        shutil.rmtree(workspace.home / "journal" / folder)
    return posts.height


def _posts_of(workspace: Workspace, request: Request) -> pl.DataFrame:
    """The `dataset`, `id` and `news_id` of each post that is to go."""
    found = [pl.DataFrame(schema=dict.fromkeys(("dataset", "id", "news_id"), pl.String))]
    if dataset := request.dataset:
        for news_ids in (
            [request.news_ids] if request.news_ids else cascades.batches(workspace, cascades.stored(dataset))
        ):
            corpus, _ = cascades.read_cascades(workspace, dataset, news_ids)
            posts = pl.concat(
                [corpus.news.select("id", news_id="id"), corpus.interactions.select("id", "news_id")]
            )
            found.append(posts.select(pl.lit(dataset).alias("dataset"), "id", "news_id"))
    for account in request.accounts:
        with current_graph(workspace).reading() as session:
            found.append(session.read("read/account_posts", key=f"{request.platform}:{account}"))
    return pl.concat(part.cast(pl.String) for part in found)


def _purge_journal(workspace: Workspace, dataset: str, request: Request, posts: pl.DataFrame) -> None:
    is_erased = pl.any_horizontal(
        pl.col("id").is_in(posts["id"].implode()),
        pl.col("user_id").is_in(request.accounts),
        pl.col("news_id").is_in(request.news_ids),
        pl.lit(request.is_whole_dataset),
    ).fill_null(False)
    parts = journal_parts(workspace, dataset, "posts")
    erased = pl.concat([POSTS.to_frame(), *(read_part(part).filter(is_erased) for part in parts)])
    with workspace.lock("affect"):
        caches.forget_texts(workspace.sql, workspace.home / "affect", erased)

    # A profile goes with the account's last post in the data set.
    leaving = pl.concat(
        [erased["user_id"].drop_nulls(), pl.Series(request.accounts, dtype=pl.String)]
    ).unique()
    for part in parts:
        staying = read_part(part, ["id", "user_id", "news_id"]).filter(~is_erased)["user_id"]
        leaving = leaving.filter(~leaving.is_in(staying.implode()))
    for part in journal_parts(workspace, dataset, "users"):
        write_part(
            part,
            read_part(part).filter(~pl.col("id").is_in(leaving.implode()) & (not request.is_whole_dataset)),
        )

    # What answered an erased post now answers the root of its cascade.
    def root_of(column: str) -> pl.Expr:
        return pl.col(column).replace_strict(
            posts["id"], posts["news_id"], default=None, return_dtype=pl.String
        )

    for part in parts:
        rows = read_part(part)
        kept = rows.filter(~is_erased).with_columns(
            news_id=pl.coalesce(root_of("news_id"), "news_id", root_of("parent_id")),
            parent_id=pl.coalesce(root_of("parent_id"), "parent_id"),
        )
        if not kept.equals(rows):
            write_part(part, kept)


def _purge_rejected(workspace: Workspace, request: Request) -> None:
    def is_erased(row: dict[str, str | None]) -> bool:
        """A line that could not be split into fields goes if the id is anywhere in it."""
        if request.accounts:
            fits, ids, fields = row["platform"] == request.platform, request.accounts, ["user_id"]
        else:
            fits, ids, fields = (
                row["dataset"] == request.dataset,
                request.news_ids,
                ["id", "parent_id", "news_id"],
            )
        is_named = any(one in map(row.get, fields) or one in (row["raw"] or "") for one in ids)
        return fits and (is_named or request.is_whole_dataset)

    for file in workspace.home.glob("rejected/*.jsonl"):
        with atomically(file) as partial, file.open("rb") as lines, partial.open("wb") as kept:
            kept.writelines(line for line in lines if not is_erased(json.loads(line)))


def _purge_models(workspace: Workspace, request: Request, posts: pl.DataFrame) -> None:
    """A purged model gets a new folder, so that no worker keeps using the snapshot in its memory."""
    models, verdicts, root = tables.models, tables.verdicts, workspace.home / "models"
    for model in workspace.sql.rows(models.select().filter_by(platform=request.platform)):
        old = root / model["folder"]
        detectors = {part.relative_to(old): load_detector(part) for part in (old, *fold_folders(old))}
        news_ids = posts["news_id"].unique().to_list() if model["dataset"] == request.dataset else []
        if sum(one.forget(request.platform, request.accounts, news_ids) for one in detectors.values()):
            new = root / f"{model['name']}-{uuid4().hex}"
            for part, detector in detectors.items():
                detector.save(new / part)
            outdated = verdicts.update().filter_by(model=model["name"])
            workspace.sql.execute(
                models.update().filter_by(name=model["name"]).values(folder=new.name),
                outdated.values(revision=None),
            )
            shutil.rmtree(old)


def _purge_investigations(workspace: Workspace, request: Request, posts: pl.DataFrame) -> None:
    """The `enrich` that follows links the claims that are left, and repeats each search for coordination."""
    roots = posts.filter(pl.col("id") == pl.col("news_id"))
    datasets = [
        row["name"] for row in workspace.datasets(request.dataset) if row["platform"] == request.platform
    ]
    with workspace.sql.transaction() as connection:
        for dataset in datasets:
            claim_rows.drop(
                connection, dataset, None if request.is_whole_dataset else roots.filter(dataset=dataset)["id"]
            )
            touched = posts.filter(dataset=dataset)["news_id"].unique()
            for some in sql.of_cascades(tables.verdicts, dataset, touched):
                connection.execute(tables.verdicts.update().where(some).values(evidence=[]))
            coordination.erase(connection, dataset, request.is_whole_dataset)
        queries.erase_ids(connection, request.accounts + request.news_ids)


def _purge_tables(workspace: Workspace, request: Request) -> None:
    tasks, jobs = tables.tasks, tables.jobs
    with workspace.lock("results"), workspace.sql.transaction() as connection:
        if dataset := request.dataset:
            for table in CASCADE_TABLES:
                if request.is_whole_dataset:
                    connection.execute(table.delete().filter_by(dataset=dataset))
                sql.delete_cascades(connection, table, dataset, request.news_ids)
            of_dataset = tasks.c.arguments["dataset"].as_string() == dataset
            unfinished = jobs.c.id.in_(sa.select(tasks.c.job).where(of_dataset, ~tasks.c.done))
            connection.execute(jobs.update().where(unfinished).values(error="Stopped by `forget`"))
            connection.execute(tasks.update().where(of_dataset).values(arguments={}))
        if request.is_whole_dataset:
            connection.execute(tables.loads.delete().filter_by(dataset=request.dataset))
            connection.execute(tables.datasets.delete().filter_by(name=request.dataset))
            connection.execute(tables.facts.delete().filter_by(name=f"reading:{request.dataset}"))
        done = tables.facts.update().filter_by(name=FORGETTING).values(value=ONLY_THE_GRAPH_IS_LEFT)
        for statement in (*DROP_DERIVED, done):
            connection.execute(statement)
