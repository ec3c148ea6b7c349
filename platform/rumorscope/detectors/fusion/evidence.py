"""Why fusion gave a risk. An effect is in log odds, and positive where it raises the risk."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from rumorscope.corpus.trees import Rows
from rumorscope.detectors.contract import Arrays, Floats
from rumorscope.detectors.fusion.featurizer import Featurizer
from rumorscope.detectors.fusion.signals import TITLES, Signal, Signals
from rumorscope.detectors.fusion.sparse_views import SparseModel, counts_in, vocabulary_of
from rumorscope.detectors.fusion.stack import Stack
from rumorscope.features.bags import bags_of
from rumorscope.features.extractors import post_words
from rumorscope.features.lifecycle import STAGES

Evidence = list[dict[str, Any]]

MOST_CITED = 5
LEAST_EFFECT = 0.005
WORD = r"\p{Han}{1,2}|[\w&&\P{Han}]+(?:['’]\w+)?"


def fit_usual(signals: Signals, truth: Floats) -> Arrays:
    """Return the spread of each view's scores, and each class's mean valence in each stage."""
    found: Arrays = {name: scores.std(axis=0) for name, scores in signals.scores.items()}
    if "stages" in signals.figures:
        valence = signals.figures["stages"][:, : len(STAGES)]
        counts = truth.T @ ~np.isnan(valence)
        found["valence"] = truth.T @ np.nan_to_num(valence) / np.where(counts, counts, np.nan)
    return found


def explain(
    featurizer: Featurizer,
    signals: Signals,
    stack: Stack,
    classes: list[str],
    suspicious: list[str],
    usual: Arrays,
) -> list[Evidence]:
    is_suspicious = np.isin(classes, suspicious)
    towards_risk = np.where(is_suspicious, 1 / is_suspicious.sum(), -1 / (~is_suspicious).sum())
    direction = towards_risk[1:] if len(classes) == 2 else towards_risk  # two classes have one score

    def effects(view: Signal, parts: csr_matrix, cascade: Rows) -> Floats:
        step = np.sign(direction) * (usual[view] / 2 + 1e-9)
        slope = stack.slope(signals, view, step) @ towards_risk / (step @ direction)
        return _shares(featurizer.sparse[view], parts, cascade, direction) * slope.clip(0)[cascade]

    found: list[Evidence] = [[] for _ in range(len(featurizer.corpus))]
    contributions = {name: logits @ towards_risk for name, logits in stack.contributions(signals).items()}
    for cascade, evidence in enumerate(found):
        for name in sorted(contributions, key=lambda name: -abs(contributions[name][cascade])):
            evidence.append(_item("signal", contributions[name][cascade], TITLES[name], signal=name))

    if "post-words" in featurizer.sparse:
        words = _words(featurizer)
        parts = counts_in(bags_of(words["word"]), vocabulary_of(featurizer.sparse["post-words"].learnt))
        words = words.with_columns(effect=effects("post-words", parts, words["cascade"].to_numpy()))
        words = words.group_by("cascade", "word").agg(pl.col("effect").sum())
        for cascade, word, effect in _strongest(words, pl.col("effect").abs(), "word"):
            found[cascade].append(_item("word", effect, f"the word “{word}”", word=word))

    leaning = pl.Series(np.sign(stack.logits(signals) @ towards_risk))
    by_view = [
        pl.DataFrame(
            {
                "cascade": sparse.items.cascade,
                "row": sparse.items.interaction,
                "effect": effects(view, sparse.counts, sparse.items.cascade),
            }
        )
        for view, sparse in featurizer.sparse.items()
        if view in ("reply-words", "accounts")
    ]
    if by_view:
        replies = pl.concat(by_view).group_by("cascade", "row").sum()
        strength = pl.col("effect") * pl.lit(leaning).gather(pl.col("cascade"))
        for cascade, row, effect in _strongest(replies, strength, "row"):
            found[cascade].append(
                _item("reply", effect, "a reply", id=featurizer.corpus.interactions["id"][row])
            )

    if "valence" in usual:
        for evidence, valences in zip(found, signals.figures["stages"], strict=True):
            evidence.extend(_stages(valences, usual["valence"], classes))
    return found


def _shares(view: SparseModel, parts: csr_matrix, cascade: Rows, direction: Floats) -> Floats:
    """Return each part's share of its cascade's score. Parts with the same n-gram share what it adds."""
    rows = view.rows()
    weights = view.learnt["weights"][rows.indices, 0] @ direction.astype(np.float32)
    order = np.argsort(cascade, kind="stable")
    parts, bounds = parts[order], np.searchsorted(cascade[order], np.arange(rows.shape[0] + 1))
    values, adds, holders = np.zeros(parts.nnz, np.float32), *np.zeros((2, rows.shape[1]), np.float32)
    for row in range(rows.shape[0]):
        own, cells = slice(*rows.indptr[row : row + 2]), slice(*parts.indptr[bounds[row : row + 2]])
        keys, held = rows.indices[own], parts.indices[cells]
        adds[keys] = rows.data[own] * weights[own]
        np.add.at(holders, held, np.float32(1))
        values[cells] = adds[held] / holders[held]
        adds[keys] = holders[held] = 0
    shares = np.empty(len(cascade))
    shares[order] = np.bincount(np.repeat(np.arange(len(order)), np.diff(parts.indptr)), values, len(order))
    return shares


def _words(featurizer: Featurizer) -> pl.DataFrame:
    """Return a row for each word of each post. Chinese is cut into character pairs, at both offsets."""
    text = post_words().str.to_lowercase()
    shifted = text.str.replace_all(r"\p{Han}(\p{Han}*)", " $1").str.extract_all(r"\p{Han}{2}")
    words = featurizer.corpus.news.select(
        cascade=pl.int_range(pl.len()), word=pl.concat_list(text.str.extract_all(WORD), shifted)
    )
    return words.explode("word").drop_nulls()


def _strongest(items: pl.DataFrame, strength: pl.Expr, name: str) -> Iterator[tuple[Any, ...]]:
    ranked = (
        items.with_columns(strength=strength.round(6))
        .filter(pl.col("strength") >= LEAST_EFFECT)
        .sort(-pl.col("strength"), name)
    )
    return (
        ranked.filter(pl.int_range(pl.len()).over("cascade") < MOST_CITED)
        .select("cascade", name, "effect")
        .iter_rows()
    )


def _item(kind: str, effect: float, subject: str, **fields: Any) -> dict[str, Any]:
    verb = "No change from" if abs(effect) < LEAST_EFFECT else "Raised by" if effect > 0 else "Lowered by"
    return {
        "kind": kind,
        **fields,
        "effect": round(float(effect), 3),
        "summary": f"{verb} {subject} ({effect:+.2f}).",
    }


def _stages(valences: Floats, usual: Floats, classes: list[str]) -> Iterator[dict[str, Any]]:
    for stage, valence, by_class in zip(STAGES, valences.tolist(), usual.T.tolist(), strict=False):
        means = {
            label: round(mean, 3) for label, mean in zip(classes, by_class, strict=True) if not np.isnan(mean)
        }
        if means and not np.isnan(valence):
            against = ", ".join(f"{mean:+.2f} for {label}" for label, mean in means.items())
            summary = f"Mean valence in the {stage} is {valence:+.2f}. Usually it is {against}."
            yield {
                "kind": "stage",
                "stage": stage,
                "valence": round(valence, 3),
                "usual": means,
                "summary": summary,
            }
