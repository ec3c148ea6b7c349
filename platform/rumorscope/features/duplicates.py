"""Near-duplicate posts, by the cosine of their character n-grams."""

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix, vstack
from scipy.sparse.csgraph import connected_components

from rumorscope.corpus.trees import Rows
from rumorscope.features.ngrams import fit_idf, ngram_counts, tfidf
from rumorscope.features.text import post_text

SAME_CLAIM = 0.3
OPENING = 300  # characters
POSTS_AT_ONCE = 500


def near_duplicates(news: pl.DataFrame) -> csr_matrix:
    """`[news, news]`, true for each pair. Openings are compared, since all long articles share much."""
    counts = ngram_counts(news.select(title=pl.lit(""), text=post_text().str.head(OPENING)))
    vectors = tfidf(counts, *fit_idf(counts))
    transposed = vectors.T.tocsr()
    starts = range(0, news.height, POSTS_AT_ONCE)
    return vstack([vectors[at : at + POSTS_AT_ONCE] @ transposed >= SAME_CLAIM for at in starts])


def claim_groups(news: pl.DataFrame) -> Rows:
    """Posts share a group when a chain of near-duplicates joins them."""
    return connected_components(near_duplicates(news), directed=False)[1].astype(np.int64)
