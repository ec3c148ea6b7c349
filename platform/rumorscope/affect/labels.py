"""Mapping another classifier's labels to our valence, emotions or stances."""

import numpy as np

from rumorscope.affect.contract import EMOTIONS, STANCES
from rumorscope.errors import InputError

_VALENCES = {
    -1.0: "negative neg very_negative 1_star",
    -0.5: "2_stars",
    0.0: "neutral neu 3_stars",
    0.5: "4_stars",
    1.0: "positive pos very_positive 5_stars",
}
# With GoEmotions' 27 emotions, grouped as its authors do.
_EMOTIONS = {
    "anger": "anger angry annoyance disapproval",
    "disgust": "disgust disgusted",
    "fear": "fear fearful nervousness",
    "joy": "joy happy happiness admiration amusement approval caring desire excitement gratitude love "
    "optimism pride relief",
    "neutral": "neutral none other others",
    "sadness": "sadness sad disappointment embarrassment grief remorse",
    "surprise": "surprise surprised confusion curiosity realization",
}
_STANCES = {
    "support": "support supporting agree favor favour",
    "deny": "deny denying disagree against refute",
    "query": "query querying question questioning",
    "comment": "comment commenting discuss unrelated neutral none",
}


def read_labels(labels: list[str], model: str) -> tuple[tuple[str, ...], np.ndarray]:
    """Return the columns that `labels` predict, and the [label, column] matrix that maps to them."""
    words = ["_".join(str(label).lower().replace("-", " ").split()) for label in labels]
    valence = {word: value for value, group in _VALENCES.items() for word in group.split()}
    if len(set(words)) > 1 and all(word in valence for word in words):
        return ("valence",), np.array([[valence[word]] for word in words], np.float32)
    for classes, synonyms in ((EMOTIONS, _EMOTIONS), (STANCES, _STANCES)):
        mapping = np.array([[word in synonyms[name].split() for name in classes] for word in words])
        predicted = mapping.sum(axis=0) > 0
        if mapping.any(axis=1).all() and predicted.sum() > 1:
            columns = tuple(name for name, kept in zip(classes, predicted, strict=True) if kept)
            return columns, mapping[:, predicted].astype(np.float32)
    raise InputError(
        f"The labels of the affect model {model!r} ({', '.join(map(repr, labels[:12]))}) are not all "
        f"sentiments (negative, neutral, positive), emotions ({', '.join(EMOTIONS)}) or stances "
        f"({', '.join(STANCES)}). If they mean those, rename them under id2label in its config.json."
    )
