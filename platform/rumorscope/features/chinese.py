"""Which cascades are in Chinese. Japanese shares most of its characters, so those alone do not tell."""

import polars as pl

from rumorscope.corpus import Corpus
from rumorscope.features.extractors import post_words
from rumorscope.features.languages import plausible_languages


def chinese_ids(corpus: Corpus) -> pl.Series:
    """Return the ids of the cascades that may be Chinese, and cannot be Japanese."""
    with_han = corpus.interactions.filter(pl.col("text").str.contains(r"\p{Han}"))["news_id"].unique()
    may_be = post_words().str.contains(r"\p{Han}") | pl.col("id").is_in(with_han.implode())
    corpus = corpus.select(corpus.news.filter(may_be)["id"])
    posts = corpus.news.select(post_words()).to_series()
    is_chinese = [
        "zh" in codes and ("ja" not in codes or _has_simplified(text))
        for codes, text in zip(plausible_languages(corpus), posts, strict=True)
    ]
    return corpus.news["id"].filter(pl.Series(is_chinese, dtype=pl.Boolean))


def _has_simplified(text: str) -> bool:
    """Return whether a character is in mainland China's character set, and not in Japan's."""
    return any(
        character.isalpha()
        and character.encode("gb2312", "ignore")
        and not character.encode("shift_jis", "ignore")
        for character in text
    )
