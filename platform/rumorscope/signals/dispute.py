"""How far the replies to a post deny or doubt it."""

import polars as pl

from rumorscope.corpus import Corpus
from rumorscope.features.extractors import Extractors
from rumorscope.signals.stances import DOUBT_WEIGHT, StanceModels, reply_stances

# As if this many more had replied and denied nothing, so that one or two denials are no dispute.
SILENT_VOICES = 26
DISPUTED_SHARE = 0.08  # the share that gives a dispute of 0.5: three denials among eleven replies
ASIDE_WEIGHT = 0.5  # of a reply to a reply, which may be denying only that reply
QUOTABLE_FROM = 0.75  # in certainty
QUOTABLE_BYTES = 20  # a reply this long says more than "Fake"


def crowd_dispute(corpus: Corpus, extractors: Extractors, encoder: str) -> pl.DataFrame:
    """Use `crowd_disputes`."""
    return crowd_disputes(corpus, StanceModels.shipped(encoder))


def crowd_disputes(corpus: Corpus, models: StanceModels) -> pl.DataFrame:
    """`news_id`, `replies`, `denials`, `doubts`, `dispute` and `quote_id` for each cascade, in order.

    An account has one voice in a cascade: a denial if any of its replies is one, else a doubt.
    """
    stance, is_aside = pl.col("stance"), (pl.col("kind") == "reply") & (pl.col("depth") > 1)
    replies = (
        reply_stances(corpus, models)
        .lazy()
        .with_columns(
            voice=pl.coalesce("user_id", "\0" + pl.col("id")),
            weight=pl.when(is_aside).then(ASIDE_WEIGHT).otherwise(1.0),
            objection=stance.replace_strict({"deny": 1.0, "query": DOUBT_WEIGHT}, default=0.0),
        )
    )
    voices = replies.group_by("news_id", "voice").agg(
        pl.col("weight", "objection").max(),
        replies=pl.len(),
        against=(pl.col("weight") * pl.col("objection")).max(),
    )
    share = pl.col("against").sum() / (pl.col("weight").sum() + SILENT_VOICES)
    counts = voices.group_by("news_id").agg(
        pl.col("replies").sum(),
        denials=(pl.col("objection") == 1).sum(),
        doubts=(pl.col("objection") == DOUBT_WEIGHT).sum(),
        dispute=share / (share + DISPUTED_SHARE),
    )
    # Certainty counts in tenths, so that a full sentence beats a single word that is as clear.
    clearness = (
        "objection",
        "weight",
        pl.col("certainty").round(1),
        pl.col("words").str.len_bytes() >= QUOTABLE_BYTES,
    )
    quotes = (
        replies.filter(pl.col("objection") > 0, pl.col("certainty") >= QUOTABLE_FROM)
        .sort(*clearness, descending=True, maintain_order=True)
        .group_by("news_id")
        .agg(quote_id=pl.col("id").first())
    )
    return (
        corpus.news.lazy()
        .select(news_id="id")
        .join(counts, on="news_id", how="left", maintain_order="left")
        .join(quotes, on="news_id", how="left", maintain_order="left")
        .with_columns(
            pl.col("replies", "denials", "doubts").fill_null(0).cast(pl.Int64), pl.col("dispute").fill_null(0)
        )
        .collect()
    )
