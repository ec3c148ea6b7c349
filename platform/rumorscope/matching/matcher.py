"""Which known claims each post is about, and whether it asserts them, denies them or only mentions them.

A fast pass over wording and embeddings picks a few candidates for each post, and two small heads judge those.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from rumorscope.analysis.claims import MOST_LINKS, SAME_WORDING, tfidf
from rumorscope.analysis.sketches import KEYS, key_matrix, wording_keys
from rumorscope.corpus.trees import Rows
from rumorscope.defaults import TEXT_ENCODER
from rumorscope.features.text import UNSPACED, Embeddings, load_encoder
from rumorscope.matching import heads
from rumorscope.matching.comparison import Pair
from rumorscope.matching.cues import count_cues
from rumorscope.matching.passages import Floats, read_passages, spelt_out

POSTS_AT_ONCE, CANDIDATES = 500, 10
HEADLINE_SHARE, MEANING_WEIGHT, LEAST_PROMISE = 0.4, 0.7, 0.4
LEAST_LOGIT = 0.3  # at which under 1% of ordinary news matches one of 14,000 fact-checks
SURE_ASSERTS, SURE_DENIES = 0.65, 0.55
COPY = 0.9  # the share of words that a copy and its original have in common, in order

Stance = Literal["asserts", "denies", "mentions"]
Encode = Callable[[list[str]], Embeddings]


@dataclass(frozen=True)
class Claim:
    """What a fact-check reviewed, with its headline, or the text of a decided post."""

    text: str
    headline: str = ""


@dataclass(frozen=True)
class Match:
    """`post` and `claim` are places in the lists that were given."""

    post: int
    claim: int
    similarity: float
    matched_by: Literal["wording", "meaning"]
    stance: Stance


def match_claims(
    posts: Sequence[str], claims: Sequence[Claim], encode: Encode | None, encoder: str = TEXT_ENCODER
) -> list[Match]:
    """At most five matches for each post, the closest first. See `Matcher` for the arguments."""
    if not (posts and claims):
        return []
    return Matcher(claims, encode, encoder).match(posts, encode(list(posts)) if encode else None)


class Matcher:
    """Known claims, ready to be matched many times.

    `encode` gives unit vectors from `encoder`: the default encoder's name, or the folder of a copy.
    Without it, posts match by wording alone, and only a copy has a stance.
    """

    def __init__(self, claims: Sequence[Claim], encode: Encode | None, encoder: str = TEXT_ENCODER) -> None:
        self.encoder, self.size = encoder, len(claims)
        self.texts = [claim.text for claim in claims] + [claim.headline or claim.text for claim in claims]
        keys = _keys(self.texts)
        self.texts_with = np.bincount(keys.indices, minlength=KEYS)
        self.wordings = self._weighted(keys)
        self.postings = (self._blend(self.wordings) if encode else self.wordings[: self.size]).T.tocsr()
        if encode:
            self.embeddings = encode(self.texts)
            self.meanings = MEANING_WEIGHT * self._blend(self.embeddings).T

    def match(self, posts: Sequence[str], embeddings: Embeddings | None) -> list[Match]:
        """At most five matches for each post, the closest first. Give embeddings if the claims have them."""
        matches: list[Match] = []
        for start in range(0, len(posts), POSTS_AT_ONCE):
            batch = slice(start, start + POSTS_AT_ONCE)
            matches += self._match_batch(
                posts[batch], None if embeddings is None else embeddings[batch], start
            )
        return matches

    def candidates(self, posts: Sequence[str], embeddings: Embeddings | None) -> tuple[Rows, Rows, Floats]:
        """Rows of posts and of the claims that each may match, with the cosine of their wordings."""
        wordings = self._weighted(_keys(posts))
        promise = (wordings @ self.postings).toarray()
        if embeddings is not None:
            promise += embeddings @ self.meanings
        promise[np.diff(wordings.indptr) == 0] = 0  # a word or two claims nothing
        most = min(CANDIDATES, self.size)
        best = np.sort(np.argpartition(promise, -most)[:, -most:])
        least = SAME_WORDING if embeddings is None else LEAST_PROMISE
        rows, places = np.nonzero(np.take_along_axis(promise, best, axis=1) >= least)
        claims = best[rows, places]
        return rows, claims, wordings[rows].multiply(self.wordings[claims]).sum(axis=1)

    def pairs(self, posts: Sequence[str], embeddings: Embeddings, rows: Rows, claims: Rows) -> list[Pair]:
        """These posts and claims, as the heads take them."""
        own, known = np.unique(rows), np.unique([claims, claims + self.size])
        passages = read_passages(
            [posts[row] for row in own] + [self.texts[row] for row in known],
            np.vstack([embeddings[own], self.embeddings[known]]),
            load_encoder(self.encoder),
        )
        post, text = (
            dict(zip(own, passages, strict=False)),
            dict(zip(known, passages[len(own) :], strict=True)),
        )
        return [Pair(post[row], text[at], text[at + self.size]) for row, at in zip(rows, claims, strict=True)]

    def _match_batch(
        self, posts: Sequence[str], embeddings: Embeddings | None, start: int
    ) -> Iterator[Match]:
        rows, claims, cosines = self.candidates(posts, embeddings)
        if not len(rows):
            return
        is_copy = cosines >= SAME_WORDING
        is_copy[is_copy] = _are_copies(
            [posts[row] for row in rows[is_copy]], [self.texts[at] for at in claims[is_copy]]
        )
        similarity, stances = cosines.astype(np.float64), np.full(len(rows), "mentions", object)
        is_match = np.ones(len(rows), bool)
        if embeddings is not None:
            pairs = self.pairs(posts, embeddings, rows, claims)
            similarity = expit(heads.same_claim_logits(pairs).astype(np.float64) - LEAST_LOGIT)
            if (is_match := is_copy | (similarity >= 0.5)).any():
                stances[is_match] = sure_stances(
                    heads.stance_shares([pairs[at] for at in np.flatnonzero(is_match)])
                )
        similarity[is_copy], stances[is_copy] = 1, "asserts"
        kept = np.bincount(rows) * 0
        for at in np.lexsort((-similarity, rows)):
            if is_match[at] and kept[rows[at]] < MOST_LINKS:
                kept[rows[at]] += 1
                yield Match(
                    start + int(rows[at]),
                    int(claims[at]),
                    round(float(similarity[at]), 4),
                    "wording" if cosines[at] >= SAME_WORDING else "meaning",
                    stances[at],
                )

    def _weighted(self, keys: csr_array) -> csr_array:
        return tfidf(keys, self.texts_with[keys.indices] + 1, len(self.texts))

    def _blend(self, rows: Any) -> Any:
        return (1 - HEADLINE_SHARE) * rows[: self.size] + HEADLINE_SHARE * rows[self.size :]


def sure_stances(shares: Floats) -> list[Stance]:
    """Take `heads.stance_shares` at their word only where they are sure."""
    return [
        "asserts" if asserts >= SURE_ASSERTS else "denies" if denies >= SURE_DENIES else "mentions"
        for asserts, denies, _ in shares
    ]


def _keys(texts: Sequence[str]) -> csr_array:
    return key_matrix(wording_keys(spelt_out(texts)))


def _are_copies(posts: list[str], claims: list[str]) -> list[bool]:
    """Whether each post says what its claim says in nearly the same words, with no cue added or dropped."""
    texts = spelt_out(posts + claims)
    words = texts.str.to_lowercase().str.replace_all("['’]", "").str.extract_all(rf"{UNSPACED}|\w+").to_list()
    cues = count_cues(texts)[:, 1:]  # all but insistence
    return [
        (cues[post] == cues[claim]).all()
        and SequenceMatcher(None, words[post], words[claim], False).ratio() >= COPY
        for post, claim in enumerate(range(len(posts), len(texts)))
    ]
