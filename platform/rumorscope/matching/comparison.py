"""The heads' features of a post and a claim: how much of each the other covers, and with which cues."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rumorscope.matching.cues import KINDS
from rumorscope.matching.passages import Floats, Passage

# The cosines of two words that have nothing in common, and that mean the same.
UNRELATED, SYNONYMS = 0.5, 0.95
# Words that the encoder hardly knows all lie together. Past this median cosine, likeness needs more.
CROWDED, CROWDING_COST, MOST_UNRELATED = 0.6, 5, 0.92
WORDED_ALIKE = 0.6
NEGATIVE = [KINDS.index("negation"), KINDS.index("refutation")]


@dataclass(frozen=True)
class Pair:
    post: Passage
    claim: Passage
    headline: Passage  # the claim again, where there is none
    wording: Floats  # measures of the terms that they share, weighted by their rarity among the known claims

    @property
    def closeness(self) -> float:
        """The cosine of the embeddings, plus half that of the wordings."""
        meaning = max(self.post.embedding @ known.embedding for known in (self.claim, self.headline))
        return float(meaning + self.wording[0] / 2)


def overlap_features(pairs: Sequence[Pair]) -> Floats:
    """Return each pair's overlap measures, which depend on no particular word or language."""
    return np.array([_overlap(pair) for pair in pairs], np.float32)


def stance_features(pairs: Sequence[Pair]) -> Floats:
    """Return a row for each pair: its overlap, its cues, the post's embedding and the claim's."""
    rows = [
        (_overlap(pair), _cue_contrast(pair), pair.post.embedding, pair.claim.embedding) for pair in pairs
    ]
    return np.array([np.concatenate(row) for row in rows], np.float32)


def _overlap(pair: Pair) -> Floats:
    post, parts, echoes, repeats = pair.post, [], [], []
    for known in (pair.claim, pair.headline):
        likeness, same = _likeness(post, known), post.stems[:, None] == known.stems
        echoes.append(likeness.max(axis=1))
        repeats.append(same.any(axis=1))
        shared = len(post.quadgrams & known.quadgrams)
        parts += [
            [
                post.embedding @ known.embedding,
                shared / np.sqrt(len(post.quadgrams) * len(known.quadgrams)),
                post.weights
                @ same
                @ known.weights
                / np.linalg.norm(post.weights)
                / np.linalg.norm(known.weights),
                np.log1p((same[1:, 1:] & same[:-1, :-1]).any(axis=0) @ known.weights[1:]),  # phrases
            ],
            _coverage(known, likeness.max(axis=0), same.any(axis=0)),
        ]
    return np.concatenate([pair.wording, *parts, _coverage(post, np.maximum(*echoes), np.maximum(*repeats))])


def _likeness(first: Passage, second: Passage) -> Floats:
    """Return the likeness, from 0 to 1, of each word of the first passage to each of the second."""
    cosines = first.vectors @ second.vectors.T
    unrelated = min(UNRELATED + CROWDING_COST * max(np.median(cosines) - CROWDED, 0), MOST_UNRELATED)
    likeness = ((cosines - unrelated) / max(SYNONYMS - unrelated, 0.07)).clip(0, 1)
    return np.maximum(likeness, first.stems[:, None] == second.stems)


def _coverage(text: Passage, found: Floats, repeated: Floats) -> Floats:
    """Measure how much of the text the other holds: of its words, rare words, names and numbers."""
    weights = text.weights * np.array([np.ones_like(found), text.weights / 6, text.is_name, text.is_number])
    met, whole, verbatim = weights @ found, weights.sum(axis=1), weights[:2] @ repeated
    missing = weights[:2] @ (found < 0.3)
    shares = [met / (whole + 1), verbatim / (whole[:2] + 1), missing / (whole[:2] + 1)]
    return np.concatenate([*shares, np.log1p([*met, *(whole - met), *verbatim])])


def _cue_contrast(pair: Pair) -> list[float]:
    """Return each side's cues, and whether they differ in the clauses that correspond."""
    post, claim, headline = (
        text.cues.sum(axis=0).clip(max=2) for text in (pair.post, pair.claim, pair.headline)
    )
    likeness = _likeness(pair.post, pair.claim)
    in_post, in_claim = _cues_where_shared(pair.post, likeness), _cues_where_shared(pair.claim, likeness.T)
    headline_denies = max(headline[NEGATIVE] > claim[NEGATIVE])
    nearer_headline = pair.post.embedding @ (pair.headline.embedding - pair.claim.embedding)
    return [
        *(post - claim).clip(0),
        *(claim - post).clip(0),
        *in_post,
        *in_claim,
        *abs(in_post - in_claim),
        float(abs(in_post[NEGATIVE].max() - in_claim[NEGATIVE].max())),
        headline_denies * nearer_headline,
        *np.sort([0, 0, *pair.claim.weights / 6 * (1 - likeness.max(axis=0)) ** 2])[
            -2:
        ],  # the worst omissions
    ]


def differs_in_polarity(pair: Pair) -> bool:
    """Return whether the post drops the claim's negation or, in nearly the claim's words, adds one."""
    likeness = _likeness(pair.post, pair.claim)
    in_post, in_claim = (
        _shares_held(text, found) @ text.cues[:, NEGATIVE].sum(axis=1)
        for text, found in ((pair.post, likeness), (pair.claim, likeness.T))
    )
    if pair.wording[0] >= WORDED_ALIKE:
        return bool(abs(in_post - in_claim) > 0.6)
    return bool(in_claim > 0.6 and not pair.post.cues[:, NEGATIVE].any())


def _cues_where_shared(text: Passage, likeness: Floats) -> Floats:
    """Sum each kind of cue, weighted by how much of the other text its clause holds."""
    return _shares_held(text, likeness) @ (text.cues > 0)


def _shares_held(text: Passage, likeness: Floats) -> np.ndarray:
    held = np.bincount(text.clause_of, (likeness.max(axis=1) + 0.02) * text.weights, len(text.cues)) ** 2
    return held / held.sum()
