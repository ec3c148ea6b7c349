"""Fusion: every signal that a cascade gives, stacked into a calibrated risk with its evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Annotated, Any, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from rumorscope.corpus import Corpus
from rumorscope.corpus.keys import keys_of
from rumorscope.corpus.trees import Rows
from rumorscope.defaults import AFFECT_MODEL, TEXT_ENCODER, UNFAMILIAR
from rumorscope.detectors.contract import Arrays, Detector, Probabilities, Several
from rumorscope.detectors.fusion import abstention, evidence
from rumorscope.detectors.fusion.featurizer import Featurizer
from rumorscope.detectors.fusion.signals import ENCODED, REMEMBERING, Signal, Signals
from rumorscope.detectors.fusion.sparse_views import VIEWS, for_scoring
from rumorscope.detectors.fusion.stack import Stack
from rumorscope.detectors.verdicts import suspicious_among, verdict_table
from rumorscope.features.extractors import Extractors
from rumorscope.features.profiles import with_borrowed_profiles
from rumorscope.features.splits import assign_folds, default_split

AGES = {0: 0.05, 120: 0.05, 900: 0.1, 3600: 0.15, 6 * 3600: 0.15, inf: 0.5}  # seconds: share of the training
HIDDEN_SHARE = 0.07
WHOLE_VIEW = ("bias", "familiarity")  # a remembering view's other arrays have a row for each thing


@dataclass(eq=False, kw_only=True)
class Fusion(Detector):
    name = "fusion"
    cuts_by_age = True
    affect_model: str = AFFECT_MODEL
    text_encoder: str = TEXT_ENCODER
    without: Several[Signal] = ()
    phrasing_layer: NonNegativeInt = 0  # off, as it encodes each post a second time
    certainty: Annotated[float, Field(ge=0, le=1)] = 0.7

    def __post_init__(self) -> None:
        super().__post_init__()
        self._unpacked: tuple[Arrays, Stack, dict[str, Arrays]] | None = None  # of those `arrays`

    def prepare(self, corpus: Corpus, extractors: Extractors) -> Corpus:
        corpus = extractors.with_post_affect(
            extractors.with_affect(corpus, self.affect_model), self.affect_model
        )
        if "phrasing" in self._signals():
            corpus = extractors.with_layer_means(corpus, self.text_encoder, self.phrasing_layer)
        if set(ENCODED) <= set(self.without):
            return corpus
        return extractors.with_token_means(
            extractors.with_embeddings(corpus, self.text_encoder), self.text_encoder
        )

    def classify(self, corpus: Corpus) -> tuple[Probabilities, Rows]:
        """Return the probabilities, and the index of each predicted label.

        The classes' shares in training say little of a new story, so there they count for less in the label.
        """
        self._check_fitted()
        if not len(corpus):
            return super().classify(corpus)
        featurizer, stack, learnt = self._unpack(self.prepare(corpus, Extractors()))
        (signals,) = featurizer.signals_at()
        logits = stack.logits(signals)
        tilted = logits - (1 - signals.familiarity)[:, None] * np.log(learnt["classes"]["shares"])
        return softmax(logits, axis=1), tilted.argmax(axis=1)

    def judge(self, corpus: Corpus, suspicious: Sequence[str] = ()) -> list[dict[str, Any]]:
        self._check_fitted()
        if not len(corpus):
            return []
        suspicious = suspicious_among(self.classes, suspicious)
        featurizer, stack, learnt = self._unpack(self.prepare(corpus, Extractors()))
        (signals,) = featurizer.signals_at()
        probabilities = softmax(stack.logits(signals), axis=1)
        rows = verdict_table(corpus.news["id"], probabilities, self.classes, suspicious).to_dicts()
        abstained = abstention.abstentions(
            featurizer.corpus, probabilities, self.classes, learnt["limits"], self.certainty
        )
        explanations = evidence.explain(featurizer, signals, stack, self.classes, suspicious, learnt["usual"])
        return [
            row
            | {
                "verdict": verdict or row["predicted"],
                "reason": reason,
                "evidence": [] if verdict == UNFAMILIAR else cited,
            }
            for row, (verdict, reason), cited in zip(rows, abstained, explanations, strict=True)
        ]

    def forget(self, platform: str, accounts: list[str], news_ids: list[str]) -> bool:
        """Erase the accounts' records, the posts' vectors, and accounts known only from those cascades."""
        cascades = np.flatnonzero(np.isin(self.arrays["trained_on"], keys_of(platform, news_ids)))
        before = sum(array.size for array in self.arrays.values())
        for view, learnt in _nested(self.arrays).items():
            if view in REMEMBERING:
                kept = ~np.isin(learnt["only_in"], cascades)
                if "keys" in learnt:
                    kept &= ~np.isin(learnt["keys"], keys_of(platform, accounts))
                self.arrays = self.arrays | {
                    f"{view}.{name}": array[kept] for name, array in learnt.items() if name not in WHOLE_VIEW
                }
        return before != sum(array.size for array in self.arrays.values())

    def _signals(self) -> list[Signal]:
        left_out = self.without if self.phrasing_layer else (*self.without, "phrasing")
        return [signal for signal in get_args(Signal) if signal not in left_out]

    def _unpack(self, corpus: Corpus) -> tuple[Featurizer, Stack, dict[str, Arrays]]:
        if not self._unpacked or self._unpacked[0] is not self.arrays:
            learnt = {
                view: for_scoring(arrays) if view in VIEWS else arrays
                for view, arrays in _nested(self.arrays).items()
            }
            self._unpacked = self.arrays, Stack.from_arrays(learnt["stack"]), learnt
        _, stack, learnt = self._unpacked
        return Featurizer.of(corpus, self._signals(), learnt), stack, learnt

    def _predict(self, corpus: Corpus) -> Probabilities:
        return self.classify(corpus)[0]

    @threadpool_limits.wrap(limits=1)  # sums split over threads round differently
    def _fit(self, corpus: Corpus, targets: Rows) -> Arrays:
        """Fit the views, and then the stack on the scores of views that never saw the cascade.

        Each cascade is held out twice: with its whole claim or event, as a new story would be, and, where
        the model remembers posts, with only a random fifth, as one more copy of a known story would be.
        """
        random = np.random.default_rng(self.seed)
        splits = [default_split(corpus.news), "random"][: 1 + ("similar-posts" not in self.without)]
        folds = [
            assign_folds(corpus.news, split, self.seed).rank("dense").cast(pl.Int64).to_numpy() - 1
            for split in splits
        ]
        seen = [_seen_by_fold(fold, targets) for fold in folds]
        truth = np.eye(len(self.classes))[targets]
        weights = np.column_stack([*seen, np.ones(len(targets))])
        weights *= weights.sum(axis=0) / len(self.classes) / np.maximum(truth @ (truth.T @ weights), 1)
        ridge_targets = 2 * (truth[:, 1:] if len(self.classes) == 2 else truth) - 1
        held_out = [fold + number * seen[0].shape[1] for number, fold in enumerate(folds)]
        featurizer = Featurizer.fit(
            with_borrowed_profiles(corpus, random), self._signals(), ridge_targets, weights, held_out
        )

        by_age = featurizer.signals_at(list(AGES), held_out)
        stack = Stack.fit(
            Signals.concat(by_age).with_hidden_sources(HIDDEN_SHARE, random),
            np.tile(targets, len(by_age)),
            np.repeat(list(AGES.values()), len(folds) * len(targets)) / len(folds),
            np.tile(folds[0], len(by_age)),
            np.tile(seen[0], (len(by_age), 1)),
            self.seed,
        )
        learnt = {view: _last_model(arrays) for view, arrays in featurizer.learnt.items()} | {
            "stack": stack.to_arrays(),
            "classes": {"shares": truth.mean(axis=0)},
            "limits": abstention.fit_limits(corpus),
            "usual": evidence.fit_usual(by_age[-1], truth),
        }
        return {f"{part}.{name}": array for part, arrays in learnt.items() for name, array in arrays.items()}


def _seen_by_fold(fold: Rows, targets: Rows) -> NDArray[np.bool_]:
    """Return a `[cascades, folds]` mask of what each fold trains on.

    Where holding a fold out leaves one class to learn from, nothing is held out.
    """
    seen = fold[:, None] != np.arange(fold.max() + 1)
    return seen | np.array([len(set(targets[is_trained])) < 2 for is_trained in seen.T])


def _last_model(learnt: Arrays) -> Arrays:
    if "weights" not in learnt:
        return learnt
    weights = learnt["weights"][:, -1:]
    return learnt | {
        "weights": weights.astype(np.float16 if "rarity" in learnt else np.float32),
        "bias": learnt["bias"][-1:],
    }


def _nested(arrays: Arrays) -> dict[str, Arrays]:
    nested: dict[str, Arrays] = {}
    for path, array in arrays.items():
        part, _, name = path.partition(".")
        nested.setdefault(part, {})[name] = array
    return nested
