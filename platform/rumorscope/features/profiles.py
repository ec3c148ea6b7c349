"""The author's profile. What is missing is filled with what is usual, since a gap can give the label away."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rumorscope.corpus import Corpus
from rumorscope.corpus.keys import keys_of
from rumorscope.corpus.trees import rows_of

BINS = 16
COUNTS = ("followers", "posts")
PROFILE_WIDTH = BINS * (len(COUNTS) + 1)

Usual = dict[str, NDArray[np.generic]]


def author_profiles(corpus: Corpus) -> pl.DataFrame:
    """A row for each post."""
    authors = corpus.news.select(id="author").join(corpus.users, on="id", how="left", maintain_order="left")
    return authors.with_columns(kind=pl.coalesce("verified_type", pl.col("verified").cast(pl.String)))


def usual_profile(corpus: Corpus) -> Usual:
    """The median counts, and the kinds of verification with the commonest first."""
    authors = author_profiles(corpus)
    kinds = authors["kind"].drop_nulls().value_counts().sort(-pl.col("count").cast(pl.Int64), "kind")
    return {
        "median_counts": authors.select(pl.col(COUNTS).median().fill_null(0)).to_numpy()[0],
        "common_kinds": keys_of("kind", kinds["kind"].head(BINS - 1)),
    }


def profile_bins(corpus: Corpus, usual: Usual) -> NDArray[np.float32]:
    """BCCU's 48 one-hot values: followers and posts in half powers of ten, and the kind of verification."""
    authors = author_profiles(corpus)
    counts = authors.select(COUNTS).cast(pl.Float64).to_numpy()
    counts = np.where(np.isnan(counts), usual["median_counts"], counts).clip(0)
    kind = rows_of(
        pl.Series(keys_of("kind", authors["kind"].fill_null(""))), pl.Series(usual["common_kinds"])
    )
    kind[authors["kind"].is_null().to_numpy()] = 0
    bins = np.column_stack([np.minimum(2 * np.log10(1 + counts), BINS - 1).astype(int), kind])
    return np.eye(BINS, dtype=np.float32)[bins].reshape(len(bins), PROFILE_WIDTH)
