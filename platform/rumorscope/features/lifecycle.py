"""Splits each cascade into initiation, burst and decay."""

from typing import Literal

import polars as pl

from rumorscope.errors import InputError

Segmentation = Literal["pace", "paper"]
STAGES = ("initiation", "burst", "decay")
FEWEST_FOR_STAGES = 3
RISING_SHARE, FALLING_SHARE = 0.5, 0.2
STRAGGLER_FACTOR = 10


def with_stages(
    interactions: pl.DataFrame, segmentation: Segmentation = "pace", stretch: float = 1
) -> pl.DataFrame:
    """Add `speed`, in interactions an hour, and `stage`, which is null in cascades of one or two.

    `stretch` multiplies the ages of the boundaries, to test how much they matter.
    """
    interactions = with_speed(interactions)
    staged = interactions.drop(["burst_start", "burst_end"], strict=False).join(
        boundaries(interactions, segmentation).with_columns(pl.exclude("news_id") * stretch),
        on="news_id",
        how="left",
        maintain_order="left",
    )
    stage = (
        pl.when(pl.col("age") < pl.col("burst_start"))
        .then(pl.lit("initiation"))
        .when(pl.col("age") <= pl.col("burst_end"))
        .then(pl.lit("burst"))
        .when(pl.col("age") > pl.col("burst_end"))
        .then(pl.lit("decay"))
    )
    return staged.with_columns(stage=stage)


def boundaries(interactions: pl.DataFrame, segmentation: Segmentation) -> pl.DataFrame:
    """Return the ages between which the burst lies, ends included. It is empty when they are reversed."""
    long_enough = interactions.select("news_id", "age", "speed").filter(
        pl.len().over("news_id") >= FEWEST_FOR_STAGES
    )
    if segmentation == "pace":
        return _pace_boundaries(long_enough)
    if segmentation == "paper":
        from rumorscope.features.paper_lifecycle import paper_boundaries  # Numba is slow to import

        return paper_boundaries(long_enough)
    raise InputError(f"The segmentation is 'pace' or 'paper', not {segmentation!r}")


def with_speed(interactions: pl.DataFrame) -> pl.DataFrame:
    """Add `speed`, over the √n interactions on either side, so that the window follows the cascade's pace."""
    age, row = pl.col("age"), pl.col("row")
    # Stragglers do not count towards n, so a late one leaves the window, and the boundaries, alone.
    timely = age <= STRAGGLER_FACTOR * age.quantile(0.75, "lower").clip(1)
    rows = interactions.select("news_id", "age", row=pl.int_range(pl.len()))
    cascades = rows.group_by("news_id").agg(
        first=row.min(), last=row.max(), reach=timely.sum().sqrt().ceil().cast(pl.Int64)
    )
    low, high = (
        pl.max_horizontal(row - pl.col("reach"), "first"),
        pl.min_horizontal(row + pl.col("reach"), "last"),
    )
    speed = (high - low) * 3600 / (age.gather(high) - age.gather(low)).clip(1)
    return interactions.with_columns(
        rows.join(cascades, on="news_id", maintain_order="left").select(speed=speed)
    )


def _pace_boundaries(interactions: pl.DataFrame) -> pl.DataFrame:
    """Find the burst: the stretch around the main peak, from 50% of it on the way up to 20% going down."""
    speed, step = pl.col("speed"), pl.int_range(pl.len())
    last_slow = step.filter((step < speed.arg_max()) & (speed < RISING_SHARE * speed.max())).max()
    first_slow = step.filter((step > speed.arg_max()) & (speed < FALLING_SHARE * speed.max())).min()
    return interactions.group_by("news_id").agg(
        burst_start=pl.col("age").get(last_slow.fill_null(-1) + 1),
        burst_end=pl.col("age").get(first_slow.fill_null(pl.len()) - 1),
    )


def revivals() -> pl.Expr:
    """Count how often a cascade's speed fell under 20% of its peak so far, then regained 50%."""
    share = pl.col("speed") / pl.col("speed").cum_max()
    is_fast = (share >= RISING_SHARE).filter((share >= RISING_SHARE) | (share < FALLING_SHARE))
    return (is_fast & ~is_fast.shift()).sum().cast(pl.Int64)
