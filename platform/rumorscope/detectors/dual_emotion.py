"""Dual emotion: the post's words, with the publisher's emotion, the crowd's, and the gap between them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import polars as pl
import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from rumorscope.corpus import Corpus
from rumorscope.corpus.keys import keys_of
from rumorscope.corpus.trees import rows_of
from rumorscope.detectors.contract import Arrays, Floats
from rumorscope.detectors.layers import SEQUENCE_READERS, attend, masked_max
from rumorscope.detectors.neural import Batches
from rumorscope.detectors.worded import WordedDetector
from rumorscope.errors import InputError
from rumorscope.features.dual_emotion import Features, Part, emotion_features
from rumorscope.features.extractors import Extractors
from rumorscope.features.text import post_text

MLP_WIDTH = 32


@dataclass(eq=False, kw_only=True)
class DualEmotion(WordedDetector):
    name = "dual-emotion"
    architecture: Literal["cnn", "bigru", "mlp"] = "cnn"
    features: Features = "dual"
    without: Part | None = None
    comments: PositiveInt = 100
    domain_attention: bool = True

    def prepare(self, corpus: Corpus, extractors: Extractors) -> Corpus:
        return extractors.with_affect(super().prepare(corpus, extractors), self.affect_model)

    def _text(self) -> pl.Expr:
        return post_text().str.head(0) if self.architecture == "mlp" else post_text()

    def _emotions(self, corpus: Corpus) -> Floats:
        return emotion_features(corpus, self.features, self.without, self.comments)

    def _fit_inputs(self, corpus: Corpus) -> Arrays:
        if (self.architecture, self.features) == ("mlp", "none"):
            raise InputError("dual-emotion's mlp reads the emotion features alone, so it needs some")
        domains = keys_of("domain", corpus.news["domain"].drop_nulls())
        return super()._fit_inputs(corpus) | {"domains": np.unique(domains)}

    def _batches(self, corpus: Corpus, arrays: Arrays) -> Batches:
        batch = super()._batches(corpus, arrays)
        keys = keys_of("domain", corpus.news["domain"].fill_null(""))
        domain = rows_of(pl.Series(keys), pl.Series(arrays["domains"])) + 1  # 0 is none, or a new one
        return lambda rows, random: batch(rows, random) | {"domain": domain[rows]}

    def _network(self, arrays: Arrays) -> nn.Module:
        emotions, classes = len(arrays["emotion_mean"]), len(self.classes)
        if self.architecture == "mlp":
            return FeaturesOnly(emotions, classes, self.dropout)
        reader = SEQUENCE_READERS[self.architecture](self._vectors().table.shape[1], self.hidden)
        domains = len(arrays["domains"]) + 1 if self.domain_attention else 0
        return Network(reader, self.hidden, emotions, domains, classes, self.dropout)


def _mlp(*widths: int, dropout: float) -> nn.Module:
    layers = [(nn.Dropout(dropout), nn.Linear(*pair), nn.ReLU()) for pair in pairwise(widths)]
    return nn.Sequential(*(module for layer in layers for module in layer))[:-1]


class FeaturesOnly(nn.Module):
    """A five-layer MLP over the emotion features alone (section 4.3.1)."""

    def __init__(self, emotions: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.classifier = _mlp(emotions, 256, 128, 64, MLP_WIDTH, classes, dropout=dropout / 2)

    def forward(self, emotions: Tensor, **_: Tensor) -> Tensor:
        return self.classifier(emotions)


class Network(nn.Module):
    """A classifier over the pooled word states and the emotion features (eq. 19-20).

    A domain's vector, added to one that all share, attends over the words' states.
    """

    def __init__(
        self, reader: nn.Module, hidden: int, emotions: int, domains: int, classes: int, dropout: float
    ) -> None:
        super().__init__()
        self.reader = reader
        self.query = nn.Parameter(torch.zeros(hidden))
        self.domains = (
            nn.Embedding.from_pretrained(torch.zeros(domains, hidden), False, 0) if domains else None
        )
        self.classifier = _mlp(hidden * (3 if domains else 1) + emotions, MLP_WIDTH, classes, dropout=dropout)

    def forward(self, words: Tensor, lengths: Tensor, emotions: Tensor, domain: Tensor) -> Tensor:
        states = self.reader(words, lengths)
        parts = [masked_max(states, lengths), emotions]
        if self.domains:
            vector = self.domains(domain)
            parts += [vector, attend((self.query + vector)[:, None], states, lengths).squeeze(1)]
        return self.classifier(torch.cat(parts, dim=1))
