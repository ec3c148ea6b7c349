"""Interaction sequences (C-STEER eq. 13-14)."""

from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rumorscope.corpus import Corpus
from rumorscope.corpus.trees import rows_of
from rumorscope.features.extractors import ALL_STANCES

Sampling = Literal["spread", "latest"]
STEP_WIDTH = 2 + len(ALL_STANCES)


def interaction_sequences(
    corpus: Corpus, length: int, sampling: Sampling = "spread"
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """Return zero-padded steps `[news, length, STEP_WIDTH]`, and each cascade's number of steps.

    A step is the time scaled to [0, 1], the valence and the one-hot stance. A longer cascade gives steps
    spread evenly over its interactions, or, as published, its latest ones.
    """
    age = pl.col("age")
    time = ((age - age.min().over("news_id")) / (age.max() - age.min()).over("news_id")).fill_nan(0)
    stances = [(pl.col("stance") == stance).alias(stance) for stance in ALL_STANCES]
    steps = corpus.interactions.select(time, "valence", *stances).cast(pl.Float32).to_numpy()

    cascade = rows_of(corpus.interactions["news_id"], corpus.news["id"])
    size = np.bincount(cascade, minlength=len(corpus))[:, None]
    first = np.zeros(len(corpus), np.int64)
    present, first_rows = np.unique(cascade, return_index=True)
    first[present] = first_rows

    kept, step = np.minimum(size, length), np.arange(length)
    offset = step * (size - 1) // np.maximum(kept - 1, 1) if sampling == "spread" else size - kept + step
    sequences = np.zeros((len(corpus), length, STEP_WIDTH), np.float32)
    sequences[step < kept] = steps[(first[:, None] + offset)[step < kept]]
    return sequences, kept[:, 0]
