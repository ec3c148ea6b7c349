"""Embeddings of single words. A word that is encoded alone lies close to its translations and synonyms."""

from functools import cache

import numpy as np
import polars as pl

from rumorscope.features.text import UNSPACED, Embeddings
from rumorscope.signals.encoder import cpu_encoder

MOST_KEPT, LONGEST_WORD = 100_000, 30
LIGHTEST, HEAVIEST = 0.2, 10


class Words:
    """Encodes lower-case words, and keeps their vectors in memory."""

    def __init__(self, encoder: str) -> None:
        self.encoder = cpu_encoder(encoder)
        self.kept: dict[str, Embeddings] = {}

    def split(self, runs: list[str]) -> list[list[str]]:
        """Split each run of letters into words. In a script without spaces, they are the encoder's tokens."""
        return [
            [run[start:end] for start, end in dict.fromkeys(self._offsets(run))] if is_unspaced else [run]
            for run, is_unspaced in zip(
                runs, pl.Series(runs, dtype=pl.String).str.contains(UNSPACED), strict=True
            )
        ]

    def _offsets(self, run: str) -> list[tuple[int, int]]:
        encoded = self.encoder.tokenizer.encode(run, add_special_tokens=False)
        return [span for token, span in zip(encoded.tokens, encoded.offsets, strict=True) if token != "▁"]

    def vectors(self, words: list[str]) -> Embeddings:
        kept = self.kept = self.kept if len(self.kept) < MOST_KEPT else {}
        if new := [word for word in words if word not in kept]:
            vectors = self.encoder.encode([word[:LONGEST_WORD] for word in new])
            kept.update(zip(new, vectors.astype(np.float16), strict=True))
        return np.array([kept[word] for word in words], np.float32)

    def surprisals(self, words: list[str]) -> Embeddings:
        """Estimate how rare each word is, in nats beyond "the", as tokens are numbered by frequency."""
        totals = [(3.6 + 0.85 * np.log1p(tokens)).sum() - 7 for tokens in self.encoder.tokenize(words)]
        return np.clip(totals, LIGHTEST, HEAVIEST).astype(np.float32)


words_of = cache(Words)
