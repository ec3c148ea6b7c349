"""Ridge regression in its dual form, for all inner folds at once."""

from collections.abc import Callable

import numpy as np

from rumorscope.detectors.contract import Floats

MOST_STEPS, TOLERANCE = 60, 0.01


def dual_ridge(
    kernel: Callable[[Floats], Floats], targets: Floats, weights: Floats, penalty: float
) -> Floats:
    """Solve for each row's coefficient, `[rows, models, scores]`.

    A model's intercept is the sum of its coefficients.
    `targets` is `[rows, scores]`, and `weights` is `[rows, models]`: zero where a model may not see the row.
    `kernel` multiplies by the rows' inner products. Conjugate gradients solve all columns in step.
    """
    shape = (*weights.shape, targets.shape[1])
    seen = np.repeat(weights, targets.shape[1], axis=1)
    slack = np.divide(penalty, seen, out=np.zeros_like(seen), where=seen > 0)
    residual = np.tile(targets, weights.shape[1]) * (seen > 0)
    solution, direction, square = np.zeros_like(residual), residual, np.square(residual).sum(axis=0)
    enough = TOLERANCE**2 * square
    for _ in range(MOST_STEPS):
        if not (going := square > enough).any():
            break
        product = (kernel(direction) + direction.sum(axis=0) + slack * direction) * (seen > 0)
        step = np.divide(square, (direction * product).sum(axis=0), out=np.zeros_like(square), where=going)
        solution, residual = solution + step * direction, residual - step * product
        before, square = square, np.square(residual).sum(axis=0)
        direction = residual + np.divide(square, before, out=np.zeros_like(square), where=going) * direction
    return solution.reshape(shape)
