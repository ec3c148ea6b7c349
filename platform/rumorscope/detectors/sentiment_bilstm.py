"""A BiLSTM over the title, joined with the title's polarity and the comments' emotion group."""

from dataclasses import dataclass
from typing import Literal

import polars as pl
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from rumorscope.corpus import Corpus
from rumorscope.detectors.contract import Arrays, Floats
from rumorscope.detectors.layers import SEQUENCE_READERS, masked_max
from rumorscope.detectors.worded import WordedDetector
from rumorscope.features.dual_emotion import polarity_and_group
from rumorscope.features.text import body_text, title_text


@dataclass(eq=False, kw_only=True)
class SentimentBiLstm(WordedDetector):
    name = "sentiment-bilstm"
    epochs: PositiveInt = 5
    learning_rate: PositiveFloat = 3e-3
    architecture: Literal["bilstm", "lstm", "gru", "cnn"] = "bilstm"
    use_emotions: bool = True

    def _text(self) -> pl.Expr:
        return pl.coalesce(title_text().replace("", None), body_text())

    def _emotions(self, corpus: Corpus) -> Floats:
        return polarity_and_group(corpus)[:, : None if self.use_emotions else 0]

    def _network(self, arrays: Arrays) -> nn.Module:
        reader = SEQUENCE_READERS[self.architecture](self._vectors().table.shape[1], self.hidden)
        return Network(reader, self.hidden + len(arrays["emotion_mean"]), len(self.classes), self.dropout)


class Network(nn.Module):
    """One dense layer over the encoded title and the two emotion features (figure 12)."""

    def __init__(self, reader: nn.Module, width: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.reader, self.dropout, self.classifier = reader, nn.Dropout(dropout), nn.Linear(width, classes)

    def forward(self, words: Tensor, lengths: Tensor, emotions: Tensor) -> Tensor:
        title = self.dropout(masked_max(self.reader(words, lengths), lengths))
        return self.classifier(torch.cat([title, emotions], dim=1))
