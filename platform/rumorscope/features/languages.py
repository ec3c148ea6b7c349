"""Which language a cascade is in. A short post may be in any of several."""

from collections import Counter
from functools import cache
from typing import Any

import polars as pl

from rumorscope.affect import own_words
from rumorscope.corpus import Corpus
from rumorscope.features.extractors import post_words

LONGEST, SHORT, REPLIES = 500, 20, 10
MOST_ODDS = 20  # against the likeliest language, for another to be plausible
LEAST_SHARE = 0.05
# Ordinary English and Chinese are often taken for these, and the last is no language.
LOOKALIKES = {"pcm", "wuu", "yue", "zxx"}


def plausible_languages(corpus: Corpus) -> list[list[str]]:
    """Return each cascade's ISO 639 codes, the likeliest first. A short post is read with its replies."""
    posts = corpus.news.select(news_id="id", text=post_words().str.replace_all(r"#[a-zA-Z]\w*", " "))
    if (short := posts.filter(pl.col("text").str.len_bytes() < SHORT)).height:
        first = corpus.interactions.select("news_id", "text").drop_nulls()
        first = first.filter(pl.col("news_id").is_in(short["news_id"].implode()))
        first = first.filter(pl.int_range(pl.len()).over("news_id") < REPLIES)
        replies = first.group_by("news_id").agg(replies=own_words(pl.col("text")).str.join(" "))
        posts = posts.join(replies, on="news_id", how="left", maintain_order="left").select(
            text=pl.concat_str("text", "replies", separator=" ", ignore_nulls=True)
        )
    return [languages_of(text[:LONGEST]) for text in posts["text"]]


def languages_of(text: str) -> list[str]:
    if not any(map(str.isalpha, text)):
        return []
    ranked = _identifier().rank(text)
    return [code for code, share in ranked if share * MOST_ODDS >= ranked[0][1]]


def main_languages(corpus: Corpus) -> list[str]:
    """Return the corpus's languages, the commonest first.

    A cascade's vote is shared among its plausible languages.
    """
    votes: Counter[str] = Counter()
    for codes in plausible_languages(corpus):
        votes.update(dict.fromkeys(codes, 1 / max(1, len(codes))))
    return [code for code, share in votes.most_common() if share >= LEAST_SHARE * votes.total()]


def language_name(code: str) -> str:
    from babel import Locale

    return Locale("en").languages.get(code, code)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([code for code in identifier.labels if code not in LOOKALIKES])
    return identifier
