"""The encoder's vocabulary as the fast pass spells it, with a sentence embedding for each piece."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
import torch
from safetensors.numpy import load_file, save_file

from rumorscope.affect import builtin
from rumorscope.defaults import TEXT_ENCODER
from rumorscope.features.text import Embeddings
from rumorscope.signals.encoder import cpu_encoder
from rumorscope.signals.pieces import LONGEST_PIECE, Pieces, piece_keys
from training.signals.cache import FOLDER

# The scripts of the languages that the encoder was aligned on, with marks, digits and emoji.
SCRIPTS = "Latin Cyrillic Greek Arabic Hebrew Han Hiragana Katakana Hangul Devanagari Thai Common Inherited"
MOST_PIECES = 190_000


@dataclass(frozen=True, eq=False)
class Vocabulary:
    pieces: Pieces
    meanings: Embeddings  # a row for each piece, less their mean


@cache
def vocabulary() -> Vocabulary:
    if not (path := FOLDER / "vocabulary.safetensors").exists():
        FOLDER.mkdir(exist_ok=True)
        save_file(_build(), path)
    stored = load_file(path)
    meanings = stored["meanings"].astype(np.float32)
    return Vocabulary(Pieces(stored["fold"], stored["keys"]), meanings - meanings.mean(axis=0))


def quantized(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Quantize a table to int8. Return it with the size of one step in each column."""
    steps = np.abs(table).max(axis=0) / 127
    return np.round(table / steps).astype(np.int8), steps


def _build() -> dict[str, np.ndarray]:
    encoder, fold = cpu_encoder(TEXT_ENCODER), load_file(builtin.WEIGHTS)["fold"]
    known = "".join(rf"\p{{{script}}}" for script in SCRIPTS.split())
    spelling = pl.col("token").str.replace("▁", " ", literal=True)
    tokens = (
        pl.DataFrame(list(encoder.tokenizer.get_vocab().items()), schema=["token", "id"], orient="row")
        .filter(
            spelling.str.contains(f"^[{known}]{{1,{LONGEST_PIECE}}}$"),
            spelling.str.contains(r"[^\s'’‘`\p{Cf}\ufe0e\ufe0f]"),
        )
        .sort(spelling.str.len_chars() > 1, "id")  # single characters, then the commonest pieces
    )
    tokens = tokens.with_columns(key=piece_keys(tokens.select(spelling).to_series(), fold))
    tokens = tokens.unique("key", keep="first", maintain_order=True).head(MOST_PIECES).sort("key")
    [[opening, closing]] = encoder.inputs([""])
    with torch.inference_mode():
        meanings = encoder.embed([[opening, token, closing] for token in tokens["id"]])
    return {"fold": fold, "keys": tokens["key"].to_numpy(), "meanings": meanings.half().numpy()}
