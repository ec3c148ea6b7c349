"""The leak audit: how well the folds can be passed with things that say nothing about a claim."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.special import xlogy
from sklearn.metrics import f1_score
from sklearn.tree import DecisionTreeClassifier

from rumorscope.corpus import Corpus
from rumorscope.corpus.trees import Rows, rows_of
from rumorscope.evaluation.folds import Folds
from rumorscope.features.duplicates import near_duplicates
from rumorscope.features.profiles import author_profiles
from rumorscope.features.text import post_text

LEAST_MARGIN = 0.15  # over chance, for a probe to be flagged
MOST_DUPLICATES = 0.05
FIELDS = ("author", "time", "title", "text", "url", "event", "domain")
PROFILE_FIELDS = ("name", "followers", "following", "posts", "verified", "verified_type", "created")

Guess = Callable[[Rows, Rows], Rows]  # from training and test rows, to the test rows' classes


def audit(folds: Folds) -> dict[str, Any]:
    """Return each probe's macro-F1 on these folds, and the share of test posts with a copy in training."""
    is_transfer = folds.target is not folds.source
    news = pl.concat(map(_fields, [folds.source, folds.target][: 1 + is_transfer]))
    parts = [(trained, tested + is_transfer * len(folds.source)) for trained, tested in folds.parts.values()]
    targets = rows_of(news["label"], pl.Series(folds.classes))
    truth = np.concatenate([targets[tested] for _, tested in parts])
    chance = 1 / len(np.unique(truth))
    margin = max(LEAST_MARGIN, 1.5 / len(truth) ** 0.5)  # three standard errors, where the posts are few

    word = _OneWordProbe(news, targets)
    guesses: dict[str, Guess] = {
        "date": _by_tree(news.select(pl.col("time").rank("dense")), targets),
        "hour of the day": _by_tree(news.select(pl.col("time").dt.hour()), targets),
        "id": _by_tree(
            news.select(pl.struct(length=pl.col("id").str.len_chars(), id="id").rank("dense")), targets
        ),
        "author": _by_author(news["author"], targets),
        "missing fields": _by_tree(news.select(pl.col(*FIELDS, *PROFILE_FIELDS).is_null()), targets),
        "one word": word,
    }
    probes = []
    for name, guess in guesses.items():
        guessed = np.concatenate([guess(*rows) for rows in parts])
        score = float(f1_score(truth, guessed, average="macro"))
        probes.append({"probe": name, "macro_f1": score, "flagged": score >= chance + margin, "word": None})
    probes[-1]["word"] = Counter(word.chosen).most_common(1)[0][0]

    similar = near_duplicates(news) if folds.similar is None else folds.similar
    share = float(
        np.concatenate([similar[tested][:, trained].getnnz(1) > 0 for trained, tested in parts]).mean()
    )
    return {
        "chance": chance,
        "probes": probes,
        "near_duplicates": share,
        "flags": _flags(probes, chance, share),
    }


def _flags(probes: list[dict[str, Any]], chance: float, duplicates: float) -> list[str]:
    flags = [
        f"The {'word ' + repr(probe['word']) if probe['word'] else probe['probe']} alone: "
        f"macro-F1 {probe['macro_f1']:.1%}, where chance is {chance:.0%}"
        for probe in probes
        if probe["flagged"]
    ]
    if duplicates > MOST_DUPLICATES:
        flags.append(f"{duplicates:.0%} of the test posts have a near-duplicate in training")
    return flags


def _fields(corpus: Corpus) -> pl.DataFrame:
    return corpus.news.select("id", "label", *FIELDS).hstack(author_profiles(corpus).select(PROFILE_FIELDS))


def _by_tree(columns: pl.DataFrame, targets: Rows) -> Guess:
    values = columns.cast(pl.Float32).fill_null(-1).to_numpy()
    tree = DecisionTreeClassifier(min_samples_leaf=3, class_weight="balanced", random_state=0)
    return lambda trained, tested: tree.fit(values[trained], targets[trained]).predict(values[tested])


def _by_author(authors: pl.Series, targets: Rows) -> Guess:
    """Build a probe that guesses an author's commonest class.

    New authors get the commonest class of those with one post.
    """
    author = rows_of(authors, authors.drop_nulls().unique().sort())

    def guess(trained: Rows, tested: Rows) -> Rows:
        counts = np.zeros((author.max() + 2, targets.max() + 1))
        np.add.at(counts, (author[trained], targets[trained]), 1)
        counts[-1] = 0  # nobody
        newcomers = counts[counts.sum(axis=1) == 1].sum(axis=0)
        return (counts + newcomers / (newcomers.sum() + 1))[author[tested]].argmax(axis=1)

    return guess


class _OneWordProbe:
    """Guesses from the one word, or pair of Chinese characters, that says most about the training labels."""

    def __init__(self, news: pl.DataFrame, targets: Rows) -> None:
        text = post_text().str.to_lowercase()
        from_second = text.str.replace_all(r"\p{Han}(\p{Han}*)", " $1")
        words = pl.concat_list(
            variant.str.extract_all(r"\p{Han}{2}|[\w&&\P{Han}]+") for variant in (text, from_second)
        )
        found = news.select(word=words.list.unique()).with_row_index().explode("word").drop_nulls()
        self.words, self.targets = found["word"].append(pl.Series([""])).unique().sort(), targets
        cells = (found["index"].to_numpy(), rows_of(found["word"], self.words))
        self.posts = csr_matrix((np.ones(found.height), cells), (news.height, len(self.words)))
        self.chosen: list[str] = []

    def __call__(self, trained: Rows, tested: Rows) -> Rows:
        classes = np.eye(self.targets.max() + 1)[self.targets[trained]]
        classes /= np.maximum(classes.sum(axis=0), 1)
        present = self.posts[trained].T @ classes
        absent = (classes.sum(axis=0) - present).clip(0)
        best = int((_entropy(present) + _entropy(absent)).round(9).argmin())
        self.chosen.append(self.words[best])
        return np.where(
            self.posts[tested, best].toarray()[:, 0], present[best].argmax(), absent[best].argmax()
        )


def _entropy(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    total = weights.sum(axis=1)
    return xlogy(total, total) - xlogy(weights, weights).sum(axis=1)
