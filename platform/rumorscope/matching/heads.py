"""The two small networks that judge a pair. `training/matching` makes their weights."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy.special import softmax

from rumorscope.matching.comparison import Pair, overlap_features, stance_features
from rumorscope.matching.passages import Floats

WEIGHTS = Path(__file__).with_name("heads.safetensors")
STANCES = ("asserts", "denies", "mentions")


def same_claim_logits(pairs: Sequence[Pair]) -> Floats:
    """The log odds that each post is about its claim, whatever its stance."""
    return _forward("match", overlap_features(pairs))[:, 0]


def stance_shares(pairs: Sequence[Pair]) -> Floats:
    """Each pair's probability of each of `STANCES`."""
    return softmax(_forward("stance", stance_inputs(pairs)), axis=1)


def stance_inputs(pairs: Sequence[Pair]) -> Floats:
    """The pair's features, then the post's embedding and the claim's."""
    embeddings = [np.concatenate([pair.post.embedding, pair.claim.embedding]) for pair in pairs]
    return np.hstack([overlap_features(pairs), stance_features(pairs), np.stack(embeddings)])


def _forward(head: str, inputs: Floats) -> Floats:
    weights = _weights()
    hidden = np.maximum(inputs @ weights[f"{head}.hidden"] + weights[f"{head}.hidden_bias"], 0)
    return hidden @ weights[f"{head}.output"] + weights[f"{head}.output_bias"]


@cache
def _weights() -> dict[str, Floats]:
    return load_file(WEIGHTS)
