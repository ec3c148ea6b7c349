"""How far the replies to a post deny or doubt it."""

import polars as pl

from rumorscope.corpus import Corpus
from rumorscope.signals.priority import SILENT_VOICES
from rumorscope.signals.stances import DOUBT_WEIGHT, StanceModels, reply_stances

DISPUTED_SHARE = 0.08  # the share that gives a dispute of 0.5: three denials among eleven replies
ASIDE_WEIGHT = 0.5  # of a reply to a reply, which may be denying only that reply
QUOTABLE_FROM = 0.75  # in certainty
SENTENCE_BYTES = 20  # a reply this long says more than "Fake"


def crowd_disputes(corpus: Corpus, models: StanceModels) -> pl.DataFrame:
    """`news_id`, `replies`, `denials`, `doubts`, `dispute` and `quote_id` for each cascade, in order.

    `denial_ids` and `doubt_ids` list the replies that were counted, the clearest first.
    """
    objection, weight = pl.col("objection"), pl.col("weight")
    denies, doubts = pl.col("stance") == "deny", pl.col("stance") == "query"
    share = (weight * objection).sum() / (weight.sum() + SILENT_VOICES)
    counts = (
        _voices(reply_stances(corpus, models).lazy())
        .group_by("news_id")
        .agg(
            replies=pl.col("replies").first(),
            denials=denies.sum(),
            doubts=doubts.sum(),
            dispute=share / (share + DISPUTED_SHARE),
            quote_id=pl.col("id").filter(objection > 0, "is_quotable").first(),
            denial_ids=pl.col("id").filter(denies),
            doubt_ids=pl.col("id").filter(doubts),
        )
    )
    return (
        corpus.news.lazy()
        .select(news_id="id")
        .join(counts, on="news_id", how="left", maintain_order="left")
        .with_columns(
            pl.col("replies", "denials", "doubts").fill_null(0).cast(pl.Int64),
            pl.col("dispute").fill_null(0),
            pl.col("denial_ids", "doubt_ids").fill_null([]),
        )
        .collect()
    )


def _voices(replies: pl.LazyFrame) -> pl.LazyFrame:
    """Keep each account's clearest denial, or else doubt, in each cascade.

    The clearest replies come first.
    """
    is_aside = (pl.col("kind") == "reply") & (pl.col("depth") > 1)
    # Certainty counts in tenths, so that a full sentence beats a single word that is as clear.
    is_sentence = pl.col("words").str.len_bytes() >= SENTENCE_BYTES
    clearness = ("objection", "weight", pl.col("certainty").round(1), is_sentence)
    return (
        replies.with_columns(
            replies=pl.len().over("news_id"),
            voice=pl.coalesce("user_id", "\0" + pl.col("id")),
            weight=pl.when(is_aside).then(ASIDE_WEIGHT).otherwise(1.0),
            objection=pl.col("stance").replace_strict({"deny": 1.0, "query": DOUBT_WEIGHT}, default=0.0),
            is_quotable=(pl.col("certainty") >= QUOTABLE_FROM) & (pl.col("words") != ""),
        )
        .sort(*clearness, descending=True, maintain_order=True)
        .unique(["news_id", "voice"], keep="first", maintain_order=True)
    )
