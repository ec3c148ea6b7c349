"""Near-duplicate posts, by the cosine of their character n-grams."""

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix, vstack
from scipy.sparse.csgraph import connected_components

from rumorscope.corpus.trees import Rows
from rumorscope.features.ngrams import fit_idf, ngram_counts, tfidf
from rumorscope.features.text import post_text

SAME_CLAIM = 0.3
LARGEST_SHARE, SMALL_GROUP = 0.4, 100
OPENING = 300  # characters
POSTS_AT_ONCE = 500


def near_duplicates(news: pl.DataFrame) -> csr_matrix:
    """`[news, news]`, with each such pair's cosine. Only openings count: all long articles share much."""
    counts = ngram_counts(news.select(title=pl.lit(""), text=post_text().str.head(OPENING)))
    vectors = tfidf(counts, *fit_idf(counts))
    transposed = vectors.T.tocsr()
    starts = range(0, news.height, POSTS_AT_ONCE)
    parts = (vectors[at : at + POSTS_AT_ONCE] @ transposed for at in starts)
    return vstack([cosines.multiply(cosines >= SAME_CLAIM) for cosines in parts]).tocsr()


def claim_groups(news: pl.DataFrame) -> Rows:
    """Posts share a group when a chain of near-duplicates joins them.

    Among many short posts, loose chains join nearly all. The bar then rises until no group is that large.
    """
    cosines = near_duplicates(news)
    for bar in np.arange(SAME_CLAIM, 0.95, 0.1):
        groups = connected_components(cosines >= np.float32(bar), directed=False)[1]
        if np.bincount(groups).max() <= max(SMALL_GROUP, LARGEST_SHARE * news.height):
            break
    return groups.astype(np.int64)
