"""Linear learners. Each takes rows [text, V] and label shares [text, class], and gives a table [V, class].

They give no intercept: `blend` weighs their tables and fits one, on texts that they have not seen.
"""

import numpy as np
from numba import njit
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.svm import LinearSVC


def naive_bayes_svm(rows: sparse.csr_array, shares: np.ndarray) -> np.ndarray:
    """One SVM a class, over n-grams scaled by their log-count ratio (NB-SVM)."""
    present = (rows > 0).astype(np.float32).T
    table = []
    for member in (shares > 0).T:
        inside, outside = present @ member.astype(np.float32), present @ (~member).astype(np.float32)
        part = inside.sum() / (inside.sum() + outside.sum())
        ratio = 0.25 + np.abs(np.log((inside / part + 6) / (outside / (1 - part) + 6)))
        weight = {True: ((~member).sum() / member.sum()) ** 0.3, False: 1}
        svm = LinearSVC(C=0.15, tol=0.05, dual=True, class_weight=weight, random_state=0)
        table.append(svm.fit(sparse.csr_array(rows * ratio), member).coef_[0] * ratio)
    return np.column_stack(table)


def dropout_softmax(
    rows: sparse.csr_array, shares: np.ndarray, meanings: np.ndarray, rate: float
) -> np.ndarray:
    """Softmax regression over the n-grams and the sum of their meanings, by averaged AdaGrad with dropout."""
    dense = np.column_stack([rows @ meanings * 2, np.full(rows.shape[0], 0.2, np.float32)])
    inputs = sparse.hstack([rows, sparse.csr_array(dense)], format="csr")
    targets = _balanced(shares, 0.5).astype(np.float32)
    table = _adagrad(inputs.indptr, inputs.indices, inputs.data, targets, inputs.shape[1], rate)
    return table[: len(meanings)] + meanings @ table[len(meanings) : -1] * 2


def blend(
    members: np.ndarray, hints: np.ndarray, cues: np.ndarray, shares: np.ndarray, balance: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit softmax(members @ a + hints @ H + b + cues), and give a, H and b.

    `members` is [text, class, member]; `hints` [text, hint] are logits of other heads. `balance` runs from 0,
    the classes' own frequencies, to 1, equal frequencies.
    """
    targets = _balanced(shares, balance)
    count, classes = members.shape[2], shares.shape[1]
    ridge = 100.0

    def unpack(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return values[:count], values[count:-classes].reshape(-1, classes), values[-classes:]

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        mix, carry, bias = unpack(values)
        logs = log_softmax(members @ mix + hints @ carry + bias + cues, axis=1)
        error = np.exp(logs) * targets.sum(axis=1, keepdims=True) - targets
        slopes = [np.einsum("tcm,tc->m", members, error), hints.T @ error + ridge * carry, error.sum(axis=0)]
        return ridge / 2 * (carry**2).sum() - (logs * targets).sum(), np.concatenate(slopes, axis=None)

    free = (hints.shape[1] + 1) * classes
    bounds = [(0, None)] * count + [(None, None)] * free
    return unpack(minimize(loss, np.zeros(count + free), jac=True, bounds=bounds).x)


def _balanced(shares: np.ndarray, balance: float) -> np.ndarray:
    weighted = shares * shares.sum(axis=0) ** -balance
    return weighted * shares.sum() / weighted.sum()


@njit(cache=True, fastmath=True)
def _adagrad(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, targets: np.ndarray, width: int, rate: float
) -> np.ndarray:
    epochs, keep = 6, 0.6
    np.random.seed(0)
    classes = targets.shape[1]
    table = np.zeros((width, classes), np.float32)
    squares, average = np.full_like(table, 0.3), np.zeros_like(table)
    for epoch in range(epochs):
        for text in np.random.permutation(len(targets)):
            kept = starts[text] + np.flatnonzero(np.random.random(starts[text + 1] - starts[text]) < keep)
            logits = np.zeros(classes, np.float32)
            for at in kept:
                for label in range(classes):
                    logits[label] += values[at] / keep * table[columns[at], label]
            odds = np.exp(logits - logits.max())
            error = odds / odds.sum() * targets[text].sum() - targets[text]
            for at in kept:
                for label in range(classes):
                    slope = error[label] * values[at] / keep
                    squares[columns[at], label] += slope * slope
                    table[columns[at], label] -= rate * slope / np.sqrt(squares[columns[at], label])
        if epoch >= epochs // 2:
            average += table / (epochs - epochs // 2)
    return average
