"""Learning from a desk's decisions: a quickly refitted ridge regression on posts' embeddings and words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit

from rumorscope.analysis.sketches import key_matrix, wording_keys
from rumorscope.features.text import Embeddings, unit_vectors

MOST_DECISIONS, BACKGROUND_POSTS = 2000, 2000  # the newest of each
PENALTY = 2.0
LOG_ODDS = 20.0  # for a predicted share of false posts that is 1 above the usual


@dataclass(frozen=True)
class Posts:
    words: csr_array
    embeddings: Embeddings

    @classmethod
    def of(cls, texts: pl.Series, embeddings: Embeddings) -> Self:
        return cls(key_matrix(wording_keys(texts)), embeddings)


@dataclass(frozen=True)
class Background:
    """The word rarities and mean embedding of the desk's posts, which discount their common subject."""

    rarity: NDArray[np.float32]
    centre: Embeddings

    @classmethod
    def of(cls, posts: Posts) -> Self:
        count, width = posts.words.shape
        rarity = np.log((count + 1) / (np.bincount(posts.words.indices, minlength=width) + 1)) + 1
        # A handful of posts say little of what is ordinary.
        return cls(rarity.astype(np.float32), posts.embeddings.sum(axis=0) / (count + 20))

    def features(self, posts: Posts) -> tuple[csr_array, Embeddings]:
        words = posts.words.copy()
        words.data = self.rarity[words.indices]
        words.data /= np.repeat(np.sqrt(words.power(2).sum(axis=1)), np.diff(words.indptr))
        return words, unit_vectors(posts.embeddings - self.centre)


@dataclass(frozen=True)
class DeskModel:
    background: Background
    word_weights: NDArray[np.float64]
    embedding_weights: NDArray[np.float64]

    @classmethod
    def fit(cls, decided: Posts, falsity: Sequence[float], background: Background) -> Self:
        """Fit to one or more decisions. `falsity` is 1 for a post found false and 0 for one found sound."""
        words, embeddings = background.features(decided)
        kernel = (words @ words.T).toarray() + embeddings @ embeddings.T
        # A desk decides the likeliest posts first, so the others are false less often than those.
        usual = 0.1 + 0.6 * np.mean(falsity)
        duals = np.linalg.solve(kernel + PENALTY * np.eye(len(kernel)), np.array(falsity) - usual)
        return cls(background, duals @ words, duals @ embeddings)

    def resemblance(self, posts: Posts) -> NDArray[np.float64]:
        """Score posts: near 1 if like those found false, near 0 if like the others, 0.5 if like neither."""
        words, embeddings = self.background.features(posts)
        return expit(LOG_ODDS * (words @ self.word_weights + embeddings @ self.embedding_weights))
