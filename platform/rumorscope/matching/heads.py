"""The small models that judge a post against a claim. `training/matching` makes their weights."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
from safetensors.numpy import load_file
from scipy.special import softmax

from rumorscope.corpus.trees import Rows
from rumorscope.matching.comparison import Pair, differs_in_polarity, overlap_features, stance_features
from rumorscope.matching.passages import Floats

Stance = Literal["asserts", "denies", "mentions"]

WEIGHTS = Path(__file__).with_name("heads.safetensors")
STANCES: tuple[Stance, ...] = ("asserts", "denies", "mentions")
LEAST_ASSERTS, MOST_DOUBT, LEAST_DENIES = 0.55, 0.1, 0.7
SURELY_SAME = 0.67  # a less similar post may be about the same event alone
# Each known claim is one more chance of a false match, so among many a pair must be surer.
LEAST_SAME, LEAST_SAME_AMONG_MANY = 0.7, 2.5
# Two long posts on one subject can cover each other's words, so they must also be close as wholes.
CLOSE, CLOSE_TO_ASSERT = 0.65, 0.75
RIVALS, RIVAL_SHARE, RIVAL_LOGITS = 2, 0.5, (-5, -1)


def match_logits(pairs: Sequence[Pair], rows: Rows, among_many: bool) -> Floats:
    """Return each pair's logit, which is above zero for a match. `rows` are the pairs' posts.

    A pair matches if it reads as the same claim. Among many claims, it also does if it stands out.
    """
    overlaps = overlap_features(pairs)
    same = np.diff(_network("same", overlaps))[:, 0]
    same = np.where([pair.closeness >= CLOSE for pair in pairs], same, same.clip(max=-1))
    if not among_many:
        return same - LEAST_SAME
    weights = _weights()
    related = lead_over_rivals(overlaps @ weights["related.weights"] + weights["related.bias"], rows)
    same, related = same - LEAST_SAME_AMONG_MANY, related - weights["related.least"]
    return np.where(same > 0, np.maximum(same, related), related)


def lead_over_rivals(logits: Floats, rows: Rows) -> Floats:
    """Lower a post's logits by how good its second and third candidates are."""
    leads = logits.copy()
    for own in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(rows)) + 1):
        rivals = [*np.sort(logits[own])[::-1][1:], *[-np.inf] * RIVALS][:RIVALS]
        leads[own] -= RIVAL_SHARE * np.clip(rivals, *RIVAL_LOGITS).mean()
    return leads


def stance_shares(pairs: Sequence[Pair]) -> Floats:
    """Return each pair's probability of each of `STANCES`."""
    return softmax(_network("stance", stance_features(pairs)), axis=1)


def sure_stances(pairs: Sequence[Pair], similarities: Iterable[float]) -> list[Stance]:
    """Return each pair's stance where that is sure, and else `mentions`."""
    return [
        _sure_stance(pair, similarity, *shares[:2])
        for pair, similarity, shares in zip(pairs, similarities, stance_shares(pairs), strict=True)
    ]


def _sure_stance(pair: Pair, similarity: float, asserts: float, denies: float) -> Stance:
    """Choose a pair's stance.

    `asserts` must also rule out a denial, since a correction taken for the hoax is the worst error.
    """
    if (
        similarity >= SURELY_SAME
        and pair.closeness >= CLOSE_TO_ASSERT
        and asserts >= LEAST_ASSERTS
        and denies <= MOST_DOUBT
        and not differs_in_polarity(pair)
    ):
        return "asserts"
    return "denies" if denies >= LEAST_DENIES and pair.closeness >= CLOSE else "mentions"


def _network(head: str, inputs: Floats) -> Floats:
    weights = _weights()
    hidden = np.maximum(inputs @ weights[f"{head}.hidden"] + weights[f"{head}.hidden_bias"], 0)
    return hidden @ weights[f"{head}.output"] + weights[f"{head}.output_bias"]


@cache
def _weights() -> dict[str, Floats]:
    return load_file(WEIGHTS)
