"""The shape of each cascade: its tree, and its growth."""

import polars as pl

from rumorscope.analysis.windows import neighbourhoods

HOUR = 3600


def cascade_shapes(news: pl.DataFrame, interactions: pl.DataFrame) -> pl.DataFrame:
    """A row for each of `news`, from interactions that have their `speed`.

    `size` counts the root. `breadth` is the most posts at one depth. `virality` is the mean distance between
    two posts (Goel et al. 2016). `peak_hour` is the most interactions in any hour, and `last_hour` those in
    the hour up to the newest, at `last_age`.
    """
    first, _ = neighbourhoods(interactions["news_id"], interactions["age"], HOUR)
    hourly = interactions.select(
        "news_id", "age", "depth", "reach", "speed", hourly=pl.int_range(pl.len()) + 1 - pl.Series(first)
    )
    size, below = pl.len().cast(pl.Int64) + 1, pl.col("reach") + 1.0
    shapes = hourly.group_by("news_id").agg(
        size=size,
        depth=pl.col("depth").max(),
        breadth=pl.col("depth").unique_counts().max().cast(pl.Int64),
        # An edge lies on the path between each post below it and each other post.
        virality=2 * (below * (size - below)).sum() / (size * (size - 1)),
        time_to_peak=pl.col("age").get(pl.col("speed").arg_max()),
        peak_hour=pl.col("hourly").max(),
        last_hour=pl.col("hourly").last(),
        last_age=pl.col("age").last(),
    )
    return (
        news.select(news_id="id")
        .join(shapes, on="news_id", how="left", maintain_order="left")
        .with_columns(
            pl.col("size", "breadth").fill_null(1), pl.col("depth", "peak_hour", "last_hour").fill_null(0)
        )
    )


def burst_synchrony(features: pl.DataFrame, engagements: pl.DataFrame) -> pl.DataFrame:
    """Add the number of accounts that joined in the burst with their own words, and their mean synchrony.

    Bare reposts are left out: they all have the same valence.
    """
    voices = (
        engagements.filter(pl.col("repost") < 1)
        .join(features.select("news_id", "burst_start", "burst_end"), on="news_id", maintain_order="left")
        .filter(pl.col("first_age").is_between("burst_start", "burst_end"))
        .group_by("news_id")
        .agg(burst_voices=pl.len().cast(pl.Int64), burst_synchrony=pl.col("synchrony").mean())
    )
    return features.join(voices, on="news_id", how="left", maintain_order="left").with_columns(
        pl.col("burst_voices").fill_null(0)
    )
