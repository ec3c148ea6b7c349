"""What every affect model returns."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
import polars as pl

from rumorscope.corpus.tables import STANCES

EMOTIONS = ("anger", "disgust", "fear", "joy", "neutral", "sadness", "surprise")
COLUMNS = ("valence", *EMOTIONS, *STANCES)

# A post's first 2,000 characters show its tone; the cut bounds time and memory.
MAX_CHARACTERS = 2000

_EMPTY_TEXT_SCORES = [column in ("neutral", "comment") for column in COLUMNS]


class AffectModel(Protocol):
    version: str
    """Changes whenever scores would. Safe as a folder name."""

    def score(self, texts: pl.Series) -> pl.DataFrame:
        """One Float32 row a text, in order: `valence` in [-1, 1], then EMOTIONS and STANCES.

        Each of the two groups sums to 1. The texts are own words (see `own_words`). An empty one
        has valence 0, and is neutral and a comment.
        """
        ...


def score_distinct(texts: pl.Series, score: Callable[[pl.Series], np.ndarray]) -> pl.DataFrame:
    """Score each distinct, non-empty text once, and return a row of COLUMNS for each of `texts`."""
    texts = texts.cast(pl.String).fill_null("").str.strip_chars().str.head(MAX_CHARACTERS)
    distinct = texts.filter(texts != "").unique(maintain_order=True).to_frame("text").with_row_index(offset=1)
    scores = np.empty((len(distinct) + 1, len(COLUMNS)), np.float32)
    scores[0] = _EMPTY_TEXT_SCORES
    if len(distinct):
        scores[1:] = score(distinct["text"])
    rows = texts.to_frame("text").join(distinct, on="text", how="left", maintain_order="left")["index"]
    return pl.DataFrame(scores, schema=COLUMNS, orient="row")[rows.fill_null(0)]
