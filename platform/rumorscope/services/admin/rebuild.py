"""Rebuilding all derived data from the posts as they were stated."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

import numpy as np
import polars as pl
import sqlalchemy as sa

from rumorscope.corpus.records import POSTS
from rumorscope.errors import Unavailable
from rumorscope.services.ingest.revising import Revision, committing, record_version, write_revisions
from rumorscope.services.ingest.staging import Share
from rumorscope.services.pipeline import features, ranking
from rumorscope.services.pipeline.graph_sync import mirror
from rumorscope.services.workspace import GRAPH, Workspace, cascades
from rumorscope.store import sql
from rumorscope.store.sql import Row, contents, graph_changes, key_index, story_rows, tables
from rumorscope.store.sql.packing import latest

Source = Callable[[sa.Connection, Row], Iterable[pl.DataFrame]]  # a data set's posts, oldest first


def rebuild(workspace: Workspace) -> dict[str, int]:
    workspace.graph.check_replaceable(workspace.id)
    with workspace.lock("load"):
        version, revisions, counts = plan_anew(workspace, partial(stated_posts, workspace))
        with workspace.lock("claims"), committing(workspace, version) as connection:
            write_anew(connection, revisions, version, tables.derived())
            connection.execute(tables.facts.delete().filter_by(name=GRAPH))  # so that it may change engines
    catch_up(workspace)
    return counts


def catch_up(workspace: Workspace) -> None:
    """Bring features, the ranking and the graph up to the record."""
    features.enrich(workspace)
    with suppress(Unavailable):  # without the text encoder they stay listed, and the next `score` ranks them
        ranking.rank(workspace)
    mirror(workspace)


def stated_posts(workspace: Workspace, connection: sa.Connection, dataset: Row) -> Iterable[pl.DataFrame]:
    """Yield every post of the data set. A cascade whose posts are damaged or missing is refused."""
    rows = list(sql.stream(connection, cascades.stored(dataset["name"])))
    sizes = {row["news_id"]: row["interactions"] for row in rows}
    rows += [
        group
        for group in contents.groups(connection, tables.posts.c.dataset == dataset["name"])
        if group["news_id"] not in sizes
    ]
    for news_ids in cascades.in_batches(rows, workspace.settings.batch_size):
        posts = contents.read(connection, "stated", dataset["name"], news_ids)
        found = dict(posts["cascade"].value_counts().rows())
        if lacking := [
            news_id for news_id in news_ids if found.get(news_id, 0) < max(sizes.get(news_id, 0), 1)
        ]:
            raise Unavailable(
                f"The database lacks posts of {lacking[0]} in {dataset['name']}. Restore a backup."
            )
        yield posts[list(POSTS)]


def plan_anew(workspace: Workspace, source: Source) -> tuple[int, list[Revision], dict[str, int]]:
    """Return the record's version, revisions that make every cascade from `source`, and what they hold."""
    revisions, accounts = [], [np.empty(0, np.int64)]
    with workspace.sql.snapshot() as connection:
        for dataset in workspace.datasets():
            share, revision = Share(workspace, dataset), Revision(workspace, dataset)
            for posts in source(connection, dataset):
                share.posts.append(posts)
            with workspace.progress(f"Storing {revision.name}", share.posts.rows) as advance:
                for rows, _ in share.linked_batches(connection, beside_stored=False):
                    revision.replace(
                        connection, contents.STATED.to_frame(), posts := latest(rows), posts["id"]
                    )
                    accounts.append(key_index.account_keys(revision.platform, posts["user_id"].drop_nulls()))
                    advance(rows.height)
            stored = connection.scalars(sa.select(tables.cascades.c.news_id).filter_by(dataset=revision.name))
            revision.gone = set(stored) - revision.touched
            profiled = connection.scalars(sa.select(tables.profiles.c.id).filter_by(dataset=revision.name))
            revision.added.append(key_index.profile_entries(revision.name, revision.platform, list(profiled)))
            accounts.append(revision.added[-1][:, 0])
            revisions.append(revision)
        counts = {
            "news": sum(revision.news for revision in revisions),
            "interactions": sum(revision.interactions for revision in revisions),
            "users": pl.Series(np.concatenate(accounts)).n_unique(),
        }
        return record_version(connection), revisions, counts


def write_anew(
    connection: sa.Connection, revisions: list[Revision], version: int, emptied: Iterable[sa.Table]
) -> None:
    for table in (*emptied, tables.posts):
        connection.execute(table.delete())
    write_revisions(connection, revisions, version)
    story_rows.note(connection, connection.scalars(sa.select(tables.stories.c.id).filter_by(curated=True)))
    graph_changes.note_everything(connection)
