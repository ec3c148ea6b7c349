"""How far the replies to a post deny or doubt it."""

import polars as pl

from rumorscope.affect import own_words
from rumorscope.corpus import Corpus
from rumorscope.features.extractors import Extractors

DOUBT_WEIGHT = 0.25
SILENT_VOICES = 12
DISPUTED_SHARE = 0.16


def reply_stances(corpus: Corpus, extractors: Extractors, encoder: str) -> pl.DataFrame:
    """`id`, `news_id`, `user_id`, `stance` and `certainty` of each reply that the dispute counts."""
    replies = corpus.interactions.filter(own_words(pl.col("text")) != "")
    return replies.select("id", "news_id", "user_id", "stance", certainty=pl.lit(1.0))


def crowd_dispute(corpus: Corpus, extractors: Extractors, encoder: str) -> pl.DataFrame:
    """`news_id`, `replies`, `denials`, `doubts`, `dispute` and `quote_id` for each cascade, in order."""
    denies, doubts = pl.col("stance") == "deny", pl.col("stance") == "query"
    account = pl.coalesce("user_id", "id")
    counts = (
        reply_stances(corpus, extractors, encoder)
        .group_by("news_id")
        .agg(
            replies=pl.len(),
            denials=account.filter(denies).n_unique(),
            doubts=account.filter(doubts).n_unique(),
            quote_id=pl.coalesce(pl.col("id").filter(denies).first(), pl.col("id").filter(doubts).first()),
        )
    )
    share = (pl.col("denials") + DOUBT_WEIGHT * pl.col("doubts")) / (pl.col("replies") + SILENT_VOICES)
    return (
        corpus.news.select(news_id="id")
        .join(counts, on="news_id", how="left", maintain_order="left")
        .with_columns(pl.col("replies", "denials", "doubts").fill_null(0).cast(pl.Int64))
        .select(
            "news_id",
            "replies",
            "denials",
            "doubts",
            dispute=share / (share + DISPUTED_SHARE),
            quote_id="quote_id",
        )
    )
