"""The careful reading of a reply: the default encoder with low-rank adapters, and a linear head."""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import softmax

from rumorscope.signals.encoder import cpu_encoder

WEIGHTS = Path(__file__).with_name("slow_stance.safetensors")
MOST_TOKENS = 48


class SlowStance:
    """Tensors: `head` [readings, width] and `bias`; and `NAME.up` and `NAME.down` for each adapted layer."""

    def __init__(self, tensors: dict[str, np.ndarray], encoder: str) -> None:
        import torch  # slow to import

        self.head, self.bias = tensors["head"], tensors["bias"]
        factors = {name: torch.tensor(values).float() for name, values in tensors.items()}
        layers = [name.removesuffix(".up") for name in tensors if name.endswith(".up")]
        updates = {f"{layer}.weight": factors[f"{layer}.up"] @ factors[f"{layer}.down"] for layer in layers}
        self.encoder = cpu_encoder(encoder).adapted(updates, MOST_TOKENS)

    def chances(self, texts: list[str]) -> np.ndarray:
        """`[texts, readings]`, where each row sums to 1."""
        return softmax(self.encoder.encode(texts).astype(np.float64) @ self.head.T + self.bias, axis=1)


@cache
def shipped_slow_stance(encoder: str) -> SlowStance:
    from safetensors.numpy import load_file

    return SlowStance(load_file(WEIGHTS), encoder)
