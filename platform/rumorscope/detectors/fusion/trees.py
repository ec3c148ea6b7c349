"""Boosted trees over signals, kept in LightGBM's text format."""

from dataclasses import dataclass
from typing import Self

import lightgbm
import numpy as np
from numpy.typing import NDArray

from rumorscope.corpus.trees import Rows
from rumorscope.detectors.contract import Floats
from rumorscope.detectors.fusion.signals import Signal

Columns = list[tuple[Signal, Floats]]

ROUNDS = 150
PARAMETERS = {
    "learning_rate": 0.1,
    "num_leaves": 12,
    "min_data_in_leaf": 150,  # a cascade gives a row for each age
    "feature_fraction": 0.4,
    "extra_trees": True,
    "lambda_l2": 10,
    "max_bin": 31,
    "feature_pre_filter": False,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbosity": -1,
}


def matrix(columns: Columns) -> Floats:
    """Join the columns into one matrix, rounded so that the order of a sum cannot tip a split."""
    return np.hstack([values for _, values in columns]).round(4).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Trees:
    booster: lightgbm.Booster

    @classmethod
    def fit(cls, rows: Floats, targets: Rows, weights: Floats, classes: int, rising: int, seed: int) -> Self:
        """Train the trees.

        With two classes, the second's odds may only rise with each of the first `rising` columns.
        """
        objective = (
            {
                "objective": "binary",
                "monotone_constraints": [int(column < rising) for column in range(rows.shape[1])],
            }
            if classes == 2
            else {"objective": "multiclass", "num_class": classes}
        )
        data = lightgbm.Dataset(rows, targets, weight=weights)
        return cls(lightgbm.train(PARAMETERS | objective | {"seed": seed % 2**31}, data, ROUNDS))

    @classmethod
    def from_array(cls, array: NDArray[np.uint8]) -> Self:
        return cls(lightgbm.Booster(model_str=array.tobytes().decode()))

    def to_array(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.booster.model_to_string().encode(), np.uint8)

    def scores(self, rows: Floats) -> Floats:
        scores = np.reshape(self.booster.predict(rows, raw_score=True, num_threads=1), (len(rows), -1))
        return scores if scores.shape[1] == 1 else scores - scores.mean(axis=1, keepdims=True)

    def contributions(self, columns: Columns) -> list[tuple[Signal, Floats]]:
        """Return SHAP values, summed within each signal's columns: `[rows, scores]`."""
        rows = matrix(columns)
        found = self.booster.predict(rows, pred_contrib=True, num_threads=1)
        shares = np.reshape(found, (len(rows), -1, rows.shape[1] + 1))
        ends = np.cumsum([values.shape[1] for _, values in columns])
        parts = np.split(shares, ends, axis=2)[:-1]
        return [(name, part.sum(axis=2)) for (name, _), part in zip(columns, parts, strict=True)]
