"""A text made ready for comparison: its words, what each means and weighs, and the cues in its clauses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rumorscope.analysis.sketches import MENTION
from rumorscope.features.text import UNSPACED, Embeddings, Encoder, unit_vectors
from rumorscope.matching.cues import count_cues

LONGEST = 600
CLAUSE = r"(?:[^.!?;:,…—。！？；：，、؟،।]|[.,]\d)+[.!?。！？؟]*"
WORD = rf"{UNSPACED}+|[\w&&[^{UNSPACED}]]+"
LIGHTEST, HEAVIEST = 0.2, 10

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Passage:
    embedding: Floats
    vectors: Embeddings  # a unit vector for each word, from the encoder's table of tokens
    weights: Floats  # how rare each word is
    is_name: NDArray[np.bool_]  # whether it starts with a capital
    is_number: NDArray[np.bool_]
    clause_of: NDArray[np.intp]
    cues: Floats  # [clauses, kinds]
    stems: list[str]
    quadgrams: frozenset[str]


def spelt_out(texts: Sequence[str]) -> pl.Series:
    """The texts with hashtags and handles split into words: #FloodAlert2024 becomes Flood Alert 2024."""
    text = pl.Series(texts, dtype=pl.String).str.head(LONGEST).str.normalize("NFKC")
    text = text.str.replace(rf"^(?:RT )?(?:{MENTION}:? )+", "").str.replace_all(
        r"pic\.twitter\.com/\w+|[#@_]", " "
    )
    text = text.str.replace_all(r"(\p{Ll})([\p{Lu}\d])", "$1 $2")
    return text.str.replace_all(r"(\p{Lu})(\p{Lu}\p{Ll}{2})", "$1 $2")


def read_passages(texts: Sequence[str], embeddings: Embeddings, encoder: Encoder) -> list[Passage]:
    """One for each text. The encoder's layers are not run: `embeddings` are the texts' own."""
    clauses = (
        pl.DataFrame({"clause": spelt_out(texts).str.extract_all(CLAUSE)})
        .with_row_index("text")
        .explode("clause", empty_as_null=True)
        .with_columns(pl.col("clause").fill_null(""))
    )
    cues = np.split(count_cues(clauses["clause"]), np.flatnonzero(np.diff(clauses["text"].to_numpy())) + 1)
    words = clauses.group_by("text", maintain_order=True).agg(pl.col("clause").str.extract_all(WORD))
    written = words["clause"].to_list()
    vocabulary = _Vocabulary(
        {word for text in written for clause in text for word in clause} | {"0"}, encoder
    )
    return [vocabulary.passage(*parts) for parts in zip(written, embeddings, cues, strict=True)]


class _Vocabulary:
    """In a script without spaces, each of the encoder's tokens counts as a word."""

    def __init__(self, words: set[str], encoder: Encoder) -> None:
        written = pl.Series(sorted(words))
        self.rows: dict[str, range] = {}
        self.stems: list[str] = []
        tokens: list[list[int]] = []
        for word, ids, is_unspaced in zip(
            written,
            encoder.tokenize(written.str.to_lowercase().to_list()),
            written.str.contains(UNSPACED),
            strict=True,
        ):
            parts = [[token] for token in ids] if is_unspaced else [ids or [0]]
            self.rows[word] = range(len(tokens), len(tokens) + len(parts))
            self.stems += [f"#{part[0]}" if is_unspaced else word.lower()[:5] for part in parts]
            tokens += parts
        flat, starts = np.concatenate(tokens), np.cumsum([0, *map(len, tokens)])[:-1]
        self.vectors = unit_vectors(np.add.reduceat(encoder.table[flat], starts))
        # Tokens are numbered from the commonest, so this is near a word's surprisal, less that of "the".
        surprisal = np.add.reduceat(3.6 + 0.85 * np.log1p(flat), starts) - 7
        self.weights = surprisal.clip(LIGHTEST, HEAVIEST).astype(np.float32)

    def passage(self, clauses: list[list[str]], embedding: Floats, cues: Floats) -> Passage:
        placed = [
            (row, at, word) for at, clause in enumerate(clauses) for word in clause for row in self.rows[word]
        ]
        rows, clause_of, words = map(list, zip(*placed or [(self.rows["0"][0], 0, "")], strict=True))
        padded = {f" {word.lower()} " for word in words}
        return Passage(
            embedding,
            self.vectors[rows],
            self.weights[rows],
            np.array([word[:1].isupper() for word in words]),
            np.array([word.isdigit() for word in words]),
            np.array(clause_of),
            cues,
            [self.stems[row] for row in rows],
            frozenset(word[at : at + 4] for word in padded for at in range(max(1, len(word) - 3))),
        )
