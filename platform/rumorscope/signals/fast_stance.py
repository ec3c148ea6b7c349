"""The quick reading of a reply: a small convolutional network (Kim 2014) over word pieces."""

from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from numba import njit
from safetensors.numpy import load_file
from scipy.special import softmax

from rumorscope.signals.pieces import shipped_pieces

WEIGHTS = Path(__file__).with_name("fast_stance.safetensors")
MOST_PIECES, WINDOW = 48, 3
TEXTS_AT_ONCE = 16_384


class FastStance:
    """Tensors, for V pieces: `vectors` [V, P] in int8; `filters` [F, WINDOW * P] and `filter_bias`;
    `hidden` [H, 2 * F] and `hidden_bias`; `head` [readings, H] and `bias`.
    """

    LAYERS = ("vectors", "filters", "filter_bias", "hidden", "hidden_bias", "head", "bias")

    def __init__(self, tensors: dict[str, np.ndarray]) -> None:
        self.layers = tuple(tensors[name] for name in self.LAYERS)

    def chances(self, texts: pl.Series) -> np.ndarray:
        """`[texts, readings]`, where each row sums to 1."""
        logits = np.empty((len(texts), len(self.layers[-1])))
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            cuts = shipped_pieces().cut(texts.slice(start, TEXTS_AT_ONCE), MOST_PIECES)
            _logits(*cuts, *self.layers, logits[start:])
        return softmax(logits, axis=1)


@cache
def shipped_fast_stance() -> FastStance:
    return FastStance(load_file(WEIGHTS))


@njit(cache=True, nogil=True, fastmath=True)
def _affine(weights: np.ndarray, bias: np.ndarray, inputs: np.ndarray, outputs: np.ndarray) -> None:
    for row in range(len(weights)):
        total = bias[row]
        for column in range(len(inputs)):
            total += weights[row, column] * inputs[column]
        outputs[row] = total


@njit(cache=True, nogil=True, fastmath=True)
def _logits(
    starts: np.ndarray,
    rows: np.ndarray,
    vectors: np.ndarray,
    filters: np.ndarray,
    filter_bias: np.ndarray,
    hidden: np.ndarray,
    hidden_bias: np.ndarray,
    head: np.ndarray,
    bias: np.ndarray,
    logits: np.ndarray,
) -> None:
    """One text at a time, so that its batch cannot show in the rounding. Filters pool by maximum and mean."""
    width, count = vectors.shape[1], len(filters)
    padded = np.zeros((MOST_PIECES + WINDOW - 1) * width, np.float32)
    found, pooled = np.empty(count, np.float32), np.empty(2 * count, np.float32)
    units = np.empty(len(hidden), np.float32)
    for text in range(len(starts) - 1):
        length = starts[text + 1] - starts[text]
        for at in range(length):
            for column in range(width):
                padded[(at + 1) * width + column] = vectors[rows[starts[text] + at], column]
        padded[(length + 1) * width : (length + 2) * width] = 0
        pooled[:] = 0
        for at in range(length):
            _affine(filters, filter_bias, padded[at * width : (at + WINDOW) * width], found)
            for unit in range(count):
                pooled[unit] = max(pooled[unit], found[unit])
                pooled[count + unit] += max(found[unit], np.float32(0)) / np.float32(length)
        _affine(hidden, hidden_bias, pooled, units)
        _affine(head, bias, np.maximum(units, np.float32(0)), logits[text])
