"""`cues.toml` as the tensors that the model reads."""

import tomllib
from pathlib import Path

import numpy as np
import polars as pl

from rumorscope.affect import STANCES, ngrams
from rumorscope.affect.builtin import OUTPUTS


def cue_table(fold: np.ndarray) -> dict[str, np.ndarray]:
    table: dict[int, np.ndarray] = {}
    for group in tomllib.loads(Path(__file__).with_name("cues.toml").read_text("utf-8"))["group"]:
        tokens = ngrams.tokenize(pl.Series(group["cues"].split()).str.replace_all("_", " "), fold)
        if np.diff(tokens.starts).max() > ngrams.LONGEST_CUE or not set(group["adds"]) <= set(OUTPUTS):
            raise ValueError(f"The cues that add {group['adds']} hold an unknown label or too long a phrase.")
        adds = np.array([group["adds"].get(output, 0) for output in OUTPUTS], np.float32)
        for key in ngrams.phrase_keys(tokens, as_cues=True)[0].tolist():
            table[key] = np.maximum(table.get(key, 0), adds)
    keys = sorted(table)
    # SMP teaches Chinese feeling well, so a cue at full strength would count twice in a longer post.
    fade = np.zeros((len(ngrams.LANGUAGES), len(OUTPUTS)), np.float32)
    fade[ngrams.LANGUAGES.index("zh"), ~np.isin(OUTPUTS, [*STANCES, "disgust"])] = 0.5
    weights = np.stack([table[key] for key in keys])
    return {"cue_keys": np.array(keys, np.uint32), "cue_weights": weights, "cue_fade": fade}
