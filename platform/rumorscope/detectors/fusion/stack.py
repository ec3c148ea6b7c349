"""From signals to a calibrated risk: two sets of trees, and a weighted sum of them and the linear views.

The sum is a logistic regression on scores for held-out cascades, which is what calibrates it. Its weights
are never negative, and shift with how much the crowd has said and how familiar the post is.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from rumorscope.corpus.trees import Rows
from rumorscope.detectors.contract import Arrays, Floats
from rumorscope.detectors.fusion.signals import Signal, Signals
from rumorscope.detectors.fusion.trees import Columns, Trees, matrix

HALF_HEARD = 20  # replies
USUAL_WEIGHT, PENALTY = 0.25, 1.0
LEAST_SCALE = 0.01  # below it a view says nothing, and its rounding errors must not be magnified


def figure_columns(signals: Signals) -> Columns:
    """Return the tabular features or, with none, a column of zeros, since trees need one."""
    return list(signals.figures.items()) or [("pace", np.zeros((len(signals.worded), 1)))]


def all_columns(signals: Signals) -> Columns:
    known: Columns = [("similar-posts", signals.familiarity[:, None])] * ("similar-posts" in signals.scores)
    return [*signals.scores.items(), *known, *figure_columns(signals)]


FORESTS: dict[str, Callable[[Signals], Columns]] = {"figure_trees": figure_columns, "all_trees": all_columns}


@dataclass(frozen=True, eq=False)
class Stack:
    forests: dict[str, Trees]
    weights: Floats  # [views and forests, regimes]
    bias: Floats  # [regimes, scores]

    @classmethod
    def fit(
        cls, signals: Signals, targets: Rows, weights: Floats, fold: Rows, seen: NDArray[np.bool_], seed: int
    ) -> Self:
        """Fit the trees and the blend.

        `seen` is `[rows, folds]`: whether the trees that score a fold may learn from the row.
        """
        classes, forests, parts = int(targets.max()) + 1, {}, list(signals.scores.values())
        for name, columns in FORESTS.items():
            rows, rising = matrix(columns(signals)), len(signals.scores) * (name == "all_trees")
            forests[name] = Trees.fit(rows, targets, weights, classes, rising, seed)
            held_out = np.zeros((len(rows), 1 if classes == 2 else classes))
            for number, is_trained in enumerate(seen.T):
                trees = Trees.fit(
                    rows[is_trained], targets[is_trained], weights[is_trained], classes, rising, seed
                )
                held_out[fold == number] = trees.scores(rows[fold == number])
            parts.append(held_out)
        return cls(forests, *_blend(np.stack(parts, axis=1), _regimes(signals), targets, weights))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(
            {name: Trees.from_array(arrays[name]) for name in FORESTS}, arrays["weights"], arrays["bias"]
        )

    def to_arrays(self) -> Arrays:
        forests = {name: trees.to_array() for name, trees in self.forests.items()}
        return {"weights": self.weights, "bias": self.bias} | forests

    def logits(self, signals: Signals) -> Floats:
        """Return `[rows, classes]` logits."""
        forests = [self.forests[name].scores(matrix(columns(signals))) for name, columns in FORESTS.items()]
        parts = np.stack([*signals.scores.values(), *forests], axis=1)
        return as_logits(_sum(parts, _regimes(signals), self.weights, self.bias))

    def contributions(self, signals: Signals) -> dict[Signal, Floats]:
        """Return what each signal adds to the logits. The rest is what a cascade of this kind starts from."""
        weights = iter((_regimes(signals) @ self.weights.T).T[:, :, None])
        found = {name: next(weights) * scores for name, scores in signals.scores.items()}
        for (name, columns), weight in zip(FORESTS.items(), weights, strict=True):
            for signal, share in self.forests[name].contributions(columns(signals)):
                found[signal] = found.get(signal, 0) + weight * share
        return {name: as_logits(values) for name, values in found.items()}

    def slope(self, signals: Signals, view: Signal, step: Floats) -> Floats:
        """Return how far the logits move when a view's scores move by `step`.

        Trees need a step of some size.
        """
        higher, lower = (
            self.logits(replace(signals, scores=signals.scores | {view: signals.scores[view] + side * step}))
            for side in (1, -1)
        )
        return (higher - lower) / 2


def as_logits(scores: Floats) -> Floats:
    """Turn scores into a logit for each class. With two classes, the one score is the second's log odds."""
    return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores


def _regimes(signals: Signals) -> Floats:
    """Return each row's shares of four regimes: many or few replies, by a familiar or a new post."""
    heard = signals.worded / (signals.worded + HALF_HEARD)
    known = signals.familiarity
    return np.column_stack(
        [by_crowd * by_post for by_crowd in (heard, 1 - heard) for by_post in (known, 1 - known)]
    )


def _sum(parts: Floats, regimes: Floats, weights: Floats, bias: Floats) -> Floats:
    return np.einsum("rp,rps->rs", regimes @ weights.T, parts) + regimes @ bias


def _blend(parts: Floats, regimes: Floats, targets: Rows, weights: Floats) -> tuple[Floats, Floats]:
    """Fit the blend's weights and bias.

    They are drawn towards equal weights and the classes' shares, where a few cascades leave them.
    """
    scale = np.sqrt(np.mean(parts**2, axis=(0, 2)))[:, None].clip(LEAST_SCALE)
    parts, scores, truth = parts / scale, parts.shape[2], np.eye(targets.max() + 1)[targets]
    shares = np.log(weights @ truth)
    size = parts.shape[1] * regimes.shape[1]
    usual = np.append(np.full(size, USUAL_WEIGHT), np.tile((shares - shares[0])[-scores:], regimes.shape[1]))

    def split(values: Floats) -> tuple[Floats, Floats]:
        return values[:size].reshape(parts.shape[1], -1), values[size:].reshape(-1, scores)

    def loss(values: Floats) -> tuple[float, Floats]:
        logs = log_softmax(as_logits(_sum(parts, regimes, *split(values))), axis=1)
        errors = ((np.exp(logs) - truth) * weights[:, None])[:, -scores:]
        slopes = np.append(np.einsum("rps,rs->rp", parts, errors).T @ regimes, regimes.T @ errors)
        away = values - usual
        return PENALTY * away @ away / 2 - weights @ (logs * truth).sum(axis=1), slopes + PENALTY * away

    bounds = [(0 if place < size else None, None) for place in range(len(usual))]
    best, bias = split(minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12).x)
    return best / scale, bias
