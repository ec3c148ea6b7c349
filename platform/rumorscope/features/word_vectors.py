"""Frozen word vectors: a GloVe or Numberbatch file's, or a pretrained encoder's token embeddings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rumorscope.affect.tokens import spell_emoji, split_words
from rumorscope.corpus.trees import Rows
from rumorscope.errors import InputError
from rumorscope.features.text import Embeddings, load_encoder, unit_vectors

PADDING = -1
MEAN_OF = 100  # tokens


@dataclass(frozen=True, eq=False)
class WordVectors:
    table: Embeddings
    tokenize: Callable[[pl.Series], pl.Series]  # a list of the table's rows for each text

    def rows(self, texts: pl.Series, longest: int) -> tuple[Rows, Rows]:
        """Return the `[texts, longest]` rows of the table, and each text's number of them."""
        return padded(self.tokenize(texts), longest)


def padded(sequences: pl.Series, longest: int) -> tuple[Rows, Rows]:
    """Return lists of integers as a matrix filled up with PADDING, and their lengths."""
    sequences = sequences.list.head(longest)
    lengths = sequences.list.len().to_numpy().astype(np.int64)
    rows = np.full((len(sequences), longest), PADDING)
    rows[np.arange(longest) < lengths[:, None]] = sequences.explode().drop_nulls().to_numpy()
    return rows, lengths


@cache
def encoder_vectors(name: str) -> WordVectors:
    return WordVectors(_standardised(load_encoder(name).table), partial(_tokens, name))


def token_means(encoder: str, texts: list[str]) -> Embeddings:
    """Return the direction of the mean of each text's first token embeddings, centred, or zeros."""
    table, centre = _table(encoder)
    tokens = _tokens(encoder, pl.Series(texts, dtype=pl.String)).list.head(MEAN_OF).to_list()
    return unit_vectors(
        np.reshape([(table[token_ids] - centre).sum(axis=0) for token_ids in tokens], (-1, len(centre)))
    )


@cache
def _table(encoder: str) -> tuple[Embeddings, Embeddings]:
    return (table := load_encoder(encoder).table), table.mean(axis=0)


def _tokens(encoder: str, texts: pl.Series) -> pl.Series:
    spelt = pl.select(spell_emoji(pl.lit(texts))).to_series().to_list()
    return pl.Series(load_encoder(encoder).tokenize(spelt), dtype=pl.List(pl.Int64))


@cache
def file_vectors(name: str) -> WordVectors:
    """Read a file with a word and its values on each line. Unknown words are left out of a text."""
    try:
        lines = pl.read_lines(Path(name).expanduser(), glob=False).to_series().str.strip_chars_end()
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"The word vectors {name}: {str(error).splitlines()[0]}") from None
    lines = lines.filter(lines.str.count_matches(" ") > 1)  # Numberbatch starts with its two sizes
    width = int(lines.str.count_matches(" ").mode().min() or 0)  # type: ignore[arg-type]
    fields = lines.filter(lines.str.count_matches(" ") == width).str.splitn(" ", 2).struct.unnest()
    words = fields["field_0"].str.replace("^/c/(?:en|zh)/", "").str.to_lowercase()
    kept = words.is_first_distinct() & ~words.str.starts_with("/c/")
    values = fields["field_1"].filter(kept).str.split(" ").cast(pl.List(pl.Float32), strict=False)
    if values.is_empty() or values.explode().has_nulls():
        raise InputError(f"The word vectors {name}: expected a word and its numbers on each line")
    words = words.filter(kept)

    def tokenize(texts: pl.Series) -> pl.Series:
        row = pl.element().replace_strict(words, range(len(words)), default=None, return_dtype=pl.Int64)
        return pl.select(split_words(pl.lit(texts), words).list.eval(row).list.drop_nulls()).to_series()

    return WordVectors(_standardised(values.list.to_array(width).to_numpy()), tokenize)


def _standardised(table: NDArray[np.float32]) -> Embeddings:
    """Centre and scale the table, and append a row of zeros for PADDING."""
    centred = np.vstack([table, mean := table.mean(axis=0)])
    centred -= mean
    centred /= np.sqrt(np.einsum("ij,ij->i", centred, centred).sum() / table.size) or 1
    return centred
