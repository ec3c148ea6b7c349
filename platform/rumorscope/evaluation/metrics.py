"""Scores over pooled out-of-fold predictions."""

from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score, confusion_matrix, f1_score, roc_auc_score

CALIBRATION_BINS = 10
SURE_SHARE = 0.8
AVERAGED = ("macro_f1", "accuracy", "roc_auc", "pr_auc", "calibration_error", "accuracy_of_surest")


def metrics(predictions: pl.DataFrame, classes: list[str], suspicious: list[str]) -> dict[str, Any]:
    """Score pooled predictions.

    The areas under curves and the calibration are of the risk, against having a suspicious label.
    """
    labels, predicted = predictions["label"].to_numpy(), predictions["predicted"].to_numpy()
    scored = sorted({*labels, *predicted})
    f1 = f1_score(labels, predicted, labels=scored, average=None, zero_division=0)
    is_suspicious, risk = predictions["label"].is_in(suspicious), predictions["risk"]
    has_both = is_suspicious.n_unique() == 2
    bins = _calibration(risk, is_suspicious)
    certainty = predictions["probabilities"].struct.unnest().max_horizontal().to_numpy()
    surest = np.argsort(-certainty, kind="stable")[: round(SURE_SHARE * len(labels))]
    return {
        "cascades": predictions.height,
        "macro_f1": float(f1.mean()),
        "accuracy": float((labels == predicted).mean()),
        "roc_auc": float(roc_auc_score(is_suspicious, risk)) if has_both else None,
        "pr_auc": float(average_precision_score(is_suspicious, risk)) if has_both else None,
        "calibration_error": float(
            np.average((bins["risk"] - bins["suspicious"]).abs(), weights=bins["cascades"])
        ),
        "accuracy_of_surest": float((labels == predicted)[surest].mean()),
        "f1": dict(zip(scored, f1.tolist(), strict=True)),
        "classes": classes,
        "confusion": confusion_matrix(labels, predicted, labels=classes).tolist(),
        "calibration": bins.to_dicts(),
    }


def over_seeds(runs: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Average the runs' scores, with standard deviations under `spread`.

    The two tables are the first seed's.
    """
    values = {name: [run[name] for run in runs] for name in AVERAGED if runs[0][name] is not None}
    return (
        runs[0]
        | {name: fmean(by_seed) for name, by_seed in values.items()}
        | {
            "f1": {label: fmean(run["f1"].get(label, 0) for run in runs) for label in runs[0]["f1"]},
            "seeds": len(runs),
            "spread": {name: stdev(by_seed) for name, by_seed in values.items() if len(by_seed) > 1},
        }
    )


def mcnemar(predictions: pl.DataFrame, rival: pl.DataFrame) -> dict[str, Any]:
    """Run McNemar's exact test on two tables of the same cascades.

    Return how many each alone got right, and the p-value.
    """
    first, second = ((table["predicted"] == table["label"]) for table in (predictions, rival))
    only_first, only_second = int((first & ~second).sum()), int((second & ~first).sum())
    p = binomtest(only_first, only_first + only_second).pvalue if only_first + only_second else 1
    return {"only_first": only_first, "only_second": only_second, "p": float(p)}


def _calibration(risk: pl.Series, is_suspicious: pl.Series) -> pl.DataFrame:
    tenth = (pl.col("risk") * CALIBRATION_BINS).floor().clip(0, CALIBRATION_BINS - 1)
    table = pl.DataFrame({"risk": risk, "suspicious": is_suspicious}).with_columns(bin=tenth)
    return table.group_by("bin").agg(pl.all().mean(), cascades=pl.len()).sort("bin").drop("bin")
