"""Scores over pooled out-of-fold predictions."""

from typing import Any

import polars as pl
from sklearn.metrics import confusion_matrix, f1_score, roc_auc_score


def metrics(predictions: pl.DataFrame, classes: list[str], suspicious: list[str]) -> dict[str, Any]:
    labels, predicted = predictions["label"].to_numpy(), predictions["predicted"].to_numpy()
    scored = sorted({*labels, *predicted})
    f1 = f1_score(labels, predicted, labels=scored, average=None, zero_division=0)
    is_suspicious = predictions["label"].is_in(suspicious)
    has_both = is_suspicious.n_unique() == 2
    return {
        "cascades": predictions.height,
        "macro_f1": float(f1.mean()),
        "accuracy": float((labels == predicted).mean()),
        "roc_auc": float(roc_auc_score(is_suspicious, predictions["risk"])) if has_both else None,
        "f1": dict(zip(scored, f1.tolist(), strict=True)),
        "classes": classes,
        "confusion": confusion_matrix(labels, predicted, labels=classes).tolist(),
    }
