"""The publisher's emotion, the crowd's, and the gap between them (dual emotion eq. 12-18)."""

from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rumorscope.affect import EMOTIONS
from rumorscope.affect.lexicon import AUXILIARIES, FREQUENCIES, INTENSITIES
from rumorscope.corpus import Corpus

Features = Literal["dual", "publisher", "social", "gap", "emoratio", "emocred", "none"]
Part = Literal["category", "lexicon", "intensity", "sentiment", "auxiliary"]

PARTS: dict[Part, tuple[str, ...]] = {
    "category": EMOTIONS,
    "lexicon": FREQUENCIES,
    "intensity": INTENSITIES,
    "sentiment": ("valence",),
    "auxiliary": AUXILIARIES,
}
NOVELTY, EXPECTATION = ("fear", "disgust", "surprise"), ("anticipation", "sadness", "joy", "trust")
SMOOTHING = 0.05  # one word in twenty, so that a post with no positive word has a ratio


def emotion_features(
    corpus: Corpus, features: Features = "dual", without: Part | None = None, comments: int = 100
) -> NDArray[np.float32]:
    """Return each post's emotion features. With no comments, the social emotion and the gap are zeros."""
    columns = [name for part, names in PARTS.items() if part != without for name in names]
    first = corpus.interactions.select("news_id", "has_words", *columns).filter("has_words")
    first = first.filter(pl.int_range(pl.len()).over("news_id") < comments)
    publisher = corpus.news.select(columns).to_numpy()
    pools = [_by_post(corpus, first, pool) for pool in (pl.col(columns).mean(), pl.col(columns).max())]
    gaps = [publisher - pool for pool in pools]
    ratio = (pl.col("negative_rate") + SMOOTHING) / (pl.col("positive_rate") + SMOOTHING)
    chosen = {
        "dual": [publisher, *pools, *gaps],
        "publisher": [publisher],
        "social": pools,
        "gap": gaps,
        "emoratio": [corpus.news.select(ratio).to_numpy()],
        "emocred": [corpus.news.select(*FREQUENCIES, *INTENSITIES).to_numpy()],
        "none": [publisher[:, :0]],
    }
    return np.nan_to_num(np.hstack(chosen[features])).astype(np.float32)


def polarity_and_group(corpus: Corpus) -> NDArray[np.float32]:
    """Return each post's polarity, and its comments' majority: 1 for novelty, 0 for expectation, else 0.5."""
    novelty, expectation = (
        pl.sum_horizontal(f"{emotion}_words" for emotion in group) for group in (NOVELTY, EXPECTATION)
    )
    votes = corpus.interactions.select("news_id", vote=(novelty - expectation).round(6).sign())
    majority = np.nan_to_num(_by_post(corpus, votes, pl.col("vote").sum().sign()))
    return np.column_stack([corpus.news["valence"], (majority + 1) / 2]).astype(np.float32)


def _by_post(corpus: Corpus, interactions: pl.DataFrame, pool: pl.Expr) -> NDArray[np.float64]:
    """Pool the interactions into a row for each post. A post with none gets NaN."""
    pooled = interactions.group_by(id="news_id").agg(pool)
    aligned = corpus.news.select("id").join(pooled, on="id", how="left", maintain_order="left")
    return aligned.drop("id").cast(pl.Float64).to_numpy()
