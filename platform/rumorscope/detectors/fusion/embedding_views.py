"""Ridge models on a post's embeddings. Scores are `[posts, models, scores]`, and zeros for no text."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from rumorscope.corpus import Corpus
from rumorscope.detectors.contract import Arrays, Floats
from rumorscope.detectors.fusion.ridge import dual_ridge
from rumorscope.detectors.fusion.signals import Signal
from rumorscope.features.text import unit_vectors

LINEAR_PENALTY, SIMILAR_PENALTY, SHARPNESS = 10, 0.3, 3
MOST_REMEMBERED, POSTS_AT_ONCE = 8000, 1000


def post_embeddings(corpus: Corpus) -> Floats:
    """Return one unit vector for a post's title and body together, or zeros."""
    return unit_vectors(corpus.news["title_embedding"].to_numpy() + corpus.news["body_embedding"].to_numpy())


LINEAR: dict[Signal, Callable[[Corpus], Floats]] = {
    "meaning": post_embeddings,
    "vocabulary": lambda corpus: corpus.news["token_mean"].to_numpy(),
    "phrasing": lambda corpus: corpus.news["layer_mean"].to_numpy(),
}
STANDARDISED = ("phrasing",)  # a middle layer's states lie close together, and vary most in a few columns


def fit_linear(posts: Floats, targets: Floats, weights: Floats) -> Arrays:
    """Fit a ridge regression, strongly penalised so that it keeps what carries over to new events."""
    weights = weights * _has_text(posts)[:, None]
    dual = dual_ridge(lambda coefficients: posts @ (posts.T @ coefficients), targets, weights, LINEAR_PENALTY)
    return {"weights": np.tensordot(posts.T, dual, 1), "bias": dual.sum(axis=0)}


def fit_standardised(posts: Floats, targets: Floats, weights: Floats) -> Arrays:
    """Fit on standardised columns, and return the same model for the columns as they are."""
    has_text = _has_text(posts)
    if not has_text.any():
        return fit_linear(posts, targets, weights)
    centre, scale = posts[has_text].mean(axis=0), (posts[has_text].std(axis=0) + 1e-4) * posts.shape[1] ** 0.5
    learnt = fit_linear((posts - centre) / scale * has_text[:, None], targets, weights)
    unscaled = learnt["weights"] / scale[:, None, None]
    return {"weights": unscaled, "bias": learnt["bias"] - np.tensordot(centre, unscaled, 1)}


def linear_scores(learnt: Arrays, posts: Floats) -> Floats:
    return (np.tensordot(posts, learnt["weights"], 1) + learnt["bias"]) * _has_text(posts)[:, None, None]


def fit_similar(posts: Floats, targets: Floats, weights: Floats) -> Arrays:
    """Fit a Gaussian kernel ridge, which does best on claims seen before. It keeps the posts' vectors."""
    rows = np.flatnonzero(_has_text(posts))
    rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), MOST_REMEMBERED)).astype(int)]
    kernel = _closeness(posts[rows] @ posts[rows].T)
    dual = dual_ridge(
        lambda coefficients: kernel @ coefficients.astype(np.float32),
        targets[rows],
        weights[rows],
        SIMILAR_PENALTY,
    )
    return {"posts": posts[rows], "only_in": rows, "weights": dual, "bias": dual.sum(axis=0)}


def similar_scores(learnt: Arrays, posts: Floats) -> tuple[Floats, Floats]:
    """Return the kernel model's scores, and each model's nearest cosine to a post: `[posts, models]`."""
    scores, nearest, seen = [], [], np.abs(learnt["weights"]).sum(axis=2).T > 0
    for start in range(0, len(posts), POSTS_AT_ONCE):
        cosines = posts[start : start + POSTS_AT_ONCE] @ learnt["posts"].T
        scores.append(np.tensordot(_closeness(cosines), learnt["weights"], 1) + learnt["bias"])
        nearest.append(np.column_stack([cosines.max(axis=1, where=is_seen, initial=0) for is_seen in seen]))
    return np.concatenate(scores) * _has_text(posts)[:, None, None], np.concatenate(nearest)


def _has_text(posts: Floats) -> NDArray[np.bool_]:
    return np.count_nonzero(posts, axis=1) > 0


def _closeness(cosines: Floats) -> Floats:
    return np.exp(SHARPNESS * (cosines - 1))


def fit_familiarity(of_new: Floats, of_known: Floats) -> Floats:
    """Fit a slope and an intercept to the nearest cosines of posts held out with and without their story."""
    cosines, is_known = np.append(of_new, of_known)[:, None], np.repeat([False, True], len(of_new))
    model = LogisticRegression(alpha=0.01).fit(cosines, is_known)
    return np.append(model.coef_, model.intercept_)


def familiarity(learnt: Arrays, nearest: Floats) -> Floats:
    slope, intercept = learnt["familiarity"]
    return expit(slope * nearest + intercept) * (nearest > 0)
