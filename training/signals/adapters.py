"""Fits low-rank adapters (Hu et al. 2022) and a linear head to the default encoder."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rumorscope.defaults import TEXT_ENCODER
from rumorscope.features.packed_bert import PackedBert
from rumorscope.signals.encoder import cpu_encoder

RANK, FIRST_LAYER = 8, 4
ADAPTED = ("attention.self.query", "attention.self.value", "intermediate.dense", "output.dense")
HEAD_SCALE = 12  # embeddings have unit length
LEARNING_RATE, BATCH = 2e-3, 32


class AdaptedBert(PackedBert):
    def __init__(self, longest: int) -> None:
        vars(self).update(vars(cpu_encoder(TEXT_ENCODER)), longest=longest)
        self.factors: dict[str, Tensor] = {}
        for number in range(FIRST_LAYER, self.config["num_hidden_layers"]):
            for layer in (f"encoder.layer.{number}.{part}" for part in ADAPTED):
                outputs, inputs = self.weights[f"{layer}.weight"].shape
                self.factors[f"{layer}.down"] = nn.Parameter(torch.randn(RANK, inputs) / inputs**0.5)
                self.factors[f"{layer}.up"] = nn.Parameter(torch.zeros(outputs, RANK))

    def _linear(self, name: str, states: Tensor) -> Tensor:
        output = super()._linear(name, states)
        if f"{name}.up" not in self.factors:
            return output
        down, up = (self.factors[f"{name}.{part}"].to(self.dtype) for part in ("down", "up"))
        return torch.addmm(output, functional.linear(states, down), up.T)

    def _add(self, name: str, states: Tensor, update: Tensor) -> Tensor:
        return super()._add(name, states.clone(), update)  # the gradient needs the states as they were


def fit_adapters(epochs: Sequence[tuple[list[str], np.ndarray]], longest: int) -> dict[str, np.ndarray]:
    """Train the adapters and the head, and return their tensors.

    Each epoch is its texts and `[texts, classes]`: how likely each text's label is, given each class.
    """
    torch.manual_seed(0)
    model, classes = AdaptedBert(longest), epochs[0][1].shape[1]
    head = nn.Linear(model.config["hidden_size"], classes)
    batches = [batch for texts, labels in epochs for batch in _batches(model.inputs(texts), labels)]
    optimizer = torch.optim.AdamW([*model.factors.values(), *head.parameters()], fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, LEARNING_RATE, len(batches), pct_start=0.1, anneal_strategy="linear", cycle_momentum=False
    )
    for tokens, labels in batches:
        logits = head(functional.dropout(HEAD_SCALE * model.embed(tokens), 0.1))
        optimizer.zero_grad()
        (-(logits.softmax(dim=1) * labels).sum(dim=1).log().mean()).backward()
        nn.utils.clip_grad_norm_(model.factors.values(), 1.0)
        optimizer.step()
        schedule.step()
    tensors = {name: values.half() for name, values in model.factors.items()}
    tensors |= {"head": HEAD_SCALE * head.weight, "bias": head.bias}
    return {name: values.detach().numpy() for name, values in tensors.items()}


def _batches(tokens: list[list[int]], labels: np.ndarray) -> list[tuple[list[list[int]], Tensor]]:
    """Build each batch from four runs of texts of one length, since each length costs a call per layer."""
    by_length = sorted(torch.randperm(len(tokens)).tolist(), key=lambda row: len(tokens[row]))
    runs = np.array_split(by_length, 4 * (len(tokens) // BATCH))
    groups = [np.concatenate([runs[run] for run in four]) for four in torch.randperm(len(runs)).view(-1, 4)]
    return [([tokens[row] for row in rows], torch.tensor(labels[rows])) for rows in groups]
