"""The fast pass: the few known claims that each post is worth comparing with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from rumorscope.analysis.claims import SAME_WORDING, rarity, tfidf
from rumorscope.analysis.sketches import KEYS, key_matrix, term_key, wording_keys
from rumorscope.corpus.trees import Rows
from rumorscope.features.text import Embeddings
from rumorscope.matching.comparison import Pair
from rumorscope.matching.passages import Floats, read_passages, spelt_out
from rumorscope.matching.words import words_of

CANDIDATES = 10
# A candidate's promise is the cosine of the wordings, plus those of the embeddings with these weights.
CLAIM_WEIGHT, HEADLINE_WEIGHT, LEAST_PROMISE = 0.4, 0.3, 0.35

Encode = Callable[[list[str]], Embeddings]


@dataclass(frozen=True)
class Claim:
    """What a fact-check reviewed, with its headline, or the text of a decided post."""

    text: str
    headline: str = ""


class ClaimIndex:
    """Known claims by their terms and, given `encode`, by their embeddings."""

    def __init__(self, claims: Sequence[Claim], encode: Encode | None, encoder: str) -> None:
        self.encoder, self.size = encoder, len(claims)
        self.texts = [claim.text for claim in claims] + [claim.headline or claim.text for claim in claims]
        stated = _keys(self.texts[: self.size])
        with_headlines = stated.maximum(_keys([claim.headline for claim in claims]))
        self.claims_with = np.bincount(with_headlines.indices, minlength=KEYS)
        self.wordings = self._tfidf(stated)
        self.documents = self._tfidf(with_headlines) if encode else self.wordings
        if encode:
            self.embeddings = encode(self.texts)
            of_claims, of_headlines = np.split(self.embeddings, 2)
            self.meanings = (CLAIM_WEIGHT * of_claims + HEADLINE_WEIGHT * of_headlines).T

    @cached_property
    def postings(self) -> csr_array:
        return self.documents.T.tocsr()

    def candidates(self, posts: Sequence[str], embeddings: Embeddings | None) -> tuple[Rows, Rows, Floats]:
        """Return the candidate pairs: post rows in order, claim rows, and their wordings' cosines."""
        wordings = self._tfidf(_keys(posts))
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
        """Build the heads' `Pair` for each of these posts and claims."""
        own, places = np.unique(rows, return_inverse=True)
        texts, known = [posts[row] for row in own], np.unique([claims, claims + self.size])
        passages = read_passages(
            texts + [self.texts[row] for row in known],
            np.vstack([embeddings[own], self.embeddings[known]]),
            words_of(self.encoder),
            lambda words: self._rarity(np.array([term_key(word) for word in words])),
        )
        of_known = dict(zip(known, passages[len(own) :], strict=True))
        return [
            Pair(passages[place], of_known[claim], of_known[claim + self.size], wording)
            for place, claim, wording in zip(
                places, claims, self._shared_terms(texts, places, claims), strict=True
            )
        ]

    def _shared_terms(self, posts: list[str], rows: Rows, claims: Rows) -> Floats:
        """Return each pair's cosine, the sum and norm of its shared terms' rarities, and the post's norm."""
        keys, documents = _keys(posts), self.documents[claims]
        keys.data = self._rarity(keys.indices)
        norms = np.sqrt(keys.power(2).sum(axis=1))[rows]
        shared = keys[rows].multiply(documents > 0)
        sizes = np.log1p([shared.sum(axis=1), np.sqrt(shared.power(2).sum(axis=1)), norms])
        return np.column_stack([shared.multiply(documents).sum(axis=1) / (norms + 1e-9), *sizes])

    def _tfidf(self, keys: csr_array) -> csr_array:
        return tfidf(keys, self.claims_with[keys.indices] + 1, self.size)

    def _rarity(self, keys: Rows) -> Floats:
        return rarity(self.claims_with[keys] + 1, self.size)


def _keys(texts: Sequence[str]) -> csr_array:
    return key_matrix(wording_keys(spelt_out(texts)))
