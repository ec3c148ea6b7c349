"""What is kept of a post to compare it: the keys of its terms and links, and its embedding in bytes."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from xxhash import xxh32_intdigest

from rumorscope.features.text import UNSPACED, Embeddings, body_text, title_text, unit_vectors

KEY = np.dtype("<u4")
FIRST_UNSPACED_KEY, FIRST_ADDRESS_KEY, LAST_KEY = 2**20, 2**21, 2**31 - 1
KEYS = FIRST_ADDRESS_KEY  # of wording
LONGEST_CLAIM = 300
FEWEST_TERMS = 3
STEM = 6
MENTION, MOST_MENTIONED = r"@[\w·-]+", 0.2
MOST_ADDRESSES = 10
WIDTH = 384  # of the default encoder's embeddings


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


def address_keys(news: pl.DataFrame) -> list[bytes]:
    """The hashes of each post's links and media. A site's front page is about nothing, and gets none."""
    links, media = (
        pl.col(column).list.eval(pl.element().struct.field(name)).fill_null([])
        for column, name in (("links", "url"), ("media", "address"))
    )

    def keys(urls: list[str], files: list[str | None]) -> bytes:
        pages = [url.partition("://")[2].removeprefix("www.").rstrip("/") for url in urls]
        addresses = [*(page for page in pages if "/" in page), *filter(None, files)][:MOST_ADDRESSES]
        hashes = {xxh32_intdigest(address.encode()) % (LAST_KEY - FIRST_ADDRESS_KEY) for address in addresses}
        return np.array(sorted(FIRST_ADDRESS_KEY + one for one in hashes), KEY).tobytes()

    return [keys(*row) for row in news.select(links, media).iter_rows()]


def meaning_bytes(vectors: Embeddings) -> list[bytes]:
    """Each embedding at one byte a number, which moves a cosine by about a thousandth."""
    scaled = 127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)
    return [vector.tobytes() for vector in scaled.round().astype(np.int8)]


def meaning_matrix(meanings: Sequence[bytes]) -> Embeddings:
    """Unit vectors again, and zeros for a post that has none."""
    numbers = np.frombuffer(b"".join(meaning or bytes(WIDTH) for meaning in meanings), np.int8)
    return unit_vectors(numbers.reshape(-1, WIDTH).astype(np.float32))


def key_matrix(sketches: Sequence[bytes]) -> csr_array:
    """A row for each sketch, with a one at each of its keys."""
    keys = np.frombuffer(b"".join(sketches), KEY).astype(np.int32)
    starts = np.cumsum([0, *map(len, sketches)]) // KEY.itemsize
    return csr_array((np.ones(len(keys), np.float32), keys, starts), shape=(len(sketches), KEYS))
