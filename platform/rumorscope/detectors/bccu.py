"""BCCU: BERT, capsules over its tokens, co-attention between the two, and the author's profile."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

from rumorscope.affect.tokens import mostly_chinese
from rumorscope.corpus import Corpus
from rumorscope.corpus.trees import Rows
from rumorscope.detectors.capsules import Capsules, CoAttention
from rumorscope.detectors.contract import Arrays, Floats
from rumorscope.detectors.layers import masked_mean
from rumorscope.detectors.neural import Batches, NeuralDetector, Share
from rumorscope.features.bert import STATE, new_bert, state_width, tokenize
from rumorscope.features.extractors import Extractors
from rumorscope.features.packed_bert import has_bfloat16
from rumorscope.features.profiles import PROFILE_WIDTH, profile_bins, usual_profile
from rumorscope.features.text import post_text
from rumorscope.features.word_vectors import encoder_vectors

BERTS = ("google-bert/bert-base-uncased", "google-bert/bert-base-chinese")
SPECIAL_TOKENS = 2  # [CLS] and [SEP]
CAPSULE_SIZE, FUSED_WIDTH = 16, 128


@dataclass(eq=False, kw_only=True)
class Bccu(NeuralDetector):
    name = "bccu"
    epochs: PositiveInt = 4
    batch_size: PositiveInt = 16
    bert: str | None = None
    fine_tune: bool = True
    bert_learning_rate: PositiveFloat = 5e-5
    positions: Annotated[int, Field(gt=0, le=510)] = 144
    capsules: PositiveInt = 10
    routing_rounds: PositiveInt = 3
    dropout: Share = 0.3
    ablation: Literal["no-cap", "no-att", "no-user"] | None = None

    def prepare(self, corpus: Corpus, extractors: Extractors) -> Corpus:
        if self.fine_tune:
            return corpus
        bert = self._bert(self.arrays or _language(corpus))
        return extractors.with_token_states(corpus, bert, self.positions + SPECIAL_TOKENS)

    def _bert(self, arrays: Arrays) -> str:
        return self.bert or BERTS[arrays["chinese"].item()]

    def _fit_inputs(self, corpus: Corpus) -> Arrays:
        return _language(corpus) | usual_profile(corpus)

    def _batches(self, corpus: Corpus, arrays: Arrays) -> Batches:
        bert, texts = self._bert(arrays), corpus.news.select(post_text()).to_series()
        profiles = profile_bins(corpus, arrays) * (self.ablation != "no-user")
        states = [] if self.fine_tune else corpus.news["token_states"].to_list()

        def batch(rows: Rows, random: np.random.Generator | None) -> dict[str, Any]:
            inputs: dict[str, Any] = {"profile": profiles[rows]}
            if self.fine_tune:
                inputs["tokens"] = tokenize(
                    bert, self.positions + SPECIAL_TOKENS, texts.gather(rows).to_list()
                )
            else:
                inputs["states"], inputs["lengths"] = _stacked(
                    [states[row] for row in rows], state_width(bert)
                )
            if self.ablation == "no-cap":
                words, lengths = encoder_vectors(bert).rows(texts.gather(rows), self.positions)
                inputs["words"], inputs["word_counts"] = encoder_vectors(bert).table[words], lengths
            return inputs

        return batch

    def _network(self, arrays: Arrays) -> nn.Module:
        width = state_width(self._bert(arrays))
        return Network(
            new_bert(self._bert(arrays)).train() if self.fine_tune else None,
            Capsules(width, self.capsules, CAPSULE_SIZE, self.routing_rounds),
            None
            if self.ablation == "no-att"
            else CoAttention(width, self.capsules, CAPSULE_SIZE, FUSED_WIDTH, self.dropout),
            width + (width + self.capsules * CAPSULE_SIZE if self.ablation == "no-att" else FUSED_WIDTH),
            len(self.classes),
            self.dropout,
        )

    def _parameter_groups(self, network: nn.Module) -> list[dict[str, Any]]:
        named = list(network.named_parameters())
        return [
            {"params": [parameter for name, parameter in named if not name.startswith("bert.")]},
            {
                "params": [parameter for name, parameter in named if name.startswith("bert.")],
                "lr": self.bert_learning_rate,
            },
        ]


def _language(corpus: Corpus) -> Arrays:
    return {"chinese": corpus.news.select(mostly_chinese(post_text())).to_series().to_numpy()}


def _stacked(states: list[bytes], width: int) -> tuple[Floats, Rows]:
    matrices = [np.frombuffer(matrix, STATE).reshape(-1, width) for matrix in states]
    lengths = np.array([len(matrix) for matrix in matrices])
    stacked = np.zeros((len(matrices), lengths.max(), width), STATE)
    for row, blob in enumerate(matrices):
        stacked[row, : len(blob)] = blob
    return stacked, lengths


class Network(nn.Module):
    """One layer over the fused features, the mean of BERT's states and the profile (figure 1, eq. 16)."""

    def __init__(
        self,
        bert: nn.Module | None,
        capsules: Capsules,
        attention: CoAttention | None,
        width: int,
        classes: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.bert, self.capsules, self.attention = bert, capsules, attention
        self.standardise = nn.Sequential(nn.BatchNorm1d(width, affine=False), nn.Dropout(dropout))
        self.classifier = nn.Linear(width + PROFILE_WIDTH, classes)

    def forward(self, profile: Tensor, **text: Any) -> Tensor:
        if self.bert:
            # Scoring stays in single precision, so that a score does not depend on its batch.
            device = profile.device.type
            is_halved = self.training and has_bfloat16(device)
            with torch.autocast(device, torch.bfloat16) if is_halved else nullcontext():
                states = self.bert(**text["tokens"]).last_hidden_state.float()
            lengths = text["tokens"].attention_mask.sum(1)
        else:
            states, lengths = text["states"].float(), text["lengths"]
        if "words" in text:
            capsules = self.capsules(text["words"], text["word_counts"])
        else:
            capsules = self.capsules(states[:, 1:], lengths - SPECIAL_TOKENS)
        if self.attention:
            fused = self.attention(states, lengths, capsules).relu()
        else:
            fused = torch.cat([states[:, 0], capsules.flatten(1)], dim=1)
        features = self.standardise(torch.cat([fused, masked_mean(states, lengths)], dim=1))
        return self.classifier(torch.cat([features, profile], dim=1))
