"""Brings the clean cascades up to the journal. Each step can be repeated, so a crash costs only time."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
import sqlalchemy as sa

from rumorscope.corpus import Corpus, clean
from rumorscope.corpus.keys import revisions
from rumorscope.corpus.linking import linked_groups
from rumorscope.corpus.records import POSTS, UPWARD
from rumorscope.errors import check_format
from rumorscope.services.workspace import Workspace
from rumorscope.services.workspace.retries import persistently
from rumorscope.store import sql
from rumorscope.store.journal import JOURNAL_FORMAT, Journal, Spill, Table, latest, read_part
from rumorscope.store.sql import changes, contents, graph_changes, tables

EXCERPT_CHARACTERS = 200

# After these, the next command to run starts an empty graph and replays every load.
DROP_DERIVED: tuple[sa.Executable, ...] = (
    tables.facts.delete().filter_by(name="graph"),
    tables.loads.update().values(applied=False),
    *(table.delete() for table in tables.DERIVED),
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
    applied = Applied()
    pending = workspace.sql.rows(tables.loads.select().filter_by(applied=False).order_by("id"))
    if not pending:
        return applied
    workspace.ensure_graph()
    platforms = {row["name"]: row["platform"] for row in workspace.datasets()}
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
    for platform in {platforms[load["dataset"]] for load in pending}:
        datasets = [name for name in platforms if platforms[name] == platform]
        applied.users += persistently(_new_accounts, workspace, datasets)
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
    """Puts `corpus` in the place of the `removed` cascades."""
    sizes = corpus.interactions.group_by(id="news_id").agg(interactions=pl.len())
    summaries = corpus.news.join(sizes, on="id", how="left", maintain_order="left").select(
        pl.col("interactions").fill_null(0),
        "label",
        "author",
        dataset=pl.lit(dataset),
        news_id="id",
        revision=pl.Series(revisions(corpus), dtype=pl.String),
        posted_at="time",
        excerpt=pl.coalesce("title", "text").str.head(EXCERPT_CHARACTERS),
    )
    packed, kept = contents.content_rows(dataset, corpus), set(corpus.news["id"])
    touched = kept.union(removed)
    with workspace.lock("results"), workspace.sql.transaction() as connection:
        for table in (tables.cascades, tables.contents, tables.stage_features, tables.enrichments):
            sql.delete_cascades(connection, table, dataset, touched)
        sql.insert(connection, tables.cascades, summaries.to_dicts())
        sql.insert(connection, tables.contents, packed)
        connection.execute(tables.networks.update().filter_by(platform=corpus.platform).values(whole=False))
        for some in sql.of_cascades(tables.verdicts, dataset, touched - kept):
            connection.execute(tables.verdicts.update().where(some).values(current=False))
        changes.note(connection, changes.AFTER_A_LOAD, dataset, touched)
        graph_changes.note(connection, "content", dataset, touched)


def _stored_sizes(workspace: Workspace, dataset: str, news_ids: pl.Series) -> dict[str, int]:
    with workspace.sql.transaction() as connection:
        rows = sql.select_cascades(connection, tables.cascades, dataset, news_ids)
    return {row["news_id"]: row["interactions"] for row in rows}


def _set_profiles(workspace: Workspace, platform: str, users: pl.DataFrame) -> None:
    with workspace.sql.transaction() as connection:
        contents.update_profiles(connection, platform, users)
        graph_changes.note(connection, "profile", platform, users["id"])


def _new_accounts(workspace: Workspace, datasets: list[str]) -> int:
    """How many the pending loads name, and no load before them."""

    def named(applied: bool) -> Iterator[pl.Series]:
        columns: dict[Table, str] = {"posts": "user_id", "users": "id"}
        for dataset, (table, column) in product(datasets, columns.items()):
            for part in journal_parts(workspace, dataset, table, applied):
                yield read_part(part, [column])[column].drop_nulls().hash().unique()

    new = pl.concat([pl.Series(dtype=pl.UInt64), *named(applied=False)]).sort()
    new = new.filter(new.ne_missing(new.shift()))
    is_known = np.zeros(len(new), bool)
    for known in named(applied=True):
        places = new.search_sorted(known, "left")
        is_known[places.filter(new.search_sorted(known, "right") > places)] = True
    return int((~is_known).sum())
