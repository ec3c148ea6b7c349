"""Whether a new model may take over: tests against chance, the default ranking and the current model."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.metrics import f1_score

from rumorscope.detectors import Detector
from rumorscope.evaluation.folds import Folds
from rumorscope.features.extractors import Extractors

ENOUGH_HELD_OUT = 500
FEWEST_OF_A_SIDE = 10
RESAMPLES, LEAST_SHARE_WON = 400, 0.95


def first_folds(folds: Folds) -> Folds:
    """Keep the first folds, as many as it takes to hold out `ENOUGH_HELD_OUT` cascades."""
    sizes = np.cumsum([len(tested) for _, tested in folds.parts.values()])
    return replace(
        folds, parts=dict(list(folds.parts.items())[: np.searchsorted(sizes, ENOUGH_HELD_OUT) + 1])
    )


def skill(held_out: pl.DataFrame, suspicious: list[str]) -> dict[str, Any]:
    """Test held-out predictions, with their `label`, `predicted`, `risk` and default `priority`.

    The model has `passed` if, in 95% of bootstrap samples, its ROC AUC is above both a half and the default
    ranking's, and its macro-F1 above that of guessing.
    """
    is_suspicious = held_out["label"].is_in(suspicious).to_numpy()
    if min(is_suspicious.sum(), (~is_suspicious).sum()) < FEWEST_OF_A_SIDE:
        return {"passed": False, "cascades": held_out.height}
    risk, priority = (held_out[name].to_numpy() for name in ("risk", "priority"))
    names, codes = np.unique(
        held_out.select("label", "predicted").to_numpy().astype(str), return_inverse=True
    )
    labels, predicted = codes.reshape(-1, 2).T

    def scores(rows: NDArray[np.intp]) -> tuple[float, ...]:
        aucs = (_roc_auc(is_suspicious[rows], values[rows]) for values in (risk, priority))
        return *aucs, _macro_f1(labels[rows], predicted[rows], len(names))

    random, sides = np.random.default_rng(0), (np.flatnonzero(is_suspicious), np.flatnonzero(~is_suspicious))
    samples = (np.concatenate([random.choice(side, len(side)) for side in sides]) for _ in range(RESAMPLES))
    won = [auc > max(default, 0.5) and f1 > 1 / len(names) for auc, default, f1 in map(scores, samples)]
    measured = dict(
        zip(("roc_auc", "default_roc_auc", "macro_f1"), scores(np.arange(held_out.height)), strict=True)
    )
    return {"passed": bool(np.mean(won) >= LEAST_SHARE_WON), "cascades": held_out.height} | measured


def contest(
    folds: Folds, held_out: pl.DataFrame, current: Detector, extractors: Extractors
) -> dict[str, Any]:
    """Compare the macro-F1 of the `held_out` predictions with the current model's on the same cascades.

    Where the current model has seen a fold, it is trained again on its own cascades outside that fold.
    """
    ids, labels = folds.source.news["id"], folds.source.news["label"]
    corpus, is_known, guesses = (
        current.prepare(folds.source, extractors),
        current.trained_on(folds.source),
        [],
    )
    for trained, tested in folds.parts.values():
        own = trained[is_known[trained]]
        if is_known[tested].any() and labels.gather(own).n_unique() < 2:
            continue
        rival = replace(current).fit(corpus.select(ids.gather(own))) if is_known[tested].any() else current
        chosen = rival.classify(corpus.select(ids.gather(tested)))[1]
        guesses.append(
            pl.DataFrame({"news_id": ids.gather(tested), "current": pl.Series(rival.classes).gather(chosen)})
        )
    if not guesses:
        return {}
    both = held_out.join(pl.concat(guesses), on="news_id")
    new, old = (
        float(f1_score(both["label"], both[name], average="macro")) for name in ("predicted", "current")
    )
    return {"split": folds.split, "cascades": both.height, "new": new, "current": old}


def _roc_auc(is_positive: NDArray[np.bool_], values: NDArray[np.float64]) -> float:
    """Compute ROC AUC from ranks, as scikit-learn's checks would take most of the bootstrap's time."""
    ranks = rankdata(values)
    return float(0.5 + (ranks[is_positive].mean() - ranks[~is_positive].mean()) / len(ranks))


def _macro_f1(labels: NDArray[np.intp], predicted: NDArray[np.intp], classes: int) -> float:
    right = np.bincount(labels[labels == predicted], minlength=classes)
    return float((2 * right / np.bincount(np.r_[labels, predicted], minlength=classes).clip(1)).mean())
