"""Fakeddit (Nakamura, Levy and Wang 2020): tables of Reddit posts, and one of their comments."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from rumorscope.corpus.records import EARLIEST, Records
from rumorscope.readers.grids import Grid
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.platforms.reddit import GONE
from rumorscope.readers.rows import records_of, stated
from rumorscope.readers.times import Times

POSTS = {"id", "clean_title", "2_way_label"}
COMMENTS = {"id", "body", "parent_id", "submission_id", "isTopLevel"}
LABELS = {"1": "real", "0": "fake"}
UNTIMED_NOTE = (
    "Fakeddit's comments have no times. Each counts as at its post's time, so stages and ages say nothing."
)


def recognises(grid: Grid) -> bool:
    return set(grid.names) >= POSTS or set(grid.names) >= COMMENTS


def read(path: Path, grids: Iterable[Grid], options: ReadOptions) -> Iterator[Records]:
    times = Times(str(path), options)
    for grid in grids:
        rows = _posts(grid) if "clean_title" in grid.names else _comments(grid)
        rows = rows.with_columns(stated(name, *GONE) for name in ("user_id", "text") if name in rows)
        if is_untimed := "time" not in rows and "news_id" in rows:
            rows = rows.with_columns(time=pl.lit(EARLIEST.isoformat()))
        yield records_of(rows, times, "fakeddit", "reddit", (UNTIMED_NOTE,) if is_untimed else ())


def _posts(grid: Grid) -> pl.DataFrame:
    """Pick the posts' fields. The subreddit, the link and the raw title ("PsBattle:") give the label away."""
    rows = grid.pick(id="id", user_id="author", time="created_utc", text="clean_title", label="2_way_label")
    return rows.with_columns(pl.col("label").str.strip_suffix(".0").replace(LABELS))


def _comments(grid: Grid) -> pl.DataFrame:
    """Pick the comments' fields, with ids as the Reddit reader forms them.

    A line with no thread is the rest of a broken comment, and gets no id.
    """
    rows = grid.pick(
        id="id",
        parent_id="parent_id",
        news_id="submission_id",
        user_id="author",
        time="created_utc",
        text="body",
    )
    return rows.with_columns(
        pl.col("parent_id", "news_id").str.strip_prefix("t3_"),
        id=pl.when(stated("news_id").is_not_null()).then("t1_" + stated("id")),
        kind=pl.lit("reply"),
    )
