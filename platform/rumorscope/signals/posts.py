"""What a post's own text says: whether it is a checkable claim, and whether it reads like a false one."""

from collections.abc import Mapping

import polars as pl

from rumorscope.analysis.sketches import MENTION, claim_text
from rumorscope.features.extractors import Extractors
from rumorscope.signals.encoder import signal_encoder
from rumorscope.signals.post_model import PostHead, post_features, shipped_heads

SIGNALS = ("claim", "wording")
# What stands in a post that says nothing: names, bare links, and the words that apps and data sets leave.
NO_WORDS = (
    rf"{MENTION}(?:\.[\w-]+)*|\bwww\.\S+|\b[\w.-]+\.[a-z]{{2,}}/\S*|\b(?:URL|RT)\b|\[(?:deleted|removed)\]"
)


def post_signals(
    news: pl.DataFrame, extractors: Extractors, encoder: str, heads: Mapping[str, PostHead] | None = None
) -> pl.DataFrame:
    """`news_id`, `claim` and `wording` for each post, in order. Both are null for one that cannot be read.

    `heads` stand in for the shipped ones.
    """
    has_words = claim_text().str.replace_all(NO_WORDS, "").str.contains(r"\p{L}")
    is_readable = has_words & ~pl.col("placeholder").fill_null(False)
    posts = news.select(news_id="id", text=pl.when(is_readable).then(claim_text()))
    texts = posts["text"].drop_nulls().unique().sort()
    if texts.is_empty():
        return posts.select("news_id", **dict.fromkeys(SIGNALS, pl.lit(None, pl.Float64)))
    features = post_features(texts, extractors.encode(signal_encoder(encoder), texts.to_list()))
    heads = heads or shipped_heads()
    scored = texts.to_frame().with_columns(**{name: heads[name].chances(features) for name in SIGNALS})
    return posts.join(scored, on="text", how="left", maintain_order="left").drop("text")
