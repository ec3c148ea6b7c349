"""One story in full, and its life: its posts and their responses, read as one cascade."""

from heapq import nlargest
from typing import Any

import polars as pl

from rumorscope.corpus.tables import TIME
from rumorscope.features.extractors import BARE_REPOST
from rumorscope.features.lifecycle import STAGES, with_stages
from rumorscope.services.claims.stories import contents as story_contents
from rumorscope.services.claims.stories import review
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import Row, contents
from rumorscope.store.sql.claim_rows import by_dataset, post_of

MOST_CASCADES = 500  # of the greatest reach, whose responses are read
EVENTS = pl.Schema(
    {"time": TIME, "is_post": pl.Boolean()} | dict.fromkeys(("platform", "emotion", "stance"), pl.String())
)


def show(workspace: Workspace, story_id: int) -> dict[str, Any]:
    story = review.case_of(workspace, story_id)
    posts = story_contents.outline(workspace, story["id"])
    return story | {
        "asserting_posts": story_contents.members(workspace, story["id"]),
        "correcting_posts": story_contents.members(workspace, story["id"], corrections=True),
        "variants": story_contents.variants(posts),
        "fact_checks": story_contents.fact_checks_of(workspace, story["id"]),
        "platforms": platforms(posts),
        "stages": stages(life(workspace, posts)),
    }


def platforms(posts: list[Row]) -> list[Row]:
    """The `posts`, `reach` and `first_seen` on each platform of an outline, the earliest first."""
    totals: dict[str, Row] = {}
    for post in (post for post in posts if not post["is_correction"]):
        total = totals.setdefault(
            post["platform"],
            {"platform": post["platform"], "first_seen": post["posted_at"], "posts": 0, "reach": 0},
        )
        total["posts"] += 1
        total["reach"] += post["reach"]
    return list(totals.values())


def life(workspace: Workspace, posts: list[Row]) -> pl.DataFrame:
    """An outline's asserting posts and their responses, as `EVENTS` with `age`, `speed` and `stage`."""
    asserting = [post for post in posts if not post["is_correction"]]
    platform_of = {post["dataset"]: post["platform"] for post in asserting}
    rows = [{"time": post["posted_at"], "is_post": True, "platform": post["platform"]} for post in asserting]
    frames = [pl.DataFrame(rows, EVENTS)]
    largest = nlargest(MOST_CASCADES, asserting, key=lambda post: post["reach"])
    with workspace.sql.snapshot() as connection:
        for dataset, news_ids in by_dataset(map(post_of, largest)):
            responses, affect = (
                contents.read(connection, part, dataset, news_ids) for part in ("interactions", "affect")
            )
            frames.append(
                responses.select("id", "time", is_post=False, platform=pl.lit(platform_of[dataset]))
                .join(affect, on="id", how="left")
                .select(*EVENTS)
            )
    events = pl.concat(frames).drop_nulls("time").sort("time", ~pl.col("is_post"))
    age = (pl.col("time") - pl.col("time").min()).dt.total_seconds(fractional=True)
    return with_stages(events.with_columns(news_id=pl.lit(""), age=age), workspace.settings.segmentation)


def stages(events: pl.DataFrame) -> list[Row]:
    """Each stage's start, its counts, and the commonest emotion of the responses that show one."""
    felt = pl.col("emotion").filter(pl.col("stance") != BARE_REPOST, pl.col("emotion") != "neutral")
    return (
        events.filter(pl.col("stage").is_in(STAGES))
        .group_by("stage", maintain_order=True)
        .agg(
            start=pl.col("time").min(),
            posts=pl.col("is_post").sum(),
            responses=(~pl.col("is_post")).sum(),
            emotion=felt.mode().min(),
        )
        .to_dicts()
    )
