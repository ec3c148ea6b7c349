"""Emotional sequencing: the order of emotions in a post's clauses, and nothing else."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from rumorscope.affect import EMOTIONS
from rumorscope.corpus import Corpus
from rumorscope.corpus.trees import Rows
from rumorscope.defaults import AFFECT_MODEL
from rumorscope.detectors.contract import Arrays
from rumorscope.detectors.layers import SEQUENCE_READERS, Hidden, masked_max, masked_mean
from rumorscope.detectors.neural import Batches, NeuralDetector
from rumorscope.features.extractors import Extractors
from rumorscope.features.word_vectors import PADDING, padded


@dataclass(eq=False, kw_only=True)
class EmotionSequence(NeuralDetector):
    name = "emotion-sequence"
    learning_rate: PositiveFloat = 3e-3
    tune_threshold: bool = True
    affect_model: str = AFFECT_MODEL
    architecture: Literal["lstm", "bilstm", "cnn-lstm", "transformer"] = "lstm"
    clauses: PositiveInt = 100
    embedding: PositiveInt = 16
    hidden: Hidden = 64

    def prepare(self, corpus: Corpus, extractors: Extractors) -> Corpus:
        return extractors.with_emotion_sequences(corpus, self.affect_model)

    def _batches(self, corpus: Corpus, arrays: Arrays) -> Batches:
        numbered = corpus.news["emotion_sequence"].list.eval(
            pl.element().cast(pl.Enum(EMOTIONS)).to_physical()
        )
        emotions, lengths = padded(numbered, self.clauses)

        def batch(rows: Rows, random: np.random.Generator | None) -> dict[str, Any]:
            return {"emotions": emotions[rows, : max(1, lengths[rows].max())], "lengths": lengths[rows]}

        return batch

    def _network(self, arrays: Arrays) -> nn.Module:
        reader = SEQUENCE_READERS[self.architecture](self.embedding, self.hidden)
        return Network(self.embedding, reader, self.hidden, len(self.classes))


class Network(nn.Module):
    def __init__(self, width: int, reader: nn.Module, hidden: int, classes: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(len(EMOTIONS) + 1, width, padding_idx=0)
        self.reader, self.classifier = reader, nn.Linear(2 * hidden, classes)

    def forward(self, emotions: Tensor, lengths: Tensor) -> Tensor:
        states = self.reader(self.embedding(emotions - PADDING), lengths)
        return self.classifier(torch.cat([masked_max(states, lengths), masked_mean(states, lengths)], dim=1))
