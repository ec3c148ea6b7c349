"""C-STEER: life-cycle emotion, the interaction sequence, the user-news graph and the text, fused."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl
import torch
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch_geometric.data import HeteroData
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import scatter

from rumorscope.corpus import Corpus
from rumorscope.corpus.trees import Rows
from rumorscope.defaults import AFFECT_MODEL, TEXT_ENCODER
from rumorscope.detectors.contract import Arrays, Floats, Several
from rumorscope.detectors.layers import AdditiveAttention, BiRecurrent, masked_mean
from rumorscope.detectors.neighbours import (
    ENGAGED,
    NEWS_WIDTH,
    PAST,
    PEER,
    USER_WIDTH,
    Neighbourhoods,
    news_features,
)
from rumorscope.detectors.neural import Batches, NeuralDetector, Share
from rumorscope.detectors.snapshot import Snapshot
from rumorscope.features.edges import EdgeWeights, engagements
from rumorscope.features.extractors import Extractors
from rumorscope.features.lifecycle import STAGES, Segmentation, with_stages
from rumorscope.features.sequences import STEP_WIDTH, Sampling, interaction_sequences
from rumorscope.features.stages import STAGE_FEATURES, STATISTICS, stage_features

WIDTH = 64

Part = Literal["stages", "sequence", "attention", "graph", "text"]


@dataclass(eq=False, kw_only=True)
class CSteer(NeuralDetector):
    name = "csteer"
    affect_model: str = AFFECT_MODEL
    text_encoder: str = TEXT_ENCODER
    segmentation: Segmentation = "pace"
    boundary_stretch: PositiveFloat = 1.0
    global_emotion: bool = False
    without: Several[Part] = ()
    edge_weights: EdgeWeights = (0.4, 0.4, 0.2)
    sequence_length: PositiveInt = 48
    sequence_sampling: Sampling = "spread"
    fanout: tuple[PositiveInt, PositiveInt] = (64, 5)
    text_hidden: NonNegativeInt = 512
    dropout: Share = 0.3
    text_dropout: Share = 0.2

    def prepare(self, corpus: Corpus, extractors: Extractors) -> Corpus:
        return extractors.with_embeddings(
            extractors.with_affect(corpus, self.affect_model), self.text_encoder
        )

    def forget(self, platform: str, accounts: list[str], news_ids: list[str]) -> bool:
        before = Snapshot.from_arrays(self.arrays)
        after = before.without(platform, accounts, news_ids)
        self.arrays = self.arrays | after.to_arrays()
        return (len(after.accounts), len(after.news)) != (len(before.accounts), len(before.news))

    def _fit_inputs(self, corpus: Corpus) -> Arrays:
        edges = engagements(corpus.interactions, self.edge_weights)
        snapshot = Snapshot.take(corpus.platform, corpus.news["id"], news_features(corpus), edges)
        return snapshot.to_arrays() | {"text_mean": _text(corpus).mean(axis=0)}

    def _batches(self, corpus: Corpus, arrays: Arrays) -> Batches:
        edges = engagements(corpus.interactions, self.edge_weights)
        neighbourhoods = Neighbourhoods(corpus, edges, Snapshot.from_arrays(arrays), self.fanout)
        steps, lengths = interaction_sequences(corpus, self.sequence_length, self.sequence_sampling)
        text = (_text(corpus) - arrays["text_mean"]) * len(arrays["text_mean"]) ** 0.5
        stages = self._stages(corpus)

        def batch(rows: Rows, random: np.random.Generator | None) -> dict[str, Any]:
            graph = {} if "graph" in self.without else {"graph": neighbourhoods.graph(rows, random)}
            return graph | {
                "stages": stages[rows],
                "steps": steps[rows, : max(1, lengths[rows].max())],
                "lengths": lengths[rows],
                "text": text[rows],
            }

        return batch

    def _network(self, arrays: Arrays) -> nn.Module:
        return Network(
            len(arrays["text_mean"]),
            self.text_hidden,
            len(self.classes),
            self.dropout,
            self.text_dropout,
            self.without,
        )

    def _stages(self, corpus: Corpus) -> Floats:
        """Return the 13 stage features, and a flag for each stage that has interactions.

        The flags tell an empty stage from a neutral one.
        """
        table = stage_features(
            corpus.news, with_stages(corpus.interactions, self.segmentation, self.boundary_stretch)
        )
        if self.global_emotion:
            table = table.with_columns(emotion_change=None, **{f"{stage}_count": 0 for stage in STAGES})
        staged = pl.sum_horizontal(f"{stage}_count" for stage in STAGES) > 0
        table = table.with_columns(
            pl.when(staged).then(f"{stage}_{name}").otherwise(f"overall_{name}").alias(f"{stage}_{name}")
            for stage in STAGES
            for name in STATISTICS
        )
        present = [pl.col(f"{stage}_count") > 0 for stage in STAGES]
        return table.select(*STAGE_FEATURES, *present).cast(pl.Float32).fill_null(0).to_numpy()


def _text(corpus: Corpus) -> Floats:
    return np.hstack([corpus.news[f"{part}_embedding"].to_numpy() for part in ("title", "body")])


def _aligned(width: int) -> nn.Module:
    """Build a layer that standardises its input and projects it to `WIDTH`.

    Means over a crowd differ little between cascades. Standardised, they train as fast as the text.
    """
    return nn.Sequential(nn.BatchNorm1d(width, eps=1e-4, affine=False), nn.Linear(width, WIDTH))


class SquaredReLU(nn.Module):
    def forward(self, values: Tensor) -> Tensor:
        return values.relu().square()


class WeightedMean(MessagePassing):
    """The edge-weighted mean of each target's neighbours (section 3.2), or zeros where it has none."""

    def forward(self, sources: Tensor, targets: int, edge_index: Tensor, edge_weight: Tensor) -> Tensor:
        total = scatter(edge_weight, edge_index[1], dim_size=targets).clamp(min=1e-9)
        share = edge_weight / total[edge_index[1]]
        return self.propagate(edge_index, x=(sources, None), share=share, size=(len(sources), targets))

    def message(self, x_j: Tensor, share: Tensor) -> Tensor:
        return x_j * share[:, None]


class GraphEncoder(nn.Module):
    """Two rounds of aggregate, concatenate, transform: into users, then into news. Gives `[news, 64]`."""

    def __init__(self) -> None:
        super().__init__()
        self.mean = WeightedMean()
        self.user = nn.Sequential(nn.Linear(2 * USER_WIDTH + NEWS_WIDTH, WIDTH), nn.ReLU())
        self.news = nn.Sequential(_aligned(NEWS_WIDTH + WIDTH), nn.ReLU())

    def forward(self, graph: HeteroData) -> Tensor:
        def gathered(edge: tuple[str, str, str], sources: Tensor) -> Tensor:
            return self.mean(sources, len(graph[edge[2]].x), graph[edge].edge_index, graph[edge].edge_weight)

        around_users = [gathered(edge, graph[edge[0]].x) for edge in (PAST, PEER)]
        users = self.user(torch.cat([graph["user"].x, *around_users], dim=1))
        return self.news(torch.cat([graph["news"].x, gathered(ENGAGED, users)], dim=1))


class Network(nn.Module):
    """Eq. 15-25: each stream is brought to 64 values, and the three are fused and classified."""

    def __init__(
        self,
        text_width: int,
        text_hidden: int,
        classes: int,
        dropout: float,
        text_dropout: float,
        without: tuple[Part, ...],
    ) -> None:
        super().__init__()
        self.without = without
        self.graph = GraphEncoder()
        self.sequence = BiRecurrent(STEP_WIDTH, WIDTH)
        self.attention = AdditiveAttention(2 * WIDTH)
        self.align_sequence = _aligned(2 * WIDTH)
        self.align_stages = _aligned(len(STAGE_FEATURES) + len(STAGES))
        self.temporal = nn.Linear(2 * WIDTH, WIDTH)
        hidden = (
            [nn.Linear(text_width, text_hidden), SquaredReLU(), nn.Dropout(dropout)] if text_hidden else []
        )
        self.text = nn.Sequential(
            nn.Dropout(dropout), *hidden, nn.Linear(text_hidden or text_width, WIDTH), nn.LayerNorm(WIDTH)
        )
        self.drop_text = nn.Dropout1d(text_dropout)
        self.classifier = nn.Sequential(
            nn.Linear(3 * WIDTH, WIDTH),
            nn.Linear(WIDTH, WIDTH),
            nn.LeakyReLU(0.1),
            nn.Dropout(dropout),
            nn.Linear(WIDTH, classes),
        )

    def forward(
        self, stages: Tensor, steps: Tensor, lengths: Tensor, text: Tensor, graph: HeteroData | None = None
    ) -> Tensor:
        def stream(part: Part, read: Callable[[], Tensor]) -> Tensor:
            return stages.new_zeros(len(stages), WIDTH) if part in self.without else read()

        pool = masked_mean if "attention" in self.without else self.attention
        emotions = [
            stream("sequence", lambda: self.align_sequence(pool(self.sequence(steps, lengths), lengths))),
            stream("stages", lambda: self.align_stages(stages)),
        ]
        streams = [
            stream("graph", lambda: self.graph(graph)),
            self.temporal(torch.cat(emotions, dim=1)),
            stream("text", lambda: self.drop_text(self.text(text))),
        ]
        return self.classifier(torch.cat(streams, dim=1))
