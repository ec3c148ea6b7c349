"""The built-in model: a linear table over hashed n-grams, plus cues. `training/affect` makes it."""

import hashlib
from pathlib import Path

import numpy as np
import polars as pl
import safetensors.numpy

from rumorscope.affect import ngrams
from rumorscope.affect.contract import COLUMNS, EMOTIONS, STANCES, score_distinct

WEIGHTS = Path(__file__).with_name("weights.safetensors")
POLARITIES = ("negative", "mixed", "positive")
HEADS = {"polarity": POLARITIES, "emotion": EMOTIONS, "stance": STANCES}
OUTPUTS = tuple(label for labels in HEADS.values() for label in labels)

# Part of the version. Raise it when a change to the code changes scores under the same weights.
_REVISION = 3
_BATCH = 2048


class BuiltinModel:
    """Scores texts with a linear model over hashed n-grams and cue phrases.

    Its tensors, for V n-grams, C cues and the O OUTPUTS: fold [65536]; keys, rarity [V]; weights [V, O] in
    int8, and their scale [language, O]; bias [language, O]; damping [1]; cue_keys [C]; cue_weights [C, O];
    cue_fade [language, O].
    """

    def __init__(self, tensors: dict[str, np.ndarray], version: str) -> None:
        self.version = version
        self._tensors = tensors
        self._ngrams = ngrams.Index.of(tensors["keys"])
        self._cues = ngrams.Index.of(tensors["cue_keys"])

    @classmethod
    def load(cls, path: Path = WEIGHTS) -> BuiltinModel:
        content = path.read_bytes()
        digest = hashlib.sha256(content).hexdigest()[:12]
        return cls(safetensors.numpy.load(content), f"builtin-{_REVISION}-{digest}")

    def score(self, texts: pl.Series) -> pl.DataFrame:
        return score_distinct(texts, self._score)

    def _score(self, texts: pl.Series) -> np.ndarray:
        scores = np.empty((len(texts), len(COLUMNS)), np.float32)
        for start in range(0, len(texts), _BATCH):
            logits = self._logits(texts.slice(start, _BATCH))
            heads = np.split(logits, [len(POLARITIES), len(POLARITIES) + len(EMOTIONS)], axis=1)
            polarity, emotions, stances = map(_softmax, heads)
            valence = polarity[:, 2] - polarity[:, 0]
            scores[start : start + _BATCH] = np.column_stack([valence, emotions, stances])
        return scores

    def _logits(self, texts: pl.Series) -> np.ndarray:
        model = self._tensors
        tokens = ngrams.tokenize(texts, model["fold"])
        sums = ngrams.weigh(
            ngrams.ngrams(tokens), self._ngrams, model["weights"], model["rarity"], model["damping"].item()
        )
        cues = ngrams.match_cues(tokens, self._cues, model["cue_weights"], model["cue_fade"])
        return sums * model["scale"][tokens.language] + model["bias"][tokens.language] + cues


def _softmax(logits: np.ndarray) -> np.ndarray:
    # In doubles, so that the rounded result is the same wherever a text stands in its batch.
    odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float64)
    return odds / odds.sum(axis=1, keepdims=True)
