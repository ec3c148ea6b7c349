"""Which posts make the same claim: candidates from an inverted index, then exact cosines."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from rumorscope.analysis.sketches import FIRST_UNSPACED_KEY
from rumorscope.corpus.trees import Rows
from rumorscope.features.text import Embeddings

SAME_WORDING, SAME_MEANING = 0.35, 0.85
SAME_MEANING_IN_ANOTHER_SCRIPT = 0.75  # a translation lies farther off, and so does everything else
MOST_LINKS = 5
CANDIDATES = 20
TEXTS_AT_ONCE = 2000
LINKS = pl.Schema(
    {"row": pl.Int64(), "other": pl.Int64(), "similarity": pl.Float64(), "matched_by": pl.String()}
)


def rarity(texts_with: ArrayLike, texts: int) -> NDArray[np.float32]:
    """The inverse document frequency of keys that so many of the texts have."""
    # As if among at least a thousand texts, or a small workspace would take every shared word for common.
    return np.log((texts + 1000) / np.asarray(texts_with)).astype(np.float32)


def tfidf(keys: csr_array, texts_with: Rows, texts: int) -> csr_array:
    """Weight each stored key by its rarity, and scale the rows to unit length, in place."""
    keys.data = rarity(texts_with, texts)
    keys.data /= np.repeat(np.sqrt(keys.power(2).sum(axis=1)), np.diff(keys.indptr))
    return keys


def candidates(keys: csr_array, own: Rows, postings: csr_array) -> pl.DataFrame:
    """For each text, as its id `row`, the ids of the `other` texts that share most with it.

    `keys` is `[texts, keys]`, `own` has those texts' ids, and `postings` is `[keys, ids]`.
    """

    def best(start: int) -> pl.DataFrame:
        shared = (keys[start : start + TEXTS_AT_ONCE] @ postings).tocoo()
        pairs = pl.DataFrame(
            {"row": own[start + shared.row], "other": shared.col.astype(np.int64), "shared": shared.data}
        )
        return (
            pairs.filter(pl.col("row") != pl.col("other"))
            .group_by("row")
            .agg(pl.col("other").top_k_by(["shared", -pl.col("other")], CANDIDATES))
            .explode("other")
        )

    return pl.concat(map(best, range(0, len(own), TEXTS_AT_ONCE)))


def close_in_wording(pairs: pl.DataFrame, wordings: csr_array) -> pl.DataFrame:
    """Those pairs of rows of the TF-IDF matrix that are links."""
    cosines = [wordings[row].multiply(wordings[other]).sum(axis=1) for row, other in _batches(pairs)]
    return _links(pairs, cosines, SAME_WORDING, "wording")


def close_in_meaning(pairs: pl.DataFrame, vectors: Embeddings, wordings: csr_array) -> pl.DataFrame:
    """Those pairs of rows of the embeddings that are links. The wordings tell each text's script."""
    is_unspaced = wordings[:, FIRST_UNSPACED_KEY:].power(2).sum(axis=1) > 0.5
    in_one_script = is_unspaced[pairs["row"].to_numpy()] == is_unspaced[pairs["other"].to_numpy()]
    cosines = [np.einsum("ij,ij->i", vectors[row], vectors[other]) for row, other in _batches(pairs)]
    return _links(
        pairs, cosines, np.where(in_one_script, SAME_MEANING, SAME_MEANING_IN_ANOTHER_SCRIPT), "meaning"
    )


def strongest(links: pl.DataFrame) -> pl.DataFrame:
    """At most five links for each row: the closest, and always that to the lowest `other`, the earliest post.

    Choosing among earlier links and new ones gives the same as choosing among all at once.
    """
    distinct = links.sort("similarity", "matched_by", descending=True).unique(["row", "other"], keep="first")
    is_earliest = pl.col("other") == pl.col("other").min().over("row")
    ranked = distinct.sort("row", ~is_earliest, -pl.col("similarity"), "other")
    return ranked.filter(pl.int_range(pl.len()).over("row") < MOST_LINKS)


def _batches(pairs: pl.DataFrame) -> Iterator[tuple[Rows, Rows]]:
    return ((batch["row"].to_numpy(), batch["other"].to_numpy()) for batch in pairs.iter_slices(10_000))


def _links(
    pairs: pl.DataFrame, cosines: list[NDArray[np.float32]], least: ArrayLike, matched_by: str
) -> pl.DataFrame:
    similarity = np.concatenate([[], *cosines]).round(4).clip(max=1)
    links = pairs.with_columns(similarity=similarity, matched_by=pl.lit(matched_by))
    return links.filter(similarity >= least)
