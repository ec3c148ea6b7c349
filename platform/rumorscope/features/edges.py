"""User-news edges, weighted by emotional synchrony."""

import polars as pl

from rumorscope.features.extractors import ALL_STANCES

EdgeWeights = tuple[float, float, float]  # synchrony, intensity, recency
DAY = 86_400


def engagements(interactions: pl.DataFrame, weights: EdgeWeights = (0.4, 0.4, 0.2)) -> pl.DataFrame:
    """Return a row for each account in each cascade: its interactions' means, and its stance shares."""
    valence, moment = pl.col("valence"), ("news_id", "age")
    running_mean = (valence.cum_sum() / valence.cum_count()).over("news_id")
    # Interactions of one moment share a mean, since their order is arbitrary.
    scored = interactions.select(*moment, "user_id", "valence", "intensity", "stance", so_far=running_mean)
    scored = scored.with_columns(
        *((pl.col("stance") == stance).alias(stance) for stance in ALL_STANCES),
        synchrony=1 - (valence - pl.col("so_far").last().over(moment)).abs() / 2,
        recency=(-pl.col("age") / DAY).exp(),
    )
    parts = ("synchrony", "intensity", "recency")
    return (
        scored.drop_nulls("user_id")
        .group_by("news_id", "user_id", maintain_order=True)
        .agg(pl.col("valence", *parts, *ALL_STANCES).mean(), first_age=pl.col("age").min())
        .with_columns(weight=pl.sum_horizontal(pl.col(p) * w for p, w in zip(parts, weights, strict=True)))
    )
