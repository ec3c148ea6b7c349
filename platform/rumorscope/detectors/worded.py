"""The base of the two detectors that read a post word by word, beside a row of emotion features."""

from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import polars as pl
from pydantic import AfterValidator, PositiveInt

from rumorscope.corpus import Corpus
from rumorscope.corpus.trees import Rows
from rumorscope.defaults import AFFECT_MODEL, TEXT_ENCODER
from rumorscope.detectors.contract import Arrays, Floats
from rumorscope.detectors.layers import Hidden
from rumorscope.detectors.neural import Batches, NeuralDetector, Share
from rumorscope.features.extractors import Extractors
from rumorscope.features.word_vectors import WordVectors, encoder_vectors, file_vectors

MOST_DEVIATIONS = 5

# The whole path, so that the model finds the same file from any folder.
File = Annotated[
    str,
    AfterValidator(lambda name: name if name in ("", "builtin") else str(Path(name).expanduser().absolute())),
]


@dataclass(eq=False, kw_only=True)
class WordedDetector(NeuralDetector):
    epochs: PositiveInt = 8
    batch_size: PositiveInt = 32
    affect_model: str = AFFECT_MODEL
    text_encoder: str = TEXT_ENCODER
    word_vectors: File | None = None
    lexicon: File = "builtin"
    words: PositiveInt = 100
    hidden: Hidden = 128
    dropout: Share = 0.2

    def prepare(self, corpus: Corpus, extractors: Extractors) -> Corpus:
        return extractors.with_lexicon(extractors.with_post_affect(corpus, self.affect_model), self.lexicon)

    @abstractmethod
    def _text(self) -> pl.Expr: ...

    @abstractmethod
    def _emotions(self, corpus: Corpus) -> Floats: ...

    def _vectors(self) -> WordVectors:
        return file_vectors(self.word_vectors) if self.word_vectors else encoder_vectors(self.text_encoder)

    def _fit_inputs(self, corpus: Corpus) -> Arrays:
        emotions = self._emotions(corpus)
        return {"emotion_mean": emotions.mean(axis=0), "emotion_scale": emotions.std(axis=0) + 1e-3}

    def _batches(self, corpus: Corpus, arrays: Arrays) -> Batches:
        vectors = self._vectors()
        tokens, lengths = vectors.rows(corpus.news.select(self._text()).to_series(), self.words)
        emotions = (self._emotions(corpus) - arrays["emotion_mean"]) / arrays["emotion_scale"]
        emotions = emotions.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)

        def batch(rows: Rows, random: np.random.Generator | None) -> dict[str, Any]:
            words = vectors.table[tokens[rows, : max(1, lengths[rows].max())]]
            return {"words": words, "lengths": lengths[rows], "emotions": emotions[rows]}

        return batch
