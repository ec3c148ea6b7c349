"""Near-duplicate posts, by the cosine of their character n-grams."""

import numpy as np
import polars as pl
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components

from rumorscope.corpus.trees import Rows
from rumorscope.features.ngrams import fit_idf, ngram_counts, tfidf
from rumorscope.features.text import post_text

SAME_CLAIM = 0.3
LARGEST_SHARE, SMALL_GROUP = 0.4, 100
OPENING = 300  # characters
COMMON_SHARE = 0.15  # of all squared weight; it changes the speed, and no result
ROUNDING = 1e-4

Weights = NDArray[np.float32]
Sparse = tuple[Rows, Rows, Weights]  # starts, places, values


def near_duplicates(news: pl.DataFrame) -> csr_matrix:
    """`[news, news]`, with each such pair's cosine. Only openings count: long articles share much.

    Nearly every pair shares the commonest n-grams, so those are left out of the index. They add at most
    the product of their lengths in the two posts, and are summed only where that could be enough.
    """
    counts = ngram_counts(news.select(title=pl.lit(""), text=post_text().str.head(OPENING)))
    vectors = tfidf(counts, *fit_idf(counts))
    squares = vectors.power(2)
    commonest = np.argsort(-vectors.getnnz(axis=0))
    is_common = np.zeros(len(commonest), bool)
    is_common[commonest] = squares.sum(axis=0).A1[commonest].cumsum() < COMMON_SHARE * news.height
    index = vectors.multiply(~is_common).tocsc()
    index.eliminate_zeros()
    posts, grams = ((one.indptr, one.indices, one.data) for one in (vectors, index))
    later, earlier, cosines = _pairs(posts, grams, np.sqrt(squares @ is_common))
    half = csr_matrix((cosines, (later, earlier)), (news.height, news.height))
    return half + half.T


@njit(cache=True)
def _pairs(posts: Sparse, grams: Sparse, common_length: Weights) -> tuple[Rows, Rows, Weights]:
    (starts, columns, weights), (firsts, holders, held) = posts, grams
    later, earlier, cosines = [], [], []
    ends = firsts[:-1].copy()  # of each n-gram's holders so far
    vector, shared = np.zeros(len(ends), np.float32), np.zeros(len(common_length), np.float32)
    for post in range(len(shared)):
        own = slice(starts[post], starts[post + 1])
        vector[columns[own]] = weights[own]
        for gram in columns[own]:
            for at in range(firsts[gram], ends[gram]):
                shared[holders[at]] += vector[gram] * held[at]
            ends[gram] = min(ends[gram] + 1, firsts[gram + 1])
        for other in range(post):
            if shared[other] + common_length[post] * common_length[other] >= SAME_CLAIM - ROUNDING:
                cosine = np.float32(0)
                for at in range(starts[other], starts[other + 1]):
                    cosine += vector[columns[at]] * weights[at]
                if cosine >= SAME_CLAIM:
                    later.append(post)
                    earlier.append(other)
                    cosines.append(cosine)
        vector[columns[own]], shared[:post] = 0, 0
    return np.array(later), np.array(earlier), np.array(cosines)


def claim_groups(cosines: csr_matrix) -> Rows:
    """Posts share a group when a chain of near-duplicates joins them.

    Among many short posts, loose chains join nearly all. The bar then rises until no group is that large.
    """
    for bar in np.arange(SAME_CLAIM, 0.95, 0.1):
        groups = connected_components(cosines >= np.float32(bar), directed=False)[1]
        if np.bincount(groups).max() <= max(SMALL_GROUP, LARGEST_SHARE * len(groups)):
            break
    return groups.astype(np.int64)
