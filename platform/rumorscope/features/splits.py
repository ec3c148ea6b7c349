"""Ways to divide labelled posts into folds. Each gives a fold's name for every row of `news`."""

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from rumorscope.corpus.trees import Rows, rows_of
from rumorscope.errors import InputError
from rumorscope.features.duplicates import claim_groups, near_duplicates

SPLITS = ("random", "claim", "event", "time")
FOLDS = 5
MOST_EVENT_FOLDS = 10


def default_split(news: pl.DataFrame) -> str:
    """Return the hardest split that the data allows. A random one puts a claim's copies on both sides."""
    return "event" if news["event"].n_unique() > 1 and not news["event"].has_nulls() else "claim"


def assign_folds(
    news: pl.DataFrame, split: str, seed: int = 0, similar: csr_matrix | None = None
) -> pl.Series:
    """Return each post's fold.

    A null fold is only ever trained on. `similar` is `near_duplicates(news)`, if the caller has it.
    """
    if split == "random":
        return _stratified(np.arange(news.height), news["label"], seed)
    if split == "claim":
        groups = claim_groups(near_duplicates(news) if similar is None else similar)
        return _stratified(groups, news["label"], seed)
    if split == "event":
        if news["event"].has_nulls():
            raise InputError(f"--split event: {news['event'].null_count()} labelled posts have no event")
        events = news["event"].unique().sort()
        if len(events) <= MOST_EVENT_FOLDS:
            return news["event"]
        return _stratified(rows_of(news["event"], events), news["label"], seed)
    if split == "time":
        if news["time"].has_nulls():
            raise InputError(f"--split time: {news['time'].null_count()} labelled posts have no time")
        is_newest = pl.col("time").rank("min") > pl.len() * (FOLDS - 1) / FOLDS
        return news.select(pl.when(is_newest).then(pl.lit("newest"))).to_series()
    raise InputError(f"There is no split {split!r}: choose one of {', '.join(SPLITS)}")


def _stratified(groups: Rows, labels: pl.Series, seed: int) -> pl.Series:
    """Assign whole groups, the largest first, each to the fold that has least of its labels."""
    classes = labels.unique().sort()
    shares = np.zeros((groups.max() + 1, len(classes)))
    np.add.at(shares, (groups, rows_of(labels, classes)), 1)
    order = np.lexsort((np.random.default_rng(seed).random(len(shares)), -shares.sum(axis=1)))
    shares /= shares.sum(axis=0)
    filled, fold = np.zeros((FOLDS, len(classes))), np.zeros(len(shares), int)
    for group in order:
        fold[group] = (filled @ shares[group] + 1e-12 * filled.sum(axis=1)).argmin()
        filled[fold[group]] += shares[group]
    return pl.Series(fold[groups]).cast(pl.String)
