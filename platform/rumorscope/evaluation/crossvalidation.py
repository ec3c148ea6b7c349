"""Trains a fresh detector for each fold, and pools its predictions for the cascades held out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl

from rumorscope.corpus import Corpus
from rumorscope.defaults import DETECTOR
from rumorscope.detectors import Detector, create_detector
from rumorscope.detectors.contract import classes_of, labelled_by_content
from rumorscope.detectors.verdicts import suspicious_among, verdict_table
from rumorscope.errors import InputError
from rumorscope.evaluation.metrics import metrics
from rumorscope.evaluation.splits import assign_folds, default_split
from rumorscope.features.extractors import Extractors


class Unsplittable(InputError):
    """The labelled cascades are too few, or too alike, for this split."""


@dataclass(frozen=True, eq=False)
class Evaluation:
    predictions: pl.DataFrame  # news_id, predicted, risk, probabilities, label, fold
    metrics: dict[str, Any]


def evaluate(
    corpus: Corpus,
    detector: str | Detector = DETECTOR,
    *,
    split: str | None = None,
    folds: pl.DataFrame | None = None,
    within: timedelta | None = None,
    suspicious: Sequence[str] = (),
    track: Callable[[list[str]], Iterable[str]] = iter,
) -> Evaluation:
    """Cross-validates on the labelled cascades, each cut at the age `within`.

    `folds` has `news_id` and `fold`, and takes the place of `split`. Cascades that it omits are left out.
    """
    detector = create_detector(detector) if isinstance(detector, str) else detector
    corpus, split, fold_of = _folded(corpus.select(labelled_by_content(corpus)), split, folds, detector.seed)
    labels, ids = corpus.news["label"], corpus.news["id"]
    classes = classes_of(corpus)
    suspicious = suspicious_among(classes, suspicious)
    held_out = {fold: fold_of.eq_missing(fold) for fold in fold_of.drop_nulls().unique().sort()}
    if not held_out or any(labels.filter(~held).n_unique() < 2 for held in held_out.values()):
        raise Unsplittable(
            f"The {split} split of these {len(ids)} labelled cascades leaves a fold fewer than two labels "
            "to learn from. Label more cascades, or try another --split."
        )

    corpus = detector.prepare(corpus if within is None else corpus.within(within), Extractors())
    tables, notes = [], []
    for fold in track(list(held_out)):
        fitted = replace(detector).fit(corpus.select(ids.filter(~held_out[fold])))
        tested = corpus.select(ids.filter(held_out[fold]))
        probabilities = np.zeros((len(tested), len(classes)))
        probabilities[:, np.isin(classes, fitted.classes)] = fitted.predict_proba(tested)
        table = verdict_table(tested.news["id"], probabilities, classes, suspicious)
        tables.append(table.with_columns(tested.news["label"], fold=pl.lit(fold)))
        for part, present in (("training", fitted.classes), ("test", tested.news["label"])):
            notes += [
                f"Fold {fold} has no {label} in its {part} part" for label in classes if label not in present
            ]

    predictions = pl.concat(tables).sort("news_id")
    summary = {"detector": detector.name, "split": split, "folds": len(held_out)}
    return Evaluation(predictions, summary | metrics(predictions, classes, suspicious) | {"notes": notes})


def _folded(
    corpus: Corpus, split: str | None, folds: pl.DataFrame | None, seed: int
) -> tuple[Corpus, str, pl.Series]:
    if not len(corpus):
        raise InputError("There are no labelled cascades to evaluate on")
    if folds is None:
        split = split or default_split(corpus.news)
        return corpus, split, assign_folds(corpus.news, split, seed)
    listed = corpus.news.join(folds, left_on="id", right_on="news_id", maintain_order="left")
    if listed.is_empty():
        raise InputError("None of the folds' news ids is a labelled cascade of this data set")
    return corpus.select(listed["id"]), split or "given", listed["fold"].cast(pl.String)
