"""The n-grams that the model knows, and texts as rows over them."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from rumorscope.affect import ngrams

RARITY_UNIT = 32  # the stored rarity, a byte, of an n-gram whose value is 1
DAMPING = 5.0  # keeps a very short text from being blown up to unit length
_MIN_TEXTS = {"en": 3, "zh": 2}
_WORD_WEIGHT = {"en": 2.0, "zh": 1.5}  # a whole word against a piece or a run of words
_MEANING_SIZE = 192


@dataclass(frozen=True)
class Space:
    """One language's V n-grams: sorted `keys` [V], `rarity` [V], and `meanings` [V, 192], 0 but for words."""

    fold: np.ndarray
    keys: np.ndarray
    rarity: np.ndarray
    meanings: np.ndarray

    @classmethod
    def of(cls, texts: pl.Series, language: str, fold: np.ndarray, words: pl.DataFrame) -> Space:
        side = ngrams.LANGUAGES.index(language)
        words = words.filter(ngrams.tokenize(words["word"], fold).language == side)
        word_keys = ngrams.phrase_keys(ngrams.tokenize(words["word"], fold), as_cues=False)[side]

        seen = np.unique(np.append(ngrams.ngrams(ngrams.tokenize(texts, fold)).keys, word_keys))
        frequency = _presence(texts, fold, seen).sum(axis=0)
        kept = (frequency >= _MIN_TEXTS[language]) | np.isin(seen, word_keys)
        keys, word_rows = seen[kept], np.searchsorted(seen[kept], word_keys)

        value = np.log(len(texts) / (frequency[kept] + 3)).clip(min=2) / 7
        value[word_rows] *= _WORD_WEIGHT[language]
        meanings = np.zeros((len(keys), _MEANING_SIZE), np.float32)
        meanings[word_rows] = _principal_parts(words["vector"].to_numpy())
        return cls(fold, keys, np.round(value * RARITY_UNIT).astype(np.uint8), meanings)

    def brevity(self) -> np.ndarray:
        """A table [V, 1] that reads only the empty n-gram, whose value grows as a text gets shorter."""
        empty = ngrams.phrase_keys(ngrams.tokenize(pl.Series([""]), self.fold), as_cues=False)
        return np.isin(self.keys, empty)[:, None] * 50.0

    def rows(self, texts: pl.Series) -> sparse.csr_array:
        """[text, V], such that `rows @ table` is what `ngrams.weigh` computes from the stored table."""
        values = _presence(texts, self.fold, self.keys) * (self.rarity / RARITY_UNIT)
        norms = np.sqrt(values.power(2).sum(axis=1) + DAMPING)
        return sparse.csr_array(values / norms[:, None], dtype=np.float32)


def _presence(texts: pl.Series, fold: np.ndarray, keys: np.ndarray) -> sparse.csr_array:
    bags = ngrams.ngrams(ngrams.tokenize(texts, fold))
    columns = ngrams.locate(bags.keys, ngrams.Index.of(keys))
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), np.diff(bags.starts))
    known = columns >= 0
    marks = sparse.csr_array((known[known], (rows[known], columns[known])), shape=(len(texts), len(keys)))
    return marks.astype(np.float32)


def _principal_parts(vectors: np.ndarray) -> np.ndarray:
    """Reduce vectors by PCA, centred and half whitened so that a few directions do not drown the rest."""
    vectors = vectors - vectors.mean(axis=0)
    _, spread, axes = np.linalg.svd(vectors, full_matrices=False)
    parts = vectors @ axes[:_MEANING_SIZE].T / np.sqrt(spread[:_MEANING_SIZE])
    return parts / np.linalg.norm(parts, axis=1).mean()
