"""Which texts make the same claim: candidates from an inverted index, then exact cosines."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from rumorscope.analysis.sketches import FIRST_UNSPACED_KEY, KEYS, key_matrix
from rumorscope.corpus.trees import Rows
from rumorscope.features.text import Embeddings

SAME_WORDING, SAME_MEANING = 0.35, 0.85
SAME_MEANING_IN_ANOTHER_SCRIPT = 0.75  # a translation lies farther off, and so does everything else
MOST_LINKS = 5
TEXTS_A_KEY = 100
CANDIDATES = 20
TEXTS_AT_ONCE = 2000
MATCHES = pl.Schema(
    {"row": pl.Int64(), "other": pl.Int64(), "similarity": pl.Float64(), "matched_by": pl.String()}
)

Flags = NDArray[np.bool_]
Compared = tuple[NDArray[np.float32], ArrayLike]  # cosines, and the least that makes a match


class ClaimIndex:
    """Texts as rows, the earliest first. `vectors` gives the embeddings of rows that have meaning keys."""

    def __init__(
        self, wordings: Sequence[bytes], meanings: Sequence[bytes], vectors: Callable[[Rows], Embeddings]
    ) -> None:
        self.wording, self.meaning, self.vectors = _tfidf(key_matrix(wordings)), key_matrix(meanings), vectors
        self.is_unspaced = self.wording[:, FIRST_UNSPACED_KEY:].power(2).sum(axis=1) > 0.5

    def new_matches(self, is_new: Flags, is_check: Flags) -> pl.DataFrame:
        """From a post's `row` to an `other` post or fact-check, wherever one of the two is new."""
        posts, new_posts = np.flatnonzero(~is_check), np.flatnonzero(is_new & ~is_check)
        between_posts = self._matches(new_posts, posts)
        return pl.concat(
            [
                between_posts,
                between_posts.with_columns(row="other", other="row"),
                self._matches(new_posts, np.flatnonzero(is_check & ~is_new)),
                self._matches(posts, np.flatnonzero(is_check & is_new)),
            ]
        )

    def _matches(self, rows: Rows, among: Rows) -> pl.DataFrame:
        found = [MATCHES.to_frame()]
        for by, keys, compare in (
            ("wording", self.wording, self._wordings),
            ("meaning", self.meaning, self._meanings),
        ):
            for row, other in _candidates(keys, rows, among):
                cosines, least = compare(row, other)
                similarity = cosines.astype(np.float64).round(4).clip(max=1)
                pairs = pl.DataFrame({"row": row, "other": other, "similarity": similarity})
                found.append(pairs.filter(similarity >= least).with_columns(matched_by=pl.lit(by)))
        return pl.concat(found)

    def _wordings(self, row: Rows, other: Rows) -> Compared:
        return self.wording[row].multiply(self.wording[other]).sum(axis=1), SAME_WORDING

    def _meanings(self, row: Rows, other: Rows) -> Compared:
        needed, places = np.unique([row, other], return_inverse=True)
        left, right = self.vectors(needed)[places.reshape(2, -1)]
        in_one_script = self.is_unspaced[row] == self.is_unspaced[other]
        least = np.where(in_one_script, SAME_MEANING, SAME_MEANING_IN_ANOTHER_SCRIPT)
        return np.einsum("ij,ij->i", left, right), least


def strongest(matches: pl.DataFrame, is_check: Flags) -> pl.DataFrame:
    """At most five posts for each row, and five fact-checks: the closest, and always the earliest post.

    Choosing among earlier links and new matches gives the same as choosing among all matches at once.
    """
    distinct = matches.sort("similarity", "matched_by", descending=True).unique(
        ["row", "other"], keep="first"
    )
    distinct = distinct.with_columns(is_check=pl.Series(is_check).gather(distinct["other"]))
    is_earliest = ~pl.col("is_check") & (pl.col("other") == pl.col("other").min().over("row", "is_check"))
    ranked = distinct.sort("row", ~is_earliest, -pl.col("similarity"), "other")
    return ranked.filter(pl.int_range(pl.len()).over("row", "is_check") < MOST_LINKS).drop("is_check")


def _tfidf(keys: csr_array) -> csr_array:
    # As if among at least a thousand texts, or a small workspace would take every shared word for common.
    texts_with = np.bincount(keys.indices, minlength=KEYS)[keys.indices]
    keys.data = np.log((keys.shape[0] + 1000) / texts_with).astype(np.float32)
    keys.data /= np.repeat(np.sqrt(keys.power(2).sum(axis=1)), np.diff(keys.indptr))
    return keys


def _candidates(keys: csr_array, rows: Rows, among: Rows) -> Iterator[tuple[Rows, Rows]]:
    """For each row, the texts that share most with it. A key lists only its earliest, to bound the work."""
    if not (keys.nnz and len(rows) and len(among)):
        return
    listed = keys[among].T.tocsr()
    listed.data[
        np.arange(listed.nnz) - np.repeat(listed.indptr[:-1], np.diff(listed.indptr)) >= TEXTS_A_KEY
    ] = 0
    listed.eliminate_zeros()
    for start in range(0, len(rows), TEXTS_AT_ONCE):
        some = rows[start : start + TEXTS_AT_ONCE]
        shared = (keys[some] @ listed).tocoo()
        pairs = pl.DataFrame({"row": some[shared.row], "other": among[shared.col], "shared": shared.data})
        best = (
            pairs.filter(pl.col("row") != pl.col("other"))
            .group_by("row")
            .agg(pl.col("other").top_k_by(["shared", -pl.col("other")], CANDIDATES))
            .explode("other")
        )
        if best.height:
            yield best["row"].to_numpy(), best["other"].to_numpy()
