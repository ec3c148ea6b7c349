"""The baseline: character n-grams of the post alone, and a linear model."""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveFloat
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from rumorscope.corpus import Corpus
from rumorscope.corpus.trees import Rows
from rumorscope.detectors.contract import Arrays, Detector, Probabilities
from rumorscope.features.ngrams import fit_idf, ngram_counts, tfidf


@dataclass(eq=False, kw_only=True)
class Tfidf(Detector):
    name = "tfidf"
    inverse_penalty: PositiveFloat = 30.0

    def _fit(self, corpus: Corpus, targets: Rows) -> Arrays:
        counts = ngram_counts(corpus.news)
        columns, idf = fit_idf(counts)
        model = LogisticRegression(alpha=1 / self.inverse_penalty, class_weight="balanced", max_iter=1000)
        model.fit(tfidf(counts, columns, idf), targets)
        logits = np.column_stack([model.coef_, model.intercept_])
        if len(self.classes) == 2:
            logits = np.vstack([np.zeros_like(logits), logits])
        return {"columns": columns, "idf": idf, "weights": logits[:, :-1].T, "bias": logits[:, -1]}

    def _predict(self, corpus: Corpus) -> Probabilities:
        features = tfidf(ngram_counts(corpus.news), self.arrays["columns"], self.arrays["idf"])
        return softmax(features @ self.arrays["weights"] + self.arrays["bias"], axis=1)
