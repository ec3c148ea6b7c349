"""A dry run: what a load would understand, with nothing stored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from rumorscope.corpus import Records, clean
from rumorscope.corpus.records import ROWS, distinct_posts
from rumorscope.corpus.tables import conform
from rumorscope.readers import ReadOptions
from rumorscope.services.ingest.applying import Applied, settle
from rumorscope.services.ingest.loading import LoadReport, read_for, report_of
from rumorscope.services.ingest.staging import Share, stage
from rumorscope.services.workspace import Workspace

FIRST_ROWS = 5
FIRST_SOURCES = 5
SHOWN = ["file", "line", "id", "parent_id", "news_id", "user_id", "time", "kind", "label", "title", "text"]


@dataclass
class Preview(LoadReport):
    """`news`, `interactions`, `users` and `repaired` are those of the input on its own."""

    first_rows: list[dict[str, Any]] = field(default_factory=list)
    first_rejected: list[dict[str, Any]] = field(default_factory=list)


def preview(
    workspace: Workspace,
    paths: Sequence[Path],
    options: ReadOptions | None = None,
    dataset: str | None = None,
    platform: str | None = None,
) -> Preview:
    """Refuses whatever `load` would."""
    first_rows: dict[str, list[dict[str, Any]]] = {}

    def sampled() -> Iterator[Records]:
        for records in read_for(workspace, paths, options or ReadOptions(), dataset, platform):
            if records.posts.height and len(first_rows) < FIRST_SOURCES:
                usable = records.posts.filter(pl.col("problem").is_null())
                first_rows.setdefault(records.source.file, usable.head(FIRST_ROWS).select(SHOWN).to_dicts())
            yield records

    counts = Applied()
    with workspace.turn("load", "A load"):
        try:
            staged = stage(workspace, sampled())
            for share in staged.shares.values():
                _count(share, counts)
            parts = (rows.head(FIRST_ROWS) for one in staged.shares.values() for rows in one.rejected.parts())
            rejected = pl.concat([ROWS.to_frame(), *parts]).head(FIRST_ROWS)
        finally:
            settle(workspace)
    return Preview(
        **vars(report_of(staged, counts)),
        first_rows=[row for rows in first_rows.values() for row in rows],
        first_rejected=rejected.select("file", "line", "id", reason="problem").to_dicts(),
    )


def _count(share: Share, counts: Applied) -> None:
    """Cascades are built without their words, which are most of the memory."""
    outline = pl.col("id", "parent_id", "news_id", "user_id", "time", "yearless", "kind", "label", "embedded")
    initials = pl.col("title", "text").str.head(1)
    parts = [conform(rows.select(outline, initials), ROWS) for rows in share.staged["posts"].parts()]
    posts, _ = distinct_posts(pl.concat([ROWS.to_frame(), *parts]), ROWS.to_frame())
    corpus, repairs = clean(posts)
    accounts = [posts["user_id"], *(users["id"] for users in share.staged["users"].parts())]
    counts.news += corpus.news.height
    counts.interactions += corpus.interactions.height
    counts.users += pl.concat(accounts).drop_nulls().n_unique()
    counts.repaired.update(dict(repairs["repair"].value_counts().rows()))
