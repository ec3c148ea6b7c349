"""Is a new model no worse than the current one?"""

from dataclasses import replace
from typing import Any

import polars as pl
from sklearn.metrics import f1_score

from rumorscope.corpus import Corpus
from rumorscope.detectors import Detector
from rumorscope.evaluation.folds import Folds
from rumorscope.features.extractors import Extractors

ENOUGH_HELD_OUT = 500


def contest(folds: Folds, new: Detector, current: Detector, extractors: Extractors) -> dict[str, Any]:
    """Each one's macro-F1 on held-out folds: as many as it takes to hold enough cascades.

    Where the current model has seen a fold, it is trained again on its own cascades outside that fold.
    """
    ids, labels = folds.source.news["id"], folds.source.news["label"]
    for_new, for_current = (one.prepare(folds.source, extractors) for one in (new, current))
    is_known, held_out, guesses = current.trained_on(folds.source), [], []
    for trained, tested in folds.parts.values():
        own = trained[is_known[trained]]
        if is_known[tested].any() and labels.gather(own).n_unique() < 2:
            continue
        rival = (
            replace(current).fit(for_current.select(ids.gather(own))) if is_known[tested].any() else current
        )
        fitted = replace(new).fit(for_new.select(ids.gather(trained)))
        guesses.append(
            [
                _guess(one, corpus.select(ids.gather(tested)))
                for one, corpus in ((fitted, for_new), (rival, for_current))
            ]
        )
        held_out += labels.gather(tested).to_list()
        if len(held_out) >= ENOUGH_HELD_OUT:
            break
    scores = [
        float(f1_score(held_out, pl.concat(each), average="macro")) for each in zip(*guesses, strict=True)
    ]
    return {"split": folds.split, "cascades": len(held_out)} | dict(
        zip(("new", "current"), scores, strict=False)
    )


def _guess(detector: Detector, corpus: Corpus) -> pl.Series:
    return pl.Series(detector.classes).gather(detector.classify(corpus)[1])
