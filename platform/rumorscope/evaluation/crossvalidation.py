"""One detector's score on cascades that it has not seen."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from typing import Any

import polars as pl

from rumorscope.corpus import Corpus
from rumorscope.defaults import DETECTOR
from rumorscope.detectors import Detector, Named, create_detector
from rumorscope.errors import InputError
from rumorscope.evaluation.audit import audit
from rumorscope.evaluation.folds import Folds, Unsplittable, split_folds
from rumorscope.evaluation.intervals import Bootstrap
from rumorscope.evaluation.metrics import metrics, over_seeds
from rumorscope.evaluation.report import AS_SET, Report
from rumorscope.evaluation.trials import Bench, Condition, Trials


@dataclass(frozen=True, eq=False)
class Evaluation:
    predictions: pl.DataFrame  # of the first seed: news_id, predicted, risk, probabilities, label, fold
    metrics: dict[str, Any]

    def report(self) -> Report:
        """Return the scores in the shape that `experiment` gives, for a table or a file."""
        scores, as_set = self.metrics, dict(zip(("experiment", "condition"), AS_SET, strict=True))
        splits = [
            {name: split[name] for name in ("split", "folds", "notes", "audit")}
            | {"results": [as_set | split | {"change": None, "p": None}], "comparisons": []}
            for split in filter(None, (scores["hard_split"], scores))
        ]
        settings = {scores["detector"]: scores["settings"]}
        return Report(settings=settings, within_seconds=scores["within_seconds"], splits=splits)


def evaluate(
    corpus: Corpus,
    detector: Named = DETECTOR,
    *,
    split: str | None = None,
    folds: pl.DataFrame | None = None,
    fold: str | None = None,
    within: timedelta | None = None,
    seeds: int = 1,
    suspicious: Sequence[str] = (),
    bench: Bench | None = None,
) -> Evaluation:
    """Cross-validate on the labelled cascades, each cut at the age `within`.

    `folds` has `news_id` and `fold`, and takes the place of `split`. With `fold`, only that one is tested.
    """
    detector = create_detector(detector)

    def on(chosen: Folds) -> Evaluation:
        chosen = chosen.with_duplicates()
        trials, conditions = Trials(chosen, bench or Bench()), [Condition(within=within)]
        (result,) = measure(trials, detector, conditions, seeds, Bootstrap.of(chosen))
        return replace(result, metrics=describe(chosen) | result.metrics)

    asked, *hard = map(on, with_hard_split(corpus, split, folds, fold, suspicious))
    how = {"settings": asdict(detector), "within_seconds": None if within is None else within.total_seconds()}
    return replace(asked, metrics=asked.metrics | how | {"hard_split": hard[0].metrics if hard else None})


def with_hard_split(
    corpus: Corpus, split: str | None, given: pl.DataFrame | None, fold: str | None, suspicious: Sequence[str]
) -> list[Folds]:
    """Return the folds asked for and, since a random split flatters, the hard split beside that one."""
    asked = split_folds(corpus, split, given, suspicious).only(fold)
    if split == "random" and given is None:
        with suppress(Unsplittable):
            hard = split_folds(corpus, None, None, suspicious)
            return [replace(asked, similar=hard.similar), hard.only(fold and next(iter(hard.parts)))]
    return [asked]


def describe(folds: Folds) -> dict[str, Any]:
    return {"split": folds.split, "folds": list(folds.parts), "notes": folds.notes(), "audit": audit(folds)}


def measure(
    trials: Trials,
    detector: Detector,
    conditions: Sequence[Condition],
    seeds: int,
    bootstrap: Bootstrap | None = None,
) -> list[Evaluation]:
    """Evaluate the detector under each condition. The seeds follow the detector's own, on the same folds."""
    if seeds < 1:
        raise InputError("Give one seed or more")
    runs = [
        trials.predictions(replace(detector, seed=detector.seed + step), conditions) for step in range(seeds)
    ]

    def scores(tables: Sequence[pl.DataFrame]) -> dict[str, Any]:
        by_seed = [metrics(table, trials.folds.classes, trials.folds.suspicious) for table in tables]
        return (
            {"detector": detector.name}
            | over_seeds(by_seed)
            | (bootstrap.intervals(tables) if bootstrap else {})
        )

    return [Evaluation(tables[0], scores(tables)) for tables in zip(*runs, strict=True)]
