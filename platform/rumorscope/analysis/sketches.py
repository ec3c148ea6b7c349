"""Short lists of keys that similar texts share, so that a text is compared with few others."""

from collections.abc import Sequence
from functools import cache
from hashlib import shake_128

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array
from xxhash import xxh32_intdigest

from rumorscope.features.text import UNSPACED, Embeddings, body_text, title_text

KEY = np.dtype("<u4")
FIRST_UNSPACED_KEY, FIRST_MEANING_KEY = 2**20, 2**21
LONGEST_CLAIM = 300
FEWEST_TERMS = 3
STEM = 6
MENTION, MOST_MENTIONED = r"@[\w·-]+", 0.2
DIRECTIONS, NEAREST_DIRECTIONS = 512, 6
KEYS = FIRST_MEANING_KEY + DIRECTIONS**2


def claim_text() -> pl.Expr:
    """The title or, without one, the body: a text whose embedding a detector may have cached."""
    return pl.when(title_text() != "").then(title_text()).otherwise(body_text())


def wording_keys(texts: pl.Series) -> list[bytes]:
    """The hashes of each text's word stems, and of its character pairs in scripts without spaces.

    A text of a word or two claims nothing, and gets no key.
    """
    text = pl.col("text").str.replace_all(MENTION, " ").str.head(LONGEST_CLAIM)
    text = text.str.normalize("NFKC").str.to_lowercase()
    parts = pl.DataFrame({"text": texts}).select(
        words=text.str.extract_all(rf"[\w&&[^{UNSPACED}]]+"), runs=text.str.extract_all(f"{UNSPACED}+")
    )

    def keys(words: list[str], runs: list[str]) -> bytes:
        stems = set(words) - {"url"}  # research sets write URL for a link
        pairs = {run[at : at + 2] for run in runs for at in range(len(run) - 1)}
        hashes = {*map(term_key, stems), *(FIRST_UNSPACED_KEY + term_key(pair) for pair in pairs)}
        return np.array(sorted(hashes) if len(hashes) >= FEWEST_TERMS else [], KEY).tobytes()

    return [keys(*row) for row in parts.iter_rows()]


def term_key(term: str) -> int:
    """The hash of a lower-case word's stem."""
    return xxh32_intdigest(term[:STEM].encode()) % FIRST_UNSPACED_KEY


def is_mostly_mentions(texts: pl.Series) -> pl.Series:
    """Such a text's embedding says only that it is a list of names, and is near every other such list."""
    unnamed = texts.str.replace_all(MENTION, "").str.len_chars()
    return unnamed < (1 - MOST_MENTIONED) * texts.str.len_chars()


def meaning_keys(vectors: Embeddings) -> list[bytes]:
    """Each vector's nearest few of two sets of random directions, in every combination."""
    first, second = (
        np.sort(np.argpartition(vectors @ some, -NEAREST_DIRECTIONS)[:, -NEAREST_DIRECTIONS:])
        for some in _directions(vectors.shape[1])
    )
    combined = FIRST_MEANING_KEY + first[:, :, None] * DIRECTIONS + second[:, None, :]
    return [keys.tobytes() for keys in combined.astype(KEY)]


def key_matrix(sketches: Sequence[bytes]) -> csr_array:
    """A row for each sketch, with a one at each of its keys."""
    keys = np.frombuffer(b"".join(sketches), KEY).astype(np.int32)
    starts = np.cumsum([0, *map(len, sketches)]) // KEY.itemsize
    return csr_array((np.ones(len(keys), np.float32), keys, starts), shape=(len(sketches), KEYS))


@cache
def _directions(width: int) -> NDArray[np.float32]:
    """From a hash, since stored keys must outlive a change in NumPy's generators."""
    bits = np.unpackbits(np.frombuffer(shake_128(b"claims").digest(width * DIRECTIONS // 4), np.uint8))
    return bits.reshape(2, width, DIRECTIONS).astype(np.float32) * 2 - 1
