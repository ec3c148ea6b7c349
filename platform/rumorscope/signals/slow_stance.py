"""The careful reading of a reply: the default encoder with low-rank adapters, and a linear head."""

from functools import cache
from pathlib import Path
from threading import Lock

import numpy as np
from cachetools import LRUCache
from safetensors.numpy import load_file
from scipy.special import softmax

from rumorscope.signals.encoder import cpu_encoder

WEIGHTS = Path(__file__).with_name("slow_stance.safetensors")
MOST_TOKENS = 48
REMEMBERED = 20_000  # texts, as a cascade is read again each time it grows


class SlowStance:
    """Tensors: `head` [readings, width] and `bias`; and `NAME.up` and `NAME.down` for each adapted layer."""

    def __init__(self, tensors: dict[str, np.ndarray], encoder: str) -> None:
        import torch  # slow to import

        self.head, self.bias = tensors["head"], tensors["bias"]
        factors = {name: torch.tensor(values).float() for name, values in tensors.items()}
        layers = [name.removesuffix(".up") for name in tensors if name.endswith(".up")]
        updates = {f"{layer}.weight": factors[f"{layer}.up"] @ factors[f"{layer}.down"] for layer in layers}
        self.encoder = cpu_encoder(encoder).adapted(updates, MOST_TOKENS)
        self._recent, self._lock = LRUCache[str, np.ndarray](REMEMBERED), Lock()

    def chances(self, texts: list[str]) -> np.ndarray:
        """`[texts, readings]`, where each row sums to 1."""
        with self._lock:
            known = {text: self._recent[text] for text in texts if text in self._recent}
            if new := [text for text in texts if text not in known]:
                logits = self.encoder.encode(new).astype(np.float64) @ self.head.T + self.bias
                known |= zip(new, softmax(logits, axis=1), strict=True)
                self._recent.update(known)
        return np.array([known[text] for text in texts])


@cache
def shipped_slow_stance(encoder: str) -> SlowStance:
    return SlowStance(load_file(WEIGHTS), encoder)
