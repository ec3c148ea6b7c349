"""C-STEER's 13 stage features (eq. 7-12)."""

import polars as pl

from rumorscope.features.lifecycle import STAGES, revivals

STATISTICS = ("mean", "std", "negative_ratio", "user_entropy")
STAGE_FEATURES = (*(f"{stage}_{name}" for stage in STAGES for name in STATISTICS), "emotion_change")
NEGATIVE = -0.5


def stage_features(news: pl.DataFrame, interactions: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each of `news`, from interactions that have valence and stages.

    Beside the 13 features it has each stage's count, the same statistics `overall`, the burst's ages and
    the number of revivals. An empty stage has a count of 0 and null statistics.
    """
    narrow = interactions.select("news_id", "stage", "user_id", "age", "valence")
    statistics = pl.concat([_statistics(narrow), _statistics(narrow.with_columns(stage=pl.lit("overall")))])
    table = news.select(news_id="id")
    for stage in (*STAGES, "overall"):
        columns = statistics.filter(stage=stage).select(
            "news_id", pl.col("count", *STATISTICS).name.prefix(f"{stage}_")
        )
        table = table.join(columns, on="news_id", how="left", maintain_order="left")

    burst_age = pl.col("age").filter(pl.col("stage") == "burst")
    life = interactions.group_by("news_id").agg(
        burst_start=burst_age.min(), burst_end=burst_age.max(), revivals=revivals()
    )
    means = pl.concat_list(f"{stage}_mean" for stage in STAGES).list.drop_nulls()
    return table.join(life, on="news_id", how="left", maintain_order="left").with_columns(
        pl.col("^.*_count$", "revivals").fill_null(0),
        emotion_change=pl.when(means.list.len() > 1).then(means.list.last() - means.list.first()),  # eq. 12
    )


def _statistics(interactions: pl.DataFrame) -> pl.DataFrame:
    stage, age, valence, weight = ["news_id", "stage"], pl.col("age"), pl.col("valence"), pl.col("weight")
    span = age.max().over(stage) - age.min().over(stage)
    weighted = interactions.with_columns(
        weight=pl.when(span > 0)
        .then(0.5 + 0.5 * (age - age.min().over(stage)) / span)
        .otherwise(1.0),  # eq. 8
        nobody=pl.when(pl.col("user_id").is_null()).then(pl.int_range(pl.len())),  # never one shared account
    ).with_columns(weight=weight / weight.sum().over(stage))
    weighted = weighted.with_columns(
        mean=(weight * valence).sum().over(stage), user_share=weight.sum().over(*stage, "user_id", "nobody")
    )
    return weighted.group_by(stage).agg(
        count=pl.len().cast(pl.Int64),
        mean=pl.col("mean").first(),  # eq. 7
        std=(weight * (valence - pl.col("mean")) ** 2).sum().sqrt(),  # eq. 9
        negative_ratio=(weight * (valence < NEGATIVE)).sum(),  # eq. 10
        user_entropy=(-weight * pl.col("user_share").log()).sum().clip(0),  # eq. 11
    )
