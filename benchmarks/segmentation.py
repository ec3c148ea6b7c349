"""How well the two segmentations find life cycles. Usage: python -m benchmarks.segmentation"""

import polars as pl

import rumorscope
from benchmarks.measuring import data_folder
from rumorscope.corpus import Records, clean
from rumorscope.corpus.records import POSTS
from rumorscope.corpus.simulation import simulate
from rumorscope.features.lifecycle import Segmentation, boundaries, with_speed, with_stages

YEAR = 365 * 86_400


def large(interactions: pl.DataFrame) -> pl.DataFrame:
    return interactions.select("news_id", "age").filter(pl.len().over("news_id") >= 20)


def share_with_burst_and_decay(interactions: pl.DataFrame, segmentation: Segmentation = "pace") -> float:
    has_both = (pl.col("stage") == "burst").any() & (pl.col("stage") == "decay").any()
    cascades = with_stages(large(interactions), segmentation).group_by("news_id").agg(has_both)
    return cascades.select(pl.col("stage").mean()).item()


def share_kept_after_a_straggler(interactions: pl.DataFrame, segmentation: Segmentation = "pace") -> float:
    """Both boundaries must be exactly as they were, with one more repost a year after the last."""
    before = large(interactions)
    after = pl.concat([before, before.group_by("news_id").agg(pl.col("age").max() + YEAR)]).sort(
        "news_id", "age"
    )
    old, new = (boundaries(with_speed(rows), segmentation) for rows in (before, after))
    return old.join(new, on=old.columns, how="semi").height / old.height


def share_planted(cascades: int, segmentation: Segmentation = "pace") -> float:
    posts = pl.concat(simulate(cascades, seed=2027))  # not the seed on which the window was chosen
    corpus, _ = clean(Records(posts).checked().posts.select(*POSTS))
    staged = with_stages(corpus.interactions, segmentation).join(posts.select("id", "planted_stage"), on="id")
    return staged.select(pl.col("stage").eq_missing(pl.col("planted_stage")).mean()).item()


def main() -> None:
    real = {name: rumorscope.read(data_folder(name)).interactions for name in ("ced", "twitter16")}
    segmentations: tuple[Segmentation, ...] = ("pace", "paper")
    for segmentation in segmentations:
        print(f"{segmentation}: planted stage {share_planted(2000, segmentation):.1%}")
        for name, interactions in real.items():
            print(
                f"  {name}: burst and decay {share_with_burst_and_decay(interactions, segmentation):.1%}, "
                f"boundaries kept {share_kept_after_a_straggler(interactions, segmentation):.1%}"
            )


if __name__ == "__main__":
    main()
