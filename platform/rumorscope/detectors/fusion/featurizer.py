"""Turns a corpus into the stack's signals, by fitting or applying each view."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Self

import numpy as np
import polars as pl

from rumorscope.corpus import Corpus
from rumorscope.corpus.trees import Rows
from rumorscope.detectors.contract import Arrays, Floats
from rumorscope.detectors.fusion.embedding_views import (
    LINEAR,
    STANDARDISED,
    familiarity,
    fit_familiarity,
    fit_linear,
    fit_similar,
    fit_standardised,
    linear_scores,
    post_embeddings,
    similar_scores,
)
from rumorscope.detectors.fusion.signals import Signal, Signals
from rumorscope.detectors.fusion.sparse_views import VIEWS, SparseModel
from rumorscope.detectors.fusion.tabular_features import crowd_features, crowd_rows, post_features
from rumorscope.features.profiles import usual_profile


@dataclass(frozen=True, eq=False)
class Featurizer:
    corpus: Corpus
    signals: Sequence[Signal]
    learnt: dict[str, Arrays]
    sparse: dict[Signal, SparseModel]

    @classmethod
    def of(cls, corpus: Corpus, signals: Sequence[Signal], learnt: dict[str, Arrays]) -> Self:
        sparse = {name: view.read(corpus, learnt[name]) for name, view in VIEWS.items() if name in signals}
        return cls(corpus, signals, learnt, sparse)

    @classmethod
    def fit(
        cls,
        corpus: Corpus,
        signals: Sequence[Signal],
        targets: Floats,
        weights: Floats,
        held_out: Sequence[Rows],
    ) -> Self:
        """Fit every view.

        `weights` is `[cascades, models]`: zero where a model may not see the cascade.
        `held_out` has each cascade's model that lacks its story, and then the one that lacks only a fifth.
        """
        sparse = {name: view.fit(corpus, targets, weights) for name, view in VIEWS.items() if name in signals}
        learnt: dict[str, Arrays] = {name: view.learnt for name, view in sparse.items()}
        learnt |= {
            name: (fit_standardised if name in STANDARDISED else fit_linear)(read(corpus), targets, weights)
            for name, read in LINEAR.items()
            if name in signals
        }
        if "similar-posts" in signals:
            similar = fit_similar(post_embeddings(corpus), targets, weights)
            nearest = similar_scores(similar, post_embeddings(corpus))[1]
            cosines = (nearest[np.arange(len(corpus)), model] for model in held_out)
            learnt["similar-posts"] = similar | {"familiarity": fit_familiarity(*cosines)}
        return cls(corpus, signals, learnt | {"profile": usual_profile(corpus)}, sparse)

    def signals_at(
        self, ages: Sequence[float] = (inf,), models: Sequence[Rows | int] = (0,)
    ) -> list[Signals]:
        """Return the signals at each age, for each choice of the model that scores each cascade."""
        cascades, corpus = np.arange(len(self.corpus)), self.corpus
        steady = {
            name: linear_scores(self.learnt[name], read(corpus))
            for name, read in LINEAR.items()
            if name in self.signals
        }
        nearest = None
        if "similar-posts" in self.signals:
            steady["similar-posts"], nearest = similar_scores(
                self.learnt["similar-posts"], post_embeddings(corpus)
            )
        post, rows, found = post_features(corpus, self.learnt["profile"]), crowd_rows(corpus), []
        for age in ages:
            scores = {name: view.scores(view.rows(age)) for name, view in self.sparse.items()} | steady
            tables, worded = crowd_features(corpus, rows, age)
            values = {
                name: table.cast(pl.Float32).to_numpy()
                for name, table in (post | tables).items()
                if name in self.signals
            }
            found += [
                Signals(
                    {name: by_model[cascades, model] for name, by_model in scores.items()},
                    values,
                    worded,
                    np.zeros(len(corpus))
                    if nearest is None
                    else familiarity(self.learnt["similar-posts"], nearest[cascades, model]),
                )
                for model in models
            ]
        return found
