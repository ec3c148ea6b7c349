"""A text made ready for comparison: its words, what each means and weighs, and the cues in its clauses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rumorscope.analysis.sketches import MENTION
from rumorscope.corpus.trees import Rows
from rumorscope.features.text import UNSPACED, Embeddings
from rumorscope.matching.cues import count_cues
from rumorscope.matching.words import Words

LONGEST, STEM = 600, 5
CLAUSE = r"(?:[^.!?;:,…—。！？；：，、؟،।]|[.,]\d)+[.!?。！？؟]*"
RUN = rf"{UNSPACED}+|[\w&&[^{UNSPACED}]]+"

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Passage:
    """A text prepared for comparison. Each array but `embedding` and `cues` has a row for each word."""

    embedding: Floats
    vectors: Embeddings
    weights: Floats  # how rare the word is, divided among its repeats
    stems: Rows  # equal where words start alike
    is_name: NDArray[np.bool_]  # whether it starts with a capital
    is_number: NDArray[np.bool_]
    clause_of: Rows
    cues: Floats  # [clauses, kinds]
    quadgrams: frozenset[str]


def spelt_out(texts: Sequence[str]) -> pl.Series:
    """Split hashtags and handles into words: #FloodAlert2024 becomes Flood Alert 2024."""
    text = pl.Series(texts, dtype=pl.String).str.head(LONGEST).str.normalize("NFKC")
    text = text.str.replace(rf"^RT {MENTION}:? ", "")
    text = text.str.replace_all(r"pic\.twitter\.com/\w+|[#@_]", " ")
    text = text.str.replace_all(r"(\p{Ll})([\p{Lu}\d])", "$1 $2")
    return text.str.replace_all(r"(\p{Lu})(\p{Lu}\p{Ll}{2})", "$1 $2")


def read_passages(
    texts: Sequence[str], embeddings: Embeddings, words: Words, rarity: Callable[[list[str]], Floats]
) -> list[Passage]:
    """Build a passage for each text. `rarity` tells how rare words are among the known claims."""
    clauses = (
        pl.DataFrame({"clause": spelt_out(texts).str.extract_all(CLAUSE)})
        .with_row_index("text")
        .explode("clause", empty_as_null=True)
        .with_columns(pl.col("clause").fill_null(""))
    )
    cues = np.split(count_cues(clauses["clause"]), np.flatnonzero(np.diff(clauses["text"].to_numpy())) + 1)
    runs = (
        clauses.group_by("text", maintain_order=True)
        .agg(pl.col("clause").str.extract_all(RUN))["clause"]
        .to_list()
    )
    vocabulary = _Vocabulary(
        sorted({run for text in runs for clause in text for run in clause}), words, rarity
    )
    return [vocabulary.passage(*parts) for parts in zip(runs, embeddings, cues, strict=True)]


class _Vocabulary:
    def __init__(self, runs: list[str], words: Words, rarity: Callable[[list[str]], Floats]) -> None:
        self.words_in = dict(zip(runs, words.split(runs), strict=True))
        distinct = sorted({"", *(word.lower() for split in self.words_in.values() for word in split)})
        self.row_of = {word: row for row, word in enumerate(distinct)}
        self.vectors = words.vectors(distinct)
        self.weights = np.minimum(words.surprisals(distinct), rarity(distinct))
        self.stems = np.unique([word[:STEM] for word in distinct], return_inverse=True)[1]

    def passage(self, clauses: list[list[str]], embedding: Floats, cues: Floats) -> Passage:
        placed = [
            (at, word) for at, clause in enumerate(clauses) for run in clause for word in self.words_in[run]
        ]
        clause_of, words = zip(*placed or [(0, "")], strict=True)
        rows = [self.row_of[word.lower()] for word in words]
        stems, padded = self.stems[rows], {f" {word.lower()} " for word in words}
        return Passage(
            embedding,
            self.vectors[rows],
            self.weights[rows] / (stems[:, None] == stems).sum(axis=0, dtype=np.float32),
            stems,
            np.array([word[:1].isupper() for word in words]),
            np.array([word.isdigit() for word in words]),
            np.array(clause_of),
            cues,
            frozenset(word[at : at + 4] for word in padded for at in range(max(1, len(word) - 3))),
        )
