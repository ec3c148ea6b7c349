"""Trains a fresh detector for each fold and condition, and pools its held-out predictions."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta
from functools import cached_property, lru_cache
from typing import Any, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray
from xxhash import xxh3_128_hexdigest

from rumorscope.corpus import Corpus
from rumorscope.corpus.keys import revisions
from rumorscope.corpus.trees import Rows
from rumorscope.detectors import Detector
from rumorscope.detectors.verdicts import verdict_table
from rumorscope.evaluation.folds import Folds
from rumorscope.evaluation.noise import NOISES
from rumorscope.evaluation.provenance import code_digest, file_times
from rumorscope.features.extractors import Extractors

Answers = NDArray[np.float64]  # for each cascade, the classes' probabilities and then the chosen one's place


class Memo(Protocol):
    def get(self, key: str, /) -> Answers | None: ...
    def __setitem__(self, key: str, answers: Answers, /) -> None: ...


@dataclass(frozen=True)
class Bench:
    """The extractors, cache and callbacks of a run. A workspace's `memo` outlasts the process."""

    extractors: Extractors = field(default_factory=Extractors)
    memo: Memo = field(default_factory=dict[str, Answers])
    track: Callable[[str, list[Any]], Iterable[Any]] = lambda description, steps: steps
    keep: Callable[[Detector], None] = lambda fitted: None


@dataclass(frozen=True)
class Condition:
    settings: dict[str, Any] = field(default_factory=dict)
    within: timedelta | None = None
    noise: tuple[str, float] | None = None  # of the test cascades alone
    shuffled: bool = False  # the labels, before they are split


class Trials:
    def __init__(self, folds: Folds, bench: Bench) -> None:
        self.folds, self.bench = folds, bench
        self.source, self.target = folds.source, folds.target
        self._fitted = lru_cache(maxsize=1)(self._fit)

    def predictions(self, detector: Detector, conditions: Sequence[Condition]) -> list[pl.DataFrame]:
        """Return a table a condition: `news_id`, `predicted`, `risk`, `probabilities`, `label` and `fold`."""
        tables: list[list[pl.DataFrame]] = [[] for _ in conditions]
        # Those that share a trained model come together, as only the last one is kept.
        order = sorted(range(len(conditions)), key=lambda index: self._training(detector, conditions[index]))
        steps = [(fold, index) for fold in self.folds.parts for index in order]
        for fold, index in self.bench.track(f"Cross-validating {detector.name}", steps):
            tables[index].append(self._table(detector, conditions[index], fold))
        return [pl.concat(parts).sort("news_id") for parts in tables]

    def _table(self, detector: Detector, condition: Condition, fold: str) -> pl.DataFrame:
        training, rows = self._training(detector, condition), self.folds.parts[fold]
        recipe = [code_digest(type(detector)), training, file_times(json.loads(training)[0])]
        data = [
            self._data_digest,
            repr(condition.within),
            repr(condition.noise),
            *map(np.ndarray.tolist, rows),
        ]
        key = xxh3_128_hexdigest(json.dumps([*recipe, *data]).encode())
        if (answers := self.bench.memo.get(key)) is None:
            answers = self.bench.memo[key] = self._answer(type(detector), training, condition, fold)
        news = _labels(self.folds.target, condition.shuffled).news.select("id", "label")[rows[1]]
        table = verdict_table(news["id"], answers[:, :-1], self.folds.classes, self.folds.suspicious)
        predicted = pl.Series(self.folds.classes).gather(answers[:, -1].astype(int))
        return table.with_columns(news["label"], predicted=predicted, fold=pl.lit(fold))

    @staticmethod
    def _training(detector: Detector, condition: Condition) -> str:
        """Return, as JSON, all that decides the trained model except the data."""
        settings = asdict(detector.with_settings(asdict(detector) | condition.settings))
        cut = None if detector.cuts_by_age or condition.within is None else condition.within.total_seconds()
        return json.dumps([settings, cut, condition.shuffled, detector.name])

    def _fit(self, kind: type[Detector], training: str, fold: str) -> Detector:
        settings, cut, shuffled, _ = json.loads(training)
        detector, is_transfer = kind.with_settings(settings), self.target is not self.source
        self.source = detector.prepare(self.source, self.bench.extractors)
        corpus = _rows(_labels(self.source, shuffled), self.folds.parts[fold][0])
        detector.fit(corpus if cut is None else corpus.within(timedelta(seconds=cut)))
        self.bench.keep(detector)
        self.target = detector.prepare(self.target, self.bench.extractors) if is_transfer else self.source
        return detector

    def _answer(self, kind: type[Detector], training: str, condition: Condition, fold: str) -> Answers:
        fitted = self._fitted(kind, training, fold)
        tested = _rows(self.target, self.folds.parts[fold][1])
        tested = replace(tested, news=tested.news.with_columns(label=pl.lit(None, pl.String)))
        if condition.within is not None:
            tested = tested.within(condition.within)
        if condition.noise:
            tested = NOISES[condition.noise[0]](
                tested, condition.noise[1], np.random.default_rng(fitted.seed)
            )
        learnt, (probabilities, chosen) = (
            np.searchsorted(self.folds.classes, fitted.classes),
            fitted.classify(tested),
        )
        answers = np.zeros((len(tested), len(self.folds.classes) + 1))
        answers[:, learnt], answers[:, -1] = probabilities, learnt[chosen]
        return answers

    @cached_property
    def _data_digest(self) -> str:
        corpora = {id(corpus): corpus for corpus in (self.folds.source, self.folds.target)}.values()
        parts = [
            [corpus.platform, revisions(corpus), corpus.users.sort("id").write_csv()] for corpus in corpora
        ]
        return xxh3_128_hexdigest(json.dumps(parts).encode())


def _rows(corpus: Corpus, rows: Rows) -> Corpus:
    return corpus.select(corpus.news["id"].gather(rows))


def _labels(corpus: Corpus, shuffled: bool) -> Corpus:
    if not shuffled:
        return corpus
    labels = corpus.news["label"].gather(np.random.default_rng(0).permutation(len(corpus)))
    return replace(corpus, news=corpus.news.with_columns(labels))
