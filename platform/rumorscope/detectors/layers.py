"""Layers that several detectors use."""

from collections.abc import Callable
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn


def step_mask(lengths: Tensor, steps: int) -> Tensor:
    """Return a `[batch, steps]` mask that is true where a step is not padding."""
    return torch.arange(steps, device=lengths.device) < lengths[:, None]


class BiRecurrent(nn.Module):
    """A bidirectional LSTM or GRU: `[batch, steps, width]` to `[batch, steps, 2 * hidden]`.

    The backward pass reads each sequence reversed within its own length, so padding changes nothing.
    On a CPU that is several times faster than packed sequences, which miss the fused kernel.
    """

    def __init__(self, width: int, hidden: int, cell: type[nn.LSTM | nn.GRU] = nn.LSTM) -> None:
        super().__init__()
        self.forwards = cell(width, hidden, batch_first=True)
        self.backwards = cell(width, hidden, batch_first=True)

    def forward(self, steps: Tensor, lengths: Tensor) -> Tensor:
        mirror = (lengths[:, None] - 1 - torch.arange(steps.shape[1], device=steps.device)).clamp(min=0)
        row = torch.arange(len(steps), device=steps.device)[:, None]
        return torch.cat([self.forwards(steps)[0], self.backwards(steps[row, mirror])[0][row, mirror]], dim=2)


class AdditiveAttention(nn.Module):
    """Masked attention pooling (C-STEER eq. 18-20): `[batch, steps, width]` to `[batch, width]`.

    A sequence with no steps gives zeros.
    """

    def __init__(self, width: int, hidden: int = 64) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(width, hidden), nn.Tanh(), nn.Linear(hidden, 1, bias=False))

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        mask = step_mask(lengths, states.shape[1])
        weights = self.score(states).squeeze(2).masked_fill(~mask, -1e9).softmax(dim=1) * mask
        return (weights[:, None] @ states).squeeze(1)


def masked_max(states: Tensor, lengths: Tensor) -> Tensor:
    """Max-pool `[batch, steps, width]` to `[batch, width]`. A sequence with no steps gives zeros."""
    hidden = ~step_mask(lengths, states.shape[1])[:, :, None]
    return states.masked_fill(hidden, -1e9).max(dim=1).values * (lengths > 0)[:, None]


def masked_mean(states: Tensor, lengths: Tensor) -> Tensor:
    weights = step_mask(lengths, states.shape[1]) / lengths.clamp(min=1)[:, None]
    return (weights[:, None] @ states).squeeze(1)


def attend(queries: Tensor, states: Tensor, lengths: Tensor) -> Tensor:
    """Apply scaled dot-product attention. The result has the queries' shape, `[batch, n, width]`."""
    mask = step_mask(lengths, states.shape[1])[:, None]
    scores = queries @ states.transpose(1, 2) / states.shape[2] ** 0.5
    return (scores.masked_fill(~mask, -1e9).softmax(dim=2) * mask) @ states


class Recurrent(nn.Module):
    def __init__(self, width: int, hidden: int, cell: type[nn.LSTM | nn.GRU] = nn.LSTM) -> None:
        super().__init__()
        self.forwards = cell(width, hidden, batch_first=True)

    def forward(self, steps: Tensor, lengths: Tensor) -> Tensor:
        return self.forwards(steps)[0]


class Convolutions(nn.Module):
    """Convolutions over windows of one to four steps, concatenated. Padding must be zeros."""

    WINDOWS = (1, 2, 3, 4)

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        share = hidden // len(self.WINDOWS)
        self.filters = nn.ModuleList(nn.Conv1d(width, share, size, padding=size - 1) for size in self.WINDOWS)

    def forward(self, steps: Tensor, lengths: Tensor) -> Tensor:
        channels = steps.transpose(1, 2).contiguous()
        found = torch.cat(
            [convolution(channels)[:, :, : steps.shape[1]] for convolution in self.filters], dim=1
        )
        return found.relu().transpose(1, 2)


class ConvolvedRecurrent(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.convolutions, self.recurrent = Convolutions(width, hidden), Recurrent(hidden, hidden)

    def forward(self, steps: Tensor, lengths: Tensor) -> Tensor:
        return self.recurrent(self.convolutions(steps, lengths), lengths)


class Transformer(nn.Module):
    """One encoder layer with no positions, so that it sees which steps occur and not their order."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.widen = nn.Linear(width, hidden)
        self.layer = nn.TransformerEncoderLayer(hidden, nhead=2, dim_feedforward=32, batch_first=True)

    def forward(self, steps: Tensor, lengths: Tensor) -> Tensor:
        padding = ~step_mask(lengths.clamp(min=1), steps.shape[1])
        return self.layer(self.widen(steps), src_key_padding_mask=padding)


# Each makes a module from `[batch, steps, width]` and the lengths to `[batch, steps, hidden]`.
SEQUENCE_READERS: dict[str, Callable[[int, int], nn.Module]] = {
    "lstm": Recurrent,
    "gru": lambda width, hidden: Recurrent(width, hidden, nn.GRU),
    "bilstm": lambda width, hidden: BiRecurrent(width, hidden // 2),
    "bigru": lambda width, hidden: BiRecurrent(width, hidden // 2, nn.GRU),
    "cnn": Convolutions,
    "cnn-lstm": ConvolvedRecurrent,
    "transformer": Transformer,
}
Hidden = Annotated[int, Field(gt=0, multiple_of=len(Convolutions.WINDOWS))]
