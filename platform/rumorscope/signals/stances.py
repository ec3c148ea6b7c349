"""Each reply's stance: a fast model reads them all, and a slow one reads again the few that matter."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from rumorscope.affect import own_words
from rumorscope.corpus import Corpus
from rumorscope.signals.fast_stance import shipped_fast_stance
from rumorscope.signals.readings import READINGS
from rumorscope.signals.slow_stance import shipped_slow_stance

DOUBT_WEIGHT = 0.5  # against 1 for a denial
SURE_WHEN_FAST, SURE_WHEN_SLOW = 0.65, 0.5  # the chance from which a stance counts
SLOW_SHARE = 0.85  # of the blend, where both have read

# A cascade is contested if the fast pass expects this much suspicion in it, in all and for each reply.
LEAST_SUSPICION, LEAST_MEAN_SUSPICION = 0.6, 0.16
REREAD_IF_CONTESTED = 8  # replies
PLAIN_BELOW, PLAIN_ABOVE = 0.01, 0.97  # a second reading hardly ever changes these
MOST_REPLIES_TO_REREAD = 60  # in a larger crowd, a few replies change little
MOST_REPLIES_TO_CHECK_QUOTE = 300  # in a larger crowd that disputes a post, some denial is plain


@dataclass(frozen=True)
class StanceModels:
    """Each gives `[texts, readings]` chances."""

    fast: Callable[[pl.Series], np.ndarray]
    slow: Callable[[list[str]], np.ndarray]

    @classmethod
    def shipped(cls, encoder: str) -> Self:
        """The encoder loads only when a reply needs it."""
        return cls(shipped_fast_stance().chances, lambda texts: shipped_slow_stance(encoder).chances(texts))


def reply_stances(corpus: Corpus, models: StanceModels) -> pl.DataFrame:
    """A row for each interaction that has words of its own or a given stance, in order.

    It holds the `id`, `news_id`, `user_id`, `kind`, `depth` and `words`; the `stance`, where `query` is
    a doubt and any other question is a `comment`; and the `certainty` of a denial or doubt.
    """
    is_given = pl.col("given_stance").is_not_null()
    replies = (
        corpus.interactions.lazy()
        .filter((pl.col("text") != "") | is_given)
        .select("id", "news_id", "user_id", "kind", "depth", "given_stance", words=own_words(pl.col("text")))
        .filter((pl.col("words") != "") | is_given)
        .collect()
    )
    replies = replies.hstack(_read(replies["words"], models.fast))
    is_reread = replies.select(_needs_rereading()).to_series()
    replies = reread(replies, is_reread, models)

    sure = pl.when(pl.lit(is_reread)).then(SURE_WHEN_SLOW).otherwise(SURE_WHEN_FAST)
    deny, doubt = pl.col("deny"), pl.col("doubt")
    stance = (
        pl.when(deny >= sure)
        .then(pl.lit("deny"))
        .when(deny + doubt >= sure, doubt > deny / 2)
        .then(pl.lit("query"))
        .when(pl.col("support") >= sure)
        .then(pl.lit("support"))
        .otherwise(pl.lit("comment"))
    )
    return replies.select(
        pl.exclude("given_stance", *READINGS),
        stance=pl.coalesce("given_stance", stance),
        certainty=pl.when(is_given).then(1.0).otherwise(pl.max_horizontal(deny, doubt)),
    )


def reread(replies: pl.DataFrame, is_reread: pl.Series, models: StanceModels) -> pl.DataFrame:
    """Blends the slow model's chances into the chosen rows, which hold `words` and the fast model's."""
    if not is_reread.any():
        return replies
    chances, rows = replies.select(READINGS).to_numpy(writable=True), is_reread.arg_true()
    slow = _read(replies["words"].gather(rows), lambda texts: models.slow(texts.to_list())).to_numpy()
    chances[rows] += SLOW_SHARE * (slow - chances[rows])
    return replies.with_columns(pl.DataFrame(chances, READINGS, orient="row"))


def suspicion() -> pl.Expr:
    return pl.col("deny") + DOUBT_WEIGHT * pl.col("doubt")


def _needs_rereading() -> pl.Expr:
    """The reply that would be quoted and, in a small contested cascade, the least certain ones."""
    is_open = pl.col("given_stance").is_null()
    is_unsure = (suspicion() > PLAIN_BELOW) & (pl.max_horizontal("deny", "doubt") < PLAIN_ABOVE)
    total, count = suspicion().sum().over("news_id"), pl.len().over("news_id")
    is_contested = (total >= LEAST_SUSPICION) & (total >= LEAST_MEAN_SUSPICION * count)
    certainty_rank = (suspicion() - 0.5).abs().rank("dense").over("news_id")
    is_quotable = (pl.col("deny") >= SURE_WHEN_FAST) & (
        pl.col("deny") == pl.col("deny").max().over("news_id")
    )
    may_tip = is_contested & (count <= MOST_REPLIES_TO_REREAD) & (certainty_rank <= REREAD_IF_CONTESTED)
    return is_open & is_unsure & ((is_quotable & (count <= MOST_REPLIES_TO_CHECK_QUOTE)) | may_tip)


def _read(words: pl.Series, chances: Callable[[pl.Series], np.ndarray]) -> pl.DataFrame:
    """A column for each reading. Each distinct text is read once."""
    distinct = words.unique(maintain_order=True)
    read = pl.DataFrame(chances(distinct), READINGS, orient="row").with_columns(words=distinct)
    return words.to_frame("words").join(read, on="words", how="left", maintain_order="left").drop("words")
