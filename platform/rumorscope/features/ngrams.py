"""TF-IDF over hashed character n-grams of a post. Hashing keeps text out of a saved model."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from rumorscope.features.text import UNSPACED, post_text

COLUMNS = 2**20


def ngram_counts(news: pl.DataFrame) -> csr_matrix:
    """Count n-grams: one to three characters in scripts written without spaces, and two to five elsewhere."""
    text = post_text()
    texts = news.select(
        spaced=text.str.replace_all(UNSPACED, " "),
        unspaced=text.str.extract_all(f"{UNSPACED}+").list.join(" "),
    )

    def counts(column: str, lengths: tuple[int, int]) -> csr_matrix:
        hashing = HashingVectorizer(
            analyzer="char_wb", ngram_range=lengths, n_features=COLUMNS, alternate_sign=False, norm=None
        )
        return hashing.transform(texts[column]).astype(np.float32)

    return counts("spaced", (2, 5)) + counts("unspaced", (1, 3))


def fit_idf(counts: csr_matrix) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Return the columns in use, at least one, and their inverse document frequencies."""
    posts = np.bincount(counts.indices, minlength=COLUMNS)
    columns = np.union1d(np.flatnonzero(posts), [0]).astype(np.int32)
    return columns, (np.log((1 + counts.shape[0]) / (1 + posts[columns])) + 1).astype(np.float32)


def tfidf(counts: csr_matrix, columns: NDArray[np.int32], idf: NDArray[np.float32]) -> csr_matrix:
    weighted = counts[:, columns]
    weighted.data = (1 + np.log(weighted.data)) * idf[weighted.indices]
    return normalize(weighted)
