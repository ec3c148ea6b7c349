"""The test that a model must pass before it takes over."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from rumorscope.evaluation.contest import skill


def held_out(size, model, default, threshold=0.5):
    """`model` and `default` say how far apart each puts the two classes, in standard deviations."""
    dice, is_false = np.random.default_rng(0), np.arange(size) % 2 == 0
    risk, priority = (gap * (is_false - 0.5) + dice.normal(0.5, 1, size) for gap in (model, default))
    labels, predicted = (np.where(flags, "false", "true") for flags in (is_false, risk > threshold))
    return pl.DataFrame({"label": labels, "predicted": predicted, "risk": risk, "priority": priority})


@pytest.mark.parametrize(
    ("predictions", "passed"),
    [
        (held_out(400, 2, 0.5), True),
        (held_out(18, 9, 0), False),
        (held_out(400, 0, -2), False),
        (held_out(400, 1, 1), False),
        (held_out(400, 2, 0, threshold=9), False),
    ],
    ids=["skilled", "too few", "chance", "no better than the ranking", "one label for all"],
)
def test_only_a_clearly_better_model_passes(predictions, passed):
    assert skill(predictions, ["false"])["passed"] == passed


def test_its_scores_are_scikit_learns():
    rows = held_out(101, 1, 0.5).with_columns(pl.col("risk").round())
    found = skill(rows, ["false"])
    assert found["roc_auc"] == pytest.approx(roc_auc_score(rows["label"] == "false", rows["risk"]))
    assert found["macro_f1"] == pytest.approx(f1_score(rows["label"], rows["predicted"], average="macro"))
