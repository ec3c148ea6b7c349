"""BCCU's capsules and co-attention."""

import torch
from torch import Tensor, nn

from rumorscope.detectors.layers import attend, step_mask


def squash(vectors: Tensor) -> Tensor:
    """Bring each vector's length under one, and keep its direction (eq. 11)."""
    square = vectors.square().sum(dim=-1, keepdim=True)
    return vectors * (square + 1e-9).sqrt() / (1 + square)


def leaky_softmax(logits: Tensor, dim: int) -> Tensor:
    """Apply a softmax with one more capsule, at a logit of zero, that takes what fits none of the others."""
    leak = torch.zeros_like(logits.narrow(dim, 0, 1))
    return torch.cat([leak, logits], dim).softmax(dim).narrow(dim, 1, logits.shape[dim])


class Capsules(nn.Module):
    """Eq. 6-11: `[batch, tokens, width]` to `[batch, capsules, size]`. All positions share the weights."""

    def __init__(self, width: int, capsules: int, size: int, rounds: int) -> None:
        super().__init__()
        self.predict = nn.Linear(width, capsules * size, bias=False)
        self.size, self.rounds = size, rounds

    def forward(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        # Scaled by the length, so that a long post's sum does not saturate the squash.
        weight = step_mask(lengths, tokens.shape[1]) / lengths.clamp(min=1).sqrt()[:, None]
        votes = self.predict(tokens).unflatten(2, (-1, self.size)).transpose(1, 2).contiguous()
        logits = votes.new_zeros(votes.shape[:3])
        for _ in range(self.rounds - 1):
            agreed = self._gather(votes.detach(), logits, weight)
            logits = logits + (votes.detach() @ agreed[..., None]).squeeze(3)  # eq. 10, adding
        return self._gather(votes, logits, weight)

    @staticmethod
    def _gather(votes: Tensor, logits: Tensor, weight: Tensor) -> Tensor:
        shares = leaky_softmax(logits, dim=1) * weight[:, None]
        return squash((shares[:, :, None] @ votes).squeeze(2))


class CoAttention(nn.Module):
    """Eq. 12-15: [CLS] attends over the capsules, and each capsule over BERT's states, to `[batch, out]`."""

    def __init__(self, width: int, capsules: int, size: int, out: int, dropout: float) -> None:
        super().__init__()
        self.post_query, self.capsule_query = nn.Linear(width, size), nn.Linear(size, width)
        self.value = nn.Linear(width, size)
        self.output = nn.Sequential(nn.Dropout(dropout), nn.Linear(width + size + 2 * capsules * size, out))

    def forward(self, states: Tensor, lengths: Tensor, capsules: Tensor) -> Tensor:
        whole = states[:, :1]
        seen_by_post = attend(self.post_query(whole), capsules, torch.full_like(lengths, capsules.shape[1]))
        seen_by_capsules = self.value(attend(self.capsule_query(capsules), states, lengths))
        parts = (whole, seen_by_post, capsules, seen_by_capsules)
        return self.output(torch.cat([part.flatten(1) for part in parts], dim=1))
