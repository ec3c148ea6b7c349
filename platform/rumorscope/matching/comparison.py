"""What the heads are told of a post and a claim: how much of each the other covers, and with which cues."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rumorscope.matching.cues import KINDS
from rumorscope.matching.passages import Floats, Passage

UNRELATED = 0.25  # the cosine of two words that have nothing in common
NEGATION, REFUTATION = KINDS.index("negation"), KINDS.index("refutation")


@dataclass(frozen=True)
class Pair:
    post: Passage
    claim: Passage
    headline: Passage  # the claim again, where there is none


def overlap_features(pairs: Sequence[Pair]) -> Floats:
    """A row for each pair. None depends on which other claims are known, or names a word."""
    return np.array([_overlap(pair) for pair in pairs], np.float32)


def stance_features(pairs: Sequence[Pair]) -> Floats:
    """A row for each pair: the cues of each side, and whether they differ in the clauses that correspond."""
    return np.array([_cue_contrast(pair) for pair in pairs], np.float32)


def _overlap(pair: Pair) -> list[float]:
    post, echoes = pair.post, []
    features: list[float] = []
    for known in (pair.claim, pair.headline):
        likeness = _likeness(post, known)
        echoes.append(likeness.max(axis=1))
        shared = len(post.quadgrams & known.quadgrams)
        features += [
            float(post.embedding @ known.embedding),
            shared / np.sqrt(len(post.quadgrams) * len(known.quadgrams)),
            shared / len(known.quadgrams),
            *_coverage(known, likeness.max(axis=0)),
        ]
    return [*features, *_coverage(post, np.maximum(*echoes)), _shared_phrases(post, pair.claim)]


def _likeness(first: Passage, second: Passage) -> Floats:
    """From 0 to 1, for each word of the first and each of the second."""
    cosines = (first.vectors @ second.vectors.T - UNRELATED) / (1 - UNRELATED)
    return np.maximum(cosines, np.equal.outer(first.stems, second.stems), dtype=np.float32)


def _coverage(text: Passage, found: Floats) -> list[float]:
    """How much of the text the other holds: of its words, its rare words, its names and its numbers."""
    once = text.weights / np.equal.outer(text.stems, text.stems).sum(axis=0)
    weights = np.stack([once, once**2 / 8, once * text.is_name, once * text.is_number])
    met, whole = weights @ found, weights.sum(axis=1)
    return [
        *met / (whole + 1),
        *np.log1p(met),
        *np.log1p(whole - met + 1e-3),
        once @ (found > 0.9) / whole[0],
        once @ (found > 0.2) / whole[0],
    ]


def _shared_phrases(first: Passage, second: Passage) -> float:
    same = np.equal.outer(first.stems, second.stems)
    return float(np.log1p((same[1:, 1:] & same[:-1, :-1]).any(axis=0) @ second.weights[1:]))


def _cue_contrast(pair: Pair) -> list[float]:
    post, claim, headline = (
        text.cues.sum(axis=0).clip(max=2) for text in (pair.post, pair.claim, pair.headline)
    )
    likeness = _likeness(pair.post, pair.claim)
    in_post, in_claim = _cues_where_shared(pair.post, likeness), _cues_where_shared(pair.claim, likeness.T)
    headline_denies = max(headline[[NEGATION, REFUTATION]] > claim[[NEGATION, REFUTATION]])
    nearer_headline = pair.post.embedding @ (pair.headline.embedding - pair.claim.embedding)
    return [
        *(post - claim).clip(0),
        *(claim - post).clip(0),
        *in_post,
        *in_claim,
        *abs(in_post - in_claim),
        abs(in_post[[NEGATION, REFUTATION]].max() - in_claim[[NEGATION, REFUTATION]].max()),
        headline_denies * nearer_headline,
    ]


def _cues_where_shared(text: Passage, likeness: Floats) -> Floats:
    """Each kind of cue, weighted by how much of the other text its clause holds."""
    held = np.bincount(text.clause_of, (likeness.max(axis=1) + 0.02) * text.weights, len(text.cues)) ** 2
    return held @ (text.cues > 0) / held.sum()
