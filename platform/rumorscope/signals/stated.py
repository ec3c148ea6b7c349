"""Spread from the platform's own counts, for cascades of which only a part is loaded."""

import polars as pl

from rumorscope.corpus import Corpus

MOST = 1_000_000_000  # which every database's integers hold
STATED_REACH = pl.sum_horizontal(pl.col("stated_reposts", "stated_replies").clip(0, MOST))


def stated_growth(corpus: Corpus) -> pl.DataFrame:
    """Estimate the `responses` that are not loaded and came in the hour up to the `time` of their count.

    They are taken to have come evenly since the post. A count with no time says nothing about growth.
    """
    counted = corpus.news.filter(pl.col("counted_at") >= pl.col("time"))
    loaded = corpus.interactions.filter(pl.col("kind") != "like").group_by(id="news_id").len()
    hours = (pl.col("counted_at") - pl.col("time")).dt.total_seconds() / 3600
    responses = (STATED_REACH - pl.col("len").fill_null(0)) / hours.clip(1)
    estimates = counted.join(loaded, "id", "left").select(
        time="counted_at", news_id="id", responses=responses.cast(pl.Int32)
    )
    return estimates.filter(pl.col("responses") > 0)
