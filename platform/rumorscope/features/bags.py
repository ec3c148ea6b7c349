"""Texts as bags of hashed n-grams, fast enough for millions of replies."""

import numpy as np
import polars as pl

from rumorscope.affect.ngrams import Bags, ngrams, tokenize

_SPACES = np.full(ord(" ") + 1, ord(" "), np.uint16)  # control characters part words


def bags_of(texts: pl.Series) -> Bags:
    plain = texts.str.normalize("NFKC").str.to_lowercase().str.replace_all("['’]", "")
    return ngrams(tokenize(plain, _SPACES))
