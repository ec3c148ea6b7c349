"""Brings the graph up to the journal. Each step can be repeated, so a crash costs only time."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl
import sqlalchemy as sa

from rumorscope.corpus import Corpus, clean
from rumorscope.corpus.keys import revisions
from rumorscope.corpus.linking import linked_groups
from rumorscope.corpus.records import POSTS, UPWARD
from rumorscope.errors import check_format
from rumorscope.services.retrying import persistently
from rumorscope.services.workspace import Workspace
from rumorscope.store import claim_rows, graph_rows, sql, tables
from rumorscope.store.journal import JOURNAL_FORMAT, Journal, Spill, Table, latest, read_part

EXCERPT_CHARACTERS = 200

# After these, the next command to run starts an empty graph and replays every load.
DISOWN_GRAPH: tuple[sa.Executable, ...] = (
    tables.facts.delete().filter_by(name="graph"),
    tables.loads.update().values(applied=False),
    tables.cascades.delete(),
    tables.stage_features.delete(),
    tables.networks.delete(),
)


@dataclass
class Applied:
    """What the pending loads added."""

    news: int = 0
    interactions: int = 0
    users: int = 0
    repaired: Counter[str] = field(default_factory=Counter)


def settle(workspace: Workspace) -> None:
    Journal(workspace.home).settle(
        workspace.sql.values(sa.select(tables.loads.c.folder).filter_by(applied=False))
    )


def journal_parts(
    workspace: Workspace, dataset: str, table: Table, applied: bool | None = None
) -> list[Path]:
    loads = workspace.sql.rows(tables.loads.select().filter_by(dataset=dataset).order_by("id"))
    for load in loads:
        check_format(f"Load {load['id']} in the journal", load["format"], JOURNAL_FORMAT)
    return Journal(workspace.home).parts(
        (load["folder"] for load in loads if applied in (None, load["applied"])), table
    )


def apply_pending(workspace: Workspace) -> Applied:
    """The caller holds the load lock."""
    settle(workspace)
    if workspace.has_torn_graph():
        workspace.sql.execute(*DISOWN_GRAPH)
        workspace.ensure_graph()
    applied = Applied()
    pending = workspace.sql.rows(tables.loads.select().filter_by(applied=False).order_by("id"))
    if not pending:
        return applied
    workspace.ensure_graph()
    platforms = {row["name"]: row["platform"] for row in workspace.datasets()}
    users_before = _count_users(workspace)
    for dataset in dict.fromkeys(load["dataset"] for load in pending):
        for rows in _touched_cascades(workspace, dataset):
            corpus, repairs = clean(latest(rows).drop("pending"), platform=platforms[dataset])
            applied.repaired.update(
                dict(
                    repairs.join(rows.filter("pending"), on="id", how="semi")["repair"].value_counts().rows()
                )
            )
            # Any post that was ever led to may have been a root.
            former = rows.select(UPWARD.unique()).to_series()
            before = persistently(_stored_sizes, workspace, dataset, former)
            persistently(rewrite_cascades, workspace, dataset, list(before), corpus)
            applied.news += len(set(corpus.news["id"]) - set(before))
            applied.interactions += corpus.interactions.height - sum(before.values())
    for load in pending:
        for part in Journal(workspace.home).parts([load["folder"]], "users"):
            persistently(_set_profiles, workspace, platforms[load["dataset"]], read_part(part))
    applied.users = persistently(_count_users, workspace) - users_before
    persistently(workspace.sql.execute, tables.loads.update().values(applied=True))
    persistently(settle, workspace)
    return applied


def _touched_cascades(workspace: Workspace, dataset: str) -> Iterator[pl.DataFrame]:
    """Every version of every post that is linked to a pending one, in bounded batches of whole cascades."""
    earlier, pending = (
        persistently(journal_parts, workspace, dataset, "posts", done) for done in (True, False)
    )
    if not pending:
        return
    links = [
        read_part(part, ["id", "parent_id", "news_id"]).select(pl.col("id").hash(), upward=UPWARD.hash())
        for part in earlier + pending
    ]
    ends = np.cumsum([0, *map(len, links)])
    group = linked_groups(pl.concat(links))
    del links

    sizes = np.bincount(group)
    sizes[np.bincount(group[ends[len(earlier)] :], minlength=len(sizes)) == 0] = 0
    batch_of_group = np.where(sizes > 0, (sizes.cumsum() - sizes) // workspace.settings.batch_size, -1)
    spill = Spill(Journal(workspace.home).scratch(), pl.Schema({**POSTS, "pending": pl.Boolean()}))
    for number, part in enumerate(earlier + pending):
        batch = pl.Series(batch_of_group[group[ends[number] : ends[number + 1]]])
        if (touched := batch >= 0).any():
            spill.add(
                read_part(part).filter(touched).with_columns(pending=number >= len(earlier)),
                batch.filter(touched),
            )

    with workspace.progress(f"Storing {dataset}", spill.rows) as advance:
        for batch_number in sorted(spill.files):
            yield (rows := spill.take(batch_number))
            advance(rows.height)


def rewrite_cascades(workspace: Workspace, dataset: str, removed: list[str], corpus: Corpus) -> None:
    """Puts `corpus` in the place of the `removed` cascades, in the graph and in SQL."""
    sizes = corpus.interactions.group_by(id="news_id").agg(interactions=pl.len())
    summaries = corpus.news.join(sizes, on="id", how="left", maintain_order="left").select(
        pl.col("interactions").fill_null(0),
        "label",
        dataset=pl.lit(dataset),
        news_id="id",
        revision=pl.Series(revisions(corpus), dtype=pl.String),
        posted_at="time",
        excerpt=pl.coalesce("title", "text").str.head(EXCERPT_CHARACTERS),
    )
    kept = corpus.news["id"].to_list()
    gone, touched = set(removed) - set(kept), {*removed, *kept}

    workspace.graph.make_room(corpus)
    with workspace.graph.writing() as session:
        with workspace.sql.transaction() as connection:
            # A cascade is listed before it is written, so a second try knows what there may be to delete.
            listed = {
                row["news_id"] for row in sql.select_cascades(connection, tables.cascades, dataset, touched)
            }
            unlisted = summaries.filter(~pl.col("news_id").is_in(listed))
            sql.insert(connection, tables.cascades, unlisted.drop("revision").to_dicts())
            for some in sql.of_cascades(tables.cascades, dataset, listed):
                connection.execute(tables.cascades.update().where(some).values(revision=None))
            sql.delete_cascades(connection, tables.stage_features, dataset, listed)
            connection.execute(tables.networks.delete().filter_by(platform=corpus.platform))
            verdicts = sql.select_cascades(
                connection, tables.verdicts, dataset, kept, tables.verdicts.c.current
            )
            claim_links = claim_rows.links_touching(connection, dataset, kept)
        graph_rows.delete_cascades(session, dataset, listed)
        graph_rows.add_cascades(session, dataset, corpus)
        graph_rows.set_verdicts(session, dataset, verdicts)
        graph_rows.add_claim_links(session, pl.DataFrame(claim_links))

    with workspace.sql.transaction() as connection:
        sql.delete_cascades(connection, tables.cascades, dataset, touched)
        sql.insert(connection, tables.cascades, summaries.to_dicts())
        for some in sql.of_cascades(tables.verdicts, dataset, gone):
            connection.execute(tables.verdicts.update().where(some).values(current=False))


def _stored_sizes(workspace: Workspace, dataset: str, news_ids: pl.Series) -> dict[str, int]:
    with workspace.sql.transaction() as connection:
        rows = sql.select_cascades(connection, tables.cascades, dataset, news_ids)
    return {row["news_id"]: row["interactions"] for row in rows}


def _set_profiles(workspace: Workspace, platform: str, users: pl.DataFrame) -> None:
    with workspace.graph.writing() as session:
        graph_rows.set_profiles(session, platform, users)


def _count_users(workspace: Workspace) -> int:
    with workspace.graph.reading() as session:
        return session.read("read/user_count").item()
