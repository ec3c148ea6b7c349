"""Weibo21 (Nan et al. 2021): posts in nine domains, as JSON or as its pickles converted."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from rumorscope.corpus import Records
from rumorscope.readers.grids import Grid
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.rows import content_ids, records_of
from rumorscope.readers.times import Times

DOMAINS = ["科技", "军事", "教育考试", "灾难事故", "政治", "医药健康", "财经商业", "文体娱乐", "社会生活"]
LABELS = {"1": "fake", "0": "real"}
COMMENTS_NOTE = "Weibo21's comments have no authors or times, and were left out."


def recognises(grid: Grid) -> bool:
    """Whether this is Weibo21.

    Its label codes are read without `--label`, so common column names are not enough.
    """
    if not {"content", "label", "category"} <= set(grid.names):
        return False
    return "piclists" in grid.names or grid["category"].is_in(DOMAINS).sum() * 2 > len(grid.origin)


def read(path: Path, grids: Iterable[Grid], options: ReadOptions) -> Iterator[Records]:
    times = Times(str(path), options)
    for grid in (grid for grid in grids if "category" in grid.names):
        rows = grid.pick(id="id", text="content", time="timestamp", label="label", domain="category")
        rows = rows.with_columns(
            id="id" if "id" in rows else content_ids(rows), label=pl.col("label").replace(LABELS)
        )
        yield records_of(
            rows, times, "weibo21", "weibo", (COMMENTS_NOTE,) if "comments" in grid.names else ()
        )
