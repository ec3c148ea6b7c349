"""`cues.toml` as the two tensors that the model reads."""

import tomllib
from pathlib import Path

import numpy as np
import polars as pl

from rumorscope.affect import ngrams
from rumorscope.affect.builtin import OUTPUTS


def cue_table(fold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sorted keys [C], and what each adds to the logits [C, output]."""
    table: dict[int, np.ndarray] = {}
    for group in tomllib.loads(Path(__file__).with_name("cues.toml").read_text("utf-8"))["group"]:
        tokens = ngrams.tokenize(pl.Series(group["cues"].split()).str.replace_all("_", " "), fold)
        if np.diff(tokens.starts).max() > ngrams.LONGEST_CUE or not set(group["adds"]) <= set(OUTPUTS):
            raise ValueError(f"The cues that add {group['adds']} hold an unknown label or too long a phrase.")
        adds = np.array([group["adds"].get(output, 0) for output in OUTPUTS], np.float32)
        for key in ngrams.phrase_keys(tokens, as_cues=True)[0].tolist():
            table[key] = np.maximum(table.get(key, 0), adds)
    keys = sorted(table)
    return np.array(keys, np.uint32), np.stack([table[key] for key in keys])
