"""Ridge models on sparse counts: n-grams of the post and of its replies, and accounts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from rumorscope.affect import own_words
from rumorscope.affect.ngrams import Bags, Index, locate
from rumorscope.corpus import Corpus
from rumorscope.corpus.keys import keys_of
from rumorscope.corpus.trees import TOP, Rows, rows_of
from rumorscope.detectors.contract import Arrays, Floats
from rumorscope.detectors.fusion.ridge import dual_ridge
from rumorscope.detectors.fusion.signals import Signal
from rumorscope.features.bags import bags_of
from rumorscope.features.extractors import post_words

MOST_REPLIES, LONGEST_REPLY, MOST_ACCOUNTS = 300, 500, 5000


@dataclass(frozen=True, eq=False)
class Items:
    """Texts or accounts, each with its cascade, its age and its row among the interactions."""

    bags: Bags
    cascade: Rows
    age: Floats
    interaction: Rows
    cascades: int

    @classmethod
    def of(cls, corpus: Corpus, rows: pl.DataFrame, bags: Bags) -> Self:
        cascade = rows_of(rows["news_id"], corpus.news["id"])
        return cls(bags, cascade, rows["age"].to_numpy(), rows["index"].to_numpy(), len(corpus))

    def summed(self, counts: csr_matrix, age: float = inf) -> csr_matrix:
        """Sum the items' rows into a row for each cascade, as it was at that age."""
        early = np.flatnonzero(self.age <= age)
        members = (np.ones(len(early), np.float32), (self.cascade[early], early))
        return csr_matrix(members, (self.cascades, len(self.age))) @ counts


def counts_in(bags: Bags, vocabulary: Index) -> csr_matrix:
    """Return `[bags, vocabulary]` counts, without the keys that the vocabulary lacks."""
    columns = locate(bags.keys, vocabulary)
    found = columns >= 0
    starts = np.append(0, found.cumsum(dtype=np.int32))[bags.starts]
    return csr_matrix(
        (np.ones(starts[-1], np.float32), columns[found], starts), (len(starts) - 1, len(vocabulary.keys))
    )


def for_scoring(learnt: Arrays) -> Arrays:
    """Add the vocabulary's index and float32 weights, so that each call need not compute them again."""
    _, runs, shift = Index.of(learnt["keys"])
    return learnt | {"runs": runs, "shift": np.array(shift), "weights": learnt["weights"].astype(np.float32)}


def vocabulary_of(learnt: Arrays) -> Index:
    return Index(learnt["keys"], learnt["runs"], learnt["shift"].item())


@dataclass(frozen=True, eq=False)
class SparseModel:
    """A ridge regression on a corpus's items. `learnt` has a model for each inner fold, or just one."""

    items: Items
    counts: csr_matrix
    learnt: Arrays

    def rows(self, age: float = inf) -> csr_matrix:
        """Return a unit vector for each cascade at that age.

        Unknown accounts count towards the length, since in training there are none.
        """
        return self._whole if age == inf else self._rows(age)

    @cached_property
    def _whole(self) -> csr_matrix:
        return self._rows(inf)

    def _rows(self, age: float) -> csr_matrix:
        rows = self.items.summed(self.counts, age)
        cascade = np.repeat(np.arange(rows.shape[0]), rows.getnnz(axis=1))
        if "rarity" in self.learnt:
            rows.data = (1 + np.log(rows.data)) * self.learnt["rarity"][rows.indices]
            squares = np.bincount(cascade, rows.data**2)
        else:
            squares = np.bincount(self.items.cascade[self.items.age <= age])
        rows.data /= np.sqrt(squares)[cascade]
        return rows

    def scores(self, rows: csr_matrix) -> Floats:
        """Return `[cascades, models, scores]`. Accounts get no intercept, so unknown ones score zero."""
        weights, bias = self.learnt["weights"], self.learnt["bias"]
        scores = (rows @ weights.reshape(-1, bias.size).astype(np.float32, copy=False)).reshape(
            -1, *bias.shape
        )
        return scores + bias * (rows.getnnz(axis=1) > 0)[:, None, None] * ("rarity" in self.learnt)


@dataclass(frozen=True)
class View:
    items: Callable[[Corpus], Items]
    penalty: float
    fewest: int = 1  # cascades that an n-gram must be in. Accounts are all kept

    def read(self, corpus: Corpus, learnt: Arrays) -> SparseModel:
        items = self.items(corpus)
        return SparseModel(items, counts_in(items.bags, vocabulary_of(learnt)), learnt)

    def fit(self, corpus: Corpus, targets: Floats, weights: Floats) -> SparseModel:
        items = self.items(corpus)
        keys, occurrences = np.unique(items.bags.keys, return_counts=True)
        counts = counts_in(items.bags, Index.of(keys := keys[occurrences >= self.fewest]))
        whole = items.summed(counts)
        cascades = whole.getnnz(axis=0)
        if self.fewest > 1:
            kept = np.flatnonzero(cascades >= self.fewest)
            rarity = np.log((1 + len(corpus)) / (1 + cascades[kept])) + 1
            model = SparseModel(
                items, counts[:, kept], {"keys": keys[kept], "rarity": rarity.astype(np.float16)}
            )
        else:
            only_in = np.where(cascades == 1, whole.T @ np.arange(len(corpus)), TOP)
            model = SparseModel(items, counts, {"keys": keys, "only_in": only_in.astype(np.int32)})

        rows = model.rows()
        weights = weights * (rows.getnnz(axis=1) > 0)[:, None]
        dual = dual_ridge(
            lambda coefficients: rows @ (rows.T @ coefficients.astype(np.float32)),
            targets,
            weights,
            self.penalty,
        )
        primal = rows.T @ dual.reshape(len(dual), -1).astype(np.float32)
        model.learnt.update(weights=primal.reshape(-1, *dual.shape[1:]), bias=dual.sum(axis=0))
        return model


def _post(corpus: Corpus) -> Items:
    posts = _roots(corpus, post_words())
    return Items.of(corpus, posts, bags_of(posts["item"]))


def _replies(corpus: Corpus) -> Items:
    replies = _first(corpus, own_words(pl.col("text")).str.head(LONGEST_REPLY), MOST_REPLIES)
    return Items.of(corpus, replies, bags_of(replies["item"]))


def _author(corpus: Corpus) -> Items:
    return _accounts(corpus, _roots(corpus, pl.col("author")))


def _engaged(corpus: Corpus) -> Items:
    once = pl.when(pl.struct("news_id", "user_id").is_first_distinct()).then("user_id")
    return _accounts(corpus, _first(corpus, once, MOST_ACCOUNTS))


def _roots(corpus: Corpus, item: pl.Expr) -> pl.DataFrame:
    return corpus.news.select(news_id="id", age=-inf, index=TOP, item=item).filter(pl.col("item") != "")


def _first(corpus: Corpus, item: pl.Expr, most: int) -> pl.DataFrame:
    rows = corpus.interactions.select("news_id", "age", index=pl.int_range(pl.len()), item=item)
    return rows.filter(pl.col("item") != "").filter(pl.int_range(pl.len()).over("news_id") < most)


def _accounts(corpus: Corpus, rows: pl.DataFrame) -> Items:
    return Items.of(corpus, rows, Bags(np.arange(rows.height + 1), keys_of(corpus.platform, rows["item"])))


VIEWS: dict[Signal, View] = {
    "post-words": View(_post, penalty=1.5, fewest=2),
    "reply-words": View(_replies, penalty=0.1, fewest=3),
    "author": View(_author, penalty=2),
    "accounts": View(_engaged, penalty=0.1),
}
