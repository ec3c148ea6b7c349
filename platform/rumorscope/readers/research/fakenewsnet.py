"""FakeNewsNet (Shu et al. 2018) as published: headlines, with the ids of the tweets that shared them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from rumorscope.corpus import Records
from rumorscope.readers.grids import Grid
from rumorscope.readers.limits import BATCH_ROWS
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.rows import records_of, stated
from rumorscope.readers.times import Times, snowflake_seconds


def recognises(grid: Grid) -> bool:
    return {"id", "news_url", "title", "tweet_ids"} <= set(grid.names)


def read(path: Path, grids: Iterable[Grid], options: ReadOptions) -> Iterator[Records]:
    times = Times(str(path), options)
    found = re.search(r"(?:^|[_ -])(fake|real)(?![a-z])", path.name.lower())
    for grid in grids:
        news = grid.pick(id="id", url="news_url", title="title", tweet="tweet_ids", label="label")
        notes = (
            () if found or "label" in news else ("The file's name says neither fake nor real: no labels.",)
        )
        if found:
            news = news.with_columns(label=pl.lit(found[1]))
        news = news.with_columns(stated("id"), domain=pl.col("id").str.extract("^(politifact|gossipcop)"))
        yield records_of(news, times, "fakenewsnet", "twitter", notes)

        # One tweet may share several stories.
        shares = news.select("line", pl.col("tweet").str.extract_all(r"\S+"), news_id="id")
        shares = shares.explode("tweet").drop_nulls()
        for batch in shares.with_columns(
            id=pl.format("{}-{}", "news_id", "tweet"),
            time=snowflake_seconds(pl.col("tweet")).cast(pl.String),
            kind=pl.lit("repost"),
        ).iter_slices(BATCH_ROWS):
            yield records_of(batch, times, "fakenewsnet", "twitter")
