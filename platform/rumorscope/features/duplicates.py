"""Near-duplicate posts, by the cosine of their character n-grams."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components

from rumorscope.corpus.trees import Rows
from rumorscope.features.ngrams import fit_idf, ngram_counts, tfidf
from rumorscope.features.text import post_text

SAME_CLAIM = 0.3
LARGEST_SHARE, SMALL_GROUP = 0.4, 100
OPENING = 300  # characters
NEIGHBOURS, PAIRS_AT_ONCE = 30, 10_000
WIDTH, PLACES_A_GRAM = 1024, 4  # of the random projection
LEAST_PROJECTED = SAME_CLAIM - 0.12  # four times the projection's error
MOST_SCANNED, POSTS_AT_ONCE = 8000, 500  # among fewer, a scan is quicker than building an HNSW graph


def near_duplicates(news: pl.DataFrame) -> csr_matrix:
    """Return the `[news, news]` cosines of each post and the near-duplicates among its 30 nearest posts.

    Only openings count: long articles share much.
    """
    counts = ngram_counts(news.select(title=pl.lit(""), text=post_text().str.head(OPENING)))
    vectors = tfidf(counts, *fit_idf(counts))
    posts, others = _near_pairs(vectors)
    batches = (slice(start, start + PAIRS_AT_ONCE) for start in range(0, len(posts), PAIRS_AT_ONCE))
    exact = (vectors[posts[batch]].multiply(vectors[others[batch]]).sum(axis=1).A1 for batch in batches)
    cosines = np.concatenate([np.empty(0, np.float32), *exact])
    is_near = cosines >= SAME_CLAIM
    half = csr_matrix((cosines[is_near], (posts[is_near], others[is_near])), (news.height, news.height))
    return half + half.T


def _near_pairs(vectors: csr_matrix) -> Rows:
    """Return the `[2, pairs]` rows that are near in a random projection, the lower row first."""
    worded = np.flatnonzero(vectors.getnnz(axis=1))
    pairs = [np.empty((2, 0), np.int64)]
    if len(worded) > 1:
        for start, found in _nearest(_projected(vectors[worded])):
            rows, ranks = np.nonzero(np.arange(found.keys.shape[1]) < found.counts[:, None])
            near = found.distances[rows, ranks] <= 1 - LEAST_PROJECTED
            pairs.append(worded[[start + rows[near], found.keys[rows, ranks][near].astype(np.int64)]])
    ends = np.sort(np.hstack(pairs), axis=0)
    return np.unique(ends[:, ends[0] < ends[1]], axis=1)


def _projected(vectors: csr_matrix) -> NDArray[np.int8]:
    random, places = np.random.default_rng(0), PLACES_A_GRAM * vectors.shape[1]
    signs, starts = random.choice([-1, 1], places), np.arange(0, places + 1, PLACES_A_GRAM)
    columns, shape = random.integers(WIDTH, size=places), (vectors.shape[1], WIDTH)
    dense = (vectors @ csr_matrix((signs, columns, starts), shape, np.float32)).toarray()
    return (dense * (127 / np.abs(dense).max(axis=1, keepdims=True))).round().astype(np.int8)


def _nearest(points: NDArray[np.int8]) -> Iterator[tuple[int, Any]]:
    """Yield each batch's first row and usearch's matches."""
    from usearch.index import Index, MetricKind, search

    count = min(NEIGHBOURS + 1, len(points))
    if len(points) > MOST_SCANNED:
        graph = Index(ndim=WIDTH, metric="cos", dtype="i8")
        graph.add(np.arange(len(points)), points, threads=1)  # so that folds are the same in every run
        yield 0, graph.search(points, count)
        return
    for rows in np.array_split(np.arange(len(points)), 1 + len(points) // POSTS_AT_ONCE):
        yield rows[0], search(points, points[rows], count, MetricKind.Cos, exact=True)


def claim_groups(cosines: csr_matrix) -> Rows:
    """Group the posts that a chain of near-duplicates joins.

    Among many short posts, loose chains join nearly all. The bar then rises until no group is that large.
    """
    for bar in np.arange(SAME_CLAIM, 0.95, 0.1):
        groups = connected_components(cosines >= np.float32(bar), directed=False)[1]
        if np.bincount(groups).max() <= max(SMALL_GROUP, LARGEST_SHARE * len(groups)):
            break
    return groups.astype(np.int64)
