"""The model behind `claim` and `wording`: it reads a post's embedding, its word pieces and its marks."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from safetensors.numpy import load_file
from scipy.sparse import csr_array
from scipy.special import expit

from rumorscope.analysis.sketches import MENTION
from rumorscope.features.text import Embeddings
from rumorscope.signals.pieces import shipped_pieces

WEIGHTS = Path(__file__).with_name("posts.safetensors")
MOST_PIECES, MOST_CHARACTERS = 128, 600
BAG_DAMPING = 4  # keeps each piece of a very short post from weighing too much
EMBEDDING_SCALE = 3  # brings the embedding's part near the marks'
MARKS = (
    *(r"\d+", r"[?？؟]", r"[!！]", "@", r"#\w", r'["“«]', r"[:：]", "%", r"\p{Extended_Pictographic}"),
    *(r"\b\p{Lu}\p{Ll}", r"\b\p{Lu}{3,}"),  # names, and shouting
)


class PostFeatures(NamedTuple):
    dense: np.ndarray  # the embedding, and the logarithm of the count of each mark and of the pieces
    bags: csr_array  # a column for each piece of the vocabulary


def post_features(texts: pl.Series, embeddings: Embeddings) -> PostFeatures:
    texts = texts.str.head(MOST_CHARACTERS).str.replace_all(MENTION, "@")
    pieces = shipped_pieces()
    starts, rows = pieces.cut(texts, MOST_PIECES)
    counts = np.column_stack([*(texts.str.count_matches(mark) for mark in MARKS), np.diff(starts)])
    bags = csr_array((np.ones(len(rows), np.float32), rows, starts), shape=(len(texts), len(pieces.keys)))
    bags.sum_duplicates()
    distinct = np.diff(bags.indptr)
    bags.data[:] = np.repeat((distinct + BAG_DAMPING) ** -0.5, distinct)
    return PostFeatures(np.hstack([EMBEDDING_SCALE * embeddings, np.log1p(counts)], dtype=np.float32), bags)


class PostHead:
    """A linear model, plus a hidden layer where the tensors have one.

    Tensors, for D dense features and V pieces: `dense` [D], `pieces` [V] and `bias` [1]; and for H hidden
    units, `piece_vectors` [V, P], `hidden` [D + P, H], `hidden_bias` [H] and `output` [H].
    """

    def __init__(self, tensors: dict[str, np.ndarray]) -> None:
        self.tensors = tensors
        self._weights = {name: values.astype(np.float32) for name, values in tensors.items()}

    def chances(self, features: PostFeatures) -> np.ndarray:
        weights, dense = self._weights, features.dense.astype(np.float64)  # so that the batch does not show
        logits = dense @ weights["dense"] + features.bags @ weights["pieces"] + weights["bias"]
        if "hidden" in weights:
            inputs = np.hstack([dense, features.bags @ weights["piece_vectors"]])
            logits += np.maximum(inputs @ weights["hidden"] + weights["hidden_bias"], 0) @ weights["output"]
        return expit(logits)


@cache
def shipped_heads() -> dict[str, PostHead]:
    """The heads by the name of their signal, which opens the names of their tensors."""
    tensors: dict[str, dict[str, np.ndarray]] = {}
    for name, values in load_file(WEIGHTS).items():
        signal, _, part = name.partition(".")
        tensors.setdefault(signal, {})[part] = values
    return {signal: PostHead(parts) for signal, parts in tensors.items()}
