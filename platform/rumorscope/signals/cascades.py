"""The signals that each cascade's own post and responses give."""

import polars as pl

from rumorscope.affect import own_words
from rumorscope.corpus import Corpus
from rumorscope.features.extractors import Extractors
from rumorscope.signals.dispute import crowd_disputes
from rumorscope.signals.posts import post_signals
from rumorscope.signals.reasons import LONGEST_QUOTE
from rumorscope.signals.stances import StanceModels
from rumorscope.signals.stated import STATED_REACH

MEMBERS = pl.Schema({"user_id": pl.String(), "group": pl.Int64()})


def cascade_signals(
    corpus: Corpus, extractors: Extractors, encoder: str, members: pl.DataFrame | None = None
) -> pl.DataFrame:
    """A row for each cascade, with `news_id`, `stated_reach` and the `Signals` that it alone decides.

    `members` lists the accounts of coordinated groups.
    """
    disputes = crowd_disputes(corpus, StanceModels.shipped(encoder))
    quotes = corpus.interactions.join(disputes, left_on="id", right_on="quote_id", how="semi").select(
        "news_id", quote=own_words(pl.col("text")).str.head(LONGEST_QUOTE + 1)
    )
    groups = _coordinated(corpus, MEMBERS.to_frame() if members is None else members)
    signals = corpus.news.select(news_id="id", stated_reach=STATED_REACH)
    for more in (post_signals(corpus.news, extractors, encoder), disputes.drop("quote_id"), quotes, groups):
        signals = signals.join(more, "news_id", "left", maintain_order="left")
    return signals.with_columns(pl.col("coordinated").fill_null(0))


def _coordinated(corpus: Corpus, members: pl.DataFrame) -> pl.DataFrame:
    """The most accounts of one group in each cascade."""
    authors = corpus.news.select(news_id="id", user_id="author")
    accounts = pl.concat([authors, corpus.interactions.select("news_id", "user_id")])
    by_group = accounts.join(members, on="user_id").group_by("news_id", "group")
    counts = by_group.agg(coordinated=pl.col("user_id").n_unique())
    return counts.group_by("news_id").agg(pl.col("coordinated").max())
