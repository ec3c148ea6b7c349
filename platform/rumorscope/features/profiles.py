"""The author's profile. What is missing is filled with what is usual, since a gap can give the label away."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rumorscope.corpus import Corpus
from rumorscope.corpus.keys import keys_of
from rumorscope.corpus.trees import Rows, rows_of

BINS = 16
COUNTS = ("followers", "posts")
PROFILE_WIDTH = BINS * (len(COUNTS) + 1)

Usual = dict[str, NDArray[Any]]


def author_profiles(corpus: Corpus) -> pl.DataFrame:
    """Return the author's profile for each post."""
    authors = corpus.news.select(id="author").join(corpus.users, on="id", how="left", maintain_order="left")
    return authors.with_columns(kind=pl.coalesce("verified_type", pl.col("verified").cast(pl.String)))


def usual_profile(corpus: Corpus) -> Usual:
    """Return the median counts, and the kinds of verification with the commonest first."""
    authors = author_profiles(corpus)
    kinds = authors["kind"].drop_nulls().value_counts().sort(-pl.col("count").cast(pl.Int64), "kind")
    return {
        "median_counts": authors.select(pl.col(COUNTS).median().fill_null(0)).to_numpy()[0],
        "common_kinds": keys_of("kind", kinds["kind"].head(BINS - 1)),
    }


def profile_bins(corpus: Corpus, usual: Usual) -> NDArray[np.float32]:
    """Return BCCU's 48 one-hot values: followers and posts in half powers of ten, and verification kind."""
    authors = author_profiles(corpus)
    counts = authors.select(COUNTS).cast(pl.Float64).to_numpy()
    counts = np.where(np.isnan(counts), usual["median_counts"], counts).clip(0)
    kind = np.where(authors["kind"].is_null(), 0, kind_ranks(authors, usual))
    bins = np.column_stack([np.minimum(2 * np.log10(1 + counts), BINS - 1).astype(int), kind])
    return np.eye(BINS, dtype=np.float32)[bins].reshape(len(bins), PROFILE_WIDTH)


def kind_ranks(authors: pl.DataFrame, usual: Usual) -> Rows:
    """Return each author's place among the common kinds of verification, or `TOP`."""
    return rows_of(
        pl.Series(keys_of("kind", authors["kind"].fill_null(""))), pl.Series(usual["common_kinds"])
    )


def with_borrowed_profiles(corpus: Corpus, random: np.random.Generator) -> Corpus:
    """Fill each missing profile with a random author's, since trees could single out a median in training."""
    somebody = pl.coalesce("author", pl.format("\0{}", pl.int_range(pl.len())))
    named = replace(corpus, news=corpus.news.with_columns(author=somebody))
    authors = author_profiles(named).select(corpus.users.columns)
    is_known = authors.select(
        pl.any_horizontal(pl.col(*COUNTS, "following", "verified").is_not_null())
    ).to_series()
    if not is_known.any():
        return corpus
    lacking = authors.filter(~is_known)["id"].unique(maintain_order=True)
    lenders = authors.filter(is_known)
    borrowed = lenders[random.integers(lenders.height, size=len(lacking))].with_columns(lacking)
    return replace(named, users=pl.concat([lenders.unique("id"), borrowed]))
