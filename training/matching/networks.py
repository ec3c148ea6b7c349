"""Fits a head, and folds it into the two layers that `rumorscope.matching.heads` runs."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rumorscope.matching.passages import Floats

MEMBERS, HIDDEN, DIRECTIONS = 8, 24, 6
STEPS, BATCH = 1200, 256
SHRINKAGE = 2e-3  # of the embeddings' directions, which would otherwise learn the claims' subjects


@dataclass(frozen=True)
class Source:
    """One corpus's rows. `share` is its part of each batch, whatever its size."""

    inputs: Floats
    labels: np.ndarray
    share: float
    has_own_prior: bool = True  # then its class balance does not become the head's


class Head(nn.Module):
    """A ReLU layer over standardised features and, if there are any, a few directions of each embedding."""

    def __init__(self, inputs: Tensor, width: int, classes: int) -> None:
        super().__init__()
        self.features = inputs.shape[1] - 2 * width
        self.mean, self.scale = inputs.mean(0), inputs.std(0) + 0.05
        self.mean[self.features :], self.scale[self.features :] = 0, 1
        self.directions = nn.Parameter(torch.randn(width, DIRECTIONS) * 0.3)
        self.hidden = nn.Linear(self.features + 2 * DIRECTIONS, HIDDEN)
        self.output = nn.Linear(HIDDEN, classes)

    def first_layer(self) -> tuple[Tensor, Tensor]:
        projection = torch.block_diag(torch.eye(self.features), self.directions, self.directions)
        weights = projection @ self.hidden.weight.T / self.scale[:, None]
        return weights, self.hidden.bias - self.mean @ weights

    def forward(self, inputs: Tensor) -> Tensor:
        weights, bias = self.first_layer()
        return self.output(functional.dropout((inputs @ weights + bias).relu(), 0.1))


def fit(sources: list[Source], classes: int, width: int = 0) -> dict[str, Floats]:
    """The mean of a few heads' logits, as one wider head. Inputs end in two embeddings of `width`."""
    torch.manual_seed(0)
    heads = [_fit_one(sources, classes, width) for _ in range(MEMBERS)]
    weights, biases = zip(*(head.first_layer() for head in heads), strict=True)
    tensors = {
        "hidden": torch.cat(weights, dim=1),
        "hidden_bias": torch.cat(biases),
        "output": torch.cat([head.output.weight.T for head in heads]) / MEMBERS,
        "output_bias": torch.stack([head.output.bias for head in heads]).mean(0),
    }
    return {name: tensor.detach().contiguous().numpy() for name, tensor in tensors.items()}


def _fit_one(sources: list[Source], classes: int, width: int) -> Head:
    inputs = torch.cat([torch.tensor(source.inputs) for source in sources])
    labels = torch.cat([torch.tensor(source.labels).long() for source in sources])
    source_of = torch.cat([torch.full((len(source.labels),), at) for at, source in enumerate(sources)])
    chances = torch.tensor([source.share / len(source.labels) for source in sources])[source_of]
    has_own_prior = torch.tensor([[source.has_own_prior] for source in sources])
    head, priors = Head(inputs, width, classes), nn.Parameter(torch.zeros(len(sources), classes))
    optimiser = torch.optim.AdamW([*head.parameters(), priors], 0.01, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, STEPS)
    for rows in torch.multinomial(chances, STEPS * BATCH, replacement=True).split(BATCH):
        logits = head(inputs[rows]) + (priors * has_own_prior)[source_of[rows]]
        optimiser.zero_grad()
        loss = functional.cross_entropy(logits, labels[rows]) + SHRINKAGE * head.directions.square().sum()
        loss.backward()
        optimiser.step()
        schedule.step()
    return head
