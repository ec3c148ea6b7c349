"""A dry run: what a load would understand, with nothing stored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from rumorscope.corpus import Records
from rumorscope.corpus.records import ROWS
from rumorscope.readers import ReadOptions
from rumorscope.services.ingest.loading import LoadReport, read_for, report_of
from rumorscope.services.ingest.planning import Plan
from rumorscope.services.ingest.staging import stage
from rumorscope.services.workspace import Workspace

FIRST_ROWS = 5
FIRST_SOURCES = 5
SHOWN = ["file", "line", "id", "parent_id", "news_id", "user_id", "time", "kind", "label", "title", "text"]


@dataclass
class Preview(LoadReport):
    first_rows: list[dict[str, Any]] = field(default_factory=list)
    first_rejected: list[dict[str, Any]] = field(default_factory=list)


def preview(
    workspace: Workspace,
    paths: Sequence[Path],
    options: ReadOptions | None = None,
    dataset: str | None = None,
    platform: str | None = None,
) -> Preview:
    """Report what `load` would store, and store nothing. It refuses whatever `load` would."""
    first_rows: dict[str, list[dict[str, Any]]] = {}

    def sampled() -> Iterator[Records]:
        for records in read_for(workspace, paths, options or ReadOptions(), dataset, platform):
            if records.posts.height and len(first_rows) < FIRST_SOURCES:
                usable = records.posts.filter(pl.col("problem").is_null())
                first_rows.setdefault(records.source.file, usable.head(FIRST_ROWS).select(SHOWN).to_dicts())
            yield records

    staged = stage(workspace, sampled(), replacing=bool(options and options.replace))
    plan = Plan(workspace, staged)
    parts = (rows.head(FIRST_ROWS) for _, rows in plan.rejected_rows())
    rejected = pl.concat([ROWS.to_frame(), *parts]).head(FIRST_ROWS)
    return Preview(
        **vars(report_of(staged, plan)),
        first_rows=[row for rows in first_rows.values() for row in rows],
        first_rejected=rejected.select("file", "line", "id", reason="problem").to_dicts(),
    )
