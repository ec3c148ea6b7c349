"""Layers that several detectors use."""

import torch
from torch import Tensor, nn


def step_mask(lengths: Tensor, steps: int) -> Tensor:
    """`[batch, steps]`, true where a step is not padding."""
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
    """C-STEER eq. 18-20, masked before the softmax: `[batch, steps, width]` to `[batch, width]`.

    A sequence with no steps gives zeros.
    """

    def __init__(self, width: int, hidden: int = 64) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(width, hidden), nn.Tanh(), nn.Linear(hidden, 1, bias=False))

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        mask = step_mask(lengths, states.shape[1])
        weights = self.score(states).squeeze(2).masked_fill(~mask, -1e9).softmax(dim=1) * mask
        return (weights[:, None] @ states).squeeze(1)
